"""Decoded information beside the direct estimate for the same responses."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ethocode.core import Estimate, InputError, Note, NoteKind, Result, Severity, with_notes
from ethocode.decoding.decoders.table import DecoderLike
from ethocode.decoding.order import rows_in_time
from ethocode.decoding.readout import decode
from ethocode.decoding.responses import as_one_bin
from ethocode.decoding.results import Decoding
from ethocode.information import Information, mutual_information
from ethocode.information.samples.counts import as_counts
from ethocode.information.samples.sample import rank_words
from ethocode.stats import Design, Labels, Null, Seed

# A direct estimate is trusted up to this share of trials whose word their stimulus never repeats.
# The share estimates the probability of the words that were never seen; the limit is a judgement.
_MOST_SINGLETONS = 0.3
# A product of two sums of squares below this is rounding error.
_ROUNDING = 1e-20


@dataclass(frozen=True, repr=False)
class Bracket(Result):
    """What a decoder recovers, what is there, and their ratio.

    Attributes
    ----------
    decoded
        The decoder's lower bound on the information.
    direct
        The information in the words of all units' counts; None where the data cannot say.
    share
        `decoded` over `direct`; None without `direct`, or if that may be 0.
    notes
        Why there is no share.
    """

    decoded: Estimate
    direct: Information | None = None
    share: Estimate | None = None
    notes: tuple[Note, ...] = ()

    def __repr__(self) -> str:
        share = self.share
        if share is None:
            return with_notes(f"Decoded: {self.decoded!r}", self.notes)
        return (
            f"{share.value:.0%} of the information is decoded ({share.level:.0%} interval "
            f"{share.low:.0%} to {share.high:.0%})."
        )


def decoded_share(
    stimulus: ArrayLike,
    response: ArrayLike,
    decoder: DecoderLike = "lda",
    rng: Seed = 0,
    *,
    folds: int | ArrayLike = 5,
    permutations: int = 0,
    groups: ArrayLike | None = None,
    interleaved: bool = False,
    design: Design | None = None,
    select: int | None = None,
    calibrate: bool = True,
    level: float = 0.95,
) -> Bracket:
    """Estimate what share of the information in counts a decoder recovers.

    Both terms use all trials at their own frequencies, so the options of `decode` that pick trials
    or change the prior do not apply.

    Parameters
    ----------
    stimulus
        One label for each trial.
    response
        Counts, (trial, unit).
    decoder, rng, folds, permutations, groups, interleaved, design, select, calibrate, level
        As for `decode`.

    Returns
    -------
    Bracket
        The two estimates and their ratio. The ratio has Fieller's interval, which allows for both
        terms coming from the same trials.

    References
    ----------
    Fieller (1954). Some problems in interval estimation. J R Stat Soc B 16:175.

    Examples
    --------
    >>> round(decoded_share([0, 1] * 100, [0, 3] * 100).share.value, 1)
    1.0
    """
    population = as_one_bin(stimulus, response)
    decoding = decode(
        stimulus,
        population,
        decoder,
        folds,
        permutations,
        rng,
        groups=groups,
        interleaved=interleaved,
        design=design,
        select=select,
        calibrate=calibrate,
        level=level,
    )
    if decoding.posterior is None:  # the decoding was withheld, and its note says why
        return Bracket(decoding.information)
    codes = Labels.of(stimulus).codes
    rows = rows_in_time(population) if decoding.design.null is Null.RUNS else np.arange(len(codes))
    rows = rows[codes[rows] >= 0]
    return _beside_direct_estimate(decoding, codes[rows], population.values[rows], rng)


def _beside_direct_estimate(
    decoding: Decoding, codes: np.ndarray, responses: np.ndarray, rng: Seed
) -> Bracket:
    """Add the direct estimate for `responses` (trial, unit) and the share, as far as they exist."""
    decoded = decoding.information
    try:
        counts = as_counts(responses, "responses")
    except InputError:
        reason = "There is no direct estimate, because the responses are not counts."
        return Bracket(decoded, notes=(_no_share(reason),))

    words = _numbered_rows(counts)
    with_same_word = _occurrences(words)
    with_same_word_and_stimulus = _occurrences(_numbered_rows(np.column_stack([codes, words])))
    singletons = np.mean(with_same_word_and_stimulus == 1)
    if singletons > _MOST_SINGLETONS:
        reason = (
            f"There is no direct estimate to compare with: {singletons:.0%} of the trials show a "
            "response pattern that their stimulus never repeats. Use fewer units or fewer response "
            "levels."
        )
        return Bracket(decoded, notes=(_no_share(reason),))

    direct = mutual_information(
        codes, counts, word=1, rng=rng, design=decoding.design, level=decoded.level
    )
    if not direct.low > 0:
        reason = "The information may be 0, so its share is undefined."
        return Bracket(decoded, direct, notes=(_no_share(reason),))

    # Each estimate is, to first order, the mean over trials of the log of its own p(s | r).
    decoded_terms = np.log(np.asarray(decoding.posterior)[np.arange(len(codes)), codes])
    direct_terms = np.log(with_same_word_and_stimulus / with_same_word)
    correlation = _correlation_within_stimuli(decoded_terms, direct_terms, codes)
    return Bracket(decoded, direct, _fieller_ratio(decoded, direct, correlation))


def _no_share(reason: str) -> Note:
    """Make the note on a missing share. It is no warning: the decoded value stands without it."""
    return Note(reason, NoteKind.UNDEFINED, severity=Severity.INFO)


def _numbered_rows(rows: np.ndarray) -> np.ndarray:
    """Give each row of whole numbers (trial, letter) a number that equal rows share."""
    return rank_words(rows.T[None])[0]


def _occurrences(numbers: np.ndarray) -> np.ndarray:
    """Return, for each trial, how many trials have its number."""
    return np.bincount(numbers)[numbers]


def _correlation_within_stimuli(first: np.ndarray, second: np.ndarray, codes: np.ndarray) -> float:
    """Correlate two values of each trial about their means for its stimulus; 0 for a constant."""
    sizes = np.bincount(codes)
    first = first - (np.bincount(codes, first) / sizes)[codes]
    second = second - (np.bincount(codes, second) / sizes)[codes]
    product_of_squares = (first @ first) * (second @ second)
    if product_of_squares <= _ROUNDING:
        return 0.0
    return float(first @ second / np.sqrt(product_of_squares))


def _fieller_ratio(numerator: Estimate, denominator: Estimate, correlation: float) -> Estimate:
    """Divide x by y, whose interval lies above 0.

    With the margins u and v, the interval holds every ratio t for which x - t y may be 0:
    (x - t y)² <= u² - 2 t correlation u v + t² v². Its ends solve a t² - 2 b t + c = 0.
    """
    x = numerator.value
    y = denominator.value
    u = (numerator.high - numerator.low) / 2
    v = y - denominator.low  # the side that nears 0
    a = y**2 - v**2
    b = x * y - correlation * u * v
    c = x**2 - u**2
    root = np.sqrt(max(b * b - a * c, 0))
    return Estimate(
        value=float(x / y),
        low=float((b - root) / a),
        high=float((b + root) / a),
        method="Fieller",
        notes=denominator.notes,
        level=numerator.level,
    )
