"""Measure what drift does to information, for each way in which labels can follow each other.

Unless a study says otherwise: 400 trials, Poisson counts of mean 5, and a log rate that drifts with
the deviation 0.3. The study `recordings` needs the folder that ETHOCODE_SHARED names.
"""

import os
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.signal import lfilter
from scipy.special import entr
from scipy.stats import poisson
from tables import covered, header, rejected, row, run

from ethocode.information import metric_information, mutual_information
from ethocode.stats import Null, design_of, mean_estimate

TRIALS = 400
TIME_CONSTANTS = (10, 40, 100, 400)
PERMUTATIONS = 99


def drift(generator, shape, time_constant):
    """Draw stationary Gaussian series of variance 1 along the first axis."""
    kept = np.exp(-1 / time_constant)
    steps = generator.normal(size=shape)
    steps[1:] *= np.sqrt(1 - kept**2)
    return lfilter([1], [1, -kept], steps, axis=0)


def rates(generator, units, time_constant):
    """Draw mean counts (trial, unit) that drift."""
    return 5 * np.exp(0.3 * drift(generator, (TRIALS, units), time_constant))


def in_runs(generator, trials, shortest, longest):
    """Draw two labels that take turns, in runs of random lengths."""
    lengths = generator.integers(shortest, longest + 1, trials)
    return np.repeat(np.arange(trials) % 2, lengths)[:trials]


def coin(generator, chance):
    """Draw a label for each trial, which is 1 with that trial's chance."""
    return (generator.random(len(chance)) < chance).astype(int)


DESIGNS = {
    "randomised": lambda g, n: g.integers(2, size=n),
    "alternating runs of 20": lambda g, n: np.arange(n) // 20 % 2,
    "runs of 10 to 39": lambda g, n: in_runs(g, n, 10, 39),
    "runs of 20 to 100": lambda g, n: in_runs(g, n, 20, 100),
    "switching with a chance of 0.1": lambda g, n: np.cumsum(g.random(n) < 0.1) % 2,
    "ABAB": lambda g, n: np.arange(n) * 4 // n % 2,
    "blocks of 80% and 20%": lambda g, n: coin(g, 0.2 + 0.6 * in_runs(g, n, 20, 100)),
    "an animal that improves": lambda g, n: coin(g, np.linspace(0.4, 0.9, n)),
    "four stimuli, one block each": lambda g, n: np.arange(n) * 4 // n,
}
SEVERAL_RUNS = list(DESIGNS)[:-1]


def tested(labels, counts, generator, **options):
    """Estimate and test the information, with the default settings."""
    return mutual_information(labels, counts, permutations=PERMUTATIONS, rng=generator, **options)


def null_cell(results):
    """Give the false alarms, and the mean information of the results that were not withheld."""
    values = np.concatenate([np.ravel(result.value) for result in results])
    if np.isnan(values).all():
        return "withheld"
    alarms = np.mean([rejected(result.p_value) for result in results])
    return f"{alarms:.1%}, {np.nanmean(values):+.4f}"


def nothing():
    """Measure false alarms and the mean under drift alone: 40 recordings of 50 units a cell."""
    generator = np.random.default_rng(0)
    drifts = [f"Drift over {tau} trials" for tau in TIME_CONSTANTS]
    header("Labels", *drifts, "Shuffled, at 40", "Any corrected")
    for name, draw in DESIGNS.items():
        cells = []
        any_unit = []
        for tau, interleaved in [*((tau, False) for tau in TIME_CONSTANTS), (40, True)]:
            results = []
            for _ in range(40):
                counts = generator.poisson(rates(generator, 50, tau))
                labels = draw(generator, TRIALS)
                results.append(tested(labels, counts, generator, interleaved=interleaved))
            cells.append(null_cell(results))
            if not interleaved:
                any_unit += [(result.p_corrected <= 0.05).any() for result in results]
        row(name, *cells, f"{np.mean(any_unit):.0%}")


def true_information(labels, baseline, gains):
    """Return each unit's information in bits, with the session's own drift as part of the noise."""
    counts = np.arange(45)[:, None, None]
    shares = np.bincount(labels) / len(labels)
    likelihood = np.array([poisson.pmf(counts, gain * baseline[::8]).mean(1) for gain in gains])
    overall = np.tensordot(shares, likelihood, 1)
    return (entr(overall).sum(axis=0) - shares @ entr(likelihood).sum(axis=1)) / np.log(2)


def power(draw, generator, units, calls):
    """Return the power on steady units whose log rate differs by 0.2, and that of shuffling."""
    found = []
    for _ in range(calls):
        labels = draw(generator, TRIALS)
        counts = generator.poisson(5 * np.exp(0.2 * labels[:, None]), (TRIALS, units))
        seed = generator.integers(2**32)
        pair = [tested(labels, counts, seed, interleaved=plain) for plain in (False, True)]
        found.append([rejected(result.p_value) for result in pair])
    default, shuffled = np.mean(found, axis=0)
    return f"{default / shuffled:.0%}"


def effects():
    """Measure power without drift, and bias and coverage of an effect of 0.5 under drift."""
    generator = np.random.default_rng(1)
    gains = np.exp([-0.25, 0.25])
    header("Labels", "Power, 50 units", "Power, 1 unit", "Truth", "Bias", "Coverage", "Found")
    for name in SEVERAL_RUNS:
        measures = []
        for _ in range(20):
            labels = DESIGNS[name](generator, TRIALS)
            baseline = rates(generator, 50, 40)
            truth = true_information(labels, baseline, gains)
            found = tested(labels, generator.poisson(baseline * gains[labels, None]), generator)
            bias = float((found.value - truth).mean())
            measures.append([truth.mean(), bias, covered(found, truth), rejected(found.p_value)])
        truth, bias, coverage, share = np.mean(measures, axis=0)
        powers = [power(DESIGNS[name], generator, *sizes) for sizes in ((50, 30), (1, 200))]
        row(name, *powers, f"{truth:.3f}", f"{bias:+.3f}", f"{coverage:.0%}", f"{share:.0%}")


def few_units():
    """Measure how often one unit, or a few, shows its drift. Each cell has 200 recordings."""
    generator = np.random.default_rng(2)
    header("Labels, units", *(f"Drift over {tau}" for tau in TIME_CONSTANTS), "Steady, withheld")
    blocks = "four stimuli, one block each"
    for name, units in [("runs of 20 to 100", 1), *((blocks, units) for units in (1, 3, 10, 30))]:
        cells = []
        for tau in TIME_CONSTANTS:
            alarms = []
            for _ in range(200):
                counts = generator.poisson(rates(generator, units, tau))
                labels = DESIGNS[name](generator, TRIALS)
                alarms.append(rejected(tested(labels, counts, generator).p_value))
            cells.append(f"{np.mean(alarms):.0%}")
        nulls = [
            design_of(DESIGNS[name](generator, TRIALS), generator.poisson(5, (TRIALS, units))).null
            for _ in range(1000)
        ]
        row(f"{name}, {units}", *cells, f"{nulls.count(Null.NONE) / len(nulls):.1%}")


def short_blocks():
    """Measure false alarms where each of many stimuli has one short block, in 40 recordings."""
    generator = np.random.default_rng(6)
    header("Blocks, units", *(f"Drift over {tau}" for tau in TIME_CONSTANTS), "Steady, withheld")
    for stimuli, repeats in [(8, 10), (40, 5)]:
        labels = np.repeat(np.arange(stimuli), repeats)
        for units in (10, 50, 300):
            cells = []
            for tau in TIME_CONSTANTS:
                alarms = []
                for _ in range(40):
                    counts = generator.poisson(rates(generator, units, tau)[: len(labels)])
                    alarms.append(rejected(tested(labels, counts, generator).p_value))
                cells.append(f"{np.mean(alarms):.0%}")
            steady = (generator.poisson(5, (len(labels), units)) for _ in range(1000))
            withheld = [design_of(labels, counts).null is Null.NONE for counts in steady]
            row(f"{stimuli} of {repeats} trials, {units}", *cells, f"{np.mean(withheld):.1%}")


def recordings():
    """Give invented labels to 8 Neuropixels recordings, 5 times each."""
    generator = np.random.default_rng(3)
    folder = Path(os.environ["ETHOCODE_SHARED"]) / "data/spikes/steinmetz"
    sessions = [np.load(path)["counts"].sum(axis=2) for path in sorted(folder.glob("*.npz"))]
    active = [counts[:, counts.mean(axis=0) > 0.5] for counts in sessions]
    header("Labels", "Units", "Any corrected", "Mean above 0", "Withheld", "Shuffled")
    for name, draw in DESIGNS.items():
        labels = [draw(generator, len(counts)) for counts in active * 5]
        results = [tested(*pair, generator) for pair in zip(labels, active * 5, strict=True)]
        shuffled = [
            tested(*pair, generator, interleaved=True) for pair in zip(labels, active, strict=False)
        ]
        given = [result for result in results if result.design.null is not Null.NONE]
        any_unit = sum(bool((result.p_corrected <= 0.05).any()) for result in given)
        above = sum(mean_estimate(result).low > 0 for result in given)
        withheld = len(results) - len(given)
        row(name, null_cell(results), any_unit, above, withheld, null_cell(shuffled))


def trend():
    """Show why labels are readily taken to have a trend: false alarms of units that fade."""
    header("Level", "An animal that improves")
    for level in (0, 0.05, 0.2):
        generator = np.random.default_rng(4)
        alarms = []
        with patch("ethocode.stats.runs._TREND_LEVEL", level):
            for _ in range(60):
                slopes = np.linspace(-0.5, 0.5, TRIALS)[:, None] * generator.normal(size=30)
                labels = np.repeat(coin(generator, np.linspace(0.15, 0.85, TRIALS // 5)), 5)
                counts = generator.poisson(5 * np.exp(slopes))
                alarms.append(rejected(tested(labels, counts, generator).p_value))
        row(level, f"{np.mean(alarms):.1%}")


def metric():
    """Show the coverage of the metric method with and without its factor, over 300 neurons."""
    header("Mean counts", "Factor 1", "Factor 2")
    for means in ([5, 5], [0.7] * 3, [4, 8], [3, 5, 8, 12]):
        cells = []
        for factor in (1, 2):
            generator = np.random.default_rng(5)
            results = []
            with patch("ethocode.information.codes.metric._TAIL_FACTOR", factor):
                for seed in range(300):
                    labels = generator.permutation(np.arange(96) % len(means))
                    trains = [generator.random(generator.poisson(means[k])) for k in labels]
                    results.append(metric_information(labels, trains, [8], 39, seed))
            # A tuned neuron has no exact target, so it is the mean of the estimates.
            target = np.mean([one.value for one in results]) if len(set(means)) > 1 else 0
            cells.append(f"{np.mean([covered(one, target) for one in results]):.0%}")
        row(means, *cells)


if __name__ == "__main__":
    run([nothing, effects, few_units, short_blocks, recordings, trend, metric])
