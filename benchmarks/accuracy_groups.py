"""Measure what hierarchical fits say of treatments, and of step against gradual learning."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from tables import OTHER_SEEDS, header, row, run

from ethocode import analyses, io, learning

CONDITIONING_EXPERIMENTS = 100
BANDIT_EXPERIMENTS = 200
COMPARISONS = 100
NAIVE = 0.05
# How much the animals of a bandit differ: in the logit of the rate, and in the log of the gain.
RATE_SPREAD = 0.6
GAIN_SPREAD = 0.3
CHOICES = 100


class Conditioning(NamedTuple):
    """Two groups that give binary responses. Rates and ceilings differ by `spread` in logits."""

    model: str
    trials: int
    animals: tuple[int, int]
    rates: tuple[float, float]
    ceilings: tuple[float, float]
    spread: float


class Bandit(NamedTuple):
    """Two sets of choices, which differ by "group", "condition" or "covariate"."""

    differs_by: str
    animals: int
    rates: tuple[float, float]
    gains: tuple[float, float]


CONDITIONING = [
    Conditioning("delta", 6, (30, 30), (0.3, 0.3), (0.8, 0.8), 0.7),
    Conditioning("delta", 8, (30, 30), (0.2, 0.5), (0.8, 0.8), 0.7),
    Conditioning("delta", 10, (30, 30), (0.3, 0.3), (0.9, 0.55), 0.7),
    Conditioning("delta", 6, (12, 40), (0.4, 0.4), (0.9, 0.55), 0),
    Conditioning("step", 6, (30, 30), (0.2, 0.5), (0.8, 0.8), 0.7),
    Conditioning("step", 10, (30, 30), (0.3, 0.3), (0.9, 0.55), 0.7),
    Conditioning("step", 8, (10, 10), (0.3, 0.3), (0.8, 0.8), 0),
]
BANDITS = [
    Bandit("group", 20, (0.2, 0.45), (4, 4)),
    Bandit("group", 20, (0.3, 0.3), (3, 6)),
    Bandit("covariate", 20, (0.3, 0.3), (3, 6)),
    Bandit("condition", 10, (0.2, 0.45), (4, 4)),
]


def binary_table(model, trials, rates, ceilings, generator):
    """Simulate animals with these rates and ceilings, which learn in a step or gradually."""
    if model == "step":
        strength = np.arange(trials) >= generator.geometric(rates)[:, None]
    else:
        strength = 1 - (1 - rates[:, None]) ** np.arange(trials)
    responds = generator.random(strength.shape) < NAIVE + (ceilings[:, None] - NAIVE) * strength
    return learning.wide_to_long(1 * responds, range(trials))


def choice_table(rates, gains, generator, trials=CHOICES):
    """Simulate delta-rule learners on two arms, of which the better changes every 25 trials."""
    subjects = np.arange(len(rates))
    value = np.full((len(subjects), 2), 0.5)
    rows = []
    for trial in range(trials):
        # The largest of the values with Gumbel noise is a draw from their softmax.
        choice = (gains[:, None] * value + generator.gumbel(size=value.shape)).argmax(axis=1)
        better_arm = trial // 25 % 2
        reward = 1 * (generator.random(len(subjects)) < np.where(choice == better_arm, 0.8, 0.2))
        value[subjects, choice] += rates * (reward - value[subjects, choice])
        rows.append(np.column_stack([subjects, choice, reward]))
    return pd.DataFrame(np.vstack(rows), columns=["subject", "choice", "reward"])


def conditioning_effects(design, generator, seed):
    """Simulate and fit one experiment. Return its effects, and the truth (level, parameter)."""
    group = np.repeat([0, 1], design.animals)
    rates = expit(generator.normal(logit(design.rates)[group], design.spread))
    ceilings = expit(generator.normal(logit(design.ceilings)[group], design.spread))
    table = binary_table(design.model, design.trials, rates, ceilings, generator)
    columns = {"subject": "row", "response": "response", "group": dict(enumerate(group))}
    fit = learning.fit(table, design.model, rng=seed, **columns)
    return fit.effects, np.column_stack([design.rates, [NAIVE] * 2, design.ceilings])


def bandit_effects(design, generator, seed):
    """Do the same for a bandit. Within animals, half of the variance is the animal's own."""
    noise = generator.normal(size=(2, design.animals))
    if design.differs_by == "condition":
        level = np.repeat([0, 1], design.animals)
        noise = (np.tile(noise, 2) + generator.normal(size=(2, len(level)))) / np.sqrt(2)
    elif design.differs_by == "group":
        level = np.repeat([0, 1], design.animals // 2)
    else:
        level = np.linspace(0, 1, design.animals)
    rates = expit(np.interp(level, [0, 1], logit(design.rates)) + RATE_SPREAD * noise[0])
    gains = np.exp(np.interp(level, [0, 1], np.log(design.gains)) + GAIN_SPREAD * noise[1])
    table = choice_table(rates, gains, generator)
    table["level"] = -level[table.subject]  # a covariate's difference is highest minus lowest
    table["subject"] %= design.animals
    shift = {"covariates" if design.differs_by == "covariate" else design.differs_by: "level"}
    columns = {"subject": "subject", "choice": "choice", "reward": "reward", "block": "level"}
    fit = learning.fit(table, "delta", rng=seed, **columns, **shift)
    return fit.effects, np.column_stack([design.rates, design.gains])


def outcome(effects, truth):
    """Return what one experiment got right, with a value for each parameter."""
    differences = effects.differences
    medians = effects.medians
    difference = truth[0] - truth[1]
    found = {
        "rejects": differences.p_value.values[0] <= 0.05,
        "covers": (differences.low.values[0] <= difference)
        & (difference <= differences.high.values[0]),
        "is_null": difference == 0,
    }
    if medians.value.size > 0:
        found["medians"] = ((medians.low.values <= truth) & (truth <= medians.high.values)).mean(0)
    return pd.DataFrame(found)


def treatment_rows(designs, effects_of, experiments):
    """Print each design's shares by parameter, and then the totals."""
    everything = []
    for number, design in enumerate(designs):
        outcomes = []
        for experiment in range(experiments):
            generator = np.random.default_rng([number, experiment])
            outcomes.append(outcome(*effects_of(design, generator, OTHER_SEEDS + experiment)))
        everything += outcomes
        shares = pd.concat(outcomes).groupby(level=0).mean()
        cells = []
        for share in shares.itertuples():
            rejects = f"{share.rejects:.1%}" if share.is_null else f"**{share.rejects:.0%}**"
            cells.append(f"{rejects}, {share.covers:.1%}")
        medians = f"{shares.medians.mean():.0%}" if "medians" in shares else ""
        row(*[str(field).strip("()") for field in design], *cells, medians)
    total = pd.concat(everything)
    print(f"\nIn all: {total.rejects[total.is_null].mean():.1%} false alarms, ", end="")
    print(f"and {total.covers.mean():.1%} of the differences covered.")


def conditioning():
    """Give the share with p <= 0.05 (bold if there is a difference), and the coverage."""
    columns = ["Model", "Trials", "Animals", "Rates", "Ceilings", "Spread"]
    header(*columns, "Rate", "`naive`", "`ceiling`", "Medians")
    treatment_rows(CONDITIONING, conditioning_effects, CONDITIONING_EXPERIMENTS)


def bandits():
    """Give the same for choices."""
    header("Shifted by", "Animals", "Rates", "Gains", "`alpha`", "`inverse_temperature`", "Medians")
    treatment_rows(BANDITS, bandit_effects, BANDIT_EXPERIMENTS)


def logit_normal(animals, generator):
    """Return rates and ceilings whose logits have a deviation of 1."""
    return expit(generator.normal(logit([[0.3], [0.8]]), 1, (2, animals)))


def uniform(animals, generator):
    """Return rates and ceilings from all over their ranges."""
    return generator.uniform([[0.02], [NAIVE]], 1, (2, animals))


def correlated(animals, generator):
    """Return rates and ceilings of which one follows from the other."""
    return expit(logit([[0.3], [0.8]]) + generator.normal(size=animals))


def non_learners(animals, generator):
    """Return those of `logit_normal`, but with 30% of the animals staying naive."""
    rates, ceilings = logit_normal(animals, generator)
    return rates, np.where(generator.random(animals) < 0.3, NAIVE, ceilings)


# Only the ceiling differs between the groups: the second's rise above NAIVE is 0.6 of the first's.
UNKNOWN_TRUTHS = [
    ("delta", logit_normal, 30, 6),
    ("delta", non_learners, 50, 10),
]


def command():
    """Let the command pick the model, and count its false alarms for the rate of that model."""
    columns = ["Truth", "Animals differ", "Animals a group", "Trials"]
    header(*columns, "True rule is best", "Rate: p <= 0.05", "Verdict: the rate differs")
    for number, (truth, differences, animals, trials) in enumerate(UNKNOWN_TRUTHS):
        found = []
        for experiment in range(COMPARISONS):
            generator = np.random.default_rng([number, experiment])
            rates, ceilings = differences(2 * animals, generator)
            ceilings[animals:] = NAIVE + 0.6 * (ceilings[animals:] - NAIVE)
            table = binary_table(truth, trials, rates, ceilings, generator)
            data = learning.Observations.of(table, subject="row", response="response")
            groups = {animal: "ab"[animal // animals] for animal in range(2 * animals)}
            tree = analyses.fit(io.Conditioning(data, groups=groups), seed=OTHER_SEEDS + experiment)
            best = tree["comparison"].model.values[0]
            rate = tree.get("difference_in_chance" if best == "step" else "difference_in_alpha")
            p_values = [1, 1] if rate is None else [rate.p_value.item(), rate.p_corrected.item()]
            found.append([best.startswith(truth), *np.less_equal(p_values, 0.05)])
        cells = [f"{share:.0%}" for share in np.mean(found, axis=0)]
        row(truth, differences.__name__.replace("_", "-"), animals, trials, *cells)


RIVALS = [
    ("delta", logit_normal, 40, 6),
    ("delta", uniform, 150, 6),
    ("delta", correlated, 80, 10),
    ("delta", non_learners, 150, 8),
    ("step", logit_normal, 40, 6),
    ("step", uniform, 80, 10),
]


def step_or_gradual():
    """Give the shares of experiments that rule out the true model, and the other one."""
    header("Truth", "Animals differ", "Animals", "Trials", "True one ruled out", "The other")
    for number, (truth, differences, animals, trials) in enumerate(RIVALS):
        ruled_out = []
        for experiment in range(COMPARISONS):
            generator = np.random.default_rng([number, experiment])
            table = binary_table(truth, trials, *differences(animals, generator), generator)
            columns = {"subject": "row", "response": "response", "rng": OTHER_SEEDS + experiment}
            fits = [learning.fit(table, model, **columns) for model in ("delta", "step")]
            ruled_out.append((learning.compare(fits).deficit.low > 0).to_series())
        shares = pd.DataFrame(ruled_out).mean()
        cells = [f"{shares[truth]:.0%}", f"{shares.drop(truth).item():.0%}"]
        row(truth, differences.__name__.replace("_", "-"), animals, trials, *cells)


def one_animal():
    """Give the share of single animals in which the delta rule beats no learning."""
    header("One animal, 100 choices", "`delta` beats `constant`")
    for name, gain in (("Guesses", 0), ("Learns, with rate 0.3 and gain 4", 4)):
        table = choice_table(
            np.full(COMPARISONS, 0.3), np.full(COMPARISONS, gain), np.random.default_rng(0)
        )
        beats = []
        for _, own in table.groupby("subject"):
            columns = {"choice": "choice", "reward": "reward"}
            fits = [learning.fit(own, model, **columns) for model in ("delta", "constant")]
            beats.append(learning.compare(fits).deficit.low.sel(model="constant") > 0)
        row(name, f"{np.mean(beats):.0%}")


def seeds():
    """Give the deviation of differences and their ends over seeds, as a share of the width."""
    header("Data", "Deviation over 8 seeds: mean, largest")
    for name, effects_of, design in (
        ("Binary responses", conditioning_effects, CONDITIONING[1]),
        ("Choices", bandit_effects, BANDITS[0]),
    ):
        shares = []
        for experiment in range(4):
            found = [
                effects_of(design, np.random.default_rng(experiment), seed)[0].differences
                for seed in range(8)
            ]
            ends = np.array([[one.value, one.low, one.high] for one in found])
            shares.append(ends.std(axis=0, ddof=1) / np.mean(ends[:, 2] - ends[:, 1], axis=0))
        row(name, f"{np.mean(shares):.1%}, {np.max(shares):.1%}")


if __name__ == "__main__":
    run([conditioning, bandits, command, step_or_gradual, one_animal, seeds])
