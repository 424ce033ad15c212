"""Which parameters a treatment changes, in plain words."""

import pandas as pd
import xarray as xr

from ethocode import learning
from ethocode.analyses.tree import in_words
from ethocode.core import SIGNIFICANT, counted, listed

# Up to this many contrasts are all stated. Of more, only those that show a difference are.
_MOST_STATED = 3
_MOST_SIGNIFICANT_STATED = 8
# From this correlation on, half the variance of one difference is shared with the other.
_STRONG_TRADE_OFF = 0.5**0.5


def effects_in_words(effects: learning.Effects) -> list[str]:
    """Give each contrast a paragraph or, if there are many, those that show a difference."""
    contrasts = effects.contrasts
    if contrasts.empty:
        return []
    differences = effects.differences.to_dataset()
    least_single = differences.p_corrected.min("parameter").to_series()
    least_p = pd.concat([least_single, contrasts.p_corrected], axis="columns").min(axis="columns")
    stated = contrasts.index
    if len(contrasts) > _MOST_STATED:
        significant = least_p[least_p <= SIGNIFICANT].sort_values(kind="stable")
        stated = significant.index[:_MOST_SIGNIFICANT_STATED]
    texts = [_contrast(differences.sel(source=name), contrasts.loc[name]) for name in stated]
    rest = least_p.drop(stated)
    if len(rest) > 0:
        texts.append(_the_rest(rest, len(contrasts), int(differences.p_value.count())))
    return texts


def _contrast(differences: xr.Dataset, contrast: pd.Series) -> str:
    """Say which parameters differ between two levels, which are not shown to, and what is open."""
    differences = differences.dropna("parameter", subset=["value"])
    rows = [differences.sel(parameter=name) for name in differences.parameter.values]
    found = [row for row in rows if row.p_corrected <= SIGNIFICANT]
    missed = [row for row in rows if not row.p_corrected <= SIGNIFICANT]
    sentences = [f"{differences.source.item()}, {_basis(contrast)}."]
    sentences += [f"The {_name(row)} differs: {_numbers(row)}." for row in found]
    entangled = {contrast["first"], contrast["second"]}
    if not entangled & {row.parameter.item() for row in found}:
        sentences += _trade_off(contrast)
    sentences += [f"The {_name(row)} is not shown to differ: {_numbers(row)}." for row in missed]
    return " ".join(sentences)


def _trade_off(contrast: pd.Series) -> list[str]:
    """Say if two parameters, of which neither is shown to differ, cannot be told apart."""
    first, second = [contrast[end].replace("_", " ") for end in ("first", "second")]
    if contrast.p_corrected <= SIGNIFICANT:
        return [
            f"The {first}, the {second} or both differ (corrected p = {contrast.p_corrected:.2g}), "
            "but the two cannot be told apart in these data."
        ]
    if abs(contrast.correlation) >= _STRONG_TRADE_OFF:
        return [
            f"A change in the {first} cannot be told apart from one in the {second} in these data: "
            f"their estimates correlate at {contrast.correlation:.2f}."
        ]
    return []


def _the_rest(least_p: pd.Series, contrasts: int, tests: int) -> str:
    """Count the contrasts that were not stated, by their outcome."""
    is_significant = least_p <= SIGNIFICANT
    sentences = []
    if is_significant.any():
        sentences.append(f"These differ too: {listed(least_p.index[is_significant])}.")
    if not is_significant.all():
        missed = int((~is_significant).sum())
        share = "all" if missed == contrasts else f"{missed:,} of the"
        sentences.append(
            f"In {share} {counted(contrasts, 'comparison')}, no parameter is shown to differ, with "
            f"the correction for {counted(tests, 'test')}. The intervals show what could have been "
            "missed."
        )
    return " ".join(sentences)


def _basis(contrast: pd.Series) -> str:
    """Say which animals a contrast rests on."""
    if contrast.paired:
        return f"within {counted(contrast.first_count, 'animal')}"
    if contrast.is_trend:
        return f"from the trend across {counted(contrast.first_count, 'animal')}"
    return f"between {contrast.first_count} and {counted(contrast.second_count, 'animal')}"


def _name(row: xr.Dataset) -> str:
    """Write a parameter's name for people."""
    return str(row.parameter.item()).replace("_", " ")


def _numbers(row: xr.Dataset) -> str:
    """Write a difference with its interval and its test."""
    return f"{in_words(row)}, corrected p = {row.p_corrected.item():.2g}"
