"""The one place that hands work to other processes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from itemfair.errors import InputError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

Progress = Callable[[int, int], None]
"""Called with the number of tasks done and the number in all."""


def run_tasks(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    *,
    workers: int | None = None,
    progress: Progress | None = None,
) -> list[Outcome]:
    """Return `work(task)` for every task, in order. `workers=None` uses every core.

    A task carries its own seed, so the outcomes do not depend on the number of workers.
    """
    from joblib import Parallel, delayed

    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}. Give 1 or more, or leave it out to use all cores.")
    parallel = Parallel(n_jobs=workers or -1, return_as="generator")
    outcomes = []
    for outcome in parallel(delayed(work)(task) for task in tasks):
        outcomes.append(outcome)
        if progress is not None:
            progress(len(outcomes), len(tasks))
    return outcomes
