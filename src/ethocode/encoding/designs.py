"""The regressors of a model, and their sums of products. The whole lag matrix is never built."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ethocode.encoding.segments import Segment

_VALUES_AT_ONCE, _ROWS_AT_ONCE = 2**17, 4096


@dataclass(frozen=True)
class Sums:
    """X'X, X'y (regressor, output), y'y and the number of rows, for the constant and the rest."""

    gram: np.ndarray
    cross: np.ndarray
    squares: np.ndarray
    rows: float

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.gram + other.gram,
            self.cross + other.cross,
            self.squares + other.squares,
            self.rows + other.rows,
        )

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(
            self.gram - other.gram,
            self.cross - other.cross,
            self.squares - other.squares,
            self.rows - other.rows,
        )


def total(parts: Sequence[Sums]) -> Sums:
    """Add sums up."""
    return sum(parts[1:], parts[0])


@dataclass(frozen=True, eq=False)
class Design:
    """The columns: 1; the stimulus less its `centre`, by lag; its products; past responses."""

    lags: np.ndarray
    centre: np.ndarray
    quadratic: bool = False
    history: int = 0

    @property
    def linear(self) -> slice:
        """Where the lagged stimulus is among the columns."""
        return slice(1, 1 + len(self.lags) * len(self.centre))

    @property
    def size(self) -> int:
        """The number of columns."""
        count = self.linear.stop - 1
        return 1 + count + self.quadratic * count * (count + 1) // 2 + self.history

    def rows(self, segments: Sequence[Segment]) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
        """Yield blocks of (regressors, responses, how many repeats those are the mean of).

        The next block overwrites the regressors. With history, each repeat has rows of its own.
        """
        most, count = max(_VALUES_AT_ONCE // self.size, 512), self.linear.stop - 1
        buffer = np.ones((most, self.size))
        first, second = np.triu_indices(count * self.quadratic)
        centres = np.tile(self.centre, len(self.lags))
        for chunk in (chunk for segment in segments for chunk in segment.chunks(most)):
            block = buffer[: len(chunk)]
            np.subtract(self.lagged(chunk.stimulus), centres, out=block[:, self.linear])
            block[:, count + 1 : count + 1 + len(first)] = (
                block[:, first + 1] * block[:, second + 1]
            )
            if not self.history:
                yield block, chunk.mean, len(chunk.responses)
                continue
            times = chunk.start + np.arange(len(chunk))[:, None] - np.arange(1, self.history + 1)
            for own, before in zip(chunk.responses, chunk.before, strict=True):
                block[:, -self.history :] = np.where(
                    times < 0, 0, np.nan_to_num(before[times.clip(0), 0])
                )
                yield block, own, 1

    def lagged(self, stimulus: np.ndarray) -> np.ndarray:
        """Return (time, lag x feature) of a short stretch of stimulus."""
        span = int(np.ptp(self.lags)) + 1
        if span == 1:
            return stimulus
        # Reversed in time, a row is one unbroken run of memory.
        backwards = np.ascontiguousarray(stimulus[::-1]).ravel()
        rows = sliding_window_view(backwards, span * stimulus.shape[1])[:: -stimulus.shape[1]]
        return rows if len(self.lags) == span else rows[:, self._chosen]

    @property
    def _chosen(self) -> np.ndarray:
        return (
            (self.lags - self.lags[0])[:, None] * len(self.centre) + np.arange(len(self.centre))
        ).ravel()

    def sums(self, segments: Sequence[Segment], offset: np.ndarray) -> Sums:
        """Sum over the rows, with `offset` taken off the responses."""
        if not (self.quadratic or self.history):
            return self._lagged_sums(segments, offset)
        parts = (
            Sums(x.T @ x, x.T @ (y - offset), ((y - offset) ** 2).sum(axis=0), len(y))
            for x, y, _ in self.rows(segments)
        )
        return sum(parts, next(parts))

    def _lagged_sums(self, segments: Sequence[Segment], offset: np.ndarray) -> Sums:
        """Multiply out the first lag alone. Each further one differs only at a segment's edges."""
        span, width = int(np.ptp(self.lags)) + 1, len(self.centre)
        products, totals, squares = (
            np.zeros((span, width, 1 + width + len(offset))),
            np.zeros(1 + width + len(offset)),
            0 * offset,
        )
        for chunk in (chunk for segment in segments for chunk in segment.chunks(_ROWS_AT_ONCE)):
            stimulus, response = chunk.stimulus - self.centre, chunk.mean - offset
            right = np.column_stack([np.ones(len(chunk)), stimulus[span - 1 :], response])
            for rows, windows in _windows(stimulus, span):
                products += (windows.T @ right[rows]).reshape(products.shape)[::-1]
            totals, squares = (
                totals + right[:, 0] @ right,
                squares + np.einsum("to,to->o", response, response),
            )
        gram = np.zeros((span, width, span, width))
        gram[0] = products[..., 1 : 1 + width].transpose(2, 0, 1)
        gram[:, :, 0] = products[..., 1 : 1 + width]
        if span > 1:
            entering, leaving = (
                (np.array([s.stimulus[part][::-1] for s in segments]) - self.centre).reshape(
                    len(segments), -1
                )
                for part in (slice(span - 1), slice(1 - span, None))
            )
            edges = (np.vstack([entering, leaving]).T @ np.vstack([entering, -leaving])).reshape(
                span - 1, width, span - 1, width
            )
            for lag in range(1, span):
                gram[lag, :, 1:] = gram[lag - 1, :, :-1] + edges[lag - 1]
        chosen, flat = (
            self._chosen if len(self.lags) < span else slice(None),
            products.reshape(span * width, -1),
        )
        whole = np.empty((self.size, self.size))
        whole[0] = whole[:, 0] = np.r_[totals[0], flat[chosen, 0]]
        whole[1:, 1:] = gram.reshape(span * width, -1)[chosen][:, chosen]
        return Sums(
            whole, np.vstack([totals[1 + width :], flat[chosen, 1 + width :]]), squares, totals[0]
        )

    def drives(
        self, segments: Sequence[Segment], weights: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
        """Yield the blocks of `rows`, with the regressors times the weights (regressor, output)."""
        if self.quadratic or self.history or len(self.centre) < 8:
            yield from ((x @ weights, y, repeats) for x, y, repeats in self.rows(segments))
            return
        span = int(np.ptp(self.lags)) + 1
        filters = np.zeros((span, len(self.centre), weights.shape[1]))
        filters[self.lags[-1] - self.lags] = weights[1:].reshape(
            len(self.lags), len(self.centre), -1
        )
        for chunk in (chunk for segment in segments for chunk in segment.chunks(_ROWS_AT_ONCE)):
            drive = np.empty((len(chunk), weights.shape[1]))
            for rows, windows in _windows(chunk.stimulus - self.centre, span):
                np.matmul(windows, filters.reshape(windows.shape[1], -1), out=drive[rows])
            yield drive + weights[0], chunk.mean, len(chunk.responses)


def _windows(stimulus: np.ndarray, span: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield rows of the lag matrix, oldest lag first. Windows that do not overlap need no copy."""
    for first in range(min(span, len(stimulus) - span + 1)):
        count = (len(stimulus) - first) // span
        yield slice(first, None, span), stimulus[first : first + count * span].reshape(count, -1)
