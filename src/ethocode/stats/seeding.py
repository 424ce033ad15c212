"""Independent streams of random numbers."""

import numpy as np

from ethocode.core import MOST_DRAWS, require_whole

_MOST_STREAMS = 10 * MOST_DRAWS

# Anything that `numpy.random.default_rng` takes.
Seed = int | np.random.Generator | np.random.SeedSequence | None


def seeds(rng: Seed, count: int) -> list[np.random.SeedSequence]:
    """Make one independent stream for each piece of work, so workers cannot change a result.

    Parameters
    ----------
    rng
        A seed or a generator.
    count
        How many streams.

    Returns
    -------
    list of np.random.SeedSequence
        The seed of each stream.
    """
    require_whole("count", count, 0, _MOST_STREAMS)
    entropy = np.random.default_rng(rng).integers(2**63, size=2)
    return np.random.SeedSequence(entropy.tolist()).spawn(count)
