"""A progress bar on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from itemfair.errors import ItemfairError
from itemfair.execution import Progress


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task(description, total=None)
        try:
            yield lambda done, total: bar.update(task, completed=done, total=total)
        except ItemfairError:
            bar.remove_task(task)
            raise
