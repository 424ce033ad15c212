"""Measure the decoders' bounds, coverage and false alarms."""

import numpy as np
from scipy.special import log_softmax
from tables import covered, header, mean_coverage, rejected, row, run

import ethocode as ec
from ethocode.decoding.decoders.table import DECODERS
from ethocode.decoding.validation.significance import with_test_of_mean
from ethocode.information.simulate import word_code

# (classes, units, spread of the log rates)
POPULATIONS = [(2, 10, 0.3), (4, 10, 0.4), (8, 30, 0.3), (8, 100, 0.15)]


def true_information(rates, generator):
    """Return the bits in Poisson counts with these rates (class, unit), by Monte Carlo."""
    trials = np.arange(40_000)
    labels = trials % len(rates)
    counts = generator.poisson(rates[labels])
    log_likelihood = counts @ np.log(rates).T - rates.sum(axis=1)
    log_posterior = log_softmax(log_likelihood, axis=1)[trials, labels]
    return np.log2(len(rates)) + log_posterior.mean() / np.log(2)


def bounds():
    """Measure the share of the true information that each decoder recovers, in 40 populations."""
    header("Classes, units", "Truth (bits)", *DECODERS)
    for classes, units, depth in POPULATIONS:
        generator = np.random.default_rng(units)
        stimulus = np.repeat(np.arange(classes), 40)
        rates = 3 * np.exp(generator.normal(0, depth, (classes, units, 40)))
        truth = np.mean([true_information(rates[..., k], generator) for k in range(40)])
        counts = generator.poisson(rates[stimulus])
        cells = []
        for decoder in DECODERS:
            decoded = ec.decoding.decode(stimulus, counts, decoder).information.value.mean()
            cells.append(f"{float(decoded) / truth:.0%}")
        row(f"{classes}, {units}", f"{truth:.2f}", *cells)


def intervals():
    """Measure how often each score's interval holds its mean, and false alarms without tuning."""
    populations = [(2, 20, 0), (8, 30, 0), (2, 20, 0.1), *POPULATIONS[:3], (4, 10, 0.9)]
    scores = ("accuracy", "information", "rank")
    header("Classes, units, tuning", *scores, "p <= 0.05", "The same, selecting 5 units")
    for classes, units, depth in populations:
        generator = np.random.default_rng(units)
        stimulus = np.repeat(np.arange(classes), 30)
        rates = 3 * np.exp(generator.normal(0, depth, (classes, units, 1)))
        # Each time bin is an experiment of its own.
        counts = generator.poisson(rates[stimulus], (len(stimulus), units, 1000))
        if depth == 0:
            found = ec.decoding.decode(stimulus, counts, permutations=39)
            selected = ec.decoding.decode(stimulus, counts, "poisson", permutations=19, select=5)
            alarms = [f"{rejected(test.accuracy.p_value):.1%}" for test in (found, selected)]
        else:
            found = ec.decoding.decode(stimulus, counts)
            alarms = ["", ""]
        coverage = []
        for score in (found.accuracy, found.information, found.rank):
            coverage.append(f"{covered(score, float(score.value.mean())):.0%}")
        row(f"{classes}, {units}, {depth}", *coverage, *alarms)


def inflation():
    """Measure the variance of the accuracy over that of as many independent trials."""
    depths = (0, 0.05, 0.1, 0.3)
    header("Classes, units", *(f"Tuning {depth}" for depth in depths))
    generator = np.random.default_rng(0)
    for classes, units in [(2, 3), (2, 20), (2, 100), (8, 30)]:
        stimulus = np.repeat(np.arange(classes), 30)
        cells = []
        for depth in depths:
            rates = 3 * np.exp(generator.normal(0, depth, (classes, units, 1)))
            counts = generator.poisson(rates[stimulus], (len(stimulus), units, 1000))
            found = ec.decoding.decode(stimulus, counts, "poisson", calibrate=False)
            accuracy = found.accuracy.value.values
            binomial = accuracy.mean() * (1 - accuracy.mean()) / len(stimulus)
            cells.append(f"{accuracy.var() / binomial:.2f}" if binomial > 0 else "")
        row(f"{classes}, {units}", *cells)


def mean_of_draws():
    """Compare the test of the mean over 10 draws of the folds with that of the first draw."""
    header("Tuning", "First draw: p <= 0.05", "Mean of 10")
    generator = np.random.default_rng(0)
    stimulus = np.repeat(np.arange(4), 30)
    for depth in (0, 0.05, 0.08, 0.11):
        rates = 3 * np.exp(generator.normal(0, depth, (4, 20, 500)))
        counts = generator.poisson(rates[stimulus])
        draws = [
            ec.decoding.decode(stimulus, counts, "poisson", 5, permutations, seed, calibrate=False)
            for seed, permutations in enumerate([99] + [0] * 9)
        ]
        tests = (draws[0], with_test_of_mean(draws))
        row(depth, *(f"{rejected(test.accuracy.p_value):.1%}" for test in tests))


def share_coverage():
    """Return how often the interval of the decoded share holds the mean share."""
    code = word_code(np.random.default_rng(0).normal(-0.5, 1, (4, 3)), 0.8)
    brackets = [
        ec.decoding.decoded_share(*code.sample(100, rng=k), rng=k, interleaved=True)
        for k in range(200)
    ]
    share = np.mean([bracket.decoded.value for bracket in brackets]) / code.information()
    return mean_coverage([bracket.share for bracket in brackets], share)


def families():
    """Measure false alarms anywhere in a time course, and the coverage of the decoded share."""
    generator = np.random.default_rng(0)
    stimulus = np.arange(60) % 3
    by_maximum = []
    by_clusters = []
    for seed in range(400):
        spikes = generator.poisson(1, (60, 8, 12))
        overlapping = spikes[..., 2:] + spikes[..., 1:-1] + spikes[..., :-2]
        found = ec.decoding.decode(stimulus, overlapping, "poisson", permutations=39, rng=seed)
        by_maximum.append(found.accuracy.p_corrected.min())
        by_clusters.append(found.accuracy.p_cluster.min())
    header(
        "Any of 10 overlapping bins: maximum statistic",
        "The same: clusters",
        "The share's interval covers",
    )
    row(f"{rejected(by_maximum):.1%}", f"{rejected(by_clusters):.1%}", f"{share_coverage():.0%}")


if __name__ == "__main__":
    run([bounds, intervals, inflation, mean_of_draws, families])
