"""Run tasks on local cores or on a cluster, and give each outcome as it comes."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import chain, islice
from typing import Any, TypeVar

from itemfair.execution.options import Execution
from itemfair.execution.worker import DIED, attempt

Tag = TypeVar("Tag")

_THREAD_COUNTS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "POLARS_MAX")
_IDLE_SECONDS = 60


def as_finished(
    work: Callable[[Any], Any], tasks: Iterable[tuple[Tag, Any]], execution: Execution
) -> Generator[tuple[Tag, Any], None, None]:
    """For each (tag, task), the tag with `work(task)` or a `Failure`, in the order of finishing.

    Only a few tasks a worker are drawn ahead, so `tasks` may make large ones as it goes.
    """
    tasks = iter(tasks)
    if execution.scheduler is not None:
        from itemfair.execution.cluster import on_cluster

        yield from on_cluster(work, tasks, execution.scheduler)
        return
    from joblib import cpu_count

    workers = execution.workers or cpu_count()
    if workers == 1:
        yield from ((tag, attempt(work, task)) for tag, task in tasks)
    else:
        yield from _on_cores(work, tasks, workers)


class _Pool:
    """joblib's process pool, replaced whenever a death has broken it.

    `joblib.Parallel` would give up at the first death, and its pool belongs to the whole program.
    """

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._executor = self._start()

    def _start(self) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        env = {f"{name}_THREADS": "1" for name in _THREAD_COUNTS}
        return ProcessPoolExecutor(self._workers, timeout=_IDLE_SECONDS, env=env)

    def submit(self, work: Callable[[Any], Any], task: Any) -> Future[Any]:
        try:
            return self._executor.submit(attempt, work, task)
        except BrokenExecutor:
            self._executor = self._start()
            return self._executor.submit(attempt, work, task)

    def kill(self) -> None:
        self._executor.shutdown(kill_workers=True)


_IDLE: dict[int, _Pool] = {}
"""Pools by size, kept for the next call since a process takes seconds to load the libraries."""


def _on_cores(
    work: Callable[[Any], Any], tasks: Iterator[tuple[Tag, Any]], workers: int
) -> Iterator[tuple[Tag, Any]]:
    first = list(islice(tasks, workers))
    if not first:
        return
    workers, tasks = len(first), chain(iter(first), tasks)
    del first
    pool = _IDLE.pop(workers, None) or _Pool(workers)
    running: dict[Future[Any], tuple[Tag, Any]] = {}
    suspects: list[tuple[Tag, Any]] = []
    try:
        while True:
            if not suspects:
                for tag, task in islice(tasks, 2 * workers - len(running)):
                    running[pool.submit(work, task)] = tag, task
            if not running and not suspects:
                return
            # A death takes all running tasks with it. Running each alone shows which one kills.
            alone = not running
            if alone:
                tag, task = suspects.pop()
                running[pool.submit(work, task)] = tag, task
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                tag, task = running.pop(future)
                if not isinstance(future.exception(), BrokenExecutor):
                    yield tag, future.result()
                elif alone:
                    yield tag, DIED
                else:
                    suspects.append((tag, task))
    finally:
        if running:
            pool.kill()
        else:
            _IDLE[workers] = pool
