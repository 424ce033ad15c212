"""A table of what a fitted model holds on every trial, for use as regressors."""

import numpy as np
import pandas as pd

from ethocode.learning.fitting.candidate import Candidate
from ethocode.learning.fitting.observations import Observations


def trial_table(candidate: Candidate, points: np.ndarray) -> pd.DataFrame:
    """Return a row for each fitted row of the user's table, in its order and with its index."""
    data = candidate.data
    traces = candidate.traces(points)
    arrays = _columns(candidate, traces)
    is_listed = data.row >= 0
    if data.has_two_signals:  # that at the cue is in the place before
        arrays["cue_response"] = np.roll(arrays["response"], 1, axis=0)
        at_cue = np.roll(traces["predicted"], 1, axis=0)
        arrays["cue_predicted"] = np.where(np.isnan(arrays["predicted"]), np.nan, at_cue)
        is_listed &= ~data.is_at_cue
    rows = data.row[is_listed]
    order = np.argsort(rows, kind="stable")
    table = data.labels.iloc[rows[order]].copy()
    if "trial" not in table:
        place = sum(name in table for name in ("subject", "block"))
        table.insert(place, "trial", is_listed.cumsum(axis=0)[is_listed][order])
    return table.assign(**{name: array[is_listed][order] for name, array in arrays.items()})


def _columns(candidate: Candidate, traces: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return each column as (trial, sequence), and NaN where a trial does not define it."""
    data = candidate.data
    # Choices have values in the table's unit of reward. For responses, the whole US is 1.
    origin, unit = 0.0, 1.0
    if data.kind == "choice":
        origin, unit = data.reward_scale.origin, data.reward_scale.unit
    was_shown = data.took_place | data.answered  # else the cue or the choice may be unknown
    columns = {"reward": np.where(data.took_place, data.reward, np.nan)}
    if data.kind != "choice":
        columns["response"] = np.where(data.answered, data.response, np.nan)
    columns |= {
        "value": np.where(was_shown, origin + unit * traces["value"], np.nan),
        "prediction_error": np.where(data.took_place, unit * traces["prediction_error"], np.nan),
        "associability": np.where(was_shown, traces["associability"], np.nan),
        "predicted": np.where(was_shown, traces["predicted"], np.nan),
    }
    if data.kind == "signal":
        columns["cue_error"] = np.where(was_shown, traces["cue_error"], np.nan)
    cues = candidate.stimuli.cues
    if len(cues) > 1:
        columns |= _for_each("value", cues, origin + unit * traces["strengths"])
    if data.kind == "choice":
        columns |= _for_each("probability", cues, _where_offer_is_known(traces, data))
    return columns


def _where_offer_is_known(traces: dict[str, np.ndarray], data: Observations) -> np.ndarray:
    """Return the options' probabilities; NaN where offers vary and no choice was made."""
    if data.position is None:
        return traces["probabilities"]
    return np.where(data.answered[:, None], traces["probabilities"], np.nan)


def _for_each(name: str, cues: list[str], array: np.ndarray) -> dict[str, np.ndarray]:
    """Split (trial, cue, sequence) into a column for each cue."""
    return {f"{name}_{cue.replace(' ', '_')}": array[:, index] for index, cue in enumerate(cues)}
