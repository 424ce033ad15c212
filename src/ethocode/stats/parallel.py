"""The one parallel map, with its progress bar."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from ethocode.checks import require_whole

Item = TypeVar("Item")
Result = TypeVar("Result")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_progress = ContextVar("progress", default=False)
_in_task = ContextVar("in_task", default=False)


@contextmanager
def workers(jobs: int | None = None, *, progress: bool = False) -> Iterator[None]:
    """Set how many cores the enclosed calls use (all by default), and whether a bar shows.

    Results do not depend on either.

    >>> with workers(1):
    ...     parallel_map(abs, [-1, -2], label="Sizes")
    [1, 2]
    """
    if jobs is not None:
        require_whole("jobs", jobs, 1)
    jobs_before, progress_before = _jobs.set(jobs), _progress.set(progress)
    try:
        yield
    finally:
        _jobs.reset(jobs_before)
        _progress.reset(progress_before)


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], *, label: str, shared: bool = False
) -> list[Result]:
    """Apply `function` to each item, on threads unless `joblib.parallel_config` says otherwise.

    Tasks that write into `shared` memory always run on threads. A map inside another map's task
    runs serially and shows no bar.
    """
    if _in_task.get():
        return [function(item) for item in items]
    # Tasks are the unit of parallel work, so BLAS must not start threads of its own.
    with _blas(len(sys.modules)).limit(limits=1, user_api="blas"):
        if len(items) <= 1:
            return [function(item) for item in items]
        jobs = min(_jobs.get() or joblib.cpu_count(), len(items))
        memory = "sharedmem" if shared else None
        pool = joblib.Parallel(jobs, prefer="threads", require=memory, return_as="generator")
        results = pool(joblib.delayed(_run_task)(function, item) for item in items)
        return list(_with_bar(results, len(items), label) if _progress.get() else results)


def blocks(total: int, most: int) -> list[slice]:
    """Split `total` items into nearly equal slices of at most `most`.

    >>> blocks(5, 4)
    [slice(0, 2, None), slice(2, 5, None)]
    """
    count = -(-total // max(most, 1))
    return [slice(total * k // count, total * (k + 1) // count) for k in range(count)]


@lru_cache(maxsize=1)
def _blas(modules: int) -> ThreadpoolController:
    """Find the loaded BLAS libraries, which is slow; only an import can add one."""
    return ThreadpoolController()


def _run_task(function: Callable[[Item], Result], item: Item) -> Result:
    before = _in_task.set(True)
    try:
        return function(item)
    finally:
        _in_task.reset(before)


def _with_bar(results: Iterable[Result], total: int, label: str) -> Iterable[Result]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    hidden = not console.is_terminal
    return track(results, label, total=total, console=console, transient=True, disable=hidden)
