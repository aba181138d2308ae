"""Doing one task, in whichever process it lands."""

import threading
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from itemfair.errors import InputError, ItemfairError
from itemfair.threads import one_thread

# Matplotlib's settings and the BLAS thread count belong to the process, not to a thread.
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Failure:
    """Why a task gave nothing. `trace` is empty unless the cause is a fault in the program."""

    message: str
    task: str = ""
    trace: str = ""
    is_input: bool = False

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        if isinstance(error, ItemfairError):
            return cls(str(error), is_input=isinstance(error, InputError))
        trace = "".join(traceback.format_exception(error))
        return cls(f"{type(error).__name__}: {error}", trace=trace)

    def named(self, task: str) -> "Failure":
        return replace(self, task=task)

    def __str__(self) -> str:
        return f"{self.task}: {self.message}" if self.task else self.message


DIED = Failure("Its process died each time it ran, perhaps for lack of memory.")


class TasksFailed(ItemfairError):
    """Some tasks failed, and no result can be given without them."""

    def __init__(self, failures: Sequence[Failure]) -> None:
        super().__init__(failures)
        self.failures = tuple(failures)

    def __str__(self) -> str:
        return f"{len(self.failures):,} of the tasks failed. The first was {self.failures[0]}"


def attempt(work: Callable[[Any], Any], task: Any) -> Any:
    """`work(task)` or its `Failure`, on one BLAS thread so that sums round alike everywhere."""
    with _ONE_AT_A_TIME, one_thread():
        try:
            return work(task)
        except Exception as error:
            return Failure.of(error)
