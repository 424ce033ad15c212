"""Whether hierarchical fits recover the parameters of response rules, responses and signals.

Usage: python benchmarks/accuracy_recovery.py [EXPERIMENTS [CASE ...]]

Each experiment has 20 animals, whose parameters scatter about the medians below. The tests check
the simulations against slow versions of the models.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ethocode import learning

ANIMALS = 20
# The deviation between animals: of the log odds of a rate or share, and of the log of a size.
SCATTER = 0.4
SHARES = {
    *("alpha", "alpha_gain", "alpha_loss", "rate", "decay", "correlation"),
    *("lapse", "forgetting", "counterfactual", "generalisation"),
}
SHIFTS = {"bias", "perseveration", "baseline", "cue_baseline"}

DELTA = {"alpha": 0.3, "inverse_temperature": 5}
PROBABILITIES = {"naive": 0.1, "ceiling": 0.8}
LINES = {"cue_baseline": 0, "cue_gain": 3, "baseline": 0, "gain": 4, "sd": 1}
# The task, the model and the medians of each case.
CASES = {
    "gain-loss": (
        "bandit",
        "gain-loss",
        {"alpha_gain": 0.5, "alpha_loss": 0.2, "inverse_temperature": 5},
    ),
    "lapse": ("bandit", "delta+lapse", DELTA | {"inverse_temperature": 8, "lapse": 0.15}),
    "bias": ("bandit", "delta+bias", DELTA | {"bias": 0.5}),
    "perseveration": ("bandit", "delta+perseveration", DELTA | {"perseveration": 0.5}),
    "forgetting": ("bandit", "delta+forgetting", DELTA | {"forgetting": 0.2}),
    "counterfactual": ("bandit", "delta+counterfactual", DELTA | {"counterfactual": 0.4}),
    "go/no-go": ("cues", "delta+bias", DELTA | {"bias": 0.5}),
    "generalisation": (
        "binary",
        "delta+generalisation",
        {"alpha": 0.3, "generalisation": 0.4} | PROBABILITIES,
    ),
    "share": ("share", "delta", {"alpha": 0.3, "sd": 0.15} | PROBABILITIES),
    "count": ("count", "delta", {"alpha": 0.3, "naive": 2, "ceiling": 12, "dispersion": 0.2}),
    "successes": ("successes", "delta", {"alpha": 0.3, "correlation": 0.1} | PROBABILITIES),
    "dip": ("signal", "delta+dip", {"alpha": 0.2, "dip": 0.4} | LINES),
    "td": ("signal", "td", {"rate": 0.3, "decay": 0.5} | LINES),
}


def choices(task, generator):
    """Return random choices in 150 trials: with a reversal every 30, or with four cues."""
    trial = np.tile(np.arange(150), ANIMALS)
    table = pd.DataFrame({"subject": np.repeat(range(ANIMALS), 150)})
    table["cue"] = generator.integers(4, size=len(table))
    table["choice"] = generator.integers(2, size=len(table))
    good = table["cue"] % 2 if task == "cues" else trial // 30 % 2
    table["reward"] = 1 * (
        generator.random(len(table)) < np.where(table["choice"] == good, 0.8, 0.2)
    )
    cue = "cue" if task == "cues" else None
    return learning.Observations.of(
        table, subject="subject", choice="choice", reward="reward", cue=cue
    )


def conditioning(task, generator):
    """Return 40 trials of CS+ and CS-, with arbitrary responses of the task's kind."""
    table = pd.DataFrame({"subject": np.repeat(range(ANIMALS), 40)})
    table["cue"] = generator.choice(["CS+", "CS-"], len(table))
    table["reward"] = 1 * (table["cue"] == "CS+")
    table["y"] = generator.integers(21, size=len(table))
    columns = {"subject": "subject", "cue": "cue", "reward": "reward"}
    if task == "signal":  # a dip needs omissions
        table["reward"] *= generator.random(len(table)) < 0.75
        return learning.Observations.of(table, **columns, at_cue="y", at_us="y")
    if task == "binary":
        table["y"] %= 2
    out_of = 20 if task in ("share", "successes") else None
    return learning.Observations.of(table, **columns, response="y", kind=task, out_of=out_of)


def animals_values(task, medians, generator):
    """Draw each animal's parameters."""
    values = {}
    for name, median in medians.items():
        deviation = generator.normal(0, SCATTER, ANIMALS)
        if name in SHARES or (name in PROBABILITIES and task != "count"):
            values[name] = expit(logit(median) + deviation)
        elif name in SHIFTS:
            values[name] = median + deviation
        else:
            values[name] = median * np.exp(deviation)
    return values


def experiment(task, model, medians, generator):
    """Simulate and fit one experiment, and return a row for each parameter."""
    plan = choices if task in ("bandit", "cues") else conditioning
    source = learning.Candidate.of(model, plan(task, generator), {}, (), {})
    values = animals_values(task, medians, generator)
    grid = np.linspace(0, 1, 2001)
    points = [np.interp(values[name], scale(grid), grid) for name, scale in source.scales.items()]
    found = learning.fit(
        source.simulated(np.array(points), generator), model, pooling="hierarchical"
    )
    overall = found.to_pandas().query("source == 'population'").set_index("parameter")
    return [
        {
            "parameter": name,
            "truth": median,
            "found": overall.value[name],
            "covers": overall.low[name] <= median <= overall.high[name],
        }
        for name, median in medians.items()
    ]


def main(experiments, names):
    """Print each case's true and mean fitted medians, and how often the intervals covered."""
    covered = []
    print("| Case | True median, and the mean estimate | Intervals that cover |\n|---|---|---|")
    for name in names:
        generator = np.random.default_rng(list(CASES).index(name))
        rows = pd.DataFrame(
            [row for _ in range(experiments) for row in experiment(*CASES[name], generator)]
        )
        means = rows.groupby("parameter", sort=False).mean()
        pairs = [f"{row.Index} {row.truth:g}, {row.found:.2f}" for row in means.itertuples()]
        print(f"| {name} | {'; '.join(pairs)} | {rows.covers.sum()} of {len(rows)} |", flush=True)
        covered += rows.covers.tolist()
    print(f"{np.mean(covered):.1%} of {len(covered)} intervals cover.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20, sys.argv[2:] or list(CASES))
