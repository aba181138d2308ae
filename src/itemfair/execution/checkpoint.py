"""Keep each finished task, as JSON in one SQLite file, so that an interrupted run resumes."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from itemfair.errors import InputError
from itemfair.execution.dispatch import as_finished
from itemfair.execution.options import Execution
from itemfair.execution.records import task_key
from itemfair.execution.worker import Failure, TasksFailed

Task = TypeVar("Task")

CHECKPOINT = ".itemfair-checkpoint.sqlite"


def run_tasks(
    work: Callable[[Task], Any],
    tasks: Sequence[Task],
    execution: Execution,
    *,
    name: Callable[[Task], str] = str,
    failures: list[Failure] | None = None,
) -> Iterator[tuple[Task, Any]]:
    """Run the tasks that the checkpoint lacks, then give each with its outcome, in order.

    A task and its outcome are plain JSON, and the task holds all that decides the outcome, its
    seed included. Outcomes are read back one at a time, fresh ones like resumed ones.

    Failed tasks are left out and added to `failures`. With no such list, or if all fail,
    `TasksFailed` is raised once the others have finished.
    """

    def key(task: Task) -> str:
        return task_key(work.__module__, work.__qualname__, task)

    with _opened(execution) as store:

        def saved(task: Task) -> tuple[str] | None:
            return store.execute("SELECT outcome FROM tasks WHERE key = ?", [key(task)]).fetchone()

        pending = [place for place, task in enumerate(tasks) if saved(task) is None]
        resumed, failed = len(tasks) - len(pending), {}
        execution.report(resumed, len(tasks))
        with closing(as_finished(work, ((k, tasks[k]) for k in pending), execution)) as outcomes:
            for done, (place, outcome) in enumerate(outcomes, resumed + 1):
                if isinstance(outcome, Failure):
                    failed[place] = outcome.named(name(tasks[place]))
                else:
                    row = key(tasks[place]), json.dumps(outcome, separators=(",", ":"))
                    store.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?)", row)
                execution.report(done, len(tasks))
        in_order = [failed[place] for place in sorted(failed)]
        if failures is not None and len(failed) < len(tasks):
            failures += in_order
        elif failed:
            raise TasksFailed(in_order)
        for task in tasks:
            if found := saved(task):
                yield task, json.loads(found[0])


@contextmanager
def _opened(execution: Execution) -> Iterator[sqlite3.Connection]:
    """Without a folder, SQLite uses a temporary file that it removes itself."""
    folder = None if execution.checkpoint is None else Path(execution.checkpoint).expanduser()
    path = None if folder is None else folder / CHECKPOINT
    created: list[Path] = []
    if path is not None:
        try:
            if path.is_symlink():
                raise InputError(f"{path} is a link.", "Remove it, or choose another folder.")
            created = [each for each in (path, *path.parents) if not each.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot write to {folder}: {error.strerror}.", "Choose another folder."
            ) from error
    is_empty = False
    try:
        with closing(sqlite3.connect(path or "", isolation_level=None, timeout=60)) as store:
            store.execute("PRAGMA trusted_schema = OFF")
            store.execute("CREATE TABLE IF NOT EXISTS tasks (key TEXT PRIMARY KEY, outcome TEXT)")
            try:
                yield store
            finally:
                is_empty = not store.total_changes
    except (sqlite3.Error, json.JSONDecodeError) as error:
        raise InputError(
            f"Cannot keep finished tasks in {path or 'a temporary file'}: {error}.",
            "If the file is damaged, delete it to start afresh; otherwise choose another folder.",
        ) from error
    finally:
        if is_empty and created:
            with suppress(OSError):
                created[0].unlink()
                for each in created[1:]:
                    each.rmdir()
