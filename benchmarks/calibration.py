"""Measure bias, coverage and false alarms on known truths: `uv run benchmarks/calibration.py`."""

import sys

import numpy as np

import ethocode as ec
from ethocode.dynamics.simulate import linear_noise, logistic_map
from ethocode.information.simulate import count_code

EXPERIMENTS = 1000
TUNING = np.exp(2 * (np.cos(np.arange(8) * np.pi / 4) - 1))
COUNT_CODES = {
    "silent, untuned": count_code([0.1] * 4),
    "untuned": count_code([4.0] * 8),
    "fast, untuned": count_code([40.0] * 2, fano=2),
    "weakly tuned": count_code(2 + 2 * TUNING),
    "sparse": count_code(0.05 + TUNING),
    "strongly tuned": count_code(2 + 20 * TUNING, fano=1.5),
    "selective": count_code([1.0] * 7 + [15.0]),
    "two stimuli": count_code([5.0, 9.0]),
    "nearly perfect": count_code([1.0, 15.0]),
}


def header(*names):
    print("\n| " + " | ".join(names) + " |\n" + "|---" * len(names) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def covered(estimate, truth):
    return float(np.mean((estimate.low <= truth + 1e-12) & (truth - 1e-12 <= estimate.high)))


def counts():
    sizes = (10, 30, 100)
    header("Neuron", "Truth", *(f"{n} trials" for n in sizes), "Plug-in bias at 30")
    for name, code in COUNT_CODES.items():
        truth, cells, raw = code.information(), [], {}
        for size in sizes:
            data = code.sample(size, experiments=EXPERIMENTS, rng=size)
            estimate = ec.information.mutual_information(*data)
            cells.append(
                f"{float(estimate.value.mean()) - truth:+.3f}, {covered(estimate, truth):.0%}"
            )
            raw[size] = float(estimate.raw.mean()) - truth
        row(name, f"{truth:z.3f}", *cells, f"{raw[30]:+.3f}")


def permutation():
    header("Neuron, 20 trials", "p <= 0.05", "Any corrected p <= 0.05 among 20 units")
    for name, code in COUNT_CODES.items():
        if "untuned" in name:
            tests = [
                ec.information.mutual_information(
                    *code.sample(20, experiments=20, rng=k), permutations=199, rng=k + 10**6
                )
                for k in range(EXPERIMENTS)
            ]
            alone = np.mean([test.p_value.values <= 0.05 for test in tests])
            family = np.mean([test.p_corrected.values.min() <= 0.05 for test in tests])
            row(name, f"{alone:.1%}", f"{family:.1%}")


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
    for study in (counts, permutation, nonlinearity):
        if len(sys.argv) == 1 or study.__name__ in sys.argv[1:]:
            study()
