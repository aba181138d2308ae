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


def _on_cores(
    work: Callable[[Any], Any], tasks: Iterator[tuple[Tag, Any]], workers: int
) -> Iterator[tuple[Tag, Any]]:
    """Uses joblib's pool directly, since `joblib.Parallel` gives up when one process dies."""
    from joblib.externals.loky import get_reusable_executor

    first = list(islice(tasks, workers))
    if not first:
        return
    workers, tasks = len(first), chain(iter(first), tasks)
    del first
    env = {f"{name}_THREADS": "1" for name in _THREAD_COUNTS}

    def pool() -> Any:
        """The running pool, or a new one in place of a broken one."""
        return get_reusable_executor(workers, timeout=_IDLE_SECONDS, env=env)

    def submit(task: Any) -> Future[Any]:
        try:
            return pool().submit(attempt, work, task)
        except BrokenExecutor:
            return pool().submit(attempt, work, task)

    running: dict[Future[Any], tuple[Tag, Any]] = {}
    suspects: list[tuple[Tag, Any]] = []
    try:
        while True:
            if not suspects:
                for tag, task in islice(tasks, 2 * workers - len(running)):
                    running[submit(task)] = tag, task
            if not running and not suspects:
                return
            # A death takes all running tasks with it. Running each alone shows which one kills.
            alone = not running
            if alone:
                tag, task = suspects.pop()
                running[submit(task)] = tag, task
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
            pool().shutdown(kill_workers=True)
