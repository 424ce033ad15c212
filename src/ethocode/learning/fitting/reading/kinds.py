"""Tell what kind of response a column holds, and check that its values suit that kind."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from ethocode.core import InputError, Note, NoteKind, choose

ResponseKind = Literal["binary", "continuous", "share", "count", "successes"]
Kind = ResponseKind | Literal["choice", "signal"]

_PERCENT = 100.0
# Responses are taken for shares if the largest lies from this part of 1, or of 100, to all of it.
# Below, a continuous ceiling cannot pass the whole either: it is sought up to twice the largest.
_NEARLY_WHOLE = 0.5


class Measured(NamedTuple):
    """The `kind` of data and each row's `response`, or NaN. The rest is as in `Observations`."""

    kind: Kind
    response: np.ndarray
    out_of: np.ndarray | None = None
    whole: float = 1.0
    notes: tuple[Note, ...] = ()


def measured_responses(
    response: np.ndarray, out_of: np.ndarray | float | None, kind: ResponseKind | None
) -> Measured:
    """Return the responses as their kind holds them."""
    if kind is not None:
        choose("kind", kind, dict.fromkeys(get_args(ResponseKind)))
    if out_of is not None:
        return _parts_of_totals(response, np.broadcast_to(out_of, response.shape), kind)
    values = np.unique(response[~np.isnan(response)])
    if kind is None:
        return _of_apparent_kind(response, values)
    if kind == "successes":
        raise InputError("Say how many attempts the successes are out of (`out_of`).")
    if kind == "binary":
        _require_binary(values)
    if kind == "count" and (values[0] < 0 or not _are_whole(values)):
        raise InputError("Counts are whole numbers from 0, but these responses are not.")
    if kind == "share":
        if values[0] < 0 or values[-1] > _PERCENT:
            raise InputError(
                f"Shares run from 0 to 1 or to 100, but these run from {values[0]:g} to "
                f"{values[-1]:g}. Say what they are a part of (`out_of`)."
            )
        return Measured(kind, response, whole=_whole_of(values))
    return Measured(kind, response)


def _of_apparent_kind(response: np.ndarray, values: np.ndarray) -> Measured:
    """Let the distinct, sorted `values` decide between binary, share and continuous."""
    if len(values) == 2:
        _require_binary(values)
        return Measured("binary", response)
    whole = _whole_of(values)
    if values[0] < 0 or not _NEARLY_WHOLE * whole <= values[-1] <= whole:
        return Measured("continuous", response)
    text = (
        f"The responses were taken for shares, which cannot pass 0 or {whole:g}. If they can, "
        "give `kind` as continuous."
    )
    return Measured("share", response, whole=whole, notes=(Note(text, NoteKind.ASSUMED),))


def _parts_of_totals(
    response: np.ndarray, out_of: np.ndarray, kind: ResponseKind | None
) -> Measured:
    """Divide by the totals. Whole numbers are successes, and anything else is a share."""
    if kind not in (None, "share", "successes"):
        raise InputError(f"`out_of` is for shares and successes, but `kind` is {kind}.")
    is_impossible = (response < 0) | (response > out_of)
    if is_impossible.any():
        row = is_impossible.argmax()
        raise InputError(
            f"A response is {response[row]:g} out of {out_of[row]:g}; check it and `out_of`."
        )
    totals = np.where(out_of > 0, out_of, np.nan)  # without an attempt there is no response
    share = response / totals
    is_known = ~np.isnan(share)
    if not is_known.any():
        raise InputError("No response has a total above 0 (`out_of`).")
    are_counts = _are_whole(response[is_known]) and _are_whole(totals[is_known])
    if kind == "successes" and not are_counts:
        raise InputError("Successes and attempts are whole numbers, but these are not.")
    if kind == "share" or not are_counts:
        return Measured("share", share)
    return Measured("successes", share, out_of=np.where(is_known, totals, 1.0))


def _whole_of(values: np.ndarray) -> float:
    """Return the whole of which sorted values would be shares."""
    return 1.0 if values[-1] <= 1 else _PERCENT


def _are_whole(values: np.ndarray) -> bool:
    """Return whether all values are whole numbers."""
    return bool((values % 1 == 0).all())


def _require_binary(values: np.ndarray) -> None:
    """Refuse distinct, sorted values other than 0 and 1."""
    if values.tolist() != [0, 1]:
        raise InputError(
            f"The responses are {values[0]:g} and {values[-1]:g}. "
            "Say which is 1 and which is 0 (`codes`)."
        )
