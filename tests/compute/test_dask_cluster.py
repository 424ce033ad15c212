import os
import signal
import threading
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ethocode as ec
from ethocode.compute import parallel_map

distributed = pytest.importorskip("distributed", reason="the extra dask is not installed")
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture
def cluster():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as started:
        yield started


def test_a_command_on_a_cluster_gives_the_numbers_and_notes_of_one_process(cluster, command):
    for animal in range(3):
        times = np.random.default_rng(animal).exponential(size=45).cumsum()
        pd.DataFrame({"time_s": times}).to_csv(f"{animal}.csv")
    line = "spontaneous --events time_s --surrogates 19 0.csv 1.csv 2.csv"
    far = command(f"{line} --scheduler {cluster.scheduler_address}", out="far")
    xr.testing.assert_identical(far, command(f"{line} --jobs 1", out="near"))


def test_a_few_long_tasks_with_large_data_use_every_worker(cluster):
    data = np.ones(2_000_000)

    def slow(_):
        time.sleep(1)
        return os.getpid(), data.sum()

    with ec.stats.workers(scheduler=cluster.scheduler_address):
        assert len(set(parallel_map(slow, range(4), label=""))) == 2


def test_results_are_whole_although_a_worker_stops(cluster, tmp_path):
    series = ec.dynamics.simulate.logistic_map(500, noise=0.2)

    def slow(seed):
        Path(tmp_path, f"{os.getpid()}.pid").touch()
        time.sleep(0.3)
        return os.getpid(), ec.dynamics.nonlinearity(series[:90], 19, seed)

    def stop_one_worker():
        while not (started := list(tmp_path.glob("*.pid"))):
            time.sleep(0.01)
        os.kill(int(started[0].stem), signal.SIGKILL)

    stopper = threading.Thread(target=stop_one_worker)
    with cluster.get_client(), joblib.parallel_config(backend="dask"):
        spread = ec.dynamics.nonlinearity(series, 39)
        stopper.start()
        processes, found = zip(*parallel_map(slow, range(12), label=""), strict=True)
    stopper.join()
    assert os.getpid() not in processes
    with ec.stats.workers(1):
        expected = [ec.dynamics.nonlinearity(series, 39)]
        expected += [ec.dynamics.nonlinearity(series[:90], 19, seed) for seed in range(12)]
    for ours, theirs in zip([spread, *found], expected, strict=True):
        xr.testing.assert_identical(ours.to_dataset(), theirs.to_dataset())


@pytest.fixture
def empty_cluster():
    """A scheduler whose workers, if any are added, are threads of this process."""
    with distributed.LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as started:
        yield started


@pytest.fixture
def impatient(monkeypatch):
    for name in ("_WAIT_FOR_FIRST_WORKER_S", "_WAIT_FOR_LOST_WORKERS_S", "_CONNECTION_TIMEOUT_S"):
        monkeypatch.setattr(f"ethocode.compute.dask_cluster.{name}", 1)
    monkeypatch.setattr("ethocode.compute.dask_cluster._LOOK_EVERY_S", 0.1)


def map_and_then(cluster, action):
    with ec.stats.workers(scheduler=cluster.scheduler_address):
        parallel_map(time.sleep, [0, *[0.5] * 40], label="", done=lambda *_: action())


def test_a_closed_scheduler_gives_one_message(empty_cluster, impatient, refusal):
    address = empty_cluster.scheduler_address
    empty_cluster.close()
    assert "No Dask scheduler answers" in refusal(f"learn A+ --scheduler {address}")


def test_a_scheduler_that_stops_in_the_run_gives_one_message(empty_cluster, impatient):
    empty_cluster.scale(1)
    empty_cluster.wait_for_workers(1)
    with pytest.raises(ec.InputError, match="stopped answering"):
        map_and_then(empty_cluster, lambda: empty_cluster.sync(empty_cluster.scheduler.close))


@pytest.mark.parametrize("workers", [0, 1])
def test_a_run_without_workers_says_so_and_ends(workers, empty_cluster, impatient, caplog):
    empty_cluster.scale(workers)
    if workers:
        empty_cluster.wait_for_workers(workers)

    def stop_workers():
        for worker in list(empty_cluster.workers.values()):
            empty_cluster.sync(worker.close)

    with pytest.raises(ec.InputError, match="no workers for 1 s"):
        map_and_then(empty_cluster, stop_workers)
    assert "has no workers" in caplog.text


def test_a_task_s_own_error_is_not_blamed_on_the_cluster(cluster):
    with (
        ec.stats.workers(scheduler=cluster.scheduler_address),
        pytest.raises(ValueError, match="x"),
    ):
        parallel_map(int, ["1", "x"], label="")


def test_workers_with_other_code_are_refused(cluster, monkeypatch):
    monkeypatch.setattr("ethocode.compute.dask_cluster.code_checksum", lambda: "newer")
    with pytest.raises(ec.InputError, match="other code"):
        map_and_then(cluster, lambda: None)
