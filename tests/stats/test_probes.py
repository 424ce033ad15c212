import numpy as np
import pytest

from ethocode.stats import drift_probes

from ..contract import shapes

TRIALS = 240
TIME = np.arange(TRIALS)
DESIGNS = {
    "alternating": TIME // 20 % 2,
    "four runs": TIME // 60 % 2,
    "uneven runs": shapes.labels_in_runs(np.random.default_rng(0), TRIALS, 3),
}


def expected_between_labels(labels, covariance):
    """Return the mean variance between labels, from the whole covariance matrix."""
    same = labels[:, None] == labels
    projection = same / same.sum(axis=1) - 1 / TRIALS
    return np.trace(projection @ covariance) / TRIALS


@pytest.mark.parametrize("labels", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("time_constant", [5, 20, 70, 400])
def test_the_probes_predict_what_any_drift_adds(labels, time_constant):
    covariance = np.exp(-abs(TIME[:, None] - TIME) / time_constant)
    probes = drift_probes(labels)
    predicted = probes.weights @ [expected_between_labels(one, covariance) for one in probes.codes]
    added = expected_between_labels(labels, covariance - np.eye(TRIALS))
    # If drift is a third of the variance, 0.01 of it is 0.0024 bits.
    assert predicted == pytest.approx(added, abs=0.01)


@pytest.mark.parametrize("labels", DESIGNS.values(), ids=DESIGNS)
def test_the_probes_tell_nothing_about_the_true_labels(labels):
    sizes = np.bincount(labels)
    for probe in drift_probes(labels).codes:
        table = np.zeros((len(sizes), len(sizes)))
        np.add.at(table, (labels, probe), 1)
        assert table.sum(axis=0).tolist() == sizes.tolist()
        assert abs(table - np.outer(sizes, sizes) / TRIALS).max() < 1.5
