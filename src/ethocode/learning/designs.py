"""Training designs: groups, their phases, and the trials in each phase."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class TrialType:
    """Some cues presented together, `count` times.

    Attributes
    ----------
    reinforced
        Whether the outcome (the US) follows.
    probe
        Whether the trial only tests, so that nothing is learned from it.
    """

    cues: tuple[str, ...]
    reinforced: bool
    count: int = 1
    probe: bool = False

    def __str__(self) -> str:
        cues = "".join(cue if cue.isupper() and len(cue) == 1 else f"({cue})" for cue in self.cues)
        return f"#{cues}" if self.probe else cues + "-+"[self.reinforced]


@dataclass(frozen=True)
class Phase:
    """Trial types in runs, as written, or shuffled.

    Attributes
    ----------
    outcome
        The size of the US in this phase; None leaves it to the model's lambda.
    """

    types: tuple[TrialType, ...]
    shuffled: bool = False
    outcome: float | None = None

    def __len__(self) -> int:
        return sum(kind.count for kind in self.types)

    def __str__(self) -> str:
        options = ["rand"] * self.shuffled
        options += [] if self.outcome is None else [f"lambda={self.outcome:g}"]
        return "/".join(options + [f"{kind.count}{kind}" for kind in self.types])

    @property
    def random(self) -> bool:
        """Whether its order can differ between animals."""
        return self.shuffled and len(self.types) > 1

    def sequences(self, orders: int, generator: np.random.Generator) -> np.ndarray:
        """Return the index of the trial type for each (order, trial)."""
        runs = np.repeat(np.arange(len(self.types)), [kind.count for kind in self.types])
        sequences = np.broadcast_to(runs, (orders, len(runs)))
        return generator.permuted(sequences, axis=1) if self.random else sequences


@dataclass(frozen=True)
class Group:
    """Animals that get the same training."""

    name: str
    phases: tuple[Phase, ...]

    def __len__(self) -> int:
        return sum(map(len, self.phases))

    def __str__(self) -> str:
        return "|".join([self.name, *map(str, self.phases)])

    @property
    def cues(self) -> set[str]:
        """Every cue that it meets."""
        return {cue for phase in self.phases for kind in phase.types for cue in kind.cues}

    @property
    def random(self) -> bool:
        """Whether any phase is in random order."""
        return any(phase.random for phase in self.phases)


@dataclass(frozen=True)
class Design:
    """The groups of an experiment."""

    groups: tuple[Group, ...]

    def __str__(self) -> str:
        return "\n".join(map(str, self.groups))

    @property
    def cues(self) -> list[str]:
        """Every cue of any group, sorted."""
        return sorted(set().union(*(group.cues for group in self.groups)))
