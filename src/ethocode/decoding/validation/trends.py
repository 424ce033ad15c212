"""Class means of held-out results, adjusted for a straight line over the trials of each fold.

Drift moves a whole fold of neighbouring trials towards one answer, or gradually from one answer to
another. Plain means then read below chance if there are few runs, because a class that is common in
one fold is rare in its training trials. So a result y of trial i is modelled as

    y_i = mean[class of i] + offset[fold of i] + slope[fold of i] * i,

and fitted by least squares, as in an analysis of covariance. Only changes of the label inside a
fold then count, and drift alone gives chance. Without drift the means keep their expected values.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

# A contrast between classes must rest on at least this many trials' worth of labels.
_LEAST_TRIALS = 1


@dataclass(frozen=True)
class Trends:
    """The lines of all folds.

    Attributes
    ----------
    basis
        (tested trial, line). Its orthonormal columns span each fold's offset and slope.
    """

    basis: np.ndarray
    classes: int

    @classmethod
    def of(cls, folds: list[np.ndarray], classes: int) -> Self:
        """Take the numbers of each fold's test trials."""
        tested = sum(len(trials) for trials in folds)
        columns = []
        start = 0
        for trials in folds:
            lines, _ = np.linalg.qr(np.column_stack([np.ones(len(trials)), trials]))
            columns.append(np.pad(lines, [(start, tested - start - len(trials)), (0, 0)]))
            start += len(trials)
        return cls(np.hstack(columns), classes)

    def removed(self, values: np.ndarray) -> np.ndarray:
        """Subtract each fold's line from (..., tested trial)."""
        rows = values.reshape(-1, values.shape[-1])
        return (rows - rows @ self.basis @ self.basis.T).reshape(values.shape)

    def can_separate(self, codes: np.ndarray) -> np.ndarray:
        """Tell for each labelling (labelling, tested trial) whether all its means can be fitted."""
        residuals = self.removed(self.indicators(codes))
        return np.linalg.eigvalsh(_normal_matrix(residuals))[..., 0] >= _LEAST_TRIALS

    def weights(self, codes: np.ndarray) -> np.ndarray:
        """Return (..., class, tested trial): the weights that give each class's adjusted mean."""
        return 1 / codes.shape[-1] + self.contrasts(codes)

    def contrasts(self, codes: np.ndarray) -> np.ndarray:
        """Return the same for each class's mean less the overall mean."""
        indicators = self.indicators(codes)
        residuals = self.removed(indicators)
        differences = np.linalg.inv(_normal_matrix(residuals)) @ residuals
        frequencies = indicators.mean(axis=-1)[..., None, :]
        return differences - frequencies @ differences

    def indicators(self, codes: np.ndarray) -> np.ndarray:
        """Return (..., class, tested trial): 1 where the trial has the class, and else 0."""
        return (codes[..., None, :] == np.arange(self.classes)[:, None]).astype(float)


def _normal_matrix(residuals: np.ndarray) -> np.ndarray:
    """Return the matrix (..., class, class) of the normal equations.

    The offsets absorb what all classes share. Adding 1 to every entry fixes that part at 0.
    """
    return residuals @ residuals.mT + 1
