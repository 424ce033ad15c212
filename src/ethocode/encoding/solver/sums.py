"""The sufficient statistics of least squares, which add up over samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np


@dataclass(frozen=True)
class Sums:
    """Sums of products of a design matrix X, whose first column is 1, and responses y.

    Attributes
    ----------
    gram
        X'X, (column, column). Its first row holds the sums of the columns.
    cross
        X'y, (column, output). Its first row holds the sums of the responses.
    squares
        y'y, for each output.
    rows
        The number of rows of X.
    """

    gram: np.ndarray
    cross: np.ndarray
    squares: np.ndarray
    rows: float

    @classmethod
    def of(cls, regressors: np.ndarray, responses: np.ndarray) -> "Sums":
        """Multiply out (row, column) and (row, output)."""
        return cls(
            gram=regressors.T @ regressors,
            cross=regressors.T @ responses,
            squares=(responses**2).sum(axis=0),
            rows=len(responses),
        )

    def centred(self) -> "Sums":
        """Return the sums after the means of the responses and of the columns are taken off."""
        weight = self.gram[0, 0]
        means = self.gram[0] / weight
        gram = self.gram - np.outer(means, self.gram[0])
        gram[0, 0] = weight  # the constant stays
        cross = self.cross - np.outer(means, self.cross[0])
        return Sums(gram, cross, self.squares - self.cross[0] ** 2 / weight, self.rows)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            gram=self.gram + other.gram,
            cross=self.cross + other.cross,
            squares=self.squares + other.squares,
            rows=self.rows + other.rows,
        )

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(
            gram=self.gram - other.gram,
            cross=self.cross - other.cross,
            squares=self.squares - other.squares,
            rows=self.rows - other.rows,
        )


def total(parts: Iterable[Sums]) -> Sums:
    """Return the sums over all the parts' samples."""
    return reduce(add, parts)
