"""Run the parallel map's tasks on Dask workers.

joblib's Dask backend would send a task's data with every batch of items. Here they go once.
"""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import cloudpickle
import joblib
from distributed import Client, Future, KilledWorker, wait
from distributed.comm import CommClosedError

from ethocode.compute.code_version import code_checksum
from ethocode.core import InputError

_CONNECTION_TIMEOUT_S = 15
_ANSWER_TIMEOUT_S = 120  # a busy scheduler answers late
_LOOK_EVERY_S = 2
# The first worker may stand in a queue. One that was lost is restarted at once or not at all.
_WAIT_FOR_FIRST_WORKER_S = 1800
_WAIT_FOR_LOST_WORKERS_S = 60

_log = logging.getLogger("ethocode")


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Make the scheduler at this address joblib's backend."""
    with _without_dask_logs():
        try:
            client = Client(address, timeout=_CONNECTION_TIMEOUT_S)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}.") from error
        with client, joblib.parallel_config(backend="dask"):
            yield


def on_cluster(client: Client, task: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Yield the outputs in order. If the cluster fails, say how, in one message."""
    try:
        yield from _outputs(client, task, items)
    except KilledWorker as error:
        raise InputError(
            "One task stopped every Dask worker that tried it. They may need more memory."
        ) from error
    except Exception as error:
        is_lost = isinstance(error, CancelledError | CommClosedError | TimeoutError)
        if client.status == "running" and not is_lost:  # then it is the task's own error
            raise
        raise InputError(
            "The Dask scheduler has stopped answering. Start it again, or run without `scheduler`."
        ) from error


def _outputs(client: Client, task: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Yield the outputs in order. The task, with the data that it holds, is sent once.

    It is submitted and not scattered, so the scheduler can restore it if a worker stops.
    """
    _wait_for_a_worker(client, _WAIT_FOR_FIRST_WORKER_S)
    # Dask would look for its own keys and tasks inside plain items, so they travel as bytes.
    packed_items = [cloudpickle.dumps(item) for item in items]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared_task = client.submit(cloudpickle.loads, cloudpickle.dumps(task), pure=False)
        futures = _submit(client, packed_items, shared_task)
    try:
        for future in futures:
            yield cloudpickle.loads(_result(client, future))
    finally:
        if client.status == "running":
            client.cancel([*futures, shared_task])


def _result(client: Client, future: Future) -> bytes:
    """Wait for a task for as long as it takes, provided that there is a worker."""
    while not future.done():
        with suppress(TimeoutError):
            wait(future, timeout=_LOOK_EVERY_S)
        if not future.done():
            _wait_for_a_worker(client, _WAIT_FOR_LOST_WORKERS_S)
    packed_output: bytes = future.result()
    return packed_output


def _wait_for_a_worker(client: Client, seconds: float) -> None:
    """Return once the scheduler has a worker. Say that it has none, and give up in the end."""
    if _worker_addresses(client):
        return
    _log.warning("The Dask scheduler has no workers. Waiting up to %g s for one.", seconds)
    deadline = time.monotonic() + seconds
    while not _worker_addresses(client):
        if time.monotonic() > deadline:
            raise InputError(
                f"The Dask scheduler has had no workers for {seconds:g} s. Start some, or run "
                "without `scheduler`."
            )
        time.sleep(_LOOK_EVERY_S)


def _worker_addresses(client: Client) -> list[str]:
    """Ask the scheduler for its workers."""
    return list(client.nthreads(callback_timeout=_ANSWER_TIMEOUT_S))


@contextmanager
def _without_dask_logs() -> Iterator[None]:
    """Keep Dask from logging a traceback for each failure that our own message explains."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _submit(client: Client, packed_items: list[bytes], task: Future) -> list[Future]:
    """Start each worker on one item, and let the scheduler deal out the rest.

    Left to itself, it may pile a few tasks onto the one worker that already holds their data.
    """
    run = partial(_run_packed, code=code_checksum())
    first_round = [
        client.submit(run, item, task, pure=False, workers=[address], allow_other_workers=True)
        for address, item in zip(_worker_addresses(client), packed_items, strict=False)
    ]
    rest = client.map(run, packed_items[len(first_round) :], task=task, pure=False)
    return first_round + rest


def _run_packed(packed_item: bytes, task: Callable[[Any], Any], code: str) -> bytes:
    """Run one task on a worker, which must have the caller's code, or results would be mixed."""
    if code_checksum() != code:
        raise InputError(
            "A Dask worker has other code of ethocode than this computer. Install the same on "
            "all of them, and restart the workers."
        )
    output = task(cloudpickle.loads(packed_item))
    packed_output: bytes = cloudpickle.dumps(output)
    return packed_output
