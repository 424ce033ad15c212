"""The commands about learning. A function's docstring is its help."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import ethocode as ec
from ethocode.checks import InputError, listed
from ethocode.cli.options import RUN, Files, Flag, Run, Texts
from ethocode.cli.running import execute

_DESIGN_FILES = (".rw", ".txt", ".csv", ".tsv", ".xlsx", ".xls", ".ods")


def learn(
    design: Annotated[list[str], Parameter(negative="")],
    /,
    *,
    model: Texts = (),
    alpha: Texts = (),
    beta: float | None = None,
    beta_off: float | None = None,
    rate: float | None = None,
    lambda_: Annotated[float | None, Parameter(name="--lambda")] = None,
    set_: Annotated[Texts, Parameter(name="--set")] = (),
    orders: int | None = None,
    outcome: str = "US",
    xlsx: Flag = False,
    run: Run = RUN,
) -> None:
    """Simulate what models learn from a training design.

    Parameters
    ----------
    design
        One quoted string for each group, such as "Blocking|10A+|rand/10AB+/10C-". Or the name of a
        phenomenon (see ethocode phenomena), dopamine or vummx1. Or a PALMS or calmr file.
    model
        Such as rescorla-wagner (the default), mackintosh, kalman or td. Repeat it to compare.
    alpha
        The salience of every cue, or of one, as in B=0.2. Repeat it for more.
    beta
        The learning rate with the US.
    beta_off
        The learning rate without the US.
    rate
        One rate in place of alpha times beta.
    lambda_
        The strength that the US supports; 1 by default.
    set_
        Any other parameter, as in gamma=0.5. Repeat it for more.
    orders
        How many random orders of the rand phases to average over; 200 by default.
    outcome
        The name of the US in a calmr table.
    xlsx
        Also write learn.xlsx, a Rescorla-Wagner workbook with live formulas.
    """
    if rate is not None and (alpha or beta is not None):
        raise InputError("--rate stands for alpha times beta; give it or them, not both.")
    in_file = len(design) == 1 and Path(design[0]).suffix.lower() in _DESIGN_FILES
    source = ec.io.read_design(design[0], outcome=outcome) if in_file else design
    plan = ec.analyses.design_of(source)
    numbers = {"beta": beta, "beta_off": beta_off, "lambda_": lambda_, "rate": rate}
    given = _numbers(
        [*set_, *(f"alpha_{text}" if "=" in text else f"alpha={text}" for text in alpha)]
    )
    given |= {key: value for key, value in numbers.items() if value is not None}
    if plan.models and given and not model:
        raise InputError("The file sets its own model. To set parameters here, also give --model.")
    names = model or (() if plan.models else (ec.analyses.usual_model(source),))
    models = ec.learning.make_models(names, given, plan.cues)
    shared = models or list(plan.models.values())
    extra = {}
    if xlsx:
        if any(other != shared[0] for other in shared):
            raise InputError("--xlsx needs one model with one set of parameters.")
        extra["learn.xlsx"] = ec.report.workbook(plan, shared[0], abs(run.seed))
    execute(
        "learn",
        run,
        lambda: ec.analyses.learn(source, *models, orders=orders, seed=run.seed),
        extra,
    )


def phenomena(*, run: Run = RUN) -> None:
    """List the classic findings of conditioning, and compute which model shows which."""
    execute("phenomena", run, ec.analyses.phenomena)


def fit(
    files: Files,
    /,
    *,
    subject: str | None = None,
    choice: str | None = None,
    response: str | None = None,
    wide: str | None = None,
    reward: str | None = None,
    rewarded: Texts = (),
    cue: str | None = None,
    block: str | None = None,
    trial: str | None = None,
    group: str | None = None,
    code: Texts = (),
    drop_unknown: Flag = False,
    only: Texts = (),
    exclude: Texts = (),
    model: Texts = (),
    pooling: Literal["auto", "animal", "pooled", "hierarchical"] = "auto",
    set_: Annotated[Texts, Parameter(name="--set")] = (),
    free: Texts = (),
    starts: int = 4,
    recovery: int = 0,
    decimal: Literal[".", ","] | None = None,
    run: Run = RUN,
) -> None:
    """Fit models of learning to responses or choices, and compare them.

    Parameters
    ----------
    files
        Tables with a row for each trial or, with --wide, for each animal.
    subject
        The column that names the animal.
    choice
        The column of the option chosen.
    response
        In its place: the column of binary or continuous responses.
    wide
        In its place: a column for each trial, as E1:E6 or E1,E2,E3.
    reward
        The column with the size of the US. By default every trial is rewarded.
    rewarded
        In its place: the rows with the US, as COLUMN=VALUE, where * stands for any text.
    cue
        The column of cues, such as A, AB or tone+light.
    block
        The column of blocks, in each of which learning restarts; or none.
    trial
        The column that orders the trials. By default, the rows are in order.
    group
        A column of groups, to each of which the best model is also fitted.
    code
        What a cell means, such as A=1+ (responded, rewarded), N=0- or F=skip. Repeat it for each.
    drop_unknown
        Leave out animals with an empty response or an unknown code.
    only
        Keep only the rows with COLUMN=VALUE. Repeat it for more.
    exclude
        Leave out the rows with COLUMN=VALUE. Repeat it for more.
    model
        Such as delta, step, delta+non-learners or kalman. Repeat it; by default a usual few.
    pooling
        Fit each animal, all at once, or a population. auto pools animals with under 100 trials.
    set_
        Hold a parameter at a value, as in naive=0. Repeat it for more.
    free
        Also fit this parameter. Repeat it for more.
    starts
        How many searches each fit runs.
    recovery
        Simulate this many copies of the experiment from each model, and fit them again.
    decimal
        The decimal mark, where the values do not settle it.
    """
    layout = ec.io.Layout(
        subject=subject,
        choice=choice,
        response=response,
        wide=wide,
        reward=reward,
        rewarded=rewarded,
        cue=cue,
        block=block,
        trial=trial,
        group=group,
        only=only,
        exclude=exclude,
    )
    execute(
        "fit",
        run,
        lambda: ec.analyses.fit(
            ec.io.read_conditioning(
                files,
                layout,
                codes=ec.io.parse_codes(code),
                drop_unknown=drop_unknown,
                decimal=decimal,
            ),
            model,
            pooling=pooling,
            starts=starts,
            fixed=_numbers(set_),
            free=free,
            recovery=recovery,
            seed=run.seed,
        ),
    )


def lab(*, port: int = 8000, browser: bool = True) -> None:
    """Open the learning simulator in the browser.

    Parameters
    ----------
    port
        Its port on 127.0.0.1.
    browser
        Whether to open a browser.
    """
    from ethocode.lab import serve

    serve(port, browser=browser)


def _numbers(texts: Sequence[str]) -> dict[str, float]:
    try:
        return {key: float(value) for key, value in (text.rsplit("=", 1) for text in texts)}
    except ValueError as error:
        raise InputError(f"A parameter is set like gamma=0.5; got {listed(texts)}.") from error
