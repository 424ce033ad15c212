"""A Rescorla-Wagner workbook whose curves follow its parameter cells.

Rows and columns count from 0 here, as in XlsxWriter. Every formula is written with its present
value, for programs that do not recalculate.
"""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import xarray as xr
from xlsxwriter import Workbook
from xlsxwriter.chart import Chart
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from ethocode import learning
from ethocode.core import InputError, printable
from ethocode.report.style import PALETTE

_MOST_CELLS = 500_000
_OPTIONS = {
    "in_memory": True,
    "strings_to_formulas": False,  # users' labels stay text
    "strings_to_urls": False,
    "nan_inf_to_errors": True,
}
_INSTRUCTIONS = (
    "Change a yellow cell, and the curves follow. Each group's sheet has the formulas, for one "
    "order of its trials."
)

# The rows of the sheet of parameters. Each cue's alpha follows.
_BETA, _BETA_OFF, _LAMBDA, _INITIAL, _FIRST_ALPHA = range(2, 7)
_CHART_COLUMN = 3
_ROWS_A_CHART = 19
_DASHES = ("solid", "dash", "round_dot")

# The columns of a group's sheet. Whether each cue is shown follows, and then its strength.
_HEADINGS = ("Trial", "Type", "US", "Rate", "Prediction", "Error")
_TRIAL, _TYPE, _US, _RATE, _PREDICTION, _ERROR, _FIRST_SHOWN = range(7)
_INITIAL_ROW = 1


class _Formula(NamedTuple):
    """A formula, and the value that it has now."""

    text: str
    value: float


def workbook(design: learning.Design, model: learning.Model, seed: int = 0) -> bytes:
    """Make a workbook with live formulas, in which a student can change the parameters.

    Parameters
    ----------
    design
        The training. Each group gets a sheet and a chart.
    model
        A Rescorla-Wagner model.
    seed
        The numbers are those of `learning.simulate` with one order and this seed.

    Returns
    -------
    bytes
        The content of an xlsx file.
    """
    is_plain_rule = not isinstance(model, learning.VanHammeWasserman)
    if not (isinstance(model, learning.RescorlaWagner) and is_plain_rule):
        raise InputError("The workbook is for one Rescorla-Wagner model, set with the options.")
    compounds = [compound for group in design.groups for compound in group.compounds]
    stimuli = learning.perceived(model, compounds)
    _require_small(design, len(stimuli.cues))
    curves = learning.simulate(design, model, 1, seed).sel(cue=stimuli.cues)

    content = io.BytesIO()
    with Workbook(content, _OPTIONS) as book:
        front = _add_parameters(book, model, stimuli)
        for index, (group, trials) in enumerate(learning.schedule(design, seed).items()):
            sheet = book.add_worksheet(f"Group {index + 1}")
            table = _GroupSheet(sheet, model, curves.sel(group=group))
            table.write(trials)
            chart = table.chart(book, group, len(trials))
            front.insert_chart(_BETA + _ROWS_A_CHART * index, _CHART_COLUMN, chart)
    return content.getvalue()


def _require_small(design: learning.Design, cues: int) -> None:
    """Refuse a design whose workbook would be slow to open."""
    rows = sum(len(group) for group in design.groups)
    if rows * (len(_HEADINGS) + 2 * cues) > _MOST_CELLS:
        raise InputError(
            f"A workbook is limited to {_MOST_CELLS:,} cells; use fewer trials or cues."
        )


def _add_parameters(
    book: Workbook, model: learning.RescorlaWagner, stimuli: learning.Stimuli
) -> Worksheet:
    """Add the sheet of cells that a user may change."""
    sheet = book.add_worksheet("Parameters")
    yellow = book.add_format({"bg_color": "#FFF2CC", "border": 1})
    sheet.set_column(0, 0, 24)
    sheet.write(0, 0, _INSTRUCTIONS)
    parameters = [
        ("Beta with the US", model.beta),
        ("Beta without it", _beta_off(model)),
        ("Lambda", model.lambda_),
        ("Strength at the start", model.initial),
    ]
    alphas = stimuli.each(model.start(stimuli)["alpha"]).ravel().tolist()
    for cue, alpha in zip(stimuli.cues, alphas, strict=True):
        parameters.append((f"Alpha of {cue}", alpha))
    for row, (title, value) in enumerate(parameters, _BETA):
        sheet.write(row, 0, title)
        sheet.write(row, 1, value, yellow)
    if model.beta_off is None:  # then it follows beta
        sheet.write_formula(_BETA_OFF, 1, f"={xl_rowcol_to_cell(_BETA, 1)}", yellow, model.beta)
    return sheet


def _beta_off(model: learning.RescorlaWagner) -> float:
    """Return the learning rate without the US."""
    return model.beta if model.beta_off is None else model.beta_off


def _parameter(row: int) -> str:
    """Return the address of a parameter's cell."""
    return "Parameters!" + xl_rowcol_to_cell(row, 1, row_abs=True, col_abs=True)


@dataclass(frozen=True)
class _GroupSheet:
    """One group's sheet: a row for each trial, with the Rescorla-Wagner rule as formulas."""

    sheet: Worksheet
    model: learning.RescorlaWagner
    curves: xr.Dataset

    @cached_property
    def first_strength(self) -> int:
        """The column of the first cue's strength."""
        return _FIRST_SHOWN + self.curves.sizes["cue"]

    def write(self, trials: list[tuple[learning.Phase, learning.TrialType]]) -> None:
        """Write the headings, the strengths at the start, and every trial."""
        cues = self.curves.cue.values.tolist()
        shown_headings = [f"{cue} shown" for cue in cues]
        strength_headings = [f"V({cue})" for cue in cues]
        self.sheet.write_row(0, 0, [*_HEADINGS, *shown_headings, *strength_headings])
        self.sheet.freeze_panes(1, _US)
        self.sheet.write(_INITIAL_ROW, _TRIAL, 0)
        initial = _Formula(_parameter(_INITIAL), self.model.initial)
        for index in range(len(cues)):
            self._put(_INITIAL_ROW, self.first_strength + index, initial)

        predictions = self.curves.prediction.values
        errors = self.curves.error.values
        strengths = self.curves.strength.values
        for index, (phase, trial_type) in enumerate(trials):
            row = _INITIAL_ROW + 1 + index
            present = self.model.elements(phase.shown(trial_type))
            self.sheet.write_row(row, _TRIAL, [index + 1, str(trial_type)])
            self.sheet.write_row(row, _FIRST_SHOWN, [int(cue in present) for cue in cues])
            self._put(row, _US, self._us(phase, trial_type))
            self._put(row, _RATE, self._rate(phase, trial_type))
            self._put(row, _PREDICTION, _Formula(self._prediction(row), predictions[index]))
            self._put(row, _ERROR, _Formula(self._error(row), errors[index]))
            for cue, strength in enumerate(strengths[index]):
                updated = _Formula(self._update(row, cue), strength)
                self._put(row, self.first_strength + cue, updated)

    def chart(self, book: Workbook, group: str, trials: int) -> Chart:
        """Return a chart of the strengths of the cues that the group meets."""
        chart = book.add_chart({"type": "scatter", "subtype": "straight"})
        name = self.sheet.name
        last_row = _INITIAL_ROW + trials
        for cue, is_presented in enumerate(self.curves.presented.values):
            if not is_presented:
                continue
            column = self.first_strength + cue
            line = {"color": PALETTE[cue % len(PALETTE)], "dash_type": _DASHES[cue % len(_DASHES)]}
            series = {
                "name": [name, 0, column],
                "categories": [name, _INITIAL_ROW, _TRIAL, last_row, _TRIAL],
                "values": [name, _INITIAL_ROW, column, last_row, column],
                "line": line,
            }
            chart.add_series(series)
        # The space keeps a name such as =A!B1 from being read as a reference.
        chart.set_title({"name": printable(f" {group}")})
        chart.set_x_axis({"name": "Trial", "max": trials, "label_position": "low"})
        chart.set_y_axis({"name": "Associative strength"})
        chart.set_size({"width": 640, "height": 360})
        return chart

    def _put(self, row: int, column: int, formula: _Formula) -> None:
        """Write one formula."""
        self.sheet.write_formula(row, column, formula.text, None, formula.value)

    def _us(self, phase: learning.Phase, trial_type: learning.TrialType) -> _Formula:
        """Return the size of the US: a multiple of lambda, or of the phase's own outcome."""
        multiple = trial_type.size if trial_type.reinforced else 0
        outcome = _parameter(_LAMBDA) if phase.outcome is None else phase.outcome
        return _Formula(f"{multiple}*{outcome}", phase.us(trial_type, self.model.lambda_))

    def _rate(self, phase: learning.Phase, trial_type: learning.TrialType) -> _Formula:
        """Return the trial's beta: none on a probe, and twice the usual on a doubled trial."""
        if not trial_type.reinforced:
            beta = _Formula(_parameter(_BETA_OFF), _beta_off(self.model))
        elif phase.beta is None:
            beta = _Formula(_parameter(_BETA), self.model.beta)
        else:
            beta = _Formula(str(phase.beta), phase.beta)
        multiple = 2 if trial_type.doubled else 1
        if trial_type.probe:
            multiple = 0
        return _Formula(f"{multiple}*{beta.text}", multiple * beta.value)

    def _prediction(self, row: int) -> str:
        """Return the sum of the strengths, before this trial, of the cues that are shown."""
        cues = self.first_strength - _FIRST_SHOWN
        shown = xl_range(row, _FIRST_SHOWN, row, _FIRST_SHOWN + cues - 1)
        before = xl_range(row - 1, self.first_strength, row - 1, self.first_strength + cues - 1)
        return f"SUMPRODUCT({shown},{before})"

    def _error(self, row: int) -> str:
        """Return the US less the prediction."""
        return f"{xl_rowcol_to_cell(row, _US)}-{xl_rowcol_to_cell(row, _PREDICTION)}"

    def _update(self, row: int, cue: int) -> str:
        """Return V + shown * alpha * beta * error, for the cue with this index."""
        before = xl_rowcol_to_cell(row - 1, self.first_strength + cue)
        shown = xl_rowcol_to_cell(row, _FIRST_SHOWN + cue)
        alpha = _parameter(_FIRST_ALPHA + cue)
        beta = xl_rowcol_to_cell(row, _RATE)
        error = xl_rowcol_to_cell(row, _ERROR)
        return f"{before}+{shown}*{alpha}*{beta}*{error}"
