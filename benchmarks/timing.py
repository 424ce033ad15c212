"""Time two programs side by side, on one core."""

import os

# These must be set before any numerical library loads.
for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[_name] = "1"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import sys  # noqa: E402
import time  # noqa: E402


def seconds(job, budget=3.0):
    """Return the best time of as many runs as fit the budget, and the last result."""
    times = []
    while sum(times) < budget and len(times) < 20:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def race(job, ours, peer, theirs, goal, times=1):
    """Print one row of the table, and return both results. The peer must run `times` over."""
    (fast, our_result), (slow, their_result) = seconds(ours), seconds(theirs)
    slow *= times
    print(
        f"| {job} | {fast:.3g} s | {peer} | {slow:.3g} s | {slow / fast:.1f}x | {goal}x |",
        flush=True,
    )
    return our_result, their_result


def run(jobs):
    """Run the jobs named on the command line, or all of them."""
    print("| Job | ethocode | Peer | Peer's time | Ratio | Goal |\n|---|---|---|---|---|---|")
    for job in jobs:
        if len(sys.argv) == 1 or job.__name__ in sys.argv[1:]:
            job()
