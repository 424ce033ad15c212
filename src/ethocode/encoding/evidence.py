"""Gaussian priors on a least-squares problem: the evidence for each, and its posterior.

A prior is a factor L, with the covariance L L' times the noise variance over a strength. One
eigendecomposition then gives the evidence of every strength for every output.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

# As multiples of the largest eigenvalue.
STRENGTHS = np.logspace(-10, 4, 113)


@dataclass(frozen=True, eq=False)
class Problem:
    """X'X, X'y (weight, output) and y'y, with the constant and other unasked columns taken out.

    Attributes
    ----------
    inflation
        For each output, how many times less the rows tell than independent ones would.
    known_noise
        Whether the noise variance is 1, as in a step of a generalised linear model.
    """

    gram: np.ndarray
    cross: np.ndarray
    squares: np.ndarray
    rows: float
    inflation: np.ndarray
    known_noise: bool = False

    def of_outputs(self, outputs: np.ndarray | list[int]) -> "Problem":
        """Return the problem of some outputs."""
        return replace(
            self,
            cross=self.cross[:, outputs],
            squares=self.squares[outputs],
            inflation=self.inflation[outputs],
        )

    def evidence(self, explained: np.ndarray, cost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return what is left of y'y, and the log evidence, (strength, output).

        With A = X'X + strength, `explained` is y'X inv(A) X'y and `cost` is ln det(A / strength).
        """
        left = np.maximum(self.squares - explained, 1e-14 * self.squares + 1e-300)
        misfit = -explained if self.known_noise else self.rows * np.log(left)
        return left, -0.5 * (misfit / self.inflation + cost[:, None])

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The eigenvalues and the eigenvectors of X'X."""
        return np.linalg.eigh(self.gram)


@dataclass(frozen=True, eq=False)
class Posterior:
    """The weights of one output, and what their doubt is made of.

    Attributes
    ----------
    axes, spreads
        The covariance is `noise` times axes diag(spreads) axes'.
    degrees
        The effective number of weights.
    pull
        By how much the prior would shrink these weights, were they the truth.
    """

    weights: np.ndarray
    axes: np.ndarray
    spreads: np.ndarray
    noise: float
    strength: float
    degrees: float
    evidence: float
    pull: np.ndarray

    @property
    def variance(self) -> np.ndarray:
        """That of each weight."""
        return self.noise * np.einsum("wk,wk,k->w", self.axes, self.axes, self.spreads)


def posteriors(
    problem: Problem, factor: np.ndarray | None, strength: float | None = None
) -> list[Posterior]:
    """Solve for each output, at the strength with the most evidence unless one is given.

    No factor is the ridge. At the strength 0, directions without variance get no weight.
    """
    if factor is None:
        sizes, axes = problem.spectrum
    else:
        sizes, turn = np.linalg.eigh(factor.T @ problem.gram @ factor)
        axes = factor @ turn
    largest = max(sizes[-1], 1e-300)
    seen = sizes > 1e-13 * largest
    sizes, along = sizes * seen, seen[:, None] * (axes.T @ problem.cross)
    grid = largest * STRENGTHS if strength is None else np.array([float(strength)])
    spreads = 1 / np.where(sizes + grid[:, None] > 0, sizes + grid[:, None], np.inf)
    explained, cost = (
        spreads @ along**2,
        np.log1p(sizes / np.maximum(grid[:, None], 1e-100 * largest)).sum(axis=1),
    )
    left, evidence = problem.evidence(explained, cost)
    found, best = [], evidence.argmax(axis=0)
    weights = (spreads[best] * along.T) @ axes.T
    pulls = (grid[best, None] * spreads[best] ** 2 * along.T) @ axes.T
    for output, k in enumerate(best):
        degrees, shrunk = float(sizes @ spreads[k]), spreads[k] * along[:, output]
        residual = max(left[k, output] - grid[k] * shrunk @ shrunk, 0)
        noise = problem.inflation[output] * (
            1 if problem.known_noise else residual / max(problem.rows - degrees, 1)
        )
        found.append(
            Posterior(
                weights[output],
                axes,
                spreads[k],
                float(noise),
                float(grid[k]),
                degrees,
                float(evidence[k, output]),
                pulls[output],
            )
        )
    return found
