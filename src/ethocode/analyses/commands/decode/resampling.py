"""Draw a population from the recordings several times, and average what is decoded from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from ethocode import decoding
from ethocode.analyses.commands.decode.responses import Part
from ethocode.analyses.commands.decode.settings import DecodeSettings
from ethocode.analyses.experiments.parts import GIVEN
from ethocode.core import Estimate, InputError
from ethocode.decoding.notes import withheld_note
from ethocode.decoding.validation.significance import with_test_of_mean
from ethocode.information import Information
from ethocode.stats import Design, Null

Streams = Sequence[np.random.SeedSequence]

# Time courses of many populations share this many decodings of one bin, about ten seconds' work
# for small ones. Each gets at least one draw.
_MOST_BINS_DECODED = 4000
# A fit takes about trials x units x the lesser of them operations; this many count as one more bin.
_OPERATIONS_A_BIN = 5 * 10**6


@dataclass(frozen=True)
class Pool:
    """The parts from which populations are drawn.

    Attributes
    ----------
    trials, units
        How many trials of each stimulus, and how many units, to draw; None is all there are.
    """

    parts: Sequence[Part]
    trials: int | None
    units: int | None

    @property
    def design(self) -> Design:
        """What the order of a drawn population allows. Paired trials and sets have no order."""
        return self.parts[0].design if self.parts[0].keeps_order else Design()

    def draw(self, seed: np.random.SeedSequence) -> xr.DataArray:
        """Return one population. One seed draws the same trials and units for every window."""
        population = self._with_trials_drawn(seed)
        if self.units is None:
            return population
        return decoding.random_units(population, self.units, seed)

    def over_time(self, folds: int) -> "Pool":
        """Return the pool of the time courses, in which fewer trials may be complete."""
        courses = [part.over_time() for part in self.parts]
        fewest = min(courses, key=lambda course: course.repeats)
        if fewest.repeats < folds:
            raise InputError(
                f"Too few trials cover the whole time course: {fewest.name} has "
                f"{fewest.limit_in_words()}. Give a shorter `span`."
            )
        trials = None if self.trials is None else min(self.trials, fewest.repeats)
        return Pool(courses, trials, self.units)

    def _with_trials_drawn(self, seed: np.random.SeedSequence) -> xr.DataArray:
        """Return all units on the trials of one draw."""
        if self.parts[0].keeps_order:
            return _drawn_in_order(self.parts[0], self.trials, seed)
        responses = [part.responses for part in self.parts]
        given = None
        if GIVEN in responses[0].coords:
            given = [own[GIVEN].values for own in responses]
        elif self._is_one_whole_part:
            return responses[0]  # there is nothing to pair, to pick or to pass over
        labels = [own.coords.variables["stimulus"].values for own in responses]
        designs = [part.design for part in self.parts]
        return decoding.pseudo_population(
            labels, responses, trials=self.trials, given=given, designs=designs, rng=seed
        )

    @property
    def _is_one_whole_part(self) -> bool:
        """Whether there is one part, and all its trials can be used as they are."""
        part = self.parts[0]
        needs_sets = part.design.null is Null.RUNS
        is_whole = self.trials is None and bool(part.is_complete.all())
        return len(self.parts) == 1 and is_whole and not needs_sets


def _drawn_in_order(part: Part, trials: int | None, seed: np.random.SeedSequence) -> xr.DataArray:
    """Keep this many random trials of each stimulus, or all complete ones, in recorded order."""
    rows = np.flatnonzero(part.is_complete)
    if trials is not None:
        stimulus = part.responses["stimulus"].values[rows]
        generator = np.random.default_rng(seed)
        drawn = [
            generator.choice(rows[stimulus == name], trials, replace=False) for name in part.stimuli
        ]
        rows = np.sort(np.concatenate(drawn))
    return part.responses[rows]


def fit_options(pool: Pool, settings: DecodeSettings) -> dict[str, Any]:
    """Return what every function of `decoding` takes, as keywords."""
    return {
        "decoder": settings.decoder,
        "folds": settings.folds,
        "select": settings.select,
        "design": pool.design,
    }


def decode_draws(
    pool: Pool,
    streams: Streams,
    settings: DecodeSettings,
    *,
    test: bool = True,
    equal_classes: bool = False,
    calibrate: bool = True,
) -> list[decoding.Decoding]:
    """Decode one draw for each stream. The first carries the test, which is of their mean.

    Parameters
    ----------
    equal_classes
        Decide as if the stimuli were equally frequent, which suits the balanced accuracy.
    calibrate
        Whether the information is wanted. The accuracy does not depend on it.
    """
    if pool.parts[0].keeps_order and pool.trials is None and pool.units is None:
        streams = streams[:1]  # stretches of the session are the same in every draw
    runs = []
    for number, stream in enumerate(streams):
        population = pool.draw(stream)
        run = decoding.decode(
            population.stimulus,
            population,
            permutations=settings.permutations if test and number == 0 else 0,
            rng=stream,
            prior="uniform" if equal_classes else "empirical",
            calibrate=calibrate,
            **fit_options(pool, settings),
        )
        if run.statistic is None:  # the trials of this draw change their label too seldom
            raise InputError(str(withheld_note(run.design)))
        runs.append(run)
    return [with_test_of_mean(runs), *runs[1:]]


def affordable_streams(streams: Streams, pools: Sequence[Pool]) -> Streams:
    """Return the streams for which the time courses of all these pools are decoded."""
    bins = pools[0].parts[0].course.sizes["time"]
    cost = 0
    for pool in pools:
        trials = min(len(part.responses) for part in pool.parts)
        units = pool.units or sum(part.units for part in pool.parts)
        cost += bins * (1 + trials * units * min(trials, units) // _OPERATIONS_A_BIN)
    return streams[: max(_MOST_BINS_DECODED // cost, 1)]


def averaged(estimates: Sequence[Estimate]) -> Estimate:
    """Average the values and the ends of the intervals over draws, and keep the first one's test.

    The draws share their trials, so their number does not narrow the interval.
    """
    first = estimates[0]
    fields = ["value", "low", "high"]
    if isinstance(first, Information) and first.raw is not None:
        fields.append("raw")
    means: dict[str, Any] = {
        field: sum(getattr(estimate, field) for estimate in estimates) / len(estimates)
        for field in fields
    }
    return replace(first, **means)


def scores_of(runs: Sequence[decoding.Decoding]) -> dict[str, Estimate]:
    """Return every score by the name of its measure, averaged over the draws."""
    draws_by_measure: dict[str, list[Any]] = {
        "accuracy": [run.accuracy for run in runs],
        "balanced_accuracy": [run.balanced_accuracy for run in runs],
        "decoded_information": [run.information for run in runs],
        "rank": [run.rank for run in runs],
        "confusion_information": [run.confusion_information for run in runs],
    }
    return {name: averaged(draws) for name, draws in draws_by_measure.items()}


def mean_confusion(runs: Sequence[decoding.Decoding], stimuli: list[str]) -> xr.DataArray:
    """Return the trials (stimulus, decoded), averaged over the draws."""
    tables = xr.concat([xr.DataArray(run.confusion) for run in runs], "resample")
    return tables.mean("resample").sel(stimulus=stimuli, decoded=stimuli)
