"""`itemfair validate`."""

from pathlib import Path

from itemfair.cli.execution_options import ExecutionOptions


def validate(
    *,
    replications: int = 200,
    cells: str | None = None,
    seed: int = 1,
    out: Path | None = None,
    save_spec: Path | None = None,
    execution: ExecutionOptions | None = None,
) -> int:
    """Simulate the validity grid: false flags, power and coverage of each method.

    Args:
        replications: Simulated studies a cell; a quarter as many at 50,000 people.
        cells: Names of cells with commas between, such as 822-null,5000-gap; all by default.
        seed: The seed of the simulation.
        out: A folder for validation.csv and results.json. A second run resumes there.
        save_spec: A TOML file to write, with which itemfair run repeats this.
    """
    from itemfair.batch import validate as batch

    options = {"cells": cells, "replications": replications, "seed": seed}
    return (execution or ExecutionOptions()).call(
        batch.validate, options, batch.FILES, out, save_spec
    )
