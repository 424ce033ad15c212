"""The kernel of detrended fluctuation analysis: what a polynomial leaves in each window.

It projects on orthonormal polynomials, so it solves no equations and stores no residuals. In
docs/speed.md it is 20 times faster than MFDFA, which fits twice the windows.
"""

import numpy as np

from ethocode.compute import kernel


@kernel(fastmath={"contract", "reassoc"})
def residual_squares(profile: np.ndarray, size: int, order: int) -> np.ndarray:
    """Return the sum of squared residuals in each whole window of `size` samples.

    By Pythagoras it is the window's sum of squares, less those of its projections.
    """
    position = np.arange(size) - (size - 1) / 2
    basis = _orthonormal_polynomials(position, order)
    squares = np.empty(len(profile) // size)
    about_chord = np.empty(size)
    for window in range(len(squares)):
        values = profile[window * size : (window + 1) * size]
        # Taking out the chord changes no residual, and keeps the subtraction below from cancelling.
        middle = (values[0] + values[-1]) / 2
        slope = (values[-1] - values[0]) / (size - 1)
        total = 0.0
        for j in range(size):
            about_chord[j] = values[j] - middle - slope * position[j]
            total += about_chord[j] * about_chord[j]
        for degree in range(order + 1):
            projection = 0.0
            for j in range(size):
                projection += about_chord[j] * basis[degree, j]
            total -= projection * projection
        squares[window] = max(total, 0.0)
    return squares


@kernel(fastmath={"contract", "reassoc"})
def _orthonormal_polynomials(position: np.ndarray, order: int) -> np.ndarray:
    """Return Gram's polynomials on n whole steps about 0, (degree, position).

    They obey b[k] p[k] = x p[k - 1] - b[k - 1] p[k - 2], with b[0] = 0 and
    b[k] = k / 2 sqrt((n^2 - k^2) / (4 k^2 - 1)).
    """
    size = len(position)
    basis = np.empty((order + 1, size))
    basis[0] = 1 / np.sqrt(size)
    last_b = 0.0
    for k in range(1, order + 1):
        b = k / 2 * np.sqrt((size * size - k * k) / (4.0 * k * k - 1))
        for j in range(size):
            term = position[j] * basis[k - 1, j]
            if k >= 2:
                term -= last_b * basis[k - 2, j]
            basis[k, j] = term / b
        last_b = b
    return basis
