import numpy as np
import scipy.stats

from ethocode import stats


def smooth_noise(generator, draws):
    """Return (time, draw), with neighbouring times correlated."""
    white = generator.normal(size=(34, draws))
    return np.lib.stride_tricks.sliding_window_view(white, 5, axis=0).mean(axis=-1)


def test_clusters_raise_a_false_alarm_in_one_experiment_of_twenty():
    generator = np.random.default_rng(0)
    alarms = 0
    for _ in range(1500):
        noise = smooth_noise(generator, 100)
        alarms += stats.cluster_p(noise[:, 0], noise[:, 1:]).min() <= 0.05
    assert scipy.stats.binomtest(int(alarms), 1500, 0.05).pvalue > 0.001


def test_a_long_weak_effect_is_found_where_it_lies():
    null = smooth_noise(np.random.default_rng(0), 199)
    observed = np.zeros(30)
    observed[10:25] = 2.2 * null.std()
    p_values = stats.cluster_p(observed, null)
    assert (p_values[10:25] <= 0.05).all()
    assert (np.delete(p_values, slice(10, 25)) == 1).all()


def test_a_cluster_does_not_borrow_mass_from_a_neighbouring_draw():
    null = np.zeros((5, 19))
    null[1:4, 0] = 1  # larger than the observed cluster, and beside it in the array
    null[2, 10] = 0.9
    observed = np.array([0, 0, 1.0, 0, 0])
    assert stats.cluster_p(observed, null).tolist() == [1, 1, 0.1, 1, 1]
    assert stats.cluster_p(observed, null[:, ::-1]).tolist() == [1, 1, 0.1, 1, 1]
    assert stats.cluster_p(0.8 * observed, null)[2] == 0.15


def test_the_unit_of_the_statistic_does_not_matter():
    null = np.random.default_rng(0).normal(size=(30, 99))
    observed = np.where(np.arange(30) < 10, 3.0, 0)
    assert stats.cluster_p(1e-15 * observed, 1e-15 * null)[0] == 0.01
