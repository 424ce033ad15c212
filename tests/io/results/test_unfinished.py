import numpy as np
import pytest
import xarray as xr

from ethocode.compute import code_version
from ethocode.io.results import unfinished


@pytest.mark.parametrize("change", ["nothing", "source", "library"])
def test_kept_results_do_not_outlive_a_change_of_code(change, tmp_path, monkeypatch):
    source = tmp_path / "package/deep/method.py"
    source.parent.mkdir(parents=True)
    source.write_text("BLOCKS = 20\n")
    monkeypatch.setattr(code_version, "_PACKAGE", tmp_path / "package")
    monkeypatch.setattr(unfinished, "code_checksum", code_version.code_checksum.__wrapped__)
    data = np.arange(3.0)
    first = unfinished.Unfinished(tmp_path)
    first.keep(first.name(data), xr.DataTree())

    if change == "source":
        source.write_text("BLOCKS = 21\n")
    if change == "library":
        monkeypatch.setattr(unfinished, "version", lambda name: "99")
    second = unfinished.Unfinished(tmp_path)
    assert (second.get(second.name(data)) is not None) == (change == "nothing")
