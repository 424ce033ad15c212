"""What a model learns from a training design."""

import json
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass

import numpy as np
import xarray as xr

from ethocode import learning
from ethocode.analyses.tree import Verdict, measure, result_tree
from ethocode.checks import listed
from ethocode.stats import Estimate


def learn(
    design: str | Sequence[str] | learning.Design,
    model: learning.Model | None = None,
    *,
    orders: int = 200,
    seed: int = 0,
) -> xr.DataTree:
    """Simulate each group, and compare the strengths that they end with.

    The parameters are those of `learning.simulate`.
    """
    plan, model = learning.parse_design(design), model or learning.RescorlaWagner()
    run = learning.simulate(plan, model, orders, seed)
    last = xr.DataArray([len(group) - 1 for group in plan.groups], {"group": run.group})
    final = (
        run.isel(trial=last, drop=True)
        .reset_coords()
        .drop_vars(["trial", "phase"], errors="ignore")
    )
    final = final.where(final.presented).rename(group="source")
    strength = Estimate(value=final.strength, low=final.low, high=final.high, method="simulation")
    random = any(group.random for group in plan.groups)
    parameters: dict[str, object] = (
        asdict(model) if is_dataclass(model) and not isinstance(model, type) else {}
    )
    notes = run.attrs["notes"]
    return result_tree(
        "learn",
        {"final_strength": measure(strength), "curves": run.assign_attrs(notes=json.dumps(notes))},
        settings={
            "design": [str(group) for group in plan.groups],
            "model": type(model).__name__,
            **parameters,
            "orders": orders if random else 1,
            "seed": seed,
        },
        verdicts=_verdicts(plan, final, orders if random else None)
        + [Verdict(n, True) for n in notes],
    )


def _verdicts(plan: learning.Design, final: xr.Dataset, orders: int | None) -> list[Verdict]:
    strength, texts = final.strength.to_pandas(), []
    # Groups differ on a cue when their intervals are apart.
    apart = (final.low.max("source") - final.high.min("source")).to_pandas()
    rounding = 1e-9 * np.nanmax(np.abs(strength.values), initial=0)
    for cue in [cue for cue in apart.index[apart > rounding] if _trained_alike(plan, cue)][:3]:
        values = strength[cue]
        texts.append(
            f"Cue {cue} ends weaker in {values.idxmin()} ({values.min():z.4g}) than in "
            f"{values.idxmax()} ({values.max():z.4g}), though it met the US equally often."
        )
    endings = (
        f"{group} ends with {listed((f'{c} = {v:z.4g}' for c, v in row.dropna().items()), 8)}."
        for group, row in strength.head(6).iterrows()
    )
    basis = f"averaged over {orders:,} random orders" if orders else "exact for these parameters"
    texts += [" ".join(endings), f"These are a model's predictions, {basis}, and not data."]
    return [Verdict(text) for text in texts]


def _trained_alike(plan: learning.Design, cue: str) -> bool:
    pairings = {
        sum(
            kind.count * kind.reinforced
            for p in group.phases
            for kind in p.types
            if cue in kind.cues
        )
        for group in plan.groups
        if cue in group.cues
    }
    return len(pairings) == 1
