"""Segments: unbroken runs of samples for which the response and every lag are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ethocode.compute import blocks
from ethocode.encoding.data.trials import padded


@dataclass(frozen=True)
class Segment:
    """A run of responses, and the stimulus that their lags reach. Its length is the responses'.

    Attributes
    ----------
    stimulus
        (time, feature). It begins at the longest lag of the first response, and ends at the
        shortest lag of the last.
    responses
        (repeat, time, output).
    trial, start
        Where the responses begin in the input.
    trial_responses
        The responses of the whole trial, from which a model with history reads the past.
    """

    stimulus: np.ndarray
    responses: np.ndarray
    trial: int
    start: int
    trial_responses: np.ndarray

    def __len__(self) -> int:
        return self.responses.shape[1]

    @property
    def repeats(self) -> int:
        """How often the stimulus was shown."""
        return len(self.responses)

    @property
    def mean(self) -> np.ndarray:
        """The mean response over repeats, (time, output)."""
        if self.repeats == 1:
            return self.responses[0]
        return self.responses.mean(axis=0)

    def is_copy_of(self, other: "Segment") -> bool:
        """Tell whether both have the same stimulus, at the same place in trials of one length."""
        same_length = self.trial_responses.shape[1] == other.trial_responses.shape[1]
        same_place = same_length and self.start == other.start
        return same_place and np.array_equal(self.stimulus, other.stimulus)

    def cut(self, samples: slice) -> "Segment":
        """Return some of its samples."""
        lag_range = len(self.stimulus) - len(self)
        return replace(
            self,
            stimulus=self.stimulus[samples.start : samples.stop + lag_range],
            responses=self.responses[:, samples],
            start=self.start + samples.start,
        )

    def of_outputs(self, outputs: slice) -> "Segment":
        """Return some of its outputs."""
        return replace(
            self,
            responses=self.responses[..., outputs],
            trial_responses=self.trial_responses[..., outputs],
        )

    def of_repeat(self, repeat: int) -> "Segment":
        """Return one of its repeats."""
        return replace(
            self,
            responses=self.responses[repeat, None],
            trial_responses=self.trial_responses[repeat, None],
        )

    def without_stimulus(self) -> "Segment":
        """Return the same responses, to a stimulus that has one feature at one lag and is 0."""
        return replace(self, stimulus=np.zeros((len(self), 1)))


# The samples of one fold of a cross-validation, or of one block of a jackknife.
Fold: TypeAlias = Sequence[Segment]


def sample_count(segments: Sequence[Segment]) -> int:
    """Count the samples; repeats count once."""
    return sum(len(segment) for segment in segments)


def response_total(segments: Sequence[Segment]) -> np.ndarray:
    """Sum the mean response over time, for each output."""
    # A product with ones is quicker than a sum down the long axis of a narrow array.
    return np.sum([np.ones(len(segment)) @ segment.mean for segment in segments], axis=0)


def chunks(segments: Sequence[Segment], most: int) -> Iterator[Segment]:
    """Yield the segments in pieces of at most this many samples."""
    for segment in segments:
        for samples in blocks(len(segment), most):
            yield segment.cut(samples)


def joined(folds: Sequence[Fold]) -> list[Segment]:
    """Return the segments of all the folds, in order."""
    return [segment for fold in folds for segment in fold]


def training_folds(folds: Sequence[Fold], held_out: int) -> list[Fold]:
    """Return every fold but one."""
    return [fold for index, fold in enumerate(folds) if index != held_out]


def trial_segments(
    trial: int, stimulus: np.ndarray, responses: np.ndarray, lags: np.ndarray, padding: float | None
) -> Iterator[Segment]:
    """Cut a trial, given as (time, feature) and (repeat, time, output), at its missing values."""
    lag_range = int(np.ptp(lags))
    # The response at time t needs the rows of the stimulus from t - delay to t - delay + lag_range.
    delay = int(lags[-1])
    if padding is not None:
        stimulus = padded(stimulus, lags, padding)
        delay = 0
    times = _complete_times(stimulus, responses, delay, lag_range)
    if len(times) == 0:
        return
    after_gaps = np.flatnonzero(np.diff(times) > 1) + 1
    for run in np.split(times, after_gaps):
        start = int(run[0])
        stop = int(run[-1]) + 1
        reached = stimulus[start - delay : stop - delay + lag_range]
        yield Segment(reached, responses[:, start:stop], trial, start, responses)


def _complete_times(
    stimulus: np.ndarray, responses: np.ndarray, delay: int, lag_range: int
) -> np.ndarray:
    """Return the times at which no response is missing, nor any row of the stimulus they need."""
    earliest = max(delay, 0)
    stop = min(delay + len(stimulus) - lag_range, responses.shape[1])
    times = np.arange(earliest, stop)
    missing_so_far = np.r_[0, np.cumsum(_has_nan(stimulus))]
    first_rows = times - delay
    stimulus_known = missing_so_far[first_rows + lag_range + 1] == missing_so_far[first_rows]
    response_missing = np.asarray(_has_nan(responses).any(axis=0))
    return times[stimulus_known & ~response_missing[times]]


def _has_nan(values: np.ndarray) -> np.ndarray:
    """Tell where the last axis holds a NaN. Summing it needs no mask as large as the data."""
    return np.isnan(values @ np.ones(values.shape[-1]))
