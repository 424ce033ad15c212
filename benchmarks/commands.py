"""Time whole commands and their memory, on Linux: `uv run benchmarks/commands.py [STUDY...]`."""

import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from tables import header, row, run

import ethocode as ec

G = np.random.default_rng()
# A child's own record, since getrusage would report this process's peak too.
MEASURED = """
import atexit
from ethocode.cli import program
peak = lambda: [int(s.split()[1]) // 1000 for s in open('/proc/self/status') if 'VmHWM' in s]
atexit.register(lambda: print(*peak()))
program()
"""


def timed(*words):
    start = time.perf_counter()
    printed = subprocess.run(
        [sys.executable, *words], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    return time.perf_counter() - start, printed


def command(line):
    writes = [] if line.startswith("inspect") else ["--out", "out", "--overwrite", "--quiet"]
    taken, printed = timed("-c", MEASURED, *shlex.split(line), *writes)
    return taken, int(printed.split()[-1])


def phy(units, trials, rate=5):
    onsets, stimulus = 1 + 1.5 * np.arange(trials), G.permutation(trials) % 8
    evoked = G.poisson(np.exp(G.normal(-1, 0.5, (units, 8)))[:, stimulus])
    unit, trial = (np.repeat(index.ravel(), evoked.ravel()) for index in np.indices(evoked.shape))
    resting = int(units * trials * 1.5 * rate)
    times = np.r_[
        onsets[trial] + G.uniform(0.1, 0.4, len(trial)), G.uniform(0, onsets[-1] + 2, resting)
    ]
    order = np.argsort(times)
    Path("phy").mkdir(exist_ok=True)
    np.save("phy/spike_times.npy", (times[order] * 30_000).astype(np.uint64))
    np.save(
        "phy/spike_clusters.npy",
        np.r_[unit, G.integers(units, size=resting)][order].astype(np.int32),
    )
    Path("phy/params.py").write_text("sample_rate = 30000.")
    pd.DataFrame({"onset_s": onsets, "object": stimulus}).to_csv("trials.csv", index=False)
    return "phy --trials trials.csv --stimulus object --window 0 0.5"


def trace(minutes, animals=1):
    for k in range(animals):
        torque = ec.dynamics.simulate.torque_with_spikes(minutes, rng=G)[0]
        pd.DataFrame({"time_s": np.arange(len(torque)) / 20, "torque": torque.round()}).to_csv(
            f"fly{k}.csv", index=False
        )
    return " ".join(f"fly{k}.csv" for k in range(animals))


def arrays(k):
    x = G.normal(size=(int(20_000 * k), 8))
    np.save("x.npy", x)
    np.save("y.npy", G.poisson(np.exp(np.roll(x[:, :4], 2, axis=0) / 2 - 1)))
    np.save("repeats.npy", G.random((50, 10, int(2000 * k))) < G.beta(0.5, 5, (10, int(2000 * k))))
    responds = np.arange(6) >= G.geometric(0.3, (int(400 * k), 1))
    pd.DataFrame(1 * (G.random(responds.shape) < 0.8 * responds)).add_prefix("E").to_csv(
        "bees.csv", index=False
    )
    return ""


COMMANDS = {
    "information": lambda k: f"information {phy(int(50 * k), 400)}",
    "decode": lambda k: f"decode {phy(int(50 * k), 400)}",
    "rate": lambda k: f"rate repeats.npy --bin-width 0.01 {arrays(k)}",
    "encode": lambda k: (
        f"encode y.npy --stimulus x.npy --stimulus-rate 100 --bin-width 0.01 {arrays(k)}"
    ),
    "spontaneous": lambda k: f"spontaneous {trace(30 * k)} --signal torque",
    "learn": lambda k: f"learn rand/{int(100 * k)}A+/{int(100 * k)}AB-",
    "fit": lambda k: f"fit bees.csv --wide E0:E5 {arrays(k)}",
    "inspect": lambda k: f"inspect {trace(30 * k)}",
}


def sizes():
    header("Command, all cores", "A tenth", "Usual", "Ten times", "Peak MB at ten times")
    for name, line in COMMANDS.items():
        command(line(0.1))
        found = [command(line(factor)) for factor in (0.1, 1, 10)]
        row(name, *(f"{taken:.1f} s" for taken, _ in found), found[-1][1])


def startup():
    header("Start", "Time")
    for name, words in {
        "import pandas": ["-c", "import pandas"],
        "import ethocode": ["-c", "import ethocode"],
        "ethocode --help": ["-m", "ethocode", "--help"],
    }.items():
        row(name, f"{min(timed(*words)[0] for _ in range(5)):.2f} s")


def cores():
    header("Job", "One core", "Two", "Ratio")
    for name, line in {
        "information, 1,000 units": lambda: f"information {phy(1000, 2000)} --permutations 9999",
        "decode, 300 units": lambda: f"decode {phy(300, 1000)}",
        "spontaneous, 2 flies": lambda: f"spontaneous {trace(30, 2)} --signal torque",
    }.items():
        text = line()
        one, two = (command(f"{text} --jobs {jobs}")[0] for jobs in (1, 2))
        row(name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}x")


def large():
    header("Job", "Time", "Peak MB", "Report MB")
    probe = f"{phy(1000, 2000)} --span -0.25 0.75 --bin-width 0.01 --step 0.01 --permutations 1000"
    for line in (
        f"information {probe}",
        f"decode {probe}",
        f"spontaneous {trace(600)} --signal torque",
    ):
        taken, peak = command(line)
        row(
            line.split()[0],
            f"{taken:.0f} s",
            peak,
            f"{Path('out/report.html').stat().st_size / 1e6:.1f}",
        )


def cluster():
    from distributed import LocalCluster

    local = {
        "host": "127.0.0.1",
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as workers,
        ec.stats.workers(scheduler=workers.scheduler_address),
    ):
        for tasks in (2, 2, 1000):
            start = time.perf_counter()
            ec.stats.parallel_map(abs, range(tasks), label="")
            print(f"{tasks:,} empty tasks: {time.perf_counter() - start:.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        run([startup, sizes, cores, large, cluster])
