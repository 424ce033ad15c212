"""Run a model through a design."""

from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr

from ethocode.checks import InputError, require_whole
from ethocode.learning.designs import Design, Group, Phase
from ethocode.learning.models import Model, RescorlaWagner, State, Trial, prediction
from ethocode.learning.notation import parse_design
from ethocode.stats import Seed, blocks, seeds, student_quantile

_MOST_VALUES = 10**8
_VALUES_AT_ONCE = 2**18


def simulate(
    design: str | Sequence[str] | Design,
    model: Model | None = None,
    orders: int = 1,
    rng: Seed = 0,
    *,
    level: float = 0.95,
) -> xr.Dataset:
    """Return what a model learns from a design, trial by trial.

    Parameters
    ----------
    design
        One string for each group, such as "Blocking|10A+|rand/10AB+/10C-".
    model
        By default `RescorlaWagner()`.
    orders
        How many random orders of the `rand` phases to average over.
    rng
        The seed of those orders.
    level
        The share that the interval of the average should cover.

    Returns
    -------
    Dataset
        `strength` (group, trial, cue) is the value after each trial, averaged over orders. `low`
        and `high` bound that average, and `sd` is the spread between orders. `prediction` and
        `error` (group, trial) are from before the trial's update. Groups with fewer trials end in
        NaN. Doubts are in `attrs["notes"]`.

    Examples
    --------
    >>> run = simulate("3A+|1A-", RescorlaWagner(alpha=1, beta=0.5, lambda_=100))
    >>> run.strength.sel(cue="A").values
    array([[50.  , 75.  , 87.5 , 43.75]])
    """
    plan, model = parse_design(design), model or RescorlaWagner()
    require_whole("orders", orders, 1)
    groups, cues, longest = plan.groups, plan.cues, max(map(len, plan.groups))
    random = np.array([group.random for group in groups])
    if longest * max(len(groups) * len(cues), orders if random.any() else 1) > _MOST_VALUES:
        raise InputError("The design is too large: use fewer trials, groups, cues or orders.")

    # The last axis holds the strengths, then the prediction and its error.
    mean, sd = np.full((2, len(groups), longest, len(cues) + 2), np.nan)
    phase = np.zeros((len(groups), longest), int)
    for k, (group, seed) in enumerate(zip(groups, seeds(rng, len(groups)), strict=True)):
        animals = orders if group.random else 1
        with np.errstate(over="ignore", invalid="ignore"):  # the model's doubts cover a runaway
            parts = [_moments(part) for part in _run(group, model, cues, animals, seed)]
        mean[k, : len(group)], sd[k, : len(group)] = np.concatenate(parts, axis=1)
        phase[k, : len(group)] = [n for n, p in enumerate(group.phases, 1) for _ in range(len(p))]

    notes = model.doubts(plan)
    margin = sd[..., :-2].copy()
    if random.any():
        margin[random] *= student_quantile(level, orders - 1) / orders**0.5
        notes += ["This is one random order; use more to see how much it matters."] * (orders == 1)
    by_cue, strength = ("group", "trial", "cue"), mean[..., :-2]
    return xr.Dataset(
        {
            "strength": (by_cue, strength),
            "low": (by_cue, strength - margin),
            "high": (by_cue, strength + margin),
            "sd": (by_cue, sd[..., :-2]),
            "prediction": (by_cue[:2], mean[..., -2]),
            "error": (by_cue[:2], mean[..., -1]),
        },
        coords={
            "group": [group.name for group in groups],
            "trial": np.arange(1, longest + 1),
            "cue": cues,
            "phase": (by_cue[:2], phase),
            "presented": (by_cue[::2], [[cue in group.cues for cue in cues] for group in groups]),
        },
        attrs={"design": str(plan), "model": repr(model), "notes": notes},
    )


def _run(
    group: Group, model: Model, cues: list[str], animals: int, seed: np.random.SeedSequence
) -> Iterator[np.ndarray]:
    """Yield records (trial, animal, cue + 2), a stretch of trials at a time."""
    generator, state = np.random.default_rng(seed), model.start(cues)
    for phase in filter(len, group.phases):
        present, reinforced, outcome, probe = _type_tables(phase, cues, model.lambda_)
        sequences, probed = phase.sequences(animals, generator).T, probe.any()
        for part in blocks(len(phase), _VALUES_AT_ONCE // (animals * len(cues))):
            record = np.empty((part.stop - part.start, animals, len(cues) + 2))
            kinds = sequences[part]
            trials = map(Trial, present[kinds], reinforced[kinds], outcome[kinds])
            for row, kind, trial in zip(record, kinds, trials, strict=True):
                row[:, -2:-1] = prediction(state, trial)
                learned = model.update(state, trial)
                state = state | (_unless(probe[kind], state, learned) if probed else learned)
                row[:, :-2] = state["strength"]
            record[..., -1] = outcome[kinds, 0] - record[..., -2]
            yield record


def _type_tables(phase: Phase, cues: list[str], default_outcome: float) -> list[np.ndarray]:
    """Return, for each trial type: its cues, whether it has the US, its size, and if it probes."""
    reinforced = np.array([[kind.reinforced] for kind in phase.types])
    return [
        np.array([[cue in kind.cues for cue in cues] for kind in phase.types], float),
        reinforced,
        reinforced * float(default_outcome if phase.outcome is None else phase.outcome),
        np.array([[kind.probe] for kind in phase.types]),
    ]


def _unless(probe: np.ndarray, state: State, learned: State) -> State:
    return {name: np.where(probe, state[name], values) for name, values in learned.items()}


def _moments(record: np.ndarray) -> np.ndarray:
    # Measured from the first order, so that a phase in fixed order has no spread at all.
    offsets = record - record[:, :1]
    return np.stack(
        [record[:, 0] + offsets.mean(axis=1), offsets.std(axis=1, ddof=int(record.shape[1] > 1))]
    )
