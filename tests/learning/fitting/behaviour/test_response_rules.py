from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from ethocode import InputError
from ethocode.learning import Candidate, Observations, ResponseRule, fit, parameter

DELTA = {"alpha": 0.35, "inverse_temperature": 2.5}
MODELS = {
    "delta": DELTA,
    "gain-loss": {"alpha_gain": 0.6, "alpha_loss": 0.2, "inverse_temperature": 2.5},
    "delta+lapse": DELTA | {"inverse_temperature": 5, "lapse": 0.2},
    "delta+bias": DELTA | {"bias": 0.8},
    "delta+perseveration": DELTA | {"perseveration": -0.7},
    "delta+forgetting": DELTA | {"forgetting": 0.2},
    "delta+counterfactual": DELTA | {"counterfactual": 0.4},
}
ALL_RULES = "gain-loss+lapse+bias+perseveration+forgetting+counterfactual"
ALL_VALUES = {name: value for values in MODELS.values() for name, value in values.items()}
del ALL_VALUES["alpha"]


class SlowChooser:
    """One animal, written from the manual's equations, for rewards of -1 and 1."""

    def __init__(self, values):
        self.p = values
        self.value = {}
        self.repeats = {}

    def probabilities(self, offer):
        log_odds = np.zeros(len(offer))
        for place, option in enumerate(offer):
            log_odds[place] = self.p["inverse_temperature"] * self.value.get(option, 0)
            log_odds[place] += self.p.get("perseveration", 0) * self.repeats.get(option, False)
        log_odds[-1] += self.p.get("bias", 0)
        lapse = self.p.get("lapse", 0)
        return (1 - lapse) * softmax(log_odds) + lapse / len(offer)

    def change(self, option, reward):
        error = reward - self.value.get(option, 0)
        return error * self.p.get("alpha", self.p.get("alpha_gain" if error > 0 else "alpha_loss"))

    def learn(self, offer, chosen, reward, forgone):
        changes = {chosen: self.change(chosen, reward)}
        for option in offer:
            self.repeats[option] = option == chosen
            if option != chosen and not np.isnan(forgone):
                changes[option] = self.p.get("counterfactual", 0) * self.change(option, forgone)
        for option in self.value.keys() - {chosen}:
            self.value[option] *= 1 - self.p.get("forgetting", 0)
        for option, change in changes.items():
            self.value[option] = self.value.get(option, 0) + change


def experiment(values, task, animals=3, trials=40):
    """Return the observations, and the probability of each choice that was made."""
    generator = np.random.default_rng(0)
    rows = []
    for animal in range(animals):
        chooser = SlowChooser(values)
        for trial in range(trials):
            cue = generator.integers(3) if task == "cues" else 0
            labels = [0, 1, 2, 3] if task == "four" else [0, 1]
            if task == "pool":
                labels = generator.permutation(4)[:2].tolist()
            offer = [(cue, label) for label in labels]
            probabilities = chooser.probabilities(offer)
            place = generator.choice(len(offer), p=probabilities)
            is_good = (np.array(labels) + cue + trial // 25) % 2 == 0
            pays = np.where(generator.random(len(offer)) < np.where(is_good, 0.8, 0.2), 1, -1)
            forgone = -pays[place]
            if task == "forgone":
                forgone = pays[1 - place] if trial % 3 else np.nan
            chooser.learn(offer, offer[place], pays[place], forgone)
            row = (animal, cue, *labels[:2], labels[place], pays[place], forgone)
            rows.append((*row, probabilities[place]))
    columns = ["subject", "cue", "left", "right", "choice", "reward", "forgone", "probability"]
    table = pd.DataFrame(rows, columns=columns)
    further = {
        "cues": {"cue": "cue"},
        "pool": {"offered": ["left", "right"]},
        "forgone": {"forgone": "forgone"},
    }.get(task, {})
    data = Observations.of(table, subject="subject", choice="choice", reward="reward", **further)
    return data, table["probability"]


@pytest.mark.parametrize("task", ["two", "four", "cues", "pool", "forgone"])
@pytest.mark.parametrize(("model", "values"), [*MODELS.items(), (ALL_RULES, ALL_VALUES)])
def test_each_model_of_choices_has_the_slow_likelihood(model, values, task):
    data, probabilities = experiment(values, task)
    found = fit(data, model, pooling="animal", fixed=values)
    assert found.log_likelihood.sum() == pytest.approx(np.log(probabilities).sum())
    assert_allclose(found.trials["predicted"], probabilities)


@pytest.mark.parametrize("model", list(MODELS)[1:])
def test_each_model_of_choices_recovers_its_parameters(model, assert_recovered):
    data, _ = experiment(MODELS[model], "two", animals=40, trials=75)
    assert_recovered(data, model, MODELS[model])


def test_choices_that_depend_on_a_cue_recover_their_parameters(assert_recovered):
    data, _ = experiment(MODELS["delta+bias"], "cues", animals=40, trials=50)
    assert_recovered(data, "delta+bias", MODELS["delta+bias"])


@pytest.mark.parametrize("task", ["two", "cues", "pool", "forgone"])
def test_simulated_choices_have_the_probabilities_that_the_likelihood_gives_them(task):
    data, _ = experiment(ALL_VALUES, task, animals=10)
    data = data.of_subjects(np.arange(200) % 10)
    nothing_free = np.empty((0, 200))
    generator = np.random.default_rng(0)
    copy = Candidate.of(ALL_RULES, data, ALL_VALUES, (), {}).simulated(nothing_free, generator)
    traces = Candidate.of(ALL_RULES, copy, ALL_VALUES, (), {}).traces(nothing_free)
    # A choice that is drawn from p has, on average, the probability sum(p^2).
    excess = traces["predicted"] - (traces["probabilities"] ** 2).sum(axis=1)
    assert abs(excess.mean()) < 3.3 * excess.std() / np.sqrt(excess.size)
    assert traces["predicted"].min() > 0
    assert (copy.compound != data.compound).mean() > 0.2


def differential_conditioning(animals):
    """Return responses to CS+ and CS-, with their probabilities: alpha 0.3, generalisation 0.5."""
    generator = np.random.default_rng(0)
    rows = []
    for animal in range(animals):
        strength = {"CS+": 0, "CS-": 0}
        for cue in generator.permutation(["CS+", "CS-"] * 6):
            probability = 0.05 + 0.85 * np.clip(strength[cue], 0, 1)
            rows.append((animal, cue, 1 * (cue == "CS+"), probability))
            change = 0.3 * ((cue == "CS+") - strength[cue])
            for other in strength:
                strength[other] += change if other == cue else 0.5 * change
    table = pd.DataFrame(rows, columns=["subject", "cue", "reward", "probability"])
    table["response"] = 1 * (generator.random(len(table)) < table["probability"])
    columns = {name: name for name in ("subject", "cue", "reward", "response")}
    return Observations.of(table, **columns), table


def test_generalisation_has_the_slow_likelihood_and_is_recovered(assert_recovered):
    values = {"alpha": 0.3, "generalisation": 0.5, "naive": 0.05, "ceiling": 0.9}
    data, table = differential_conditioning(300)
    found = fit(data, "delta+generalisation", pooling="pooled", fixed=values)
    chances = table["probability"].where(table["response"] == 1, 1 - table["probability"])
    assert found.log_likelihood.sum() == pytest.approx(np.log(chances).sum())
    assert_recovered(data, "delta+generalisation", values)


@dataclass(frozen=True)
class Stickiness(ResponseRule):
    """Perseveration, as a user might write it."""

    stickiness: float = parameter(0, -3, 3)

    def start(self, stimuli):
        return {"previous": stimuli.each(0)}

    def drive(self, drive, state, offer):
        return drive + self.stickiness * state["previous"]

    def update(self, state, feedback):
        return {"previous": feedback.present}


def test_a_rule_of_ones_own_combines_with_the_others():
    data, _ = experiment(MODELS["delta+perseveration"], "two")
    own = fit(data, ["delta+bias", Stickiness()], pooling="pooled")
    ours = fit(data, "delta+bias+perseveration", pooling="pooled")
    assert own.candidate.name == "delta+bias+Stickiness"
    assert_allclose(own.parameters, ours.parameters, atol=1e-3)


def test_a_choice_without_feedback_is_repeated_but_changes_no_value():
    table = {"choice": [0, 1, 1], "reward": [1, None, 0]}
    fixed = {"alpha": 0.5, "inverse_temperature": 1, "perseveration": 1, "forgetting": 0.5}
    model = "delta+perseveration+forgetting"
    last = fit(table, model, choice="choice", reward="reward", fixed=fixed).trials.iloc[-1]
    assert last["predicted"] == pytest.approx(softmax([0.75, 0.5 + 1])[1])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("delta+lapse", "lapse is for choice data"),
        ("delta+magic", "may come lapse, bias"),
        ("step+forgetting", "step cannot be combined"),
        ("pearce-configural+forgetting", "cannot be combined"),
        ("delta+forgetting+forgetting", "Two parts"),
        ([Stickiness()], "starts with a rule of learning"),
        ("trained", "needs a neural signal"),
    ],
)
def test_rules_that_do_not_go_together_are_refused(model, message):
    with pytest.raises(InputError, match=message):
        fit({"y": [0, 1, 1]}, model, response="y")
