"""The tests of the intervals between one animal's events, be they given or found in a trace."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from ethocode import dynamics
from ethocode.analyses.commands.spontaneous import ladder
from ethocode.analyses.commands.spontaneous.findings import Findings
from ethocode.analyses.commands.spontaneous.ladder import Outcome
from ethocode.core import Estimate, Note, NoteKind, Severity, counted
from ethocode.dynamics.events.intervals import unlinked_by_clock
from ethocode.stats import jackknife_blocks, positive_estimate, seeds, student_margin

# The least p-value is then 0.002, which stays below 0.05 when corrected for six explanations.
SIMULATIONS = 499
# Each shuffle repeats a whole measure, and its p-value is not part of the ladder.
SHUFFLES = 99
# How many successive intervals make a state, in the S-map, GRIP and the correlation dimension.
INTERVAL_DIMENSION = 3
# The S-map's localities, from a linear forecast (0) to a very local one. Each surrogate repeats
# the sweep, so it is coarse.
THETAS = (0, 0.5, 1, 2, 4, 8)

# The process that stands for each explanation, as `dynamics.fit_process` names it.
_PROCESSES: dict[str, Literal["poisson", "renewal", "cox", "branching"]] = {
    ladder.POISSON: "poisson",
    ladder.INDEPENDENT_INTERVALS: "renewal",
    ladder.MODULATED_RATE: "cox",
    ladder.BRANCHING: "branching",
}
# Rules of thumb: with fewer intervals, no rate or spread is given; and the tests carry a warning.
_LEAST_TO_DESCRIBE = 10
_FEW_INTERVALS = 100
# Intervals that differ by less than this share differ only by rounding.
_ROUNDING = 1e-7
# The S-map and the correlation sum take a time that grows with the square of these numbers.
_MOST_STATES = 1000
_MOST_PAIRED_INTERVALS = 3000
# The radii of the correlation sum, in standard deviations. This is a rule of thumb: smaller ones
# hold few pairs, and at larger ones the sum levels off.
_RADII = np.geomspace(0.4, 1.2, 8)


def examine_intervals(
    intervals: np.ndarray, surrogates: int, seed: np.random.SeedSequence
) -> Findings:
    """Describe the intervals, and run every test of them that they can bear."""
    found = Findings()
    if can_describe(intervals):
        found.add_measure("interval_cv", interval_variation(intervals))
    with found.attempt("the tests of intervals"):
        _run_tests(found, dynamics.as_intervals(intervals), surrogates, _Seeds.of(seed))
    return found


def can_describe(intervals: np.ndarray) -> bool:
    """Return whether the intervals are enough, and vary enough, to give a rate and a spread."""
    if len(intervals) < _LEAST_TO_DESCRIBE:
        return False
    return bool(np.ptp(intervals) > _ROUNDING * intervals.max())


def interval_variation(intervals: np.ndarray) -> Estimate:
    """Estimate the coefficient of variation, CV.

    A record that lacks the rare long intervals has too low a CV, and too small a jackknife error
    as well. So the interval reaches up at least as far as for inverse Gaussian intervals, the
    usual model with a long tail. By the delta method, n times the variance of ln CV is
    (kurtosis - 1) / 4 - skewness CV + CV^2; theirs are 3 + 15 CV^2 and 3 CV.
    """
    estimate = positive_estimate(_coefficient_of_variation, intervals, "")
    log_variance = (1 / 2 + 7 / 4 * estimate.value**2) / len(intervals)
    degrees = len(jackknife_blocks(len(intervals))) - 1
    least_high = estimate.value * np.exp(student_margin(log_variance, degrees, estimate.level))
    return replace(estimate, high=max(estimate.high, float(least_high)))


class _Seeds(NamedTuple):
    """A random stream for each test, so that leaving one out changes no other."""

    processes: Sequence[np.random.SeedSequence]
    grip: np.random.SeedSequence
    surrogates: np.random.SeedSequence
    tail: np.random.SeedSequence
    shuffles: Sequence[np.random.SeedSequence]

    @classmethod
    def of(cls, seed: np.random.SeedSequence) -> "_Seeds":
        """Split the animal's seed."""
        streams = seeds(seed, 10)
        return cls(
            processes=streams[:4],
            grip=streams[4],
            surrogates=streams[5],
            tail=streams[6],
            shuffles=streams[7:],
        )


def _run_tests(found: Findings, intervals: np.ndarray, surrogates: int, streams: _Seeds) -> None:
    """Add each test of the intervals to the findings."""
    if len(intervals) < _FEW_INTERVALS:
        count = counted(len(intervals), "interval")
        text = f"Too few events: {count} can reject only what is far off."
        found.notes.append(Note(text, NoteKind.TOO_FEW))
    _test_processes(found, intervals, streams.processes)
    grip = dynamics.grip(intervals, INTERVAL_DIMENSION, SIMULATIONS, streams.grip)
    found.add_measure("grip", grip)
    _test_linearity(found, intervals, surrogates, streams.surrogates)
    with found.attempt("the tail"):
        _fit_tail(found, intervals, streams.tail)
    unlinked, notes = unlinked_by_clock(intervals)
    found.notes += notes
    _test_order(found, unlinked, streams.shuffles)


def _test_processes(
    found: Findings, intervals: np.ndarray, streams: Sequence[np.random.SeedSequence]
) -> None:
    """Fit and test the process of each explanation, and keep a train of each for the figure."""
    rivals = {}
    for (explanation, process), stream in zip(_PROCESSES.items(), streams, strict=True):
        rivals[explanation] = dynamics.fit_process(intervals, process, SIMULATIONS, stream)
    for explanation, rival in rivals.items():
        found.outcomes[explanation] = Outcome.of(rival.p_value, SIMULATIONS, rival.worst)

    table = _process_table(rivals)
    with found.attempt("the RMS fluctuation", Severity.INFO):
        curves = [dynamics.rms_fluctuation(rival.example).fluctuation for rival in rivals.values()]
        table["fluctuation"] = xr.concat(curves, "process")
        table["own_fluctuation"] = dynamics.rms_fluctuation(intervals).fluctuation
    found.details["rivals"] = table


def _process_table(rivals: Mapping[str, dynamics.Rival]) -> xr.Dataset:
    """Return each process's parameters (NaN for those it lacks), misfits and example train."""
    parameters = []
    for explanation, rival in rivals.items():
        if rival.parameters is not None:
            parameters.append(rival.parameters.to_dataset().expand_dims(process=[explanation]))
    table = xr.concat(parameters, "process", join="outer").reindex(process=list(rivals))
    table["misfit"] = xr.concat([rival.misfit for rival in rivals.values()], "process")
    table["example"] = ("process", "interval"), [rival.example for rival in rivals.values()]
    return table


def _test_linearity(
    found: Findings, intervals: np.ndarray, surrogates: int, seed: np.random.SeedSequence
) -> None:
    """Test the S-map's gain on the intervals against that on linear noise."""
    gain = dynamics.nonlinearity(
        intervals,
        surrogates,
        seed,
        dimension=INTERVAL_DIMENSION,
        thetas=THETAS,
        most_states=_MOST_STATES,
    )
    found.add_measure("interval_smap_gain", gain, "the intervals")
    found.outcomes[ladder.LINEAR_INTERVALS] = Outcome.of(gain.p_value, surrogates)


def _fit_tail(found: Findings, intervals: np.ndarray, seed: np.random.SeedSequence) -> None:
    """Fit a power law to the longest intervals, and compare it with other distributions."""
    tick = dynamics.resolution(intervals)
    is_discrete = tick > 0
    if is_discrete:  # a coarse clock ties intervals, so they are fitted as counts of its ticks
        seconds_per_unit = tick
        values = np.rint(intervals / tick)
    else:
        seconds_per_unit = 1.0
        values = intervals
    fit = dynamics.fit_power_law(values, is_discrete, resamples=SIMULATIONS, rng=seed)
    found.add_measure("levy_exponent", fit.alpha, "the Levy exponent")
    likelihood_ratios = dynamics.compare_tails(values, fit).to_dataset()
    found.details["tail"] = likelihood_ratios.assign(
        start=fit.xmin * seconds_per_unit, count=fit.tail, fit_p=fit.p_value
    )


class _OrderMeasure(NamedTuple):
    """A measure that depends on the order of the intervals, and so is tested against shuffles.

    Attributes
    ----------
    name, title
        What the summary and the notes call it.
    severity
        That of the note, if it is left out.
    most_intervals
        How many of the first intervals it uses; None for all.
    """

    name: str
    title: str
    estimate: Callable[[np.ndarray], Estimate]
    severity: Severity = Severity.INFO
    most_intervals: int | None = None


def _test_order(
    found: Findings, intervals: np.ndarray, streams: Sequence[np.random.SeedSequence]
) -> None:
    """Compare each of `_ORDER_MEASURES` with its values on shuffled intervals."""
    for measure, stream in zip(_ORDER_MEASURES, streams, strict=True):
        used = intervals[: measure.most_intervals]
        with found.attempt(measure.title, measure.severity):
            tested = dynamics.against_shuffles(measure.estimate, used, SHUFFLES, stream)
            found.add_measure(measure.name, tested, measure.title)
        if len(used) < len(intervals):
            text = f"{measure.title.capitalize()} uses the first {len(used):,} intervals."
            found.notes.append(Note(text, NoteKind.LEFT_OUT))


def _coefficient_of_variation(intervals: np.ndarray) -> float:
    """Return the standard deviation over the mean."""
    return intervals.std(ddof=1) / intervals.mean()


def _correlation_dimension(intervals: np.ndarray) -> Estimate:
    """Return the slope of the correlation sum of the log intervals."""
    # On logarithms, a few long intervals do not set the radii.
    logs = np.log(intervals)
    return dynamics.correlation_dimension(logs, INTERVAL_DIMENSION, _RADII * logs.std()).slope


def _fluctuation_exponent(intervals: np.ndarray) -> Estimate:
    """Return the exponent of the RMS fluctuation."""
    return dynamics.rms_fluctuation(intervals).exponent


def _dfa_exponent(intervals: np.ndarray) -> Estimate:
    """Return the exponent of the detrended fluctuation."""
    return dynamics.dfa(intervals).exponent


_ORDER_MEASURES = (
    _OrderMeasure(
        "interval_dimension",
        "the correlation dimension",
        _correlation_dimension,
        severity=Severity.WARNING,
        most_intervals=_MOST_PAIRED_INTERVALS,
    ),
    _OrderMeasure("fluctuation_exponent", "the RMS fluctuation", _fluctuation_exponent),
    _OrderMeasure("dfa_exponent", "the intervals' DFA", _dfa_exponent),
)
