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
        verdicts=_verdicts(final, orders if random else None) + [Verdict(n, True) for n in notes],
    )


def _verdicts(final: xr.Dataset, orders: int | None) -> list[Verdict]:
    strength = final.strength.to_pandas()
    texts = [
        f"{group} ends with "
        + listed((f"{c} = {v:z.4g}" for c, v in row.dropna().items()), 8)
        + "."
        for group, row in strength.head(6).iterrows()
    ]
    # Groups differ on a cue when their intervals are apart.
    apart = (final.low.max("source") - final.high.min("source")).to_pandas()
    for cue in (
        apart[apart > 1e-9 * np.nanmax(np.abs(strength.values), initial=0)].nlargest(3).index
    ):
        values = strength[cue]
        texts.append(
            f"Cue {cue} ends weaker in {values.idxmin()} ({values.min():z.4g}) than in "
            f"{values.idxmax()} ({values.max():z.4g})."
        )
    basis = f"averaged over {orders:,} random orders" if orders else "exact for these parameters"
    texts.append(f"These are a model's predictions, {basis}; they say nothing of any real animal.")
    return [Verdict(text) for text in texts]
