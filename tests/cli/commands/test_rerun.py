from pathlib import Path

import pytest
import xarray as xr

import ethocode as ec
from ethocode.cli import main
from ethocode.report.differences import changed_measures

OLD = Path(__file__).parents[2] / "io/results/format_1"


def test_saved_results_redraw_and_rerun(command, capsys):
    first = command("learn rand/5A+/5AB- --seed 4", out="a")
    command("report a/results.nc --figures", out="b")
    again = command("rerun a/results.nc --jobs 1", out="c")
    assert Path("a/report.html").read_bytes() == Path("b/report.html").read_bytes()
    assert len(list(Path("b").glob("*.svg"))) == 1
    xr.testing.assert_identical(first, again)
    assert "numbers are the same" in capsys.readouterr().out


def test_numbers_that_have_changed_are_said_to_differ(command, capsys):
    tree = command("learn 5A+", out="a")
    tree["final_strength"]["value"] *= 1.001
    ec.report.save(tree, "a", overwrite=True)
    assert main(["rerun", "a/results.nc", "--quiet"]) == 1
    said = capsys.readouterr().out
    assert "numbers differ from the saved ones" in said
    assert "final_strength" in said
    assert "default" not in said
    assert Path("ethocode-results/learn-1/results.nc").exists()


@pytest.mark.parametrize("redrawn", [False, True])
def test_newer_defaults_are_named_for_an_older_result(redrawn, command, capsys):
    Path("times.csv").write_text("time_s\n" + "\n".join(str(k + k % 3 / 4) for k in range(45)))
    tree = command("spontaneous times.csv --events time_s --surrogates 19", out="a")
    measure = next(node for node in tree.subtree if node.attrs.get("summary"))
    measure["high"] = measure["high"].fillna(0) + 1
    tree.attrs["format_version"] = 2
    tree.to_netcdf("old.nc", engine="h5netcdf")
    if redrawn:  # which saves it in today's format
        command("report old.nc", out="b")
    assert main(["rerun", "b/results.nc" if redrawn else "old.nc", "--quiet"]) == 1
    assert "(format 2), and newer defaults can explain" in capsys.readouterr().out


def test_an_older_result_whose_numbers_recur_is_the_same(command, capsys):
    command(f"rerun {OLD / 'learn.nc'}")
    assert "numbers are the same" in capsys.readouterr().out


def test_rows_are_compared_by_their_labels():
    tree = ec.analyses.learn("5A+/2B+")
    final = tree["final_strength"].to_dataset()
    reordered, swapped, more = tree.copy(), tree.copy(), tree.copy()
    reordered["final_strength"] = final.isel(cue=[1, 0])
    swapped["final_strength"] = final.assign_coords(cue=["B", "A"])
    more["added"] = final
    assert ec.report.same_numbers(tree, reordered)
    assert changed_measures(tree, swapped) == ["final_strength"]
    assert changed_measures(tree, more) == []
    assert changed_measures(more, tree) == ["added"]


def test_a_rerun_does_not_replace_what_it_checks(command, capsys):
    command("learn 5A+", out="a")
    assert main(["rerun", "a/results.nc", "--out", "a", "--overwrite"]) == 2
    assert "its input" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", ["not JSON", "7", '["learn", 7]'])
def test_damaged_arguments_give_one_message(arguments, refusal):
    tree = ec.analyses.learn("5A+")
    tree.attrs["arguments"] = arguments
    ec.report.save(tree, "out")
    assert "not a whole results file" in refusal("rerun out/results.nc")


def test_changed_inputs_are_refused(command, refusal):
    Path("times.csv").write_text("time_s\n" + "\n".join(str(k + k % 3 / 4) for k in range(45)))
    command("spontaneous times.csv --events time_s --surrogates 19")
    Path("times.csv").write_text("time_s\n1\n2\n")
    assert "have changed since: times.csv" in refusal("rerun out/results.nc")


@pytest.mark.parametrize("arguments", ["[]", '["lab"]'])
def test_a_result_without_its_own_command_is_refused(arguments, refusal):
    tree = ec.analyses.learn("5A+")
    tree.attrs["arguments"] = arguments
    ec.report.save(tree, "out")
    assert "holds no command" in refusal("rerun out/results.nc")
