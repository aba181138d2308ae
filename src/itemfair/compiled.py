"""How every kernel is compiled: on first use, and once for each installation."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_kernels: set[object] = set()


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with a cache, which lies beside the code or else in the user's cache folder."""

    def compiled(function: Function) -> Any:
        try:
            dispatcher = njit(cache=True, **options)(function)
        except RuntimeError:
            # Neither place can be written to, as in a read-only container.
            dispatcher = njit(**options)(function)
        _kernels.add(dispatcher)
        return dispatcher

    return compiled


@cache
def _announce() -> None:
    logging.getLogger("itemfair").info("Compiling for this machine; later runs will be quicker.")


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] in _kernels:
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
