"""Where tasks run. No result depends on these options."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

from itemfair.errors import InputError, check_count, opt

Progress = Callable[[int, int], None]
"""Called with the number of tasks done and the number known so far."""


class ExecutionKeywords(TypedDict, total=False):
    """The keywords of `Execution`, as the functions that run many tasks take them."""

    workers: int | None
    scheduler: str | None
    checkpoint: str | os.PathLike[str] | None
    progress: Progress | None


@dataclass(frozen=True)
class Execution:
    """`workers` local processes, by default one a core, or the workers of a Dask `scheduler`.

    `checkpoint` is a folder in which finished tasks are kept, so that a second call resumes.
    """

    workers: int | None = None
    scheduler: str | None = None
    checkpoint: str | os.PathLike[str] | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.scheduler is not None and not self.scheduler.strip():
            raise InputError(
                f"{opt('scheduler')} is empty.", "Give the address that dask scheduler prints."
            )
        if self.workers is not None:
            check_count("workers", self.workers, 1)
            if self.scheduler is not None:
                raise InputError(
                    f"{opt('workers')} counts local processes, and a scheduler has its own.",
                    "Leave one out.",
                )

    def report(self, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(done, total)
