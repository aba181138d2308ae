"""Running a session's jobs in the background, and reporting how they went."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shiny import reactive

from itemfair.app.jobs import Job
from itemfair.app.worker import Worker
from itemfair.errors import ItemfairError


class Runner:
    """A new job takes the place of the one that is running. `doing` is empty while none is."""

    def __init__(self, folder: Path) -> None:
        self.doing = reactive.Value("")
        self._worker = Worker(folder)
        self._task: asyncio.Task[None] | None = None

    def start(self, job: Job, done: Callable[[Any], object], failed: Callable[[Any], None]) -> None:
        self.cancel()
        self.doing.set("Starting")
        self._task = asyncio.create_task(self._run(job, done, failed))

    def cancel(self) -> None:
        if self._task is not None:
            self._task.cancel()
            self._task = None
            self._worker.restart()
            self.doing.set("")

    def close(self) -> None:
        if self._task is not None:
            self._task.cancel()
        self._worker.stop()

    async def _run(
        self, job: Job, done: Callable[[Any], object], failed: Callable[[Any], None]
    ) -> None:
        async def tell(text: str) -> None:
            await _publish(lambda: self.doing.set(text))

        def finish() -> None:
            self._task = None
            self.doing.set("")
            report(outcome)

        try:
            report, outcome = done, await self._worker.run(job, tell)
        except ItemfairError as error:
            report, outcome = failed, error
        await _publish(finish)


async def _publish(change: Callable[[], object]) -> None:
    """Change reactive values from outside Shiny's own loop."""
    async with reactive.lock():
        with reactive.isolate():
            change()
        await reactive.flush()
