import numpy as np
import pytest

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.io import inspect, read_units


def test_a_folder_is_joined_by_id_and_its_parameters_are_not_run(phy_folder):
    units = read_units(phy_folder)
    times = {name: train.tolist() for name, train in units.spikes.items()}
    assert times == {"0": [0.001], "5": [0.002, 0.003]}
    assert units.quality == {"5": "good"}


def test_a_rate_that_is_given_overrides_the_stated_one(phy_folder):
    assert read_units(phy_folder, sample_rate=10).spikes["0"].tolist() == [3]


def test_without_a_rate_a_folder_can_be_inspected_but_not_read(phy_folder):
    (phy_folder / "params.py").unlink()
    with pytest.raises(InputError, match="`sample_rate`"):
        read_units(phy_folder)
    inspection = inspect(phy_folder)
    assert inspection.facts["spikes"] == "3, from 30 to 90 samples; no rate is stated"
    assert inspection.command[-2:] == ["--sample-rate", "RATE"]


@pytest.mark.parametrize(
    ("files", "quality"),
    [
        ({"group": "cluster_id\tgroup\n"}, {"0": "good", "5": "mua"}),
        ({"group": "cluster_id\tgroup\n5\tnoise\n"}, {"5": "noise"}),
        ({"info": "cluster_id\tKSLabel\tgroup\n0\tgood\t\n5\tmua\tnoise\n"}, {"5": "noise"}),
        ({"info": "id\tgroup\n0\tgood\n", "group": "cluster_id\tgroup\n5\tmua\n"}, {"5": "mua"}),
    ],
    ids=["not curated", "partly curated", "only the summary", "a stale summary"],
)
def test_the_sorters_labels_never_fill_in_for_the_curators(phy_folder, files, quality):
    (phy_folder / "cluster_KSLabel.tsv").write_text("cluster_id\tKSLabel\n0\tgood\n5\tmua\n")
    for name, content in files.items():
        (phy_folder / f"cluster_{name}.tsv").write_text(content)
    assert read_units(phy_folder).quality == quality


@pytest.mark.parametrize(
    ("rows", "names"),
    [("0\t5\n5\t3\n", ["5", "3"]), ("0\ta\n5\tb\n", ["a", "b"]), ("0\t7\n", ["7", "8"])],
)
def test_units_have_the_ids_that_spikeinterface_gave_them(phy_folder, rows, names):
    (phy_folder / "cluster_si_unit_ids.tsv").write_text("cluster_id\tsi_unit_id\n" + rows)
    units = read_units(phy_folder)
    assert [len(units.spikes[name]) for name in names] == [1, 2]
    assert units.quality == {names[1]: "good"}
    assert units.table.loc[names, "cluster_id"].tolist() == ["0", "5"]


def test_templates_stand_in_for_clusters_with_a_note(phy_folder):
    (phy_folder / "spike_clusters.npy").rename(phy_folder / "spike_templates.npy")
    units = read_units(phy_folder)
    assert list(units.spikes) == ["0", "5"]
    assert [note.kind for note in units.notes] == [NoteKind.ASSUMED]


@pytest.mark.parametrize("times", [[0.001, 0.002, 0.003], [30, 60]], ids=["seconds", "too few"])
def test_times_that_are_not_a_sample_number_for_each_spike_are_refused(phy_folder, times):
    np.save(phy_folder / "spike_times.npy", times)
    with pytest.raises(InputError, match="one whole sample number and one cluster"):
        read_units(phy_folder)


def test_every_table_of_clusters_gives_columns(phy_folder):
    (phy_folder / "cluster_info.tsv").write_text(
        "id\tdepth\tarea\n5\t40.5\tDG\n9\t1\tx\n0\t20\tDG\n"
    )
    (phy_folder / "cluster_area.tsv").write_text("cluster_id\tarea\n5\tCA1\n")
    (phy_folder / "cluster_empty.tsv").write_text("cluster_id\tremark\n")
    (phy_folder / "cluster_odd.tsv").write_text("a\tb\n1\t2\n")
    units = read_units(phy_folder)
    assert units.table["depth"].to_dict() == {"0": 20, "5": 40.5}
    assert units.table["area"].to_dict() == {"0": "DG", "5": "CA1"}
    assert units.table["quality"].dropna().to_dict() == {"5": "good"}
    assert [note.kind for note in units.notes] == [NoteKind.LEFT_OUT]


def test_an_infinite_contamination_is_a_number(phy_folder):
    (phy_folder / "cluster_ContamPct.tsv").write_text("cluster_id\tContamPct\n0\tInf\n5\t2.5\n")
    assert read_units(phy_folder).table["ContamPct"].tolist() == [np.inf, 2.5]
