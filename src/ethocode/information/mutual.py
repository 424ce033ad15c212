"""Mutual information between a stimulus and a response, with its interval and its test."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ethocode.checks import InputError, choose, require_whole
from ethocode.information.entropies import BITS_PER_NAT
from ethocode.information.methods import METHODS, Method
from ethocode.information.responses import Block, Responses
from ethocode.information.sample import Sample
from ethocode.stats import (
    MOST_DRAWS,
    Estimate,
    NullSummary,
    Seed,
    Values,
    max_statistic_p,
    normal_quantile,
    parallel_map,
    seeds,
    trial_orders,
)

_NUMBERS_AT_ONCE = 2**21
_ROUNDING = 1e-12


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Information(Estimate):
    """An estimate of mutual information.

    Attributes
    ----------
    raw
        The plug-in value, with its upward bias left in.
    null_high
        The value that 5% of permutations exceed; None without a test.
    trials_per_response
        The trials of the rarest stimulus, divided by the number of possible responses.
    """

    raw: Values
    null_high: Values | None = None
    trials_per_response: Values


def mutual_information(
    stimulus: Any,
    response: Any,
    word: int | Hashable | None = None,
    method: str = "auto",
    permutations: int = 0,
    rng: Seed = 0,
    *,
    alphabet: float | None = None,
    level: float = 0.95,
) -> Information:
    """Estimate how much a response tells about the stimulus, in bits.

    Corrected estimates scatter around the truth, so they can be negative. Keep those values:
    setting them to 0 would bias any average.

    Parameters
    ----------
    stimulus
        One label for each trial, numbers or text.
    response
        Counts or categories. Trials are the first axis (or the dimension "trial"); other axes
        are a batch. NaN marks a trial that was not recorded.
    word
        The axis or dimension whose letters form one word.
    method
        "auto" picks "neighbour" for a single count and "nsb" otherwise. The others are
        "plugin", "miller-madow", "pt" and "shuffle".
    permutations
        How often to shuffle the labels to test against no information. `p_corrected` holds the
        chance of any false alarm in the whole batch.
    rng
        The seed of the permutations and of methods that shuffle.
    alphabet
        The number of possible responses. By default (largest count + 1) ** letters.
    level
        The share that the interval should cover.

    Examples
    --------
    >>> mutual_information(["a", "b"] * 20, [0, 3] * 20, permutations=99)
    1.000 bits (95% interval 0.768 to 1.000; p = 0.01; neighbour).
    """
    require_whole("permutations", permutations, 0, MOST_DRAWS)
    responses = Responses.of(stimulus, response, word)
    name = _pick_method(method, responses)
    job = _Job(METHODS[name], alphabet, normal_quantile(level), permutations, *seeds(rng, 2))
    blocks, notes = responses.split(_NUMBERS_AT_ONCE // (permutations + 1))
    results = parallel_map(partial(_estimate_block, job), blocks, label="Information")

    batch = responses.batch
    fields = {key: np.full(batch.size, np.nan) for key in results[0][0]}
    for block, (numbers, _) in zip(blocks, results, strict=True):
        for key, values in numbers.items():
            fields[key][block.cells] = values
    if permutations:
        maxima = np.max([maxima for _, maxima in results], axis=0)
        fields["p_corrected"] = max_statistic_p(fields.pop("score"), maxima)
    notes += batch.notes(_doubts(name, fields))
    numbers = {key: batch.label(values) for key, values in fields.items() if key != "bias"}
    return Information(**numbers, unit="bits", method=name, level=level, notes=notes)


@dataclass(frozen=True)
class _Job:
    method: Method
    alphabet: float | None
    z: float
    permutations: int
    permutation_seed: np.random.SeedSequence
    method_seed: np.random.SeedSequence


def _pick_method(method: str, responses: Responses) -> str:
    single_count = responses.values.shape[2] == 1 and not responses.categorical
    if method == "auto":
        return "neighbour" if single_count else "nsb"
    if choose("method", method, METHODS).counts_only and not single_count:
        raise InputError(f"The method {method!r} takes a single count, not words or categories.")
    return method


def _estimate_block(job: _Job, block: Block) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the block's numbers, and the largest score under each permutation."""
    sample = block.sample(job.alphabet, job.method_seed)
    value = _information(job.method, sample, sample.as_recorded)[:, 0]
    low, high = job.method.spread(sample).interval(value, job.z)
    constant = sample.marginal.occupied == 1
    numbers = {
        "value": value,
        "low": np.where(constant, 0, np.minimum(low, value)),
        "high": np.maximum(np.minimum(high, sample.stimulus_entropy), value),
        "raw": _information(METHODS["plugin"], sample, sample.as_recorded)[:, 0],
        "bias": (len(sample.sizes) - 1) * (sample.marginal.occupied - 1) / (2 * sample.trials),
    }
    numbers = {key: nats * BITS_PER_NAT for key, nats in numbers.items()}
    numbers["trials_per_response"] = sample.sizes.min() / sample.alphabet
    if not job.permutations:
        return numbers, np.empty(0)

    trials = len(block.trials)
    draws = trial_orders(
        job.permutation_seed, trials, job.permutations, most=_NUMBERS_AT_ONCE // trials
    )
    null = np.hstack([_information(job.method, sample, block.restrict(o)) for o in draws])
    test = NullSummary.of(value, null)
    tested = {"p_value": test.p_value, "null_high": test.high * BITS_PER_NAT, "score": test.score}
    return numbers | tested, test.maxima


def _information(method: Method, sample: Sample, orders: np.ndarray) -> np.ndarray:
    nats = method.information(sample, orders)
    # A response that never varies tells nothing, whatever a prior makes of it.
    nats[sample.marginal.occupied == 1] = 0
    nats[np.abs(nats) < _ROUNDING] = 0
    return nats


def _doubts(method: str, fields: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    ratio = fields["trials_per_response"]
    half_width = (fields["high"] - fields["low"]) / 2
    return {
        "Too few trials: a stimulus has fewer trials than 2 times the number of possible "
        "responses, so some bias may remain and the interval may miss the truth. Record more "
        "trials or use fewer response levels.": ratio < 2,
        "Few trials: a stimulus has only 2 to 4 times as many trials as there are possible "
        "responses, which is near the least that bias corrections need.": (ratio >= 2)
        & (ratio < 4),
        "The plug-in estimate is biased upwards by enough that its interval may miss the truth; "
        "use the default method.": (fields["bias"] > half_width / 4) & (method == "plugin"),
    }
