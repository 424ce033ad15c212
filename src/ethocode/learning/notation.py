"""Read the notation for designs, such as `Blocking|10A+|rand/10AB+/10C-`."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedInput

from ethocode.checks import InputError
from ethocode.learning.designs import Design, Group, Phase, TrialType

MOST_TRIALS = 1_000_000

_GRAMMAR = r"""
    start: phase ("|" phase)*
    phase: (_part ("/" _part)*)?
    _part: RAND | outcome | trial
    outcome: "lambda" "=" NUMBER
    trial: [COUNT] [PROBE] cues [SIGN]
    cues: CUE+
    RAND: "rand"
    PROBE: "#"
    COUNT: /[0-9]{1,12}/
    CUE: /[A-Z]|\([^()|]*[^()|\s][^()|]*\)/
    SIGN: /[-+\u2212\u2013]/
    %import common.SIGNED_NUMBER -> NUMBER
    %ignore /\s+/
"""
# A first field that could be a mistyped phase is never taken for a name.
_NAME = re.compile(r"\s*([^\W\d_][^|/=(+#]*(?<![-\u2212\u2013\s])|)\s*\|")
_HELP = (
    "Write groups like Blocking|10A+|rand/10AB+/10C-: a name, then phases after |, trial types "
    "between /, each a count, cues (capitals or (names)), and + or -."
)


class _MistakeError(Exception):
    """What is wrong, and at which character."""


def parse_design(design: str | Sequence[str] | Design) -> Design:
    """Read a design: one group on each line, or in each string of a list.

    >>> print(parse_design(["8A+ | 2A-", "Control|rand/4(tone)B+/C-"]))
    Group 1|8A+|2A-
    Control|rand/4(tone)B+/1C-
    """
    if isinstance(design, Design):
        return design
    text = design if isinstance(design, str) else "\n".join(design)
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    groups = tuple(_group(line, number) for number, line in enumerate(lines, 1))
    if not groups:
        raise InputError(f"The design is empty. {_HELP}")
    names = [group.name for group in groups]
    if len(set(names)) < len(names):
        raise InputError(f"Two groups are named {max(names, key=names.count)!r}; rename one.")
    return Design(groups)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _group(line: str, number: int) -> Group:
    named = _NAME.match(line)
    start = named.end() if named else 0
    try:
        phases = tuple(_phase(tree) for tree in _parser().parse(line[start:]).children)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        at = len(line) if ended else start + (error.pos_in_stream or 0)
        cause = "it ends too early" if ended else f"{line[at]!r} is unexpected"
        raise InputError(_pointing(line, at, cause)) from None
    except _MistakeError as error:
        cause, token = error.args
        raise InputError(_pointing(line, start + token.start_pos, cause)) from None
    group = Group((named and named[1]) or f"Group {number}", phases)
    if not 0 < len(group) <= MOST_TRIALS:
        raise InputError(
            f"The design {line!r} has {len(group):,} trials; a group needs 1 to {MOST_TRIALS:,}."
        )
    return group


def _pointing(line: str, at: int, cause: str) -> str:
    return (
        f"Cannot read the design at character {at + 1}: {cause}.\n  {line}\n  {' ' * at}^\n{_HELP}"
    )


def _phase(tree: Any) -> Phase:
    outcomes = [part.children[0] for part in tree.find_data("outcome")]
    if len(outcomes) > 1 or not all(math.isfinite(float(size)) for size in outcomes):
        raise _MistakeError("a phase takes one finite lambda", outcomes[-1])
    return Phase(
        types=tuple(_trial_type(*trial.children) for trial in tree.find_data("trial")),
        shuffled="rand" in tree.children,
        outcome=float(outcomes[0]) if outcomes else None,
    )


def _trial_type(
    count: Token | None, probe: Token | None, cues: Any, sign: Token | None
) -> TrialType:
    tokens: list[Token] = cues.children
    names = [token.strip("()").strip() for token in tokens]
    for position, name in enumerate(names):
        if name in names[:position]:
            raise _MistakeError(f"the cue {name} is twice in one trial", tokens[position])
    if count is not None and int(count) == 0:
        raise _MistakeError("a count must be 1 or more", count)
    with_us = "US" in names
    if with_us and (len(names) == 1 or sign not in (None, "+")):
        raise _MistakeError("(US) means +, and needs a cue before it", tokens[names.index("US")])
    if sign is None and not (with_us or probe):
        raise _MistakeError("the trial needs + (with the US) or - (without)", tokens[-1])
    return TrialType(
        cues=tuple(name for name in names if name != "US"),
        reinforced=with_us or sign == "+",
        count=int(count or 1),
        probe=probe is not None,
    )
