"""`itemfair simulate`."""

from pathlib import Path

from itemfair.cli.execution_options import ExecutionOptions
from itemfair.cli.run import run
from itemfair.errors import InputError


def simulate(
    spec: Path, /, *, out: Path | None = None, execution: ExecutionOptions | None = None
) -> int:
    """Run a simulation study: false-flag rates and power of any methods on a crossed design.

    Args:
        spec: A TOML file with a table [design], and tables [dif] or [analyze] for the methods.
        out: The folder for the results; by default the file's own out, or NAME-results beside it.
    """
    from itemfair.batch.spec import read_spec

    if read_spec(spec).command != "simulate":
        raise InputError(f"{spec.name} is no simulation study. Carry it out with itemfair run.")
    return run(spec, out=out, execution=execution)
