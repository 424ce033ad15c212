"""The ridge's weights without their posterior, which is all that a held-out fold needs.

X'X is reduced to Q T Q', with T tridiagonal, and its eigenvectors are never found. For 400 weights
and 20 outputs that took 5 ms of process time, against 12 ms with `np.linalg.eigh`.
"""

from typing import Literal

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal, lapack

from ethocode.compute import kernel
from ethocode.encoding.solver.evidence import LEAST_EIGENVALUE, RELATIVE_STRENGTHS, Problem

# LAPACK takes its quick, blocked route only if it has the workspace for blocks of these sizes.
_REDUCTION_BLOCK = 32
_REFLECTION_BLOCK = 64


def ridge_weights(problem: Problem) -> np.ndarray:
    """Return (weight, output), each output at the strength with the most evidence."""
    size = len(problem.gram)
    packed, diagonal, off_diagonal, scales, _ = lapack.dsytrd(
        problem.gram.T, lower=1, lwork=_REDUCTION_BLOCK * size
    )
    reflectors = np.asfortranarray(packed[1:, :-1])
    cross = _times_q(reflectors, scales, problem.cross, "T")
    last = size - 1
    (largest,) = eigvalsh_tridiagonal(diagonal, off_diagonal, "i", (last, last))
    strengths = max(largest, LEAST_EIGENVALUE) * RELATIVE_STRENGTHS
    explained, log_determinant = _evidence_terms(diagonal, off_diagonal, cross, strengths)
    best = problem.log_evidence(explained, log_determinant).argmax(axis=0)
    solutions = []
    for strength, column in zip(strengths[best], cross.T, strict=True):
        _, _, solution, _ = lapack.dptsv(diagonal + strength, off_diagonal, column)
        solutions.append(solution)
    return _times_q(reflectors, scales, np.transpose(solutions), "N")


def _times_q(
    reflectors: np.ndarray, scales: np.ndarray, columns: np.ndarray, transpose: Literal["N", "T"]
) -> np.ndarray:
    """Multiply columns by Q ("N") or Q' ("T"), given as Householder reflectors that spare row 0."""
    workspace = _REFLECTION_BLOCK * (columns.shape[1] + _REFLECTION_BLOCK + 1)
    other_rows, _, _ = lapack.dormqr("L", transpose, reflectors, scales, columns[1:], workspace)
    return np.ascontiguousarray(np.vstack([columns[:1], other_rows]))


@kernel()
def _evidence_terms(
    diagonal: np.ndarray, off_diagonal: np.ndarray, cross: np.ndarray, strengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the two arguments of `Problem.log_evidence`, by Gaussian elimination.

    With T + s I = L D L', the determinant is the product of the pivots D, and the explained sum of
    squares is the sum of (inv(L) cross)^2 / D.
    """
    outputs = cross.shape[1]
    explained = np.zeros((len(strengths), outputs))
    log_determinant = np.zeros(len(strengths))
    eliminated = np.zeros(outputs)
    for step, strength in enumerate(strengths):
        pivot = 1.0
        for row in range(len(diagonal)):
            coupling = off_diagonal[row - 1] if row > 0 else 0.0
            multiplier = coupling / pivot
            pivot = diagonal[row] + strength - multiplier * coupling
            log_determinant[step] += np.log(pivot / strength)
            for output in range(outputs):
                eliminated[output] = cross[row, output] - multiplier * eliminated[output]
                explained[step, output] += eliminated[output] ** 2 * (1 / pivot)
    return explained, log_determinant
