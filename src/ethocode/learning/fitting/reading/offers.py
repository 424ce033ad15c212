"""Find the options that were on offer for each choice."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, Severity, listed

# More values than this are measurements, not the names of cues or options.
MOST_CUES = 100
# An animal may well drop two options for two others once. Three sets in a row are the design's.
_MOST_SETS_BY_CHANCE = 2
_NONE = -1


class Shown(NamedTuple):
    """The distinct `compounds`, and the index of each row's `compound`; -1 for an empty cell.

    `position` is (row, option). It and `sides_known` are as in `Observations`.
    """

    compound: np.ndarray
    compounds: list[tuple[str, ...]]
    position: np.ndarray | None = None
    sides_known: bool = True
    notes: tuple[Note, ...] = ()


class _Offers(NamedTuple):
    """The index of the label in each `place` (row, place), or -1. Higher ones have no name."""

    places: np.ndarray
    sides_known: bool = True
    notes: tuple[Note, ...] = ()


def find_offers(
    choice: pd.Series, sequence: np.ndarray, cue: pd.Series | None, offered: pd.DataFrame | None
) -> Shown:
    """Return each row's choice among the options of its sequence: one for each cue and label."""
    labels = _sorted_labels(choice if offered is None else offered)
    chosen = _index_in(labels, choice)
    if len(labels) == 2 and cue is None and offered is None:  # a choice needs both
        return Shown(chosen, [(str(label),) for label in labels])
    cue_index = np.zeros(len(choice), int)
    cues = pd.Index([""])
    if cue is not None:
        cues = _sorted_labels(cue)
        cue_index = _index_in(cues, cue)
    if offered is None:
        chosen = np.where(cue_index == _NONE, _NONE, chosen)
        situation, _ = pd.factorize(sequence * len(cues) + cue_index.clip(0))
        _require_lasting_options(chosen, situation)
        offers = _inferred_offers(chosen, situation, len(labels))
    else:
        offers = _given_offers(offered, labels, choice, chosen)
        chosen = np.where(cue_index == _NONE, _NONE, chosen)

    # An option's key counts the labels, named or not, within the cues.
    keys_a_cue = max(offers.places.max() + 1, len(labels))
    first_key = cue_index.clip(0)[:, None] * keys_a_cue
    keys = np.where(offers.places == _NONE, _NONE, first_key + offers.places)
    options = _numbered_in_each_sequence(keys, sequence)
    _require_few(options.max() + 1)
    place_of_choice = (offers.places == chosen[:, None]).argmax(axis=1)
    compound = np.where(chosen == _NONE, _NONE, options[np.arange(len(chosen)), place_of_choice])
    names = _option_names(keys, options, keys_a_cue, labels, cues if cue is not None else None)
    return Shown(
        compound,
        [(name,) for name in names],
        _positions(options),
        offers.sides_known,
        offers.notes,
    )


def _sorted_labels(cells: pd.Series | pd.DataFrame) -> pd.Index:
    """Return the distinct labels: by value if all are numbers, and otherwise by the alphabet."""
    labels = pd.Series(pd.unique(cells.to_numpy().ravel()), dtype=object).dropna()
    numbers = pd.to_numeric(labels, errors="coerce")
    keys = numbers if numbers.notna().all() else labels.astype(str).str.casefold()
    return pd.Index(labels.loc[keys.sort_values(kind="stable").index], dtype=object)


def _index_in(labels: pd.Index, cells: pd.Series) -> np.ndarray:
    """Return the index of each cell among the labels, or -1."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return labels.get_indexer(distinct.astype(object))[codes]


def _require_few(options: int) -> None:
    """Refuse so many options that the choices must be measurements."""
    if options > MOST_CUES:
        raise InputError(
            f"The choices give an animal {options:,} options in a block; the limit is {MOST_CUES}."
        )


def _given_offers(
    offered: pd.DataFrame, labels: pd.Index, choice: pd.Series, chosen: np.ndarray
) -> _Offers:
    """Read the columns of the offer, and refuse a choice of something else."""
    if offered.shape[1] < 2:
        raise InputError("`offered` needs a column for each place, such as left and right.")
    places = np.column_stack([_index_in(labels, column) for _, column in offered.items()])
    was_offered = (chosen != _NONE) & (places == chosen[:, None]).any(axis=1)
    is_wrong = choice.notna().to_numpy() & ~was_offered
    if is_wrong.any():
        row = is_wrong.argmax()
        raise InputError(
            f"The choice {choice.iloc[row]} is not among the options of its row "
            f"({listed(offered.iloc[row].dropna()) or 'none'}). It must name one of `offered`."
        )
    in_order = np.sort(places, axis=1)
    if ((np.diff(in_order, axis=1) == 0) & (in_order[:, 1:] != _NONE)).any():
        raise InputError("A row offers one option in two places; check `offered`.")
    return _Offers(places)


def _require_lasting_options(chosen: np.ndarray, situation: np.ndarray) -> None:
    """Refuse to infer the offer if in most sequences the options are replaced again and again."""
    rows = pd.DataFrame({"situation": situation, "label": chosen})[chosen != _NONE]
    rows["time"] = np.arange(len(rows))
    spans = rows.groupby(["situation", "label"], sort=False)["time"].agg(["min", "max"])
    # A set begins with a label that is first chosen after the last choice of all earlier ones.
    last_before = spans["max"].groupby("situation").cummax().groupby("situation").shift()
    number_of_set = (spans["min"] > last_before).groupby("situation").cumsum()
    sizes = number_of_set.groupby("situation").value_counts()
    sets = (sizes > 1).groupby("situation").sum()
    if sets.median() > _MOST_SETS_BY_CHANCE:
        raise InputError(
            "The options seem to be replaced as the trials go on. Name the column of blocks "
            "(`block`), or the columns of the options on offer (`offered`)."
        )


def _inferred_offers(chosen: np.ndarray, situation: np.ndarray, labels: int) -> _Offers:
    """Infer the offer in each situation, which is one cue in one sequence.

    Labels that are chosen in one situation belong to one family, and a family is on offer
    together, unless it is a pool from which each situation draws a few. Options that were never
    chosen all keep their first value, so unnamed ones can fill an offer up.
    """
    taken: list[list[int]] = [[] for _ in range(situation.max() + 1)]
    for key in np.unique((situation * labels + chosen)[chosen != _NONE]).tolist():
        taken[key // labels].append(key % labels)
    offers: list[list[int]] = [[] for _ in taken]
    sizes = np.zeros(len(taken), int)  # 0 where the situation cannot tell
    is_doubtful = False
    for family, members in _families(taken):
        counts = Counter(len(taken[member]) for member in members)
        most = max(counts)
        is_pool = most < len(family) and (most == 2 or counts[most] == max(counts.values()))
        is_doubtful |= 2 < most < len(family)
        for member in members:
            offers[member] = taken[member] if is_pool else family
        if len(members) > 1 and most > 1:
            sizes[members] = most if is_pool else len(family)
    known = np.array([len(offer) for offer in offers])
    sizes[sizes == 0] = max(known.max(), 2)
    is_doubtful |= bool(((known > 1) & (known < sizes)).any())
    _require_few(sizes.max())

    places = np.full((len(offers), sizes.max()), _NONE)
    for index, (offer, size) in enumerate(zip(offers, sizes, strict=True)):
        named = offer if offer else list(range(min(size, labels)))  # no choice: any offer will do
        places[index, :size] = [*named, *range(labels, labels + size - len(named))]
    notes = () if (sizes == labels).all() and not is_doubtful else (_note(sizes, is_doubtful),)
    return _Offers(places[situation], sides_known=_has_fixed_sides(places, labels), notes=notes)


def _families(taken: list[list[int]]) -> list[tuple[list[int], list[int]]]:
    """Return each connected set of labels, with the situations in which they were chosen."""
    family_of: dict[int, set[int]] = {}
    for labels in {tuple(labels) for labels in taken}:
        family = set(labels).union(*(family_of.get(label, ()) for label in labels))
        family_of.update(dict.fromkeys(family, family))
    members: dict[tuple[int, ...], list[int]] = {}
    for situation, own in enumerate(taken):
        if own:
            members.setdefault(tuple(sorted(family_of[own[0]])), []).append(situation)
    return [(list(family), situations) for family, situations in members.items()]


def _has_fixed_sides(places: np.ndarray, labels: int) -> bool:
    """Return whether every option has a name, and always the same place."""
    situations, place = np.nonzero(places != _NONE)
    label = places[situations, place]
    pairs = np.unique(label * places.shape[1] + place)
    return bool(label.max() < labels and len(pairs) == len(np.unique(label)))


def _note(sizes: np.ndarray, is_doubtful: bool) -> Note:
    """Say how many options were taken to be on offer."""
    numbers = " or ".join(map(str, np.unique(sizes)))
    text = (
        f"The options differ between blocks, cues or animals. Judged by the choices, {numbers} "
        "were on offer at a time. If not, name their columns (`offered`)."
    )
    return Note(text, NoteKind.ASSUMED, severity=Severity.WARNING if is_doubtful else Severity.INFO)


def _numbered_in_each_sequence(keys: np.ndarray, sequence: np.ndarray) -> np.ndarray:
    """Replace keys (row, place) by their rank among those of the row's sequence."""
    rows, places = np.nonzero(keys != _NONE)
    span = keys.max() + 1
    distinct, rank = np.unique(sequence[rows] * span + keys[rows, places], return_inverse=True)
    options = np.full(keys.shape, _NONE)
    options[rows, places] = rank - np.searchsorted(distinct, sequence[rows] * span)
    return options


def _option_names(
    keys: np.ndarray, options: np.ndarray, keys_a_cue: int, labels: pd.Index, cues: pd.Index | None
) -> list[str]:
    """Name the options as the table does, if they are the same in every sequence."""
    count = options.max() + 1
    distinct = np.unique(keys[keys != _NONE])
    is_shared = len(distinct) == count and (distinct[options] == keys)[keys != _NONE].all()
    cue_index, label_index = np.divmod(distinct, keys_a_cue)
    if not is_shared or label_index.max() >= len(labels):
        return [f"option {number}" for number in range(1, count + 1)]
    if cues is None:
        return [str(labels[label]) for label in label_index]
    pairs = zip(cue_index, label_index, strict=True)
    return [f"{labels[label]} after {cues[cue]}" for cue, label in pairs]


def _positions(options: np.ndarray) -> np.ndarray | None:
    """Turn (row, place) into (row, option); None if all options always have their own places."""
    count = options.max() + 1
    if options.shape[1] == count and (options == np.arange(count)).all():
        return None
    position = np.full((len(options), count), _NONE, np.int8)
    rows, places = np.nonzero(options != _NONE)
    position[rows, options[rows, places]] = places
    position[(options == _NONE).all(axis=1), 0] = 0  # a row without an offer has no choice to score
    return position
