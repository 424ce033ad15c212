"""Time every public analysis at three sizes, on one core: `uv run benchmarks/sweep.py [NAME...]`.

The sizes are a tenth of the usual one, the usual one, and ten times that. Each job makes fresh
inputs for a size factor, and returns the call to time.
"""

from timing import peak_megabytes, seconds  # isort: skip

import sys
from functools import partial

import numpy as np
import pandas as pd
from tables import header, row

from ethocode import decoding, dynamics, encoding, information, learning, spikes

G = np.random.default_rng()


def labelled(trials, *shape):
    """Return 8 stimuli in turn, and tuned counts (trial, *shape)."""
    stimulus = np.arange(int(trials)) % 8
    return stimulus, G.poisson(2 * np.exp(G.normal(0, 0.3, (8, *shape)))[stimulus])


def words(k):
    """Return stimuli, and words of 6 binary letters."""
    stimulus, counts = labelled(800 * k, 6)
    return stimulus, (counts > 2).astype(int)


def repeats(k):
    """Return 50 repeats of a spike train."""
    bins = int(2000 * k)
    return (G.random((50, bins)) < G.beta(0.5, 5, bins)).astype(int)


def series(k, usual=10_000):
    """Return an AR(2) series."""
    return dynamics.simulate.linear_noise(int(usual * k), [1.2, -0.5], rng=G)


def intervals(k):
    """Return the intervals of a Cox process."""
    return dynamics.simulate.random_intervals(
        "cox", int(600 * k), dead_time=0.3, tick=0.05, depth=1, memory=5, rng=G
    )


def driven(k, usual=20_000):
    """Return a stimulus of 8 features, and counts that follow one of them."""
    x = G.normal(size=(int(usual * k), 8))
    return x, G.poisson(np.exp(np.roll(x[:, 3], 2) / 2 - 1))


def bandit(k):
    """Return a table of 200 choices and rewards for each subject."""
    size = int(30 * k) * 200
    choice = np.repeat(G.integers(2, size=size // 5), 5)
    return pd.DataFrame(
        {
            "subject": np.arange(size) // 200,
            "choice": choice,
            "reward": (G.random(size) < 0.3 + 0.4 * choice).astype(int),
        }
    )


def fit(k, then, **options):
    """Return a call that fits the delta rule, and passes the fit to `then`."""
    table = bandit(k)
    return lambda: then(
        learning.fit(table, "delta", subject="subject", choice="choice", reward="reward", **options)
    )


def pictures(k):
    """Return images and the responses of 500 voxels, to train on and to test on."""
    images = G.random((int(200 * k) + 10, 10, 10))
    voxels = images.reshape(-1, 100) @ G.normal(size=(100, 500)) + G.normal(size=(len(images), 500))
    return images[10:], voxels[10:], images[:10], voxels[:10]


def counts_job(change):
    """Return a job on 50 units in 10 bins, whose stimuli and counts pass through `change`."""
    return lambda k: partial(
        information.mutual_information, *change(*labelled(800 * k, 50, 10)), permutations=199
    )


def tiny_calls(k):
    """Return many calls on 80 trials, which show the cost of a call itself."""
    data = labelled(80)
    return lambda: [information.mutual_information(*data) for _ in range(int(100 * k))]


def tail_comparison(k):
    """Return the comparison of tails, with the power law fitted beforehand."""
    values = np.exp(series(k))
    return partial(dynamics.compare_tails, values, dynamics.fit_power_law(values))


JOBS = {
    "align": lambda k: partial(
        spikes.align,
        list(G.random((100, int(20_000 * k))).cumsum(axis=1) / 5),
        np.arange(int(1000 * k)) * 2.0,
    ),
    "entropy": lambda k: partial(information.entropy, G.poisson(1, (int(1000 * k), 256))),
    "mutual_information": counts_job(lambda s, x: (s, x)),
    "  text labels": counts_job(lambda s, x: (np.array([*"abcdefgh"], object)[s], x)),
    "  unequal trials": counts_job(lambda s, x: (s.clip(0, 3), x)),
    "  float32, strided": counts_job(lambda s, x: (s, np.asfortranarray(x, np.float32))),
    "  one very active unit": counts_job(
        lambda s, x: (s, x + (np.arange(50) == 0)[:, None] * G.poisson(5000, x.shape))
    ),
    "  heavy ties": counts_job(lambda s, x: (s, x // 6)),
    "  100 tiny calls": tiny_calls,
    "  words": lambda k: partial(information.mutual_information, *words(k), 1, permutations=199),
    "  nsb": lambda k: partial(information.mutual_information, *words(k), 1, "nsb", 199),
    "specific_information": lambda k: partial(information.specific_information, *labelled(800 * k)),
    "breakdown": lambda k: partial(information.breakdown, *words(k), 1),
    "markov_bounds": lambda k: partial(information.markov_bounds, *words(k), 1),
    "trials_needed": lambda k: partial(information.trials_needed, *words(k), 1, margin=0.02),
    "code_indices": lambda k: partial(information.code_indices, *labelled(800 * k)),
    "rule_out_code": lambda k: partial(
        information.rule_out_code, *labelled(800 * k), G.integers(8, size=int(800 * k))
    ),
    "metric_information (pairs)": lambda k: partial(
        information.metric_information,
        np.arange(int(200 * k)) % 4,
        list(np.sort(G.random((int(200 * k), 8)))),
    ),
    "divergence": lambda k: partial(information.divergence, *G.poisson(9, (2, int(1000 * k))) + 1),
    "continuous_information": lambda k: partial(
        information.continuous_information, *G.normal(size=(2, int(20_000 * k)))
    ),
    "equal_population_bins": lambda k: partial(
        information.equal_population_bins, labelled(800 * k, 200)[1], 4
    ),
    "direct_rate": lambda k: partial(information.direct_rate, repeats(k), 0.01),
    "context_tree_rate": lambda k: partial(information.context_tree_rate, repeats(k), 0.01),
    "entropy_rate": lambda k: partial(information.entropy_rate, repeats(k).ravel()),
    "coherence_lower_bound": lambda k: partial(
        information.coherence_lower_bound, series(k, 2000), repeats(k), 0.01
    ),
    "coherence_upper_bound": lambda k: partial(information.coherence_upper_bound, repeats(k), 0.01),
    "decode": lambda k: partial(decoding.decode, *labelled(800 * k, 50, 10), permutations=99),
    "population_curve": lambda k: partial(decoding.population_curve, *labelled(800 * k, 50)),
    "decoded_share": lambda k: partial(decoding.decoded_share, *labelled(800 * k, 3)),
    "noise_correlation_effect": lambda k: partial(
        decoding.noise_correlation_effect, *labelled(800 * k, 50)
    ),
    "roc_area": lambda k: partial(decoding.roc_area, *G.poisson(3, (2, int(400 * k), 200))),
    "fisher_information": lambda k: partial(
        decoding.fisher_information, *G.poisson(3, (2, int(400 * k), 20))
    ),
    "detect_spikes": lambda k: partial(dynamics.detect_spikes, series(k, 36_000), 20),
    "smap (pairs)": lambda k: partial(dynamics.smap, series(k, 3000)),
    "simplex (pairs)": lambda k: partial(dynamics.simplex, series(k)),
    "nonlinearity": lambda k: partial(dynamics.nonlinearity, series(k, 3000), 19),
    "surrogates": lambda k: partial(dynamics.surrogates, series(k), 19),
    "choose_embedding": lambda k: partial(dynamics.choose_embedding, series(k)),
    "correlation_dimension (pairs)": lambda k: partial(dynamics.correlation_dimension, series(k)),
    "dfa": lambda k: partial(dynamics.dfa, series(k, 100_000)),
    "rms_fluctuation": lambda k: partial(dynamics.rms_fluctuation, series(k, 100_000)),
    "fit_power_law": lambda k: partial(dynamics.fit_power_law, np.exp(series(k)), resamples=100),
    "compare_tails": tail_comparison,
    "grip": lambda k: partial(dynamics.grip, intervals(k)),
    "fit_process": lambda k: partial(dynamics.fit_process, intervals(k), "cox"),
    "fit_receptive_field": lambda k: partial(
        encoding.fit_receptive_field, *driven(k), permutations=19
    ),
    "  ald": lambda k: partial(encoding.fit_receptive_field, *driven(k), prior="ald"),
    "  poisson with history": lambda k: partial(
        encoding.fit_receptive_field, *driven(k), noise="poisson", history=5
    ),
    "  kernel (cubic)": lambda k: partial(
        encoding.fit_receptive_field, *driven(k, 400), range(3), model="kernel"
    ),
    "fit_glm": lambda k: partial(encoding.fit_glm, *driven(k)),
    "spike_triggered_average": lambda k: partial(encoding.spike_triggered_average, *driven(k)),
    "spike_triggered_covariance": lambda k: partial(
        encoding.spike_triggered_covariance, *driven(k), range(5)
    ),
    "reconstruct_stimulus": lambda k: partial(encoding.reconstruct_stimulus, *driven(k), 0.01),
    "spectrogram": lambda k: partial(encoding.spectrogram, series(k, 10**6), 32_000),
    "gabor_pyramid": lambda k: partial(encoding.gabor_pyramid, G.random((int(100 * k), 64, 64))),
    "identify_images": lambda k: partial(encoding.identify_images, *pictures(k), voxels=200),
    "reconstruct_images": lambda k: partial(encoding.reconstruct_images, *pictures(k)),
    "simulate": lambda k: partial(
        learning.simulate, f"rand/{int(200 * k)}A+/{int(200 * k)}AB-", orders=200
    ),
    "actor_critic": lambda k: partial(learning.actor_critic, "maze", int(200 * k)),
    "fit, with intervals": lambda k: fit(k, lambda one: one.estimates, pooling="animal"),
    "  hierarchical": lambda k: fit(k, lambda one: one.estimates, pooling="hierarchical"),
    "compare": lambda k: fit(k, lambda one: learning.compare([one]), pooling="pooled"),
    "recover": lambda k: fit(k, lambda one: learning.recover([one], 3), pooling="animal"),
}


def measure(name, job):
    """Print a job's time at the three sizes, its growth, and its memory at the largest."""
    job(0.1)()  # compiles the kernels
    times = [seconds(job(factor), budget=0.2)[0] for factor in (0.1, 1, 10)]
    _, usual, largest = times
    cells = [f"{time:.2g} s" for time in times]
    row(name, *cells, f"{largest / usual:.1f}x", f"{peak_megabytes(job(10)):.0f}")


if __name__ == "__main__":
    wanted = sys.argv[1:]
    header("Function", "A tenth", "Usual", "Ten times", "Growth", "Peak MB at ten times")
    for name, job in JOBS.items():
        if not wanted or any(part in name for part in wanted):
            measure(name, job)
