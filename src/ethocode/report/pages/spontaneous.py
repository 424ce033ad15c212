"""The report of `ethocode spontaneous`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import xarray as xr

from ethocode.analyses.commands.spontaneous.verdicts import LEVY_LIMIT
from ethocode.analyses.experiments.animals import name_of_mean
from ethocode.analyses.tree import described, node_at
from ethocode.core import counted
from ethocode.report.layout import Page, Section
from ethocode.report.parts.animal import draw_animal
from ethocode.report.parts.animal_groups import difference_sections
from ethocode.report.parts.behaviour_overview import (
    AUTOMATS,
    MEASURE_TITLES,
    draw_bifurcation,
    draw_groups,
    draw_ladder,
)
from ethocode.report.parts.interval_models import model_table
from ethocode.report.summary import readable, summary_table

_MOST_DRAWN = 30
_MOST_INCHES = 40
_ANIMAL_CAPTION = (
    "Top: the record; for a trace, the shaded part is enlarged. Thin coloured lines are one train "
    "from each fitted process. Grey lines are surrogates, and bands are 95% intervals. Levy "
    f"flights have a tail exponent below {LEVY_LIMIT}."
)


def page(tree: xr.DataTree) -> Page:
    """Lay out the report."""
    settings = described(tree, "settings")
    constants = described(tree, "constants")
    animals = list(tree["animals"].children.values())

    sections = [_ladder_section(tree, animals, constants)]
    averaged = [name for name in MEASURE_TITLES if name_of_mean(name) in tree]
    if averaged:
        caption = "A dot is an animal; black marks a group's mean and its 95% interval."
        sections.append(Section("Groups", caption, partial(draw_groups, tree, averaged), 4.4))
    sections += difference_sections(tree)
    sections.append(_measures_section(tree))
    sections += _animal_sections(tree, animals, settings["signal"])
    if any(agent in AUTOMATS for agent in settings["agents"]):
        sections.append(_automat_section())

    methods = [_methods_of_tests(settings, constants), _methods_of_measures(constants)]
    if any("trace" in animal for animal in animals):
        methods.insert(0, _methods_of_traces(settings, constants))
    return Page(
        f"Is the {settings['signal']} noise?",
        counted(len(animals), "record"),
        sections,
        methods,
        ["clauset", "maye", "schreiber", "sugihara", "tu"],
    )


def _ladder_section(
    tree: xr.DataTree, animals: Sequence[xr.DataTree], constants: Mapping[str, Any]
) -> Section:
    """Return the grid of p-values, with a row for each animal."""
    thresholds = len(constants["threshold_factors"])
    return Section(
        "The ladder of explanations",
        "Each number is a p-value, corrected for that animal's other tests. Filled: rejected. "
        f"For a trace, the marks below it give the outcome at each of {thresholds} spike "
        "thresholds, from the lowest to the highest. A blank could not be tested.",
        partial(draw_ladder, node_at(tree, "ladder"), animals),
        height=min(0.8 + 0.42 * len(animals), _MOST_INCHES),
    )


def _measures_section(tree: xr.DataTree) -> Section:
    """Return the table of every measure."""
    return Section(
        "Measures",
        "Also in summary.csv. The p of GRIP is against Poisson trains, that of a gain against "
        "linear noise, and that of a dimension or an exponent against shuffles.",
        table=readable(summary_table(tree).dropna(subset="value")),
    )


def _animal_sections(
    tree: xr.DataTree, animals: Sequence[xr.DataTree], signal: str
) -> list[Section]:
    """Return a figure and a table for each of the first animals."""
    ladder = node_at(tree, "ladder")
    sections = []
    for place, animal in enumerate(animals[:_MOST_DRAWN]):
        name = animal.attrs["source"]
        sections.append(
            Section(
                name,
                _animal_caption(animal, place, len(animals)),
                partial(draw_animal, animal, _measures_of(tree, name), signal),
                height=7.4 if "trace" in animal else 4.6,
                table=model_table(animal, ladder.sel(source=name)),
            )
        )
    return sections


def _animal_caption(animal: xr.DataTree, place: int, animals: int) -> str:
    """Count the events. The first caption explains the figure, and the last says what is cut."""
    sentences = []
    if "spikes" in animal:
        sentences.append(f"{counted(animal['spikes'].sizes['spike'], 'event')}.")
    if place == 0:
        sentences.append(_ANIMAL_CAPTION)
    if animals > _MOST_DRAWN and place == _MOST_DRAWN - 1:
        sentences.append("The further animals are in results.nc.")
    return " ".join(sentences)


def _measures_of(tree: xr.DataTree, animal: str) -> dict[str, xr.Dataset]:
    """Return the measures that one animal has, by name."""
    measures = {}
    for name in MEASURE_TITLES:
        if name in tree and animal in tree[name].source:
            measures[name] = node_at(tree, name).sel(source=animal)
    return measures


def _automat_section() -> Section:
    """Return the bifurcation diagram of the automat's logistic maps."""
    return Section(
        "The automat's parts",
        "The states of one logistic map. The lines mark the activator's rate in our two settings "
        "of the automat.",
        draw_bifurcation,
    )


def _methods_of_traces(settings: Mapping[str, Any], constants: Mapping[str, Any]) -> str:
    """Describe how spikes were found, and how the trace was embedded."""
    factors = constants["threshold_factors"]
    return (
        f"The {settings['signal']} was low-pass filtered without delay "
        f"({constants['low_pass_hz']:g} Hz, where the sampling rate allows), and a "
        f"{constants['baseline_seconds']:g} s running median served as baseline. Spikes were peaks "
        f"more than {settings['threshold']:g} robust standard deviations from the baseline and at "
        f"least {constants['refractory_seconds']:g} s apart; no interval spans a gap, a pause or "
        f"saturation. All tests of intervals were repeated at {min(factors):g} to {max(factors):g} "
        "times that threshold. The unfiltered trace was embedded with a dimension of "
        f"{_given_or_chosen(settings['dimension'])} and a delay, in samples, of "
        f"{_given_or_chosen(settings['delay'])}."
    )


def _given_or_chosen(value: int | None) -> str:
    """Write a dimension or a delay, which is None if the data chose it."""
    if value is None:
        return "the value chosen on the first half"
    return str(value)


def _methods_of_tests(settings: Mapping[str, Any], constants: Mapping[str, Any]) -> str:
    """Describe the tests of the ladder."""
    simulations = constants["simulations"]
    noise = ""
    if "score_noise" in constants:  # since format 3
        noise = (
            f"Where N scores held less white noise than {constants['score_noise']:g} / sqrt(N) "
            "standard deviations, the rest was added. "
        )
    return (
        "The analysis follows the questions of Maye et al. (2007). Poisson, Cox "
        "(log-Ornstein-Uhlenbeck rate) and branching (Hawkes) processes, each with a dead time, "
        "were fitted to the intervals by approximate Bayesian computation. Each was tested on the "
        f"largest misfit among {constants['features']} features of the intervals, given the fitted "
        f"features, against {simulations:,} simulations; independent intervals were tested against "
        f"{simulations:,} shuffles. For the linear explanations, values were replaced by normal "
        "scores and the second half of the series was forecast one step ahead from the first with "
        f"the S-map (Sugihara 1994; dimension {constants['interval_dimension']} for intervals). "
        f"{noise}"
        "The gain (the best correlation over theta, minus that at theta = 0) was ranked among "
        f"those of {settings['surrogates']:,} IAAFT surrogates (Schreiber & Schmitz 1996). An "
        "animal's p-values were corrected by Holm's method."
    )


def _methods_of_measures(constants: Mapping[str, Any]) -> str:
    """Describe the measures, their intervals, and the comparison of groups."""
    dimension = constants["interval_dimension"]
    blocks = f"{constants['jackknife_blocks']} blocks of time"
    if "dfa_blocks" in constants:  # since format 3
        blocks += f" ({constants['dfa_blocks']} for DFA, {constants['rms_blocks']} for the RMS)"
    rates = ""
    if constants.get("rates_corrected"):  # since format 3
        rates = (
            "The rate and the coefficient of variation were corrected for their jackknife bias, "
            "and their intervals allow for correlated blocks. "
        )
    return (
        f"GRIP (Tu & Fischbach 2003) used vectors of {dimension} intervals. Tails were fitted and "
        "tested as by Clauset et al. (2009), which assumes independent intervals. The correlation "
        f"dimension (of log intervals, in {dimension} dimensions), RMS fluctuation and DFA were "
        f"compared with {constants['shuffles']:,} shuffles. Intervals for one animal are "
        f"jackknives over {blocks}, or a bootstrap for the tail. {rates}Groups were compared by "
        "permuting animals (Welch's t), with Holm's correction over all measures and pairs."
    )
