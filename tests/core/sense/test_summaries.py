import numpy as np
import pandas as pd
import pytest

from ethocode.core.sense.summaries import ends_in_summary, summary_foot, summary_rows


@pytest.mark.parametrize("name", ["Total", "TOTAL:", "Grand total", "mean ± SEM", "Mittelwert"])
def test_the_foot_of_a_table(name):
    cells = pd.DataFrame({0: ["a", "b", None, "SD"], 1: ["1", "2", name, "3"]})
    assert summary_foot(cells).to_dict() == {2: name, 3: "SD"}


def test_a_label_that_is_used_further_up_is_no_foot():
    assert summary_foot(pd.DataFrame({0: ["mean", "odd", "mean"]})).empty


def test_initials_and_longer_words_are_names():
    assert not summary_rows(pd.Series(["SD", "N", "Sumo", "mean_rate", "total 3", 4])).any()


def test_a_last_row_is_a_summary_by_its_arithmetic():
    rows = np.random.default_rng(0).integers(2, size=(12, 6)).astype(float)
    assert not ends_in_summary(rows)
    assert not ends_in_summary(np.random.default_rng(0).random((12, 6)) * 1e-6)
    assert ends_in_summary(np.vstack([rows, rows.sum(axis=0)]))
    assert ends_in_summary(np.vstack([rows, rows.mean(axis=0).round(2)]))
