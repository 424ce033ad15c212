"""Series whose nature is known, to see what an analysis makes of them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from ethocode.checks import InputError, require_whole
from ethocode.stats import Seed

_BURN_IN = 200


def logistic_map(length: int, *, rate: float = 3.9, noise: float = 0, rng: Seed = 0) -> np.ndarray:
    """Iterate x -> rate x (1 - x), and add measurement noise with the deviation `noise`."""
    require_whole("length", length, 1)
    if not 0 <= rate <= 4:
        raise InputError(f"The logistic map needs a rate from 0 to 4; got {rate}.")
    generator = np.random.default_rng(rng)
    states = [generator.uniform(0.1, 0.9)]
    for _ in range(_BURN_IN + length - 1):
        states.append(rate * states[-1] * (1 - states[-1]))
    return np.array(states[_BURN_IN:]) + noise * generator.standard_normal(length)


def linear_noise(length: int, coefficients: ArrayLike = (0.8,), *, rng: Seed = 0) -> np.ndarray:
    """Draw a stationary Gaussian autoregression: x[t] = sum_k c[k] x[t - 1 - k] + N(0, 1)."""
    require_whole("length", length, 1)
    polynomial = np.r_[1, -np.asarray(coefficients, float)]
    slowest = np.abs(np.roots(polynomial)).max(initial=0)
    if slowest > 0.9999:
        raise InputError(f"The coefficients {coefficients!r} do not give a stationary series.")
    # The filter is applied on a circle long enough for the two ends to forget each other.
    circle = fft.next_fast_len(length + int(30 / (1 - slowest)))
    shocks = fft.rfft(np.random.default_rng(rng).standard_normal(circle))
    return fft.irfft(shocks / fft.rfft(polynomial, circle), circle)[:length]


def spike_trace(
    times: ArrayLike, signs: ArrayLike, time: np.ndarray, *, width: float = 0.15
) -> np.ndarray:
    """Return a trace with a bump of height +1 or -1 at each time; `width` is at half height."""
    trace = np.zeros(len(time))
    for centre, sign in zip(np.asarray(times), np.asarray(signs), strict=True):
        near = slice(*np.searchsorted(time, [centre - 3 * width, centre + 3 * width]))
        trace[near] += sign * 0.5 ** ((2 * (time[near] - centre) / width) ** 2)
    return trace
