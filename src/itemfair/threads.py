"""Keep linear algebra on one thread while an analysis runs.

The matrices are small, and NumPy and SciPy each bring a pool of threads that spin while the other
works. On two cores that makes a fit three times slower.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_LOCK = threading.Lock()
_RESTORE = ExitStack()
_users = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """A context or decorator. The limit is the process's, so the last user to leave lifts it."""
    global _users
    with _LOCK:
        if not _users:
            _RESTORE.enter_context(_thread_pools().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _LOCK:
            _users -= 1
            if not _users:
                _RESTORE.close()


@cache
def _thread_pools() -> Any:
    # The controller sees only libraries that are loaded, and SciPy brings a BLAS of its own.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
