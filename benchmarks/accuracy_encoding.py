"""Measure the coverage and false alarms of encoding models. Every result counts, warned or not."""

import os
from pathlib import Path

import numpy as np
import scipy.signal
from tables import covered, header, mean_coverage, rejected, row, run

from ethocode import encoding
from ethocode.stats import rotations

LAG, BAND = np.ogrid[:16, :10]
FIELD = np.exp(-((LAG - 5) ** 2) / 8 - (BAND - 4) ** 2 / 3) * np.cos((LAG - 4) / 1.5)
TIME_CONSTANTS = (10, 40, 100, 400)


def slow(generator, shape, time_constant):
    """Draw stationary Gaussian series of variance 1 along the first axis."""
    steps = generator.normal(size=shape)
    if time_constant == 0:
        return steps
    kept = np.exp(-1 / time_constant)
    steps[1:] *= np.sqrt(1 - kept**2)
    return scipy.signal.lfilter([1], [1, -kept], steps, axis=0)


def drifting_counts(generator, shape, time_constant):
    """Draw counts of mean 5, whose log rate drifts with a deviation of 0.3."""
    return generator.poisson(5 * np.exp(0.3 * slow(generator, shape, time_constant) - 0.045))


def runs(generator, length, shortest, longest):
    """Draw a stimulus that alternates between 0 and 1, in runs of random lengths."""
    lengths = generator.integers(shortest, longest + 1, length // shortest + 1)
    return np.repeat(np.arange(len(lengths)) % 2, lengths)[:length].astype(float)


def neurons(samples, seed, time_constant=0):
    """Return a stimulus, and 4 noisy responses of a neuron that filters it with FIELD."""
    generator = np.random.default_rng(seed)
    stimulus = slow(generator, (samples, 10), time_constant)
    drive = np.zeros(samples)
    for weights, band in zip(FIELD.T, stimulus.T, strict=True):
        drive += scipy.signal.lfilter(weights, 1, band)
    return stimulus, drive[:, None] + 6 * generator.normal(size=(samples, 4))


def fitted_fields(prior, samples, time_constant=0):
    """Fit 10 recordings of those neurons."""
    recordings = [neurons(samples, seed, time_constant) for seed in range(10)]
    return [encoding.fit_receptive_field(x, y, range(len(FIELD)), prior) for x, y in recordings]


def relative_error(fits):
    """Return the mean squared error of the weights, as a share of the field's sum of squares."""
    errors = [((fit.weights.values.T - FIELD.T) ** 2).sum(axis=(1, 2)) for fit in fits]
    return np.mean(errors) / (FIELD**2).sum()


def weight_coverage(fits):
    """Return the share of intervals that hold each weight of FIELD."""
    truth = FIELD[..., None]
    inside = [(fit.field.low <= truth) & (truth <= fit.field.high) for fit in fits]
    return np.mean(inside, axis=(0, -1))


def priors():
    """Measure each prior's error, and the coverage of its weights and score at 3,000 samples."""
    header(
        "Prior",
        "Error, 1,500 samples",
        "Error, 3,000",
        "Weights covered",
        "Of the 16 largest",
        "The same, correlated stimulus",
        "Score covered",
    )
    is_large = np.abs(FIELD) >= np.sort(np.abs(FIELD), None)[-16]
    for prior in encoding.PRIORS:
        long = fitted_fields(prior, 3000)
        coverage = weight_coverage(long)
        correlated = weight_coverage(fitted_fields(prior, 3000, time_constant=5))
        scores = [fit.score for fit in long]
        mean_score = np.mean([score.value for score in scores])
        row(
            prior,
            f"{relative_error(fitted_fields(prior, 1500)):.3f}",
            f"{relative_error(long):.3f}",
            f"{coverage.mean():.0%}",
            f"{coverage[is_large].mean():.0%}",
            f"{correlated[is_large].mean():.0%}",
            f"{mean_coverage(scores, mean_score):.0%}",
        )


def null_row(name, fits):
    """Print how fits to unrelated responses fare."""
    p_values = np.concatenate([fit.score.p_value for fit in fits])
    any_corrected = [bool((fit.score.p_corrected <= 0.05).any()) for fit in fits]

    def holds_0(estimates):
        missed = [((one.low > 0) | (one.high < 0)).mean() for one in estimates]
        return f"{1 - np.mean(missed):.1%}"

    row(
        name,
        f"{rejected(p_values):.1%}",
        f"{np.mean(p_values <= 0.01):.1%}",
        f"{sum(any_corrected)} of {len(fits)}",
        holds_0(fit.score for fit in fits),
        holds_0(fit.information for fit in fits),
        holds_0(fit.field for fit in fits),
    )


def null_header(first):
    """Start a table of `null_row`."""
    covered_parts = ("r holds 0", "Information holds 0", "Weights hold 0")
    header(first, "p <= 0.05", "p <= 0.01", "Fits with a corrected p <= 0.05", *covered_parts)


def null_fits(draw, lags, count=10, **options):
    """Fit fresh draws of a stimulus and unrelated responses, with a test."""
    fits = []
    for seed in range(count):
        stimulus, responses = draw(np.random.default_rng(seed))
        fit = encoding.fit_receptive_field(
            stimulus, responses, range(lags), permutations=99, rng=1000 + seed, **options
        )
        fits.append(fit)
    return fits


def short_trials(generator):
    """Draw 228 trials of 40 bins of noise."""
    return generator.normal(size=(228, 40, 1)), generator.poisson(0.2, (228, 40, 200))


def unequal_trials(generator):
    """Draw trials of 15 to 60 bins, whose responses rise at the start."""
    lengths = generator.integers(15, 61, 30)
    rates = [0.2 + np.exp(-np.arange(length) / 8)[:, None] * np.ones(100) for length in lengths]
    stimuli = [generator.normal(size=length) for length in lengths]
    return stimuli, [generator.poisson(rate) for rate in rates]


def frozen_noise(generator):
    """Draw one stimulus for 8 trials, and responses whose own time course repeats too."""
    stimulus = generator.normal(size=(150, 1))
    rates = np.exp(0.5 * slow(generator, (150, 100), 5))
    return [stimulus] * 8, generator.poisson(rates, (8, 150, 100))


def sparse_and_dense(generator):
    """Draw units that have from 3 spikes in all to 200 in each bin."""
    rates = np.geomspace(0.003, 200, 100)
    return generator.normal(size=1000), generator.poisson(rates, (1000, 100))


def bursts(generator, units=100):
    """Draw units that fire in bursts of about 8 bins."""
    starts = generator.random((3000, units)) < 0.01
    rates = 0.02 + scipy.signal.lfilter(np.ones(8), 1, starts, axis=0)
    return generator.normal(size=3000), generator.poisson(rates)


def blocked_trials(generator):
    """Draw trials whose stimulus is up or down in runs, with responses that drift across trials."""
    is_late = np.arange(6) >= 2
    stimulus = np.outer(2 * runs(generator, 200, 10, 39) - 1, is_late)
    gains = np.exp(0.3 * slow(generator, (200, 1, 100), 40))
    return stimulus[..., None], generator.poisson(gains * (1 + is_late[:, None]))


SLOW_STIMULI = {
    "white noise": lambda generator: generator.normal(size=400),
    "noise with a time constant of 1": lambda generator: slow(generator, 400, 1),
    "noise with a time constant of 10": lambda generator: slow(generator, 400, 10),
    "noise with a time constant of 100": lambda generator: slow(generator, 400, 100),
    "runs of 20 to 100": lambda generator: runs(generator, 400, 20, 100),
    "four levels, one block each": lambda generator: np.repeat(generator.permutation(4), 100),
}


def nulls():
    """Measure false alarms and coverage for responses that do not depend on the stimulus."""
    null_header("Design")
    null_row("228 trials of 40 bins", null_fits(short_trials, 10, count=5))
    null_row("30 trials of unequal lengths", null_fits(unequal_trials, 10))
    null_row("One stimulus on 8 trials", null_fits(frozen_noise, 5))
    null_row("Sparse and very active units", null_fits(sparse_and_dense, 5))
    null_row("Bursts", null_fits(bursts, 10))
    null_row("Trials in runs, drift", null_fits(blocked_trials, 2))
    for name, stimulus in SLOW_STIMULI.items():

        def draw(generator, stimulus=stimulus):
            counts = [drifting_counts(generator, (400, 25), tau) for tau in TIME_CONSTANTS]
            return stimulus(generator), np.hstack(counts)

        null_row(f"Drift; {name}", null_fits(draw, 2, count=20))


def families():
    """Measure how often any of 20 drifting units passes the corrected test, in 200 fits."""
    header("Stimulus", "Fits with a corrected p <= 0.05")
    for name, stimulus in SLOW_STIMULI.items():
        generator = np.random.default_rng(0)
        least_p = []
        for seed in range(200):
            counts = np.hstack([drifting_counts(generator, (400, 5), t) for t in TIME_CONSTANTS])
            x = stimulus(generator)
            fit = encoding.fit_receptive_field(x, counts, range(2), permutations=19, rng=seed)
            least_p.append(fit.score.p_corrected.min())
        row(name, f"{rejected(least_p):.1%}")


def trends():
    """Measure false alarms and power for each degree of the trend that a rotation takes out."""
    header("Degree", "One block each, drift", "A trend in both", "Power, runs of 20 to 100")
    time = np.linspace(-1, 1, 400)

    def one_block_each(generator):
        return np.arange(400) // 100, drifting_counts(generator, (400, 50), 400)

    def both_fade(generator):
        rates = 5 * np.exp(-time)[:, None] * np.ones(50)
        return np.exp(-2 * time) + 0.1 * slow(generator, 400, 10), generator.poisson(rates)

    def effect(generator):
        stimulus = runs(generator, 400, 20, 100)
        return stimulus, generator.poisson(5 * np.exp(0.2 * stimulus)[:, None], (400, 50))

    chosen = rotations.TREND_DEGREE
    for degree in (0, 2, 3, 4, 8):
        rotations.TREND_DEGREE = degree
        each_design = [null_fits(draw, 1) for draw in (one_block_each, both_fade, effect)]
        rates = [rejected([fit.score.p_value for fit in fits]) for fits in each_design]
        row(degree, *(f"{rate:.1%}" for rate in rates))
    rotations.TREND_DEGREE = chosen


def history():
    """Measure the same for bursting units under a model with history."""
    null_header("Bursts, `history=10`")
    for model, noise in (("linear", "poisson"), ("ln", "gaussian")):
        options = {"model": model, "noise": noise, "history": 10}
        fits = null_fits(lambda generator: bursts(generator, 20), 10, **options)
        null_row(f"{model}, {noise}", fits)
        bits = np.mean([fit.information.value for fit in fits])
        print(f"Mean information: {bits:.4f} {fits[0].information.unit}")


def real_units():
    """Measure the same for Neuropixels units (Steinmetz et al. 2019) and an invented stimulus."""
    if "ETHOCODE_SHARED" not in os.environ:
        return
    folder = Path(os.environ["ETHOCODE_SHARED"]) / "data/spikes/steinmetz"
    stimuli = {
        "white noise": lambda generator, trials: generator.normal(size=(trials, 40, 1)),
        "runs of 10 to 39 trials": lambda generator, trials: np.tile(
            runs(generator, trials, 10, 39)[:, None, None], (1, 40, 1)
        ),
    }
    null_header("Real units, invented stimulus")
    for name, stimulus in stimuli.items():
        fits = []
        for seed, path in enumerate(sorted(folder.glob("session*.npz"))):
            generator = np.random.default_rng(seed)
            counts = np.load(path)["counts"].transpose(0, 2, 1)
            active = np.flatnonzero(counts.sum(axis=(0, 1)) > 0)
            units = counts[..., generator.choice(active, 60, replace=False)]
            x = stimulus(generator, len(counts))
            fits.append(encoding.fit_receptive_field(x, units, range(10), permutations=99))
        null_row(name, fits)


def drift():
    """Measure the coverage of a GLM and a triggered average, in 3,000 samples that drift."""
    header("Time constant of covariates and rate", "Intercept", "Slopes", "Triggered average")
    for time_constant in (0, *TIME_CONSTANTS, 3000):
        generator = np.random.default_rng(time_constant)
        inside = []
        for _ in range(200):
            x = slow(generator, (3000, 3), time_constant)
            y = drifting_counts(generator, 3000, time_constant)
            fit = encoding.fit_glm(x, y).coefficients
            truth = np.array([np.log(5), 0, 0, 0])
            holds = ((fit.low <= truth) & (truth <= fit.high)).values
            average = encoding.spike_triggered_average(x, y, [0])
            inside.append([holds[0], holds[1:].mean(), covered(average, 0)])
        row(time_constant, *(f"{share:.0%}" for share in np.mean(inside, axis=0)))


def images():
    """Measure false alarms for two kinds of image in runs of 20 or 30, and voxels that drift."""
    header("Time constant", "Reconstruction, p <= 0.05", "Identification, p <= 0.05")
    for time_constant in (0, 10, 400):
        generator = np.random.default_rng(time_constant)
        p_values = []
        for seed in range(100):
            kinds = np.r_[np.arange(80) // 20, np.arange(60) // 30] % 2
            pixels = generator.normal(size=(2, 16))[kinds] + generator.normal(size=(140, 16))
            voxels = slow(generator, (140, 20), time_constant) + generator.normal(size=(140, 20))
            data = (pixels[:80], voxels[:80], pixels[80:], voxels[80:])
            drawn = encoding.reconstruct_images(*data, method="ridge", rng=seed)
            identified = encoding.identify_images(*data, rng=seed)
            p_values.append([drawn.gain.p_value, identified.accuracy.p_value])
        row(time_constant, *(f"{rejected(column):.0%}" for column in np.transpose(p_values)))


def covariances():
    """Measure how often a triggered covariance finds an axis for an unrelated unit."""
    header("Design", "p <= 0.05")
    designs = {
        "60 trials of 20 bins": lambda generator: (
            generator.normal(size=(60, 20, 1)),
            generator.poisson(0.5, (60, 20, 1)),
        ),
        "Contrast in runs of 20 to 100, drift": lambda generator: (
            (1 + 2 * runs(generator, 400, 20, 100)) * generator.normal(size=400),
            drifting_counts(generator, 400, 100),
        ),
        "Slow stimulus, drift": lambda generator: (
            slow(generator, 400, 100),
            drifting_counts(generator, 400, 400),
        ),
    }
    for name, draw in designs.items():
        generator = np.random.default_rng(0)
        found = [
            encoding.spike_triggered_covariance(*draw(generator), range(3), 19, seed)
            for seed in range(200)
        ]
        row(name, f"{rejected([np.nanmin(one.p_value) for one in found]):.1%}")


def ceilings():
    """Measure the coverage of the noise ceiling, for 5 repeats of 1,000 bins of 500 units."""
    header("Spikes a bin", "Ceiling", "Covered", "Range of the intervals")
    generator = np.random.default_rng(0)
    for mean, depth in ((0.01, 0), (0.01, 1), (1, 0), (1, 0.15), (1, 1), (100, 1)):
        rates = mean * (1 + depth * np.sign(slow(generator, (1000, 500), 5)))
        signal = (mean * depth) ** 2
        truth = np.sqrt(signal / (signal + mean / 5))
        found = encoding.noise_ceiling(generator.poisson(rates, (5, 1000, 500)))
        span = f"{float(found.low.min()):.2f} to {float(found.high.max()):.2f}"
        row(mean, f"{truth:.3f}", f"{covered(found, truth):.0%}", span)


if __name__ == "__main__":
    run(
        [priors, nulls, families, trends, history, real_units, drift, images, covariances, ceilings]
    )
