"""Measure false alarms and coverage of the analyses of behaviour."""

import joblib
import numpy as np
from tables import covered, header, row, run

import ethocode as ec
from ethocode.dynamics.simulate import linear_noise, logistic_map, random_intervals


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


def process(kind, **shape):
    return lambda k: random_intervals(kind, 500, wait=3, dead_time=0.3, tick=0.05, rng=k, **shape)


def detected(k):
    return ec.dynamics.detect_spikes(
        ec.dynamics.agents.run_agent("noisy-input-output", rng=k).values, 20
    ).intervals


# Each kind of train, and the explanations that are true of it.
TRAINS = {
    "Poisson": (process("poisson"), "poisson renewal linear"),
    "Poisson spikes, detected in a trace": (detected, "poisson renewal"),
    "independent, lognormal": (
        lambda k: 0.3 + np.exp(1.2 * linear_noise(500, [0], rng=k)),
        "renewal linear",
    ),
    "Cox": (process("cox", depth=1, memory=8), "cox"),
    "branching": (process("branching", gain=2, memory=0.5), "branching"),
    "skewed linear": (lambda k: 0.3 + np.exp(linear_noise(500, [0.6], rng=k)), "linear"),
    "noisy chaos": (lambda k: np.exp(3 * logistic_map(500, noise=0.2, rng=k)), ""),
}


def rejects(draw, explanation, k):
    if explanation == "linear":
        return (
            ec.dynamics.nonlinearity(
                draw(k), 19, k + 10**6, dimension=3, thetas=[0, 0.5, 1, 2, 4, 8]
            ).p_value
            <= 0.05
        )
    return ec.dynamics.fit_process(draw(k), explanation, rng=k + 10**6).p_value <= 0.05


def ladder():
    explanations = ("poisson", "renewal", "cox", "branching", "linear")
    header("500 intervals", *explanations)
    for name, (draw, true) in TRAINS.items():
        cells = []
        for one in explanations:
            share = np.mean(
                joblib.Parallel(-1)(
                    joblib.delayed(rejects)(draw, one, k) for k in range(400 if one in true else 50)
                )
            )
            cells.append(f"**{share:.1%}**" if one in true else f"{share:.0%}")
        row(name, *cells)


def parameters():
    header("Process", "Coverage of each parameter")
    for kind, shape in {
        "poisson": {},
        "cox": {"depth": 1, "memory": 8},
        "branching": {"gain": 2, "memory": 0.5},
    }.items():
        truth = {"wait": 3, "dead_time": 0.3} | shape
        fits = [
            ec.dynamics.fit_process(process(kind, **shape)(k), kind, rng=k + 10**6).parameters
            for k in range(150)
        ]
        inside = np.mean(
            [(f.low <= [*truth.values()]) & (f.high >= [*truth.values()]) for f in fits], axis=0
        )
        row(
            kind,
            ", ".join(f"{name} {share:.0%}" for name, share in zip(truth, inside, strict=True)),
        )


def measures():
    def pareto(k):
        generator = np.random.default_rng(k)
        return np.r_[generator.uniform(1, 5, 300), 5 * (1 + generator.pareto(1.5, 300))]

    dynamics = ec.dynamics
    studies = {
        "Tail exponent, 300 in the tail": (
            lambda k: dynamics.fit_power_law(pareto(k), rng=k).alpha,
            2.5,
        ),
        "DFA, 600 values": (lambda k: dynamics.dfa(linear_noise(600, [0], rng=k)).exponent, 0.5),
        "RMS fluctuation, 600 values": (
            lambda k: dynamics.rms_fluctuation(linear_noise(600, [0], rng=k)).exponent,
            0.5,
        ),
        "Correlation dimension, 600 points in a plane": (
            lambda k: dynamics.correlation_dimension(linear_noise(600, [0], rng=k), 2).slope,
            2,
        ),
        "GRIP, 600 intervals": (
            lambda k: dynamics.grip(random_intervals("poisson", 600, rng=k), simulations=99),
            1,
        ),
    }
    header("Measure", "Truth", "Mean", "Coverage")
    for name, (estimate, truth) in studies.items():
        found = [estimate(k) for k in range(300)]
        row(
            name,
            truth,
            f"{np.mean([e.value for e in found]):.3f}",
            f"{np.mean([covered(e, truth) for e in found]):.0%}",
        )


def spikes():
    pairs = (ec.dynamics.simulate.torque_with_spikes(rng=k) for k in range(100, 130))
    near = [
        np.abs(ec.dynamics.detect_spikes(x, 20).times[:, None] - truth) <= 0.1 for x, truth in pairs
    ]
    header("30 traces", "Mean", "Worst")
    for name, axis in (("Recall", 0), ("Precision", 1)):
        shares = [table.any(axis=axis).mean() for table in near]
        row(name, f"{np.mean(shares):.1%}", f"{min(shares):.1%}")


def automats():
    header("Agent, 5 minutes", "p <= 0.05", "Mean gain")
    for name in ("automat-fly-like", "automat-unstable"):
        traces = (ec.dynamics.agents.run_agent(name, 6000, k).values for k in range(100, 140))
        tests = [
            ec.dynamics.nonlinearity(x, 19, k, thetas=[0, 0.5, 1, 2, 4, 8])
            for k, x in enumerate(traces)
        ]
        row(
            name,
            f"{np.mean([t.p_value <= 0.05 for t in tests]):.0%}",
            f"{np.mean([t.value for t in tests]):z.4f}",
        )


if __name__ == "__main__":
    run([nonlinearity, spikes, measures, ladder, parameters, automats])
