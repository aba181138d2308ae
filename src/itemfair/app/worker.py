"""A process that does one session's work, so that the page stays live and a run can be stopped."""

import asyncio
import multiprocessing
import shutil
import signal
import tempfile
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from itemfair.app.jobs import Job, Say
from itemfair.errors import ItemfairError


class Worker:
    """Takes one job at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_work, args=(far_end, self._folder), daemon=True)
        self._process.start()
        far_end.close()

    async def run(self, job: Job, tell: Callable[[str], Awaitable[None]]) -> Any:
        """The job's result. Any failure is an `ItemfairError`."""
        pipe = self._pipe
        try:
            await asyncio.to_thread(pipe.send, job)
            while True:
                kind, value = await asyncio.to_thread(pipe.recv)
                if kind == "done":
                    return value
                if kind == "failed":
                    raise value
                await tell(value)
        except (EOFError, OSError) as error:
            self.restart()
            raise ItemfairError(
                "The work broke off, perhaps for lack of memory. Try fewer columns or people."
            ) from error

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def restart(self) -> None:
        self.stop()
        self._start()


def _work(pipe: Any, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tempfile.tempdir = str(folder)
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_attempt(pipe.recv(), lambda text: pipe.send(("doing", text))))
    # The app was killed, and cannot tidy up itself.
    shutil.rmtree(folder, ignore_errors=True)


def _attempt(job: Job, say: Say) -> tuple[str, Any]:
    try:
        return "done", job(say)
    except ItemfairError as error:
        return "failed", error
    except Exception as error:
        traceback.print_exc()
        text = f"itemfair failed ({error!r}). The app's terminal window has the details."
        return "failed", ItemfairError(text)
