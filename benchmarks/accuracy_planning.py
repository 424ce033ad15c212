"""Measure the trial planner, and the default estimator's test and its limit, on untuned codes."""

import numpy as np
from codes import UNTUNED
from tables import header, row, run

from ethocode.information import mutual_information, trials_needed


def codes(group, count):
    for number in range(count):
        generator = np.random.default_rng([7, number])
        yield UNTUNED[group][number % len(UNTUNED[group])](
            generator, generator.choice([2, 5, 10]), generator.choice([1, 4, 8])
        )


def margin(code, trials):
    found = mutual_information(*code.sample(int(trials), experiments=5, rng=1), word=2)
    return float((found.high - found.low).mean() / 2)


def planner():
    header(
        "Pilot",
        "Margin reached, as a share of the wanted one (5%, median, 95%)",
        "Range holds the trials needed",
    )
    for pilot in (16, 48):
        shares, held = [], []
        for code in (*codes("structured", 40), *codes("real", 40)):
            wanted = margin(code, pilot) / 2
            plan = trials_needed(*code.sample(pilot), 1, margin=wanted)
            shares.append(margin(code, plan.value) / wanted)
            held.append(margin(code, plan.high) <= wanted <= margin(code, plan.low))
        row(
            f"{pilot} trials",
            ", ".join(f"{q:.2f}" for q in np.quantile(shares, [0.05, 0.5, 0.95])),
            f"{np.mean(held):.0%}",
        )


def false_alarms():
    tests = [
        mutual_information(*code.sample(12, rng=k), 1, permutations=19, rng=k)
        for k, code in enumerate(codes("null", 1000))
    ]
    print(f"\nNull codes with p <= 0.05: {np.mean([test.p_value <= 0.05 for test in tests]):.1%}")


def convergence():
    header("Group", "Largest error at 1,000 trials", "At 30,000")
    for group in UNTUNED:
        errors = [
            [
                abs(mutual_information(*code.sample(n), 1).value - code.information())
                for n in (1000, 30_000)
            ]
            for code in codes(group, 20)
        ]
        row(group, *(f"{error:.4f}" for error in np.max(errors, axis=0)))


if __name__ == "__main__":
    run([planner, false_alarms, convergence])
