"""Find the order of an animal's trials, where their numbers alone do not give it."""

import re

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted, listed, natural_order
from ethocode.core.sense.keys import require_distinct_keys
from ethocode.core.sense.labels import with_twins_merged
from ethocode.learning.fitting.reading.tables import NO_COLUMN, ColumnNames, columns_called

# Within these the count of trials may start again; the coarsest first. The numbers of the first
# kind tell the time. Those of the second may be counterbalanced, so there the rows' order does.
_TIMES = ("file", "date", "day", "session")
_STAGES = ("phase", "stage", "block", "run")
# Animals that differ in one of these are different animals, whatever they are called.
_IDENTITIES = (
    *("animal", "subject", "subj", "participant", "mouse", "rat", "bee", "fly", "id"),
    *("group", "genotype", "strain", "sex", "cohort", "cage"),
)
_NUMBERED = re.compile(r"(?P<prefix>\D*)(?P<number>\d+|\d{4}-\d\d-\d\d)(?P<suffix>\D*)")
_SAY_ORDER = f"If the rows are different trials in their true order, give `trial` as {NO_COLUMN}."


def identifying_columns(names: list[str]) -> list[str]:
    """Return the columns that may tell apart rows with the same number of the trial."""
    return columns_called(names, *_TIMES, *_STAGES, *_IDENTITIES)


def ranks_by_name(names: pd.Series) -> np.ndarray:
    """Return the place of each row's name in the natural order, whatever its letter case."""
    codes, distinct = pd.factorize(names, use_na_sentinel=False)
    keys = [(natural_order(str(name).casefold()), str(name)) for name in distinct]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    ranks: np.ndarray = np.argsort(order)
    return ranks[codes]


def numbers_in(cells: pd.Series) -> np.ndarray | None:
    """Return a column's numbers, also from labels such as T1, T2 or ISO dates; None if it has none.

    >>> numbers_in(pd.Series(["day 10", "Day 2"])), numbers_in(pd.Series(["pre1", "post1"]))
    (array([10.,  2.]), None)
    """
    codes, distinct = pd.factorize(cells)
    numbers = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce").to_numpy(float)
    if np.isnan(numbers).any():
        matches = [_NUMBERED.fullmatch(str(label).casefold()) for label in distinct]
        numbered = [match for match in matches if match]
        forms = {match.group("prefix", "suffix") for match in numbered}
        if len(numbered) < len(matches) or len(forms) > 1:
            return None
        numbers = np.array([float(match["number"].replace("-", "")) for match in numbered])
    return np.append(numbers, np.nan)[codes]  # an empty cell has the code -1


def order_despite_repeats(
    frame: pd.DataFrame, columns: ColumnNames, animal: np.ndarray, trial: np.ndarray
) -> tuple[np.ndarray, list[Note]]:
    """Return each row's place in the training, where numbers of trials repeat or are lacking."""
    name = columns.trial_in(frame)
    assert name is not None
    keys = [*columns.sequence, name]
    if not np.isnan(trial).any():
        _require_one_identity(frame, animal, keys)
        sessions = _session_numbers(frame, animal, columns)
        places = pd.DataFrame({**sessions, name: trial})
        if not places.set_axis(animal).reset_index().duplicated().any():
            text = f"The trials were put in the order of the columns {listed(places)}."
            place = places.groupby(list(places)).ngroup().to_numpy()
            if sessions and not columns.trial:
                _require_one_order(places, place, animal)
            return place, [Note(text, NoteKind.ASSUMED)]
    if columns.trial:
        remedy = "Name the column of blocks (`block`), or give each animal its own name."
        require_distinct_keys(frame, keys, remedy)
    if not _look_ordered(frame, columns, animal, trial):
        numbered = frame[~np.isnan(trial)]
        require_distinct_keys(numbered, keys, f"Remove any copies. {_SAY_ORDER}")
        raise InputError(f"The column {name!r} does not give each row its place. {_SAY_ORDER}")
    animals = counted(animal.max() + 1, "animal")
    text = (
        f"The numbers in {name!r} repeat or are lacking, so the rows were taken in their own "
        f"order, as the trials of {animals}."
    )
    return np.arange(len(frame)), [Note(text, NoteKind.ASSUMED)]


def _require_one_order(places: pd.DataFrame, place: np.ndarray, animal: np.ndarray) -> None:
    """Refuse to reorder whole sessions, each of which stands together and in order.

    Their numbers need not tell the time: days may be counted within phases, a date may be written
    as 310124, and a session may have an arbitrary id.
    """
    *names, trial = places
    session = places.groupby([animal, *names]).ngroup()
    changes = session.groupby(animal).diff().ne(0).sum()  # an animal's first row counts as one
    stand_together = changes == session.nunique()
    count_up = not (places[trial].groupby(session).diff() < 0).any()
    would_move = (pd.Series(place).groupby(animal).diff() < 0).any()
    if stand_together and count_up and would_move:
        raise InputError(
            f"The rows count up within each session, but are not in the order of {listed(names)}. "
            f"To sort them so, give `trial` as {trial}. {_SAY_ORDER}"
        )


def _require_one_identity(frame: pd.DataFrame, animal: np.ndarray, keys: list[str]) -> None:
    """Refuse repeated trials of an animal whose group or sex changes: it is probably several."""
    for name in columns_called(list(frame), *_IDENTITIES):
        labels, _ = with_twins_merged(frame[name], "loose")
        numbers_the_rows = labels.nunique() == len(frame)
        if labels.groupby(animal).nunique().max() > 1 and not numbers_the_rows:
            remedy = (
                f"They differ in {name!r}. If they are different animals, give each its own name, "
                f"in the column `subject`. {_SAY_ORDER}"
            )
            require_distinct_keys(frame, keys, remedy)


def _session_numbers(
    frame: pd.DataFrame, animal: np.ndarray, columns: ColumnNames
) -> dict[str, np.ndarray]:
    """Return the order in time of each row's day, session or phase, for the columns that tell."""
    others = [name for name in frame if name != columns.block]
    times = columns_called(others, *_TIMES)
    by_animal = np.argsort(animal, kind="stable")
    sessions = {}
    for name in columns_called(others, *_TIMES, *_STAGES):
        cells, _ = with_twins_merged(frame[name], "loose")
        if cells.hasnans or cells.nunique() < 2:
            continue
        # Each pair of an animal and a label is numbered as it first appears.
        pair, _ = pd.factorize(animal * len(frame) + pd.factorize(cells)[0])
        is_in_runs = np.count_nonzero(np.diff(pair[by_animal])) == pair.max()
        numbers = numbers_in(cells)
        if numbers is not None and (name in times or not is_in_runs):
            sessions[name] = numbers
        elif is_in_runs:
            sessions[name] = pair
    return sessions


def _look_ordered(
    frame: pd.DataFrame, columns: ColumnNames, animal: np.ndarray, trial: np.ndarray
) -> bool:
    """Tell whether the numbers, as the rows stand, count an animal's trials or those of a cue."""
    numbered = ~np.isnan(trial)
    numbers = pd.Series(trial[numbered], frame.index[numbered])
    series = [animal[numbered]]
    for name in columns_called(list(frame), "file"):  # each file has a count of its own
        series.append(pd.factorize(frame.loc[numbered, name])[0])
    content = frame.loc[numbered, list(dict.fromkeys(columns.names))]
    if _count_up(numbers, series, content):
        return True
    if columns.cue is None:
        return False
    cue, _ = pd.factorize(frame.loc[numbered, columns.cue])
    return _count_up(numbers, [*series, cue], content)


def _count_up(numbers: pd.Series, series: list[np.ndarray], content: pd.DataFrame) -> bool:
    """Tell whether each series of numbers goes down only to start again, and has no mere copies.

    Rows with one number that differ otherwise are the parts of a trial, such as its tones.
    """
    by_series = numbers.groupby(series)
    step = by_series.diff()
    starts_again = (step < 0) & (numbers <= by_series.transform("first").clip(lower=1))
    if ((step < 0) & ~starts_again).any():
        return False
    is_repeat = (step == 0) | starts_again.groupby(series).cummax()
    is_copy = pd.concat([content, numbers], axis=1, ignore_index=True).duplicated()
    return not (is_repeat.any() and is_copy[is_repeat].all())
