"""Run tasks on a Dask cluster. A task carries all that it needs, so no disk need be shared."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from itemfair.errors import InputError, ItemfairError, opt
from itemfair.execution.records import build
from itemfair.execution.worker import DIED, attempt

Tag = TypeVar("Tag")

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 60
_POLL_SECONDS = 1


def on_cluster(
    work: Callable[[Any], Any], tasks: Iterator[tuple[Tag, Any]], address: str
) -> Iterator[tuple[Tag, Any]]:
    """Dask itself runs the tasks of a lost worker again on the others."""
    try:
        from distributed import Client, KilledWorker, wait
    except ImportError as error:
        raise InputError(
            f"{opt('scheduler')} needs Dask.", 'In the repository, run: pip install ".[cluster]"'
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}).",
            "Start one with dask scheduler, and give the address that it prints.",
            address,
            "scheduler",
        ) from error

    def submit(task: Any) -> Any:
        with warnings.catch_warnings():
            # Data that pass through the scheduler survive a worker's death; scattered data do not.
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(_attempt_there, build(), pickle.dumps((work, task)), pure=False)

    def outcome(future: Any) -> Any:
        try:
            return future.result()
        except KilledWorker:
            return DIED

    running: dict[Any, Tag] = {}
    counted = staffed = time.monotonic()
    with client, _explained(address):
        n_workers = len(client.nthreads())
        while True:
            for tag, task in islice(tasks, max(2 * n_workers + 1 - len(running), 0)):
                running[submit(task)] = tag
            if not running:
                return
            with suppress(TimeoutError), client.as_current():
                wait(list(running), timeout=_POLL_SECONDS, return_when="FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                yield running.pop(future), outcome(future)
            if (now := time.monotonic()) - counted >= _POLL_SECONDS:
                n_workers, counted = len(client.nthreads()), now
                staffed = now if n_workers else staffed
                if now - staffed > NO_WORKER_SECONDS:
                    raise ItemfairError(
                        f"The scheduler at {address} has had no worker for {NO_WORKER_SECONDS} "
                        f"seconds. Start some with dask worker {address}, and run this again."
                    )


@contextmanager
def _explained(address: str) -> Iterator[None]:
    """A task's own errors come back as a `Failure`, so what is raised here is the cluster's."""
    try:
        yield
    except ItemfairError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise ItemfairError(
            f"The cluster at {address} failed. Check that the scheduler runs, and that it and "
            f"every worker have this itemfair; then run this again. {type(error).__name__}: {cause}"
        ) from error


def _attempt_there(expected: str, parcel: bytes) -> Any:
    if build() != expected:
        raise ItemfairError(
            f"A worker has itemfair {build()}, and this machine has {expected}. Install the same "
            "one everywhere, and restart the workers."
        )
    return attempt(*pickle.loads(parcel))
