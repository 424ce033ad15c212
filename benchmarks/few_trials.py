"""Compare the default estimator with NSB and I_sh: `few_trials.py PART [CODES]`, with real data.

PART is "untuned", "tuning", or "classic": the tuning families at 13 stimuli and 8 letters.
"""

import sys
import time

import joblib
import numpy as np
import pandas as pd
from codes import TUNING, UNTUNED
from tables import header, row

from ethocode.information import mutual_information

TRIALS = (8, 16, 32, 64, 128, 512)
# The families, the numbers of stimuli and of letters, and the share with unequal trials.
PARTS = {
    "classic": (TUNING, [13], [8], 0),
    "tuning": (TUNING, [2, 5, 13, 24], [4, 8, 12], 0.3),
    "untuned": (UNTUNED, [2, 3, 7, 10, 18, 30], [1, 3, 6, 7, 10, 16], 0.5),
}


def experiment(part, group, number):
    families, stimuli, lengths, unequal = PARTS[part]
    generator = np.random.default_rng(
        [list(PARTS).index(part), list(families).index(group), number]
    )
    family = families[group][number % len(families[group])]
    code = family(generator, count := generator.choice(stimuli), generator.choice(lengths))
    balance = 2 ** (generator.uniform(-1, 1, count) * (generator.random() < unequal))
    rows = []
    for trials in TRIALS:
        sizes = np.rint(trials * balance / balance.mean()).astype(int)
        data, truth = code.sample(sizes, rng=generator), code.information(sizes)
        for method in ("auto", "nsb", "shuffle"):
            start = time.process_time()
            found = mutual_information(*data, word=1, method=method)
            rows.append(
                {
                    "group": group,
                    "family": number % len(families[group]),
                    "trials": trials,
                    "method": method,
                }
                | {"error": found.value - truth, "width": found.high - found.low}
                | {
                    "covered": found.low - 1e-9 <= truth <= found.high + 1e-9,
                    "cost": time.process_time() - start,
                }
            )
    return rows


def rmse(results):
    return (
        results.assign(square=results.error**2).pivot_table("square", "method", "trials")
    ) ** 0.5


def report(results):
    header("Group", "Measure", *map(str, TRIALS))
    for group, part in results.groupby("group", sort=False):
        errors, ours = rmse(part), part[part.method == "auto"].groupby("trials")
        row(group, "RMSE, default", *(f"**{value:.3f}**" for value in errors.loc["auto"]))
        row("", "RMSE, NSB", *(f"{value:.3f}" for value in errors.loc["nsb"]))
        row("", "RMSE, I_sh", *(f"{value:.3f}" for value in errors.loc["shuffle"]))
        row("", "Bias", *(f"{value:+.3f}" for value in ours.error.mean()))
        row("", "Coverage", *(f"{value:.0%}" for value in ours.covered.mean()))
        row("", "Width", *(f"{value:.2f}" for value in ours.width.mean()))
    pooled = rmse(results[results.group != "adversarial"])
    rival = pooled.drop("auto").min()
    row("first three", "RMSE, default", *(f"**{value:.3f}**" for value in pooled.loc["auto"]))
    row(
        "",
        "Better rival, twice the trials",
        *(f"{rival[2 * n]:.3f}" if 2 * n in rival else "" for n in TRIALS),
    )
    cost = results.pivot_table("cost", "method", "trials", aggfunc="median")
    row(
        "all",
        "Time, as a multiple of NSB's",
        *(f"{value:.1f}" for value in cost.loc["auto"] / cost.loc["nsb"]),
    )


if __name__ == "__main__":
    part, codes = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 240
    jobs = (joblib.delayed(experiment)(part, group, k) for group in TUNING for k in range(codes))
    results = pd.DataFrame([one for rows in joblib.Parallel(-1)(jobs) for one in rows])
    report(results)
    many = results[(results.method == "auto") & results.trials.isin([32, 512])]
    print(
        "\nRMSE of each family:\n",
        many.pivot_table(
            "error", ["group", "family"], "trials", lambda e: np.sqrt(np.mean(e**2))
        ).round(3),
    )
