"""Measure false alarms and coverage of the analyses of behaviour."""

import numpy as np
from tables import covered, header, row, run

import ethocode as ec
from ethocode.dynamics.simulate import linear_noise, logistic_map


def with_gaps(x):
    return np.where(np.arange(len(x)) % 50 < 8, np.nan, x)


SERIES = {
    "white noise": lambda k: linear_noise(600, [0], rng=k),
    "AR(1), 0.8": lambda k: linear_noise(600, [0.8], rng=k),
    "resonant AR(2)": lambda k: linear_noise(600, [1.8, -0.9], rng=k),
    "random walk": lambda k: np.cumsum(linear_noise(600, [0], rng=k)),
    "exp of AR(1)": lambda k: np.exp(0.6 * linear_noise(600, [0.8], rng=k)),
    "coarsely rounded AR(1)": lambda k: np.round(linear_noise(600, [0.9], rng=k) / 2),
    "AR(2) with gaps": lambda k: with_gaps(linear_noise(600, [1.5, -0.7], rng=k)),
    "logistic map, noise 0.25": lambda k: logistic_map(600, noise=0.25, rng=k),
}


def nonlinearity():
    header("Series, 600 samples", "p <= 0.05", "Mean gain", "Interval holds the mean")
    for name, draw in SERIES.items():
        tests = [ec.dynamics.nonlinearity(draw(k), 19, k + 10**6) for k in range(300)]
        mean = np.mean([test.value for test in tests])
        rejected = np.mean([test.p_value <= 0.05 for test in tests])
        row(
            name,
            f"{rejected:.1%}",
            f"{mean:z.4f}",
            f"{np.mean([covered(t, mean) for t in tests]):.0%}",
        )


if __name__ == "__main__":
    run([nonlinearity])
