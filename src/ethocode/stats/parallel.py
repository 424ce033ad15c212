"""The one parallel map, with its progress bar."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from ethocode.checks import require_extra, require_whole

Item = TypeVar("Item")
Result = TypeVar("Result")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_progress = ContextVar("progress", default=False)
_in_task = ContextVar("in_task", default=False)


@contextmanager
def workers(
    jobs: int | None = None, *, progress: bool = False, scheduler: str | None = None
) -> Iterator[None]:
    """Set how many cores the enclosed calls use (all by default), and whether a bar shows.

    With the address of a Dask `scheduler`, they run there. Results depend on none of this.

    >>> with workers(1):
    ...     parallel_map(abs, [-1, -2], label="Sizes")
    [1, 2]
    """
    if jobs is not None:
        require_whole("jobs", jobs, 1)
    with ExitStack() as stack:
        stack.callback(_jobs.reset, _jobs.set(jobs))
        stack.callback(_progress.reset, _progress.set(progress))
        if scheduler is not None:
            require_extra("dask", "distributed")
            from ethocode.stats.cluster import connected

            stack.enter_context(connected(scheduler))
        yield


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    label: str,
    shared: bool = False,
    processes: bool = False,
    done: Callable[[int, Result], None] | None = None,
) -> list[Result]:
    """Apply `function` to each item, on threads unless `joblib.parallel_config` says otherwise.

    Tasks that write into `shared` memory always run on threads. Long tasks that hold the GIL
    ask for `processes`. A map inside another map's task
    runs serially and shows no bar. `done` gets each index and result, in order, as they arrive.
    """
    with ExitStack() as stack:
        if not _in_task.get():
            # Tasks are the unit of parallel work, so BLAS must not start threads of its own.
            stack.enter_context(_blas(len(sys.modules)).limit(limits=1, user_api="blas"))
        results: Iterable[Result] = map(function, items)
        if not _in_task.get() and len(items) > 1:
            results = stack.enter_context(
                closing(_spread(partial(_run_task, function), items, shared, processes))
            )
            results = _with_bar(results, len(items), label) if _progress.get() else results
        found: list[Result] = []
        for result in results:
            if done:
                done(len(found), result)
            found.append(result)
        return found


def _spread(
    task: Callable[[Item], Result], items: Sequence[Item], shared: bool, processes: bool
) -> Generator[Result, None, None]:
    # Nobody can have chosen a backend without importing joblib, which takes long.
    joblib = sys.modules.get("joblib")
    backend = (
        None
        if shared or joblib is None
        else joblib.parallel.get_active_backend(prefer="threads")[0]
    )
    if hasattr(backend, "client"):
        from ethocode.stats.cluster import on_cluster

        yield from on_cluster(vars(backend)["client"], task, items)
    elif joblib and backend and not getattr(backend, "uses_threads", False):
        yield from joblib.Parallel(_jobs.get() or -1, return_as="generator")(
            map(joblib.delayed(task), items)
        )
    elif (jobs := min(_jobs.get() or _cores(), len(items))) == 1:
        yield from map(task, items)
    elif processes:
        from joblib import Parallel, delayed, parallel_config

        with parallel_config("loky", inner_max_num_threads=1, max_nbytes=None):
            results = Parallel(jobs, batch_size=1, return_as="generator")(map(delayed(task), items))
        yield from results
    else:  # joblib's own threads poll every 10 ms, which many small calls would feel
        pool = ThreadPoolExecutor(jobs)
        try:
            yield from pool.map(task, items)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@cache
def _cores() -> int:
    """Return the cores that this process may use, within a container's or a scheduler's quota."""
    from joblib import cpu_count

    return int(cpu_count())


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
