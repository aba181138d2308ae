"""`itemfair run`."""

from functools import partial
from pathlib import Path

from itemfair.cli.execution_options import ExecutionOptions


def run(
    spec: Path, /, *, out: Path | None = None, execution: ExecutionOptions | None = None
) -> int:
    """Carry out a saved specification, such as many files and comparisons. A second run resumes.

    Args:
        spec: A TOML file, written by hand or with --save-spec.
        out: The folder for the results; by default the file's own out, or NAME-results beside it.
    """
    from itemfair.batch import run as batch

    checked = batch.read_spec(spec)
    job = partial(batch.run, checked, out=out)
    return (execution or ExecutionOptions()).carry_out(job, checked.folder(out))
