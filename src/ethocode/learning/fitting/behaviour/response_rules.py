"""What shapes behaviour beside the rule of learning. These rules combine with it and each other.

Arrays have the cue or option first, and then two axes of copies, as in `models.base`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, get_args

import numpy as np

from ethocode.learning.fitting.reading.kinds import Kind, ResponseKind
from ethocode.learning.models.base import Parametrised, State, Stimuli, Value, parameter

# Log odds of 5 mean 99.3% of choices, which few experiments can tell from all of them.
_MOST_LOG_ODDS = 5
_RESPONSES: tuple[Kind, ...] = get_args(ResponseKind)


@dataclass(frozen=True, slots=True)
class Offer:
    """What an animal faces before it acts.

    Attributes
    ----------
    shown
        1 for each option on offer, or each cue that is present, and 0 for the others.
    position
        Each option's place in the offer, from 0, or -1 if it is not on offer. Present cues all
        have the place 0.
    """

    shown: np.ndarray
    position: np.ndarray


@dataclass(frozen=True, slots=True)
class Feedback:
    """How a trial went.

    Attributes
    ----------
    offer
        What the animal faced.
    present
        1 for the option chosen, or each cue that was present, and 0 for the others.
    response
        The response that was seen; 0 for choices.
    outcome
        The reward, on a scale from 0 for the lowest to 1 for the highest.
    forgone
        Likewise, what the other option would have paid; NaN where the animal was not told, and
        None if the table does not say.
    before, initial
        The strengths before this trial, and before the first.
    change_if
        Given another `present` and `outcome`: how the rule of learning would have changed the
        strengths.
    """

    offer: Offer
    present: np.ndarray
    response: np.ndarray
    outcome: np.ndarray
    forgone: np.ndarray | None
    before: np.ndarray
    initial: np.ndarray
    change_if: Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class ResponseRule(Parametrised):
    """The base of response rules. A subclass is a frozen dataclass, whose parameters are fitted.

    Attributes
    ----------
    kinds
        The kinds of data that it suits.
    changes_strengths
        Whether `update` changes the "strength" of the rule of learning.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("choice", "signal", *_RESPONSES)
    changes_strengths: ClassVar[bool] = False

    def start(self, stimuli: Stimuli) -> State:
        """Make this rule's part of an untrained animal's state.

        Parameters
        ----------
        stimuli
            The cues or options of the experiment.

        Returns
        -------
        dict
            By default nothing.
        """
        return {}

    def drive(self, drive: np.ndarray, state: State, offer: Offer) -> np.ndarray:
        """Change what drives behaviour.

        Parameters
        ----------
        drive
            For choices, each option's log odds. For responses, the summed strength of the present
            cues. For a neural signal, the prediction error.
        state
            The state before the trial.
        offer
            What the animal faces.

        Returns
        -------
        np.ndarray
            By default, the drive as it is.
        """
        return drive

    def probability(self, probability: np.ndarray, options: np.ndarray) -> np.ndarray:
        """Change the probabilities of choices, each on its own, so that they still sum to 1.

        Parameters
        ----------
        probability
            Those of the softmax.
        options
            How many options are on offer.

        Returns
        -------
        np.ndarray
            By default, the probabilities as they are.
        """
        return probability

    def update(self, state: State, feedback: Feedback) -> State:
        """Take in a trial, after the rule of learning has.

        Parameters
        ----------
        state
            The state so far. Leave its arrays unchanged.
        feedback
            How the trial went.

        Returns
        -------
        dict
            The parts of the state that change, with their new values.
        """
        return {}


@dataclass(frozen=True)
class Lapse(ResponseRule):
    """On the share `lapse` of the trials, the animal picks any option on offer."""

    lapse: Value = parameter(0.05)
    kinds = ("choice",)

    def probability(self, probability: np.ndarray, options: np.ndarray) -> np.ndarray:
        """Mix the softmax with a uniform choice."""
        return (1 - self.lapse) * probability + self.lapse / options


@dataclass(frozen=True)
class Bias(ResponseRule):
    """The last place of the offer gains the log odds `bias`: right over left, or 1 over 0."""

    bias: Value = parameter(0.0, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    kinds = ("choice",)

    def drive(self, drive: np.ndarray, state: State, offer: Offer) -> np.ndarray:
        """Add the bias to the option in the last place."""
        is_last = offer.position == offer.position.max(axis=0)
        return drive + self.bias * is_last


@dataclass(frozen=True)
class Perseveration(ResponseRule):
    """An option gains the log odds `perseveration` if it was chosen when it was last on offer."""

    perseveration: Value = parameter(0.0, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    kinds = ("choice",)

    def start(self, stimuli: Stimuli) -> State:
        """Mark no option as the "last_choice"."""
        return {"last_choice": stimuli.each(0.0)}

    def drive(self, drive: np.ndarray, state: State, offer: Offer) -> np.ndarray:
        """Add the perseveration to the marked options."""
        return drive + self.perseveration * state["last_choice"]

    def update(self, state: State, feedback: Feedback) -> State:
        """Mark the chosen option, and unmark the others that were on offer."""
        was_offered = feedback.offer.shown > 0
        return {"last_choice": np.where(was_offered, feedback.present, state["last_choice"])}


@dataclass(frozen=True)
class Forgetting(ResponseRule):
    """Unchosen options and absent cues go the share `forgetting` of the way back to their start."""

    forgetting: Value = parameter(0.1)
    changes_strengths = True

    def update(self, state: State, feedback: Feedback) -> State:
        """Change each absent V_i by forgetting * (initial - V_i)."""
        strength = state["strength"]
        rate = self.forgetting * (1 - feedback.present)
        return {"strength": strength + rate * (feedback.initial - strength)}


@dataclass(frozen=True)
class Counterfactual(ResponseRule):
    """Unchosen options learn the share `counterfactual` of what they would have, if taken.

    Where the table does not give their reward, it is the opposite of the outcome: as far above the
    lowest reward as the outcome was below the highest. A rate of their own would then not be
    identified, since exchanging it with the chosen option's leaves every choice as likely.
    """

    counterfactual: Value = parameter(0.5)
    kinds = ("choice",)
    changes_strengths = True

    def update(self, state: State, feedback: Feedback) -> State:
        """Add that share of the change that the rule of learning gives each unchosen option."""
        learns = feedback.offer.shown - feedback.present
        if feedback.forgone is None:
            forgone = 1 - feedback.outcome
        else:
            learns = learns * ~np.isnan(feedback.forgone)
            forgone = np.nan_to_num(feedback.forgone)
        strength = state["strength"]
        rank = learns * learns.cumsum(axis=0)  # one at a time, or they would count as a compound
        for number in range(1, int(rank.max()) + 1):
            option = (rank == number).astype(float)
            strength = strength + self.counterfactual * option * feedback.change_if(option, forgone)
        return {"strength": strength}


@dataclass(frozen=True)
class Generalisation(ResponseRule):
    """Absent cues get the share `generalisation` of what present ones learn, as CS- from CS+."""

    generalisation: Value = parameter(0.2)
    kinds = ("signal", *_RESPONSES)
    changes_strengths = True

    def update(self, state: State, feedback: Feedback) -> State:
        """Change each absent V_i by generalisation * the summed change of the present cues."""
        strength = state["strength"]
        learned = (feedback.present * (strength - feedback.before)).sum(axis=0)
        return {"strength": strength + (1 - feedback.present) * (self.generalisation * learned)}


@dataclass(frozen=True)
class Dip(ResponseRule):
    """A negative error moves a neural signal by the share `dip` of what a positive one does."""

    dip: Value = parameter(0.5, 0, 2)
    kinds = ("signal",)

    def drive(self, drive: np.ndarray, state: State, offer: Offer) -> np.ndarray:
        """Scale the negative errors."""
        return np.where(drive < 0, self.dip * drive, drive)


RESPONSE_RULES: dict[str, ResponseRule] = {
    "lapse": Lapse(),
    "bias": Bias(),
    "perseveration": Perseveration(),
    "forgetting": Forgetting(),
    "counterfactual": Counterfactual(),
    "generalisation": Generalisation(),
    "dip": Dip(),
}
