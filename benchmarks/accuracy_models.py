"""Measure the coverage of fits to learning."""

import numpy as np
import pandas as pd
from accuracy_groups import choice_table
from scipy.special import expit
from tables import covered, header, row, run

from ethocode import learning


def delta_estimates(table, pooling):
    """Fit the delta rule to a table of choices."""
    columns = {"subject": "subject", "choice": "choice", "reward": "reward"}
    return learning.fit(table, "delta", pooling=pooling, **columns).estimates.to_dataset()


def step_coverage(generator):
    """Fit the step model to 60 animals that learn at once; return the share of it that covers."""
    knows = np.arange(6) >= generator.geometric(0.3, (60, 1))
    responds = generator.random((60, 6)) < 0.05 + 0.8 * knows
    table = learning.wide_to_long(responds.astype(int), range(6))
    fit = learning.fit(table, "step", pooling="pooled", subject="row", response="response")
    return covered(fit.estimates, np.array([0.3, 0.05, 0.85]))


def experiment_coverage(seed):
    """Simulate one experiment, and return the coverage of each kind of interval."""
    generator = np.random.default_rng(seed)
    rates = expit(generator.normal(-0.8, 0.6, 20))
    gains = generator.lognormal(1.4, 0.3, 20)
    truth = np.column_stack([rates, gains])
    medians = np.array([expit(-0.8), np.exp(1.4)])
    table = choice_table(rates, gains, generator, trials=150)
    alone = delta_estimates(table, "animal")
    hierarchy = delta_estimates(table, "hierarchical")  # the population comes first
    return {
        "Each animal": covered(alone, truth),
        "Each animal, in a hierarchy": covered(hierarchy.isel(source=slice(1, None)), truth),
        "The hierarchy's population": covered(hierarchy.isel(source=0), medians),
        "Pooled step model": step_coverage(generator),
    }


def fits():
    """Measure the coverage of the parameters of learning models, for each kind of pooling."""
    coverage = pd.DataFrame([experiment_coverage(seed) for seed in range(60)])
    header("Intervals of parameters", "Coverage")
    for name, share in coverage.mean().items():
        row(name, f"{share:.0%}")


if __name__ == "__main__":
    run([fits])
