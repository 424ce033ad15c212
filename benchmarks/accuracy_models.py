"""Measure the coverage and false alarms of encoding models and of fits to learning."""

import numpy as np
import pandas as pd
import scipy.signal
from scipy.special import expit
from tables import covered, header, row, run

from ethocode import encoding, learning

LAG, BAND = np.ogrid[:16, :10]
FIELD = np.exp(-((LAG - 5) ** 2) / 8 - (BAND - 4) ** 2 / 3) * np.cos((LAG - 4) / 1.5)


def neuron(samples, seed):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(samples, 10))
    drive = sum(scipy.signal.lfilter(f, 1, s) for f, s in zip(FIELD.T, x.T, strict=True))
    return x, drive + 6 * generator.normal(size=samples)


def priors():
    header(
        "Prior",
        "Error, 1,500 samples",
        "Error, 3,000",
        "Weights covered",
        "Of the 16 largest",
        "Score covered",
    )
    large = np.abs(FIELD) >= np.sort(np.abs(FIELD), None)[-16]
    for prior in encoding.PRIORS:
        fits = {
            n: [encoding.fit_receptive_field(*neuron(n, k), range(16), prior) for k in range(40)]
            for n in (1500, 3000)
        }
        errors = [
            np.mean([((f.weights[..., 0] - FIELD) ** 2).sum() for f in own]) / (FIELD**2).sum()
            for own in fits.values()
        ]
        inside = np.mean(
            [(f.field.low[..., 0] <= FIELD) & (f.field.high[..., 0] >= FIELD) for f in fits[3000]],
            axis=0,
        )
        usual = np.mean([f.score.value for f in fits[3000]])
        scores = np.mean([covered(f.score, usual) for f in fits[3000]])
        row(
            prior,
            *(f"{error:.3f}" for error in errors),
            *(f"{share:.0%}" for share in (inside.mean(), inside[large].mean(), scores)),
        )


def shifts():
    header("Noise, 1,000 outputs", "p <= 0.05", "Weights covered (flat prior)")
    for name, memory in (("white", 0), ("slow, AR(1) of 0.9", 0.9)):
        generator = np.random.default_rng(0)
        x = scipy.signal.lfilter([1], [1, -0.8], generator.normal(size=(3000, 4)), axis=0)
        y = scipy.signal.lfilter([1], [1, -memory], generator.normal(size=(3000, 1000)), axis=0)
        fit = encoding.fit_receptive_field(x, y, range(5), "flat", permutations=19)
        row(
            name, f"{float((fit.score.p_value <= 0.05).mean()):.1%}", f"{covered(fit.field, 0):.0%}"
        )


def choices(truth, generator):
    value, each, rows = np.full((len(truth), 2), 0.5), np.arange(len(truth)), []
    for trial in range(150):
        choice = (truth[:, 1:] * value + generator.gumbel(size=value.shape)).argmax(axis=1)
        reward = generator.random(len(each)) < np.where(choice == trial // 40 % 2, 0.8, 0.2)
        value[each, choice] += truth[:, 0] * (reward - value[each, choice])
        rows.append(pd.DataFrame({"subject": each, "choice": choice, "reward": 1 * reward}))
    return pd.concat(rows)


def fits():
    found = {
        name: []
        for name in (
            "Each animal",
            "Each animal, in a hierarchy",
            "The hierarchy's population",
            "Pooled step model",
        )
    }
    for seed in range(60):
        generator = np.random.default_rng(seed)
        truth = np.column_stack(
            [expit(generator.normal(-0.8, 0.6, 20)), generator.lognormal(1.4, 0.3, 20)]
        )
        table = choices(truth, generator)
        alone, joint = (
            learning.fit(
                table, "delta", pooling=pooling, subject="subject", choice="choice", reward="reward"
            ).estimates.to_dataset()
            for pooling in ("animal", "hierarchical")
        )
        knows = np.arange(6) >= generator.geometric(0.3, (60, 1))
        bees = learning.wide_to_long(1 * (generator.random((60, 6)) < 0.05 + 0.8 * knows), range(6))
        step = learning.fit(
            bees, "step", pooling="pooled", subject="row", response="response"
        ).estimates
        shares = (
            covered(alone, truth),
            covered(joint.isel(source=slice(1, None)), truth),
            covered(joint.isel(source=0), np.array([expit(-0.8), np.exp(1.4)])),
            covered(step, np.array([0.3, 0.05, 0.85])),
        )
        for own, share in zip(found.values(), shares, strict=True):
            own.append(share)
    header("Intervals of parameters", "Coverage")
    for name, shares in found.items():
        row(name, f"{np.mean(shares):.0%}")


if __name__ == "__main__":
    run([priors, shifts, fits])
