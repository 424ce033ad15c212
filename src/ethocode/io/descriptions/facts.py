"""The result of `inspect`, and the facts and commands that several formats share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ethocode import dynamics
from ethocode.core import InputError, printable, shell_line

# The most columns, variables or periods that are described.
MOST_DESCRIBED = 40
# A column with more labels than this holds names or remarks, and no stimulus.
MOST_STIMULI = 100
# These arguments stand where the user has to fill something in.
SOME_COLUMN = "COLUMN"
SOME_TRIALS = ("--trials", "TRIALS.csv")
SOME_TIME_UNIT = ("--time-unit", "UNIT")
SOME_BIN = ("--array-bin", "SECONDS")
SOME_RATE = ("--rate", "RATE")
PLACEHOLDERS = {
    *("COLUMN", "TRIALS.csv", "UNIT", "RATE", "DATA", "SECONDS", "SERIES", "CELL"),
    *("SPIKES", "STIMULUS"),
}
# In seconds from the onset.
USUAL_WINDOW = (0, 0.5)


@dataclass(frozen=True)
class Inspection:
    """What a file holds.

    Attributes
    ----------
    kind
        What kind of file it is, in words.
    facts
        Facts about it, by name, such as one for each column.
    command
        The words of a command to run next, with capitals to fill in.
    account
        What that command takes from the file, as its reader tells it; a line for each topic.
    question
        What its reader asks or objects to, if it cannot go on.
    """

    kind: str
    facts: dict[str, str]
    command: list[str]
    account: list[str] = field(default_factory=list)
    question: str | None = None

    def __repr__(self) -> str:
        width = max((len(name) for name in self.facts), default=0)
        lines = [self.kind]
        for name, fact in self.facts.items():
            lines.append(f"  {name:{width}}  {fact}")
        if self.account:
            lines += ["", "The command below reads it so:", *(f"  {line}" for line in self.account)]
        if self.question is not None:
            lines += ["", "To settle first:", f"  {self.question}"]
        lines.append("")
        lines.append("Next, with anything in capitals filled in:")
        lines.append(f"  {shell_line(['ethocode', *self.command])}")
        return printable("\n".join(lines))


def information_command(path: str, arguments: Sequence[str]) -> list[str]:
    """Suggest the information in the first half second of each trial, if it is known to last."""
    window = ("START", "END") if "--array-bin" in arguments else map(str, USUAL_WINDOW)
    return ["information", path, *arguments, "--window", *window]


def encode_command(spikes: str, stimulus: str) -> list[str]:
    """Suggest an encoding model of spike times in bins of 5 ms."""
    return ["encode", spikes, "--stimulus", stimulus, "--bin-width", "0.005", *SOME_TIME_UNIT]


def sampling_facts(seconds: np.ndarray) -> dict[str, str]:
    """Return the rate and the gaps of a trace with these sample times, or why it has none."""
    try:
        trace = dynamics.evenly_sampled(seconds, np.ones(len(seconds)))
    except InputError as error:
        return {"time": str(error)}
    duration = len(trace.values) / trace.rate
    return {
        "rate": f"{trace.rate:.5g} Hz, for {duration:.5g} s",
        "gaps": " ".join(trace.notes) if trace.notes else "none",
    }
