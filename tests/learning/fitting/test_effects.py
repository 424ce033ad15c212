import numpy as np
import pandas as pd
import pytest
import scipy.stats
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.learning import fit, wide_to_long

# With this little noise, each animal's level is known, and the classical tests are exact.
PRECISE = {"fixed": {"sd": 0.01}, "bounds": {"naive": (0, 1)}, "subject": "animal", "response": "y"}


def precise(logits, **columns):
    """Return a table in which each row of `logits` is an animal, and each column a condition."""
    logits = np.reshape(logits, (len(logits), -1))
    animal, condition = np.indices(logits.shape).reshape(2, -1)
    table = pd.DataFrame({"animal": animal, "drug": condition, "y": expit(logits).ravel()})
    table = table.assign(**{name: np.asarray(own)[animal] for name, own in columns.items()})
    return table.loc[table.index.repeat(20)].reset_index(drop=True)


def naive_of(table, **shifts):
    """Return the effects on the level of the responses."""
    return fit(table, "constant", **PRECISE, **shifts).effects


def bees(generator, rates, ceilings, count=30, trials=8):
    """Return two groups of bees that learn in a step, and that differ within their groups."""
    group = np.repeat([0, 1], count)
    rate = expit(generator.normal(logit(rates)[group], 0.5))
    ceiling = expit(generator.normal(logit(ceilings)[group], 0.5))
    knows = np.arange(trials) >= generator.geometric(rate)[:, None]
    responds = generator.random(knows.shape) < knows * ceiling[:, None]
    bee = np.repeat(np.arange(2 * count), trials)
    return pd.DataFrame({"bee": bee, "diet": group[bee], "y": 1 * responds.ravel()})


def step_effects(table, **options):
    columns = {"subject": "bee", "response": "y", "group": "diet"}
    return fit(table, "step", fixed={"naive": 0}, **columns, **options).effects


def test_two_groups_of_known_animals_get_students_test():
    logits = np.random.default_rng(0).normal(np.repeat([0.2, -0.1], 8), 0.3)
    effects = naive_of(precise(logits, diet=np.repeat(["a", "b"], 8)), group="diet")
    expected = scipy.stats.ttest_ind(logits[:8], logits[8:])
    difference = effects.differences
    assert difference.value.source.item() == "a minus b"
    assert difference.p_value.item() == pytest.approx(expected.pvalue, rel=0.2)
    # Near the middle of its range, the logistic function has a slope of 1/4.
    ends = [difference.low.item(), difference.high.item()]
    assert_allclose(ends, np.array(expected.confidence_interval()) / 4, atol=0.004)
    assert_allclose(
        effects.medians.value[:, 0], expit(logits.reshape(2, 8).mean(axis=1)), atol=0.003
    )


def test_a_small_group_that_varies_more_gets_welchs_width():
    generator = np.random.default_rng(0)
    few, many = generator.normal(0, 0.6, 6), generator.normal(0, 0.1, 30)
    table = precise([*few, *many], diet=["a"] * 6 + ["b"] * 30)
    difference = naive_of(table, group="diet").differences
    low, high = scipy.stats.ttest_ind(few, many, equal_var=False).confidence_interval()
    assert (difference.high - difference.low).item() == pytest.approx((high - low) / 4, rel=0.12)


def test_a_condition_within_known_animals_gets_the_paired_test():
    generator = np.random.default_rng(0)
    logits = generator.normal(0, 0.8, (10, 1)) + generator.normal([0.3, 0], 0.15, (10, 2))
    effects = naive_of(precise(logits), condition="drug")
    expected = scipy.stats.ttest_rel(*logits.T).pvalue
    assert expected < 0.05 < scipy.stats.ttest_ind(*logits.T).pvalue
    assert effects.differences.p_value.item() == pytest.approx(expected, rel=0.25)
    assert effects.contrasts.paired.item()


def test_a_covariate_of_known_animals_gets_the_regressions_test_in_any_unit():
    age = np.tile([10, 20, 30, 40], 5)
    logits = np.random.default_rng(0).normal(0.01 * (age - 25), 0.25)
    in_days = naive_of(precise(logits, age=age), covariates="age").differences
    in_hours = naive_of(precise(logits, age=24 * age), covariates="age").differences
    line = scipy.stats.linregress(age, logits)
    ends = expit(line.intercept + line.slope * np.array([40, 10]))
    assert in_days.value.source.item() == "age 40 minus age 10"
    assert in_days.value.item() == pytest.approx(ends[0] - ends[1], abs=0.003)
    # The outer ages have most of the weight, which leaves fewer degrees of freedom than n - 2.
    width = 2 * scipy.stats.t.ppf(0.975, 18) * line.stderr * 30 / 4
    assert 0.95 * width < (in_days.high - in_days.low).item() < 1.2 * width
    assert in_hours.p_value.item() == pytest.approx(in_days.p_value.item(), rel=1e-3)


def test_a_covariate_within_animals_is_tested_on_their_slopes():
    generator = np.random.default_rng(0)
    slopes = generator.normal(0.1, 0.15, 10)
    logits = generator.normal(0, 0.5, (10, 1)) + slopes[:, None] * np.arange(-1, 2)
    difference = naive_of(precise(logits), covariates="drug").differences
    assert difference.value.source.item() == "drug 2 minus drug 0"
    expected = scipy.stats.ttest_1samp(slopes, 0).pvalue
    assert difference.p_value.item() == pytest.approx(expected, rel=0.25)


def test_groups_and_conditions_are_compared_where_one_label_differs():
    generator = np.random.default_rng(0)
    logits = generator.normal(0, 0.1, (12, 2))
    logits[6:, 1] += 1
    table = precise(logits, strain=np.repeat(["wild", "mutant"], 6))
    differences = naive_of(table, group="strain", condition="drug").differences
    p = differences.p_corrected.to_series()
    assert len(p) == 4
    assert p.min() / differences.p_value.min().item() == pytest.approx(4)
    assert [source for source, _ in p.index[p < 0.05]] == [
        "wild, 1 minus mutant, 1",
        "mutant, 0 minus mutant, 1",
    ]


def test_differences_cover_and_only_the_parameter_that_differs_is_found(assert_rate):
    generator = np.random.default_rng(0)
    found = [
        step_effects(bees(generator, np.array([0.3, 0.3]), np.array([0.9, 0.5]))).differences
        for _ in range(40)
    ]
    covers = [(one.low[0] <= [0, 0.4]) & (one.high[0] >= [0, 0.4]) for one in found]
    rate, ceiling = np.transpose([one.p_value[0] <= 0.05 for one in found])
    assert_rate(covers, 0.95)
    assert_rate(rate, 0.05)
    assert ceiling.mean() > 0.9
    for one in found:
        assert ((one.p_value <= 0.05) == (one.low * one.high > 0)).all()


def test_a_condition_changes_the_rate_of_choices_and_not_their_noise(bandit):
    saline = bandit([0.15] * 15, [5] * 15).assign(drug="saline")
    drug = bandit([0.5] * 15, [5] * 15, seed=1).assign(drug="drug")
    columns = {"subject": "subject", "choice": "choice", "reward": "reward", "block": "drug"}
    found = fit(pd.concat([saline, drug]), "delta", condition="drug", **columns)
    differences = found.effects.differences.to_dataset().sel(source="saline minus drug")
    assert (differences.low < [-0.35, 0]).all()
    assert (differences.high > [-0.35, 0]).all()
    assert (differences.p_corrected < 0.05).values.tolist() == [True, False]
    assert found.points_by_condition.shape == (2, 2, 15)


def test_only_the_parameters_that_are_named_are_shifted():
    table = bees(np.random.default_rng(0), np.array([0.2, 0.5]), np.array([0.8, 0.8]))
    assert step_effects(table, shifted=["chance"]).differences.value.parameter == ["chance"]


def test_groups_that_are_too_small_or_missing_are_not_compared():
    logits = np.random.default_rng(0).normal(0, 0.3, 13)
    effects = naive_of(precise(logits, diet=[*"aaaabbbbcc", None, None, None]), group="diet")
    assert effects.contrasts.index.tolist() == ["a minus b"]
    (note,) = effects.notes
    assert (note.kind, note.concerns) == (NoteKind.TOO_FEW, ("8", "9"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "drug"}, "name it as `condition`"),
        ({"condition": "diet"}, "name it as `group`"),
        ({"covariates": "diet"}, "must hold finite numbers"),
        ({"covariates": "gap"}, "empty cells"),
        ({"covariates": "same"}, "only one value"),
        ({"covariates": "y", "condition": "y"}, "named twice"),
        ({"group": "diet", "covariates": "dose"}, "cannot be separated"),
        ({"group": "diet", "pooling": "pooled"}, "Only a hierarchical fit"),
        ({"group": "diet", "shifted": ["alpha"]}, "no free parameter alpha"),
        ({"group": {"nobody": "a"}}, "none of the animals"),
        ({"group": "animal"}, "needs 8 animals"),
        ({"shifted": ["naive"]}, "needs a `group`"),
        ({}, "has no effects"),
    ],
)
def test_bad_shifts_are_refused(options, message):
    logits = np.random.default_rng(0).normal(0, 0.3, (6, 2))
    table = precise(logits, diet=[*"aaabbb"], dose=[1, 1, 1, 2, 2, 2], same=[1] * 6)
    with pytest.raises(InputError, match=message):
        naive_of(table.assign(gap=table.animal.where(table.animal > 0)), **options)


def differences_on_a_ridge(model, trials, experiment, seeds):
    """Fit 60 bees whose groups differ in their rate, and return each seed's differences."""
    generator = np.random.default_rng(experiment)
    group = np.repeat([0, 1], 30)
    rate = expit(generator.normal(logit([0.2, 0.5])[group], 0.7))
    ceiling = expit(generator.normal(logit([0.8, 0.8])[group], 0.7))
    if model == "step":
        strength = np.arange(trials) >= generator.geometric(rate)[:, None]
    else:
        strength = 1 - (1 - rate[:, None]) ** np.arange(trials)
    responds = generator.random(strength.shape) < 0.05 + (ceiling[:, None] - 0.05) * strength
    table = wide_to_long(1 * responds, range(trials))
    columns = {"subject": "row", "response": "response", "group": dict(enumerate(group))}
    return [fit(table, model, rng=seed, **columns).effects.differences for seed in range(seeds)]


def test_a_null_far_along_a_ridge_is_found_with_any_seed():
    # With 1,500 draws an animal, the null is 0.7 nats below the peak, which is a p of 0.25.
    for differences in differences_on_a_ridge("delta", 8, experiment=0, seeds=5):
        assert 0.15 < differences.p_value.sel(parameter="alpha").item() < 0.45


def test_the_higher_of_two_peaks_is_found_with_any_seed():
    # At the peak that is 0.3 nats lower, the ceilings differ in place of the rates. There, `naive`
    # is the same in both groups, so a test of it that misses this peak has too small a p.
    for differences in differences_on_a_ridge("step", 6, experiment=1, seeds=4):
        assert differences.value.sel(parameter="chance").item() == pytest.approx(-0.54, abs=0.05)
        assert differences.p_value.sel(parameter="naive").item() > 0.15


def test_an_interval_does_not_pass_what_the_data_allow():
    # With next to no bee responding on the first trial, 30 of them leave a rate under 3 / 30.
    (differences,) = differences_on_a_ridge("delta", 8, experiment=1, seeds=1)
    assert 0 < differences.high.sel(parameter="naive").item() < 0.1
