"""The model classes, and how each turns a stimulus into a predicted response."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeAlias, get_args

import numpy as np

from ethocode.encoding.data.segments import Segment
from ethocode.encoding.fields.nonlinearity import Curve, fit_curves
from ethocode.encoding.solver.design_matrix import DesignMatrix
from ethocode.encoding.solver.noise import Noise

ModelName: TypeAlias = Literal["linear", "ln", "volterra", "kernel", "svr"]
MODELS: tuple[str, ...] = get_args(ModelName)
# The model classes that have a Gaussian kernel in place of weights.
KERNEL_MODELS = ("kernel", "svr")

# A bin without a spike does not make one impossible: its rate is at least mean rate / this.
_RATE_FLOOR_DIVISOR = 1000


class PredictedBlock(NamedTuple):
    """The drive, the predicted mean and the responses (row, output), which average `repeats`."""

    drive: np.ndarray
    mean: np.ndarray
    responses: np.ndarray
    repeats: int


class Predictor(Protocol):
    """A fitted model of some outputs."""

    def predict(self, segments: Sequence[Segment]) -> Iterator[PredictedBlock]:
        """Yield predictions in blocks, in the order of `DesignMatrix.rows`."""


@dataclass(frozen=True, eq=False)
class LinkPredictor:
    """Weights (column, output), whose drive passes through the noise model's inverse link."""

    design: DesignMatrix
    weights: np.ndarray
    noise: Noise

    def predict(self, segments: Sequence[Segment]) -> Iterator[PredictedBlock]:
        """Yield predictions in blocks."""
        for drive, responses, repeats in self.design.drives(segments, self.weights):
            yield PredictedBlock(drive, self.noise.inverse_link(drive), responses, repeats)


@dataclass(frozen=True, eq=False)
class CurvePredictor:
    """Weights (column, output), whose drive passes through a fitted curve for each output."""

    design: DesignMatrix
    weights: np.ndarray
    curves: list[Curve]

    @classmethod
    def fit(
        cls, design: DesignMatrix, weights: np.ndarray, noise: Noise, training: Sequence[Segment]
    ) -> "CurvePredictor":
        """Fit the curves to the same samples as the weights."""
        blocks = list(design.drives(training, weights))
        drives = np.vstack([block.drive for block in blocks])
        responses = np.vstack([block.responses for block in blocks])
        curves = fit_curves(drives, responses)
        if not noise.is_gaussian:
            floors = responses.mean(axis=0) / _RATE_FLOOR_DIVISOR
            curves = [
                curve._replace(response=curve.response.clip(floor, noise.largest - floor))
                for curve, floor in zip(curves, floors, strict=True)
            ]
        return cls(design, weights, curves)

    def predict(self, segments: Sequence[Segment]) -> Iterator[PredictedBlock]:
        """Yield predictions in blocks."""
        for drive, responses, repeats in self.design.drives(segments, self.weights):
            means = [curve.at(drive[:, output]) for output, curve in enumerate(self.curves)]
            yield PredictedBlock(drive, np.transpose(means), responses, repeats)


@dataclass(frozen=True, eq=False)
class HistoryPredictor:
    """A model of the outputs' own past, which is never shown the stimulus."""

    model: Predictor

    def predict(self, segments: Sequence[Segment]) -> Iterator[PredictedBlock]:
        """Yield predictions in blocks."""
        return self.model.predict([segment.without_stimulus() for segment in segments])


def predicted_repeats(model: Predictor, segment: Segment) -> np.ndarray:
    """Return the mean response (repeat, time, output), each repeat given its own past."""
    each_repeat = []
    for repeat in range(segment.repeats):
        blocks = model.predict([segment.of_repeat(repeat)])
        each_repeat.append(np.vstack([block.mean for block in blocks]))
    return np.array(each_repeat)
