"""Measure decoding when labels come in runs and the responses drift. Every result is counted."""

import os
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.signal import lfilter
from tables import header, mean_coverage, rejected, row, run

import ethocode as ec
from ethocode.decoding.validation import runs
from ethocode.stats import Design, Order

TRIALS = 400
PERMUTATIONS = 39
TIME_CONSTANTS = (10, 40, 400)
WITH_RUNS = Design(Order.RUNS, drifts=True)


def drift(generator, shape, time_constant):
    """Draw stationary Gaussian series of variance 1 along the first axis."""
    kept = np.exp(-1 / time_constant)
    steps = generator.normal(size=shape)
    steps[1:] *= np.sqrt(1 - kept**2)
    return lfilter([1], [1, -kept], steps, axis=0)


def in_runs(generator, trials, shortest, longest, stimuli=2):
    """Draw runs of random lengths, in which the stimuli take turns."""
    lengths = generator.integers(shortest, longest + 1, trials)
    return np.repeat(np.arange(trials) % stimuli, lengths)[:trials]


# Each takes a generator and the number of trials.
DESIGNS = {
    "random": lambda g, n: g.integers(2, size=n),
    "alternating runs of 20": lambda g, n: np.arange(n) // 20 % 2,
    "runs of 10 to 39": lambda g, n: in_runs(g, n, 10, 39),
    "runs of 20 to 100": lambda g, n: in_runs(g, n, 20, 100),
    "switching with probability 0.1": lambda g, n: np.cumsum(g.random(n) < 0.1) % 2,
    "80/20 blocks": lambda g, n: 1 * (g.random(n) < 0.2 + 0.6 * in_runs(g, n, 20, 100)),
    "choices with a slow bias": lambda g, n: 1 * (g.logistic(size=n) < 1.5 * drift(g, n, 50)),
    "four stimuli in runs of 10 to 39": lambda g, n: in_runs(g, n, 10, 39, stimuli=4),
    "four stimuli, one block each": lambda g, n: np.arange(n) * 4 // n,
}


def counts(generator, stimulus, units, time_constant=None, effect=0.0):
    """Draw counts of mean 5, with a drift of 0.3 and an `effect` of the stimulus in log rate."""
    log_rate = effect * ((stimulus[:, None] + np.arange(units)) % 2 - 0.5)
    if time_constant is not None:
        log_rate = log_rate + 0.3 * drift(generator, log_rate.shape, time_constant)
    return generator.poisson(5 * np.exp(log_rate))


def decoded(stimulus, responses, generator, **options):
    """Decode with a test."""
    return ec.decoding.decode(
        stimulus, responses, permutations=PERMUTATIONS, rng=generator, **options
    )


def null_cells(results):
    """Sum up decodings of nothing, for the columns of `NULL_COLUMNS`."""
    given = [found for found in results if not np.isnan(found.accuracy.value)]
    alarms = rejected([found.accuracy.p_value for found in results])
    cells = [f"{alarms:.1%}", f"{1 - len(given) / len(results):.0%}"]
    if len(given) < len(results) / 10:
        return [*cells, "", "", ""]
    chance = 1 / given[0].confusion.sizes["stimulus"]
    scores = [found.balanced_accuracy for found in given]
    return [
        *cells,
        f"{np.mean([score.value for score in scores]) - chance:+.3f}",
        f"{mean_coverage(scores, chance):.0%}",
        f"{np.mean([found.information.value for found in given]):+.3f}",
    ]


NULL_COLUMNS = ("p <= 0.05", "Withheld", "Balanced accuracy less chance", "Covered", "Bits")


def drift_alone(sizes=((5, 150), (300, 30))):
    """Decode drift. `sizes` are the units, and the experiments for each time constant."""
    header("Labels", "Units", *NULL_COLUMNS, "p <= 0.05 by time constant")
    generator = np.random.default_rng(0)
    for name, labels in DESIGNS.items():
        for units, experiments in sizes:
            results = []
            for time_constant in np.repeat(TIME_CONSTANTS, experiments):
                stimulus = labels(generator, TRIALS)
                responses = counts(generator, stimulus, units, time_constant)
                results.append(decoded(stimulus, responses, generator))
            p_values = np.reshape([found.accuracy.p_value for found in results], (-1, experiments))
            by_constant = ", ".join(f"{rejected(own):.0%}" for own in p_values)
            row(name, units, *null_cells(results), by_constant)


def equal_runs(experiments=100):
    """Decode 20 drifting units, with runs that line up with the five folds or are very few."""
    header("Equal runs", *NULL_COLUMNS, "Power, effect 0.3")
    generator = np.random.default_rng(0)
    for run_count in (4, 5, 10):
        stimulus = np.arange(TRIALS) * run_count // TRIALS % 2
        of_drift = [
            decoded(stimulus, counts(generator, stimulus, 20, time_constant), generator)
            for time_constant in np.repeat(TIME_CONSTANTS, experiments)
        ]
        coded = [
            decoded(stimulus, counts(generator, stimulus, 20, 40, 0.3), generator)
            for _ in range(experiments)
        ]
        found = rejected([one.accuracy.p_value for one in coded])
        row(run_count, *null_cells(of_drift), f"{found:.0%}")


def invented_labels(draws=10):
    """Decode invented labels from real recordings, with the units above 0.5 spikes a trial."""
    folder = Path(os.environ["ETHOCODE_SHARED"]) / "data/spikes/steinmetz"
    recordings = [np.load(path)["counts"].sum(axis=2) for path in sorted(folder.glob("*.npz"))]
    recordings = [own[:, own.mean(axis=0) > 0.5] for own in recordings]
    header("Invented labels", *NULL_COLUMNS)
    generator = np.random.default_rng(0)
    for name, labels in DESIGNS.items():
        results = []
        for responses in recordings * draws:
            stimulus = labels(generator, len(responses))
            if np.bincount(stimulus, minlength=2).min() >= 5:  # or else it is refused
                results.append(decoded(stimulus, responses, generator))
        row(name, *null_cells(results))


def power(experiments=100):
    """Find an effect in 10 units, beside the shuffle of single trials on the same steady data."""
    header("Labels", "Steady: single trials", "Steady: default", "Drift, effect 0.1", "Drift, 0.3")
    generator = np.random.default_rng(0)
    for name, labels in DESIGNS.items():
        p_values = []
        for _ in range(experiments):
            stimulus = labels(generator, TRIALS)
            steady = counts(generator, stimulus, 10, effect=0.08)
            seed = generator.integers(2**32)
            results = [
                decoded(stimulus, steady, seed, interleaved=True, calibrate=False),
                decoded(stimulus, steady, seed, calibrate=False),
            ]
            for effect in (0.1, 0.3):
                drifting = counts(generator, stimulus, 10, 40, effect)
                results.append(decoded(stimulus, drifting, seed, calibrate=False))
            p_values.append([found.accuracy.p_value for found in results])
        row(name, *(f"{rejected(column):.0%}" for column in np.transpose(p_values)))


def coverage(experiments=150):
    """Measure how often intervals hold the mean score of 20 drifting units that code the labels."""
    header("Labels", "Balanced accuracy", "Covered", "Bits", "Covered")
    generator = np.random.default_rng(0)
    for name in list(DESIGNS)[1:-1]:
        results = []
        for _ in range(experiments):
            stimulus = DESIGNS[name](generator, TRIALS)
            results.append(ec.decoding.decode(stimulus, counts(generator, stimulus, 20, 40, 0.3)))
        cells = []
        for field in ("balanced_accuracy", "information"):
            scores = [getattr(found, field) for found in results]
            mean = np.nanmean([score.value for score in scores])
            cells += [f"{mean:.2f}", f"{mean_coverage(scores, mean):.0%}"]
        row(name, *cells)


def layouts(experiments=25):
    """Show what each part of the cross-validation is for, with 300 units and runs of 20 to 100."""
    header("Time constant", "Random folds", "Whole runs", "No adjustment", "No gap", "Default")
    generator = np.random.default_rng(0)
    options = {"calibrate": False, "prior": "uniform"}
    for time_constant in TIME_CONSTANTS:
        scores = []
        for _ in range(experiments):
            stimulus = in_runs(generator, TRIALS, 20, 100)
            data = (stimulus, counts(generator, stimulus, 300, time_constant))
            whole_runs = np.cumsum(np.diff(stimulus, prepend=0) != 0)
            random = ec.decoding.decode(*data, interleaved=True, **options)
            grouped = ec.decoding.decode(*data, folds=whole_runs % 3, interleaved=True, **options)
            default = ec.decoding.decode(*data, design=WITH_RUNS, **options)
            with mock.patch.object(runs, "label_memory", return_value=0):
                no_gap = ec.decoding.decode(*data, design=WITH_RUNS, **options)
            is_right = default.posterior.values.argmax(axis=1) == stimulus
            unadjusted = np.mean([is_right[stimulus == label].mean() for label in (0, 1)])
            values = [found.balanced_accuracy.value for found in (random, grouped, no_gap, default)]
            scores.append([*values[:2], unadjusted, *values[2:]])
        row(time_constant, *(f"{mean:.3f}" for mean in np.mean(scores, axis=0)))


def pools(experiments=100):
    """Decode 20 single units, recorded one by one with their own runs of 10 to 39 trials."""
    header("Responses", "Effect", "Trials kept", "Accuracy", "p <= 0.05")
    generator = np.random.default_rng(0)
    for time_constant, effect in [(10, 0), (40, 0), (400, 0), (None, 0), (None, 0.06), (40, 0.4)]:
        results = []
        for _ in range(experiments):
            stimuli = [in_runs(generator, TRIALS, 10, 39) for _ in range(20)]
            responses = [counts(generator, own, 1, time_constant, effect) for own in stimuli]
            pool = ec.decoding.pseudo_population(stimuli, responses, rng=generator)
            found = decoded(pool.stimulus, pool, generator, calibrate=False).accuracy
            results.append([len(pool), found.value, found.p_value])
        trials, accuracy, p_values = np.transpose(results)
        name = "steady" if time_constant is None else f"time constant {time_constant}"
        row(
            name,
            effect,
            int(np.median(trials)),
            f"{accuracy.mean():.3f}",
            f"{rejected(p_values):.0%}",
        )


if __name__ == "__main__":
    run([drift_alone, equal_runs, invented_labels, power, coverage, layouts, pools])
