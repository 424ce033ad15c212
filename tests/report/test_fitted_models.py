import pytest

from ethocode.learning import MODELS, RESPONSE_RULES, TD, Observations, parameters_of
from ethocode.report.parts.fitted_models import meaning_of, responding_methods

TABLE = {"y": [0, 1, 3], "b": [0, 1, 1], "us": [0, 1, 1]}
DATA = {
    "choice": {"choice": "b"},
    "binary": {"response": "b"},
    "count": {"response": "y", "kind": "count"},
    "successes": {"response": "y", "out_of": 5},
    "signal": {"at_cue": "y", "at_us": "b"},
}
CASES = [
    *((name, "choice") for name, model in MODELS.items() if not isinstance(model, TD)),
    *((f"gain-loss+{name}", rule.kinds[0]) for name, rule in RESPONSE_RULES.items()),
    *(("delta", kind) for kind in DATA),
    ("step+non-learners", "binary"),
    ("td", "signal"),
]


@pytest.mark.parametrize(("model", "kind"), CASES)
def test_every_parameter_is_explained(model, kind):
    data = Observations.of(TABLE, reward="us", **DATA[kind])
    unknown = meaning_of("magic", model)
    assert unknown not in [meaning_of(name, model) for name in parameters_of(model, data)]


def test_a_name_is_explained_in_its_models_own_sense():
    assert "learning rate" in meaning_of("alpha", "delta-softmax+lapse")
    assert "attention" in meaning_of("alpha", "associability-softmax+lapse")


@pytest.mark.parametrize("name", RESPONSE_RULES)
def test_the_methods_describe_each_response_rule_that_was_used(name):
    settings = {"kind": "choice", "reward_levels": 2, "bounds": None}
    assert name in responding_methods(settings | {"models": [f"delta+{name}"]}, {})
    assert name not in responding_methods(settings | {"models": ["delta"]}, {})


def test_an_older_fit_is_described_as_it_was_made():
    settings = {"kind": "choice", "models": ["delta"]}
    assert "started at 0.5" in responding_methods(settings, {"initial_for_choices": 0.5})
