import numpy as np
from numpy.testing import assert_allclose

from ethocode.decoding.validation.trends import Trends

TRIAL = np.arange(90)
FOLD = TRIAL // 30
TRENDS = Trends.of(np.split(TRIAL, 3), classes=3)


def test_the_means_are_those_of_an_analysis_of_covariance():
    codes = np.repeat([0, 1, 2, 0, 2, 1, 0], [12, 9, 16, 14, 11, 18, 10])
    results = np.random.default_rng(0).normal(size=90)
    lines = np.hstack([np.eye(3)[FOLD][:, 1:], np.eye(3)[FOLD] * TRIAL[:, None]])
    design = np.hstack([np.eye(3)[codes], lines - lines.mean(axis=0)])
    expected = np.linalg.lstsq(design, results)[0][:3]
    assert_allclose(TRENDS.weights(codes) @ results, expected)


def test_labels_that_change_only_between_folds_cannot_be_separated():
    codes = np.array([FOLD, TRIAL // 10 % 3])
    assert TRENDS.can_separate(codes).tolist() == [False, True]
