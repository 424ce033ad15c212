"""Run the parallel map's tasks on Dask workers."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import cloudpickle
import joblib
from distributed import Client
from threadpoolctl import threadpool_limits

from ethocode.checks import InputError

_PATIENCE = 15


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Make the scheduler at this address joblib's backend."""
    try:
        client = Client(address, timeout=_PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}.") from error
    with client, joblib.parallel_config(backend="dask"):
        yield


def on_cluster(client: Any, task: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Yield the results in order. The task, with the data that it holds, is sent once.

    It is submitted and not scattered, so the scheduler can restore it if a worker stops.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(_Holder, cloudpickle.dumps(task), pure=False)
        # Dask would look for its own keys and tasks inside plain items.
        futures = client.map(
            _run, [cloudpickle.dumps(item) for item in items], holder=shared, pure=False
        )
    try:
        for future in futures:
            yield cloudpickle.loads(future.result())
    finally:
        client.cancel([*futures, shared])


class _Holder:
    """Travels between workers as bytes, and is unpacked once on each."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        self.task: Callable[[Any], Any] | None = None

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Holder, (self.packed,)

    def __sizeof__(self) -> int:
        # Dask would otherwise pile the tasks onto the one worker that has the data.
        return 1


def _run(item: bytes, holder: _Holder) -> bytes:
    if holder.task is None:
        holder.task = cloudpickle.loads(holder.packed)
        threadpool_limits(1, user_api="blas")
    packed: bytes = cloudpickle.dumps(holder.task(cloudpickle.loads(item)))
    return packed
