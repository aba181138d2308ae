"""`itemfair validate`."""

from pathlib import Path

from itemfair.cli.progress import progress_bar

FILES = ("validation.csv", "results.json")


def validate(
    *,
    replications: int = 200,
    cells: str | None = None,
    seed: int = 1,
    workers: int | None = None,
    out: Path | None = None,
) -> None:
    """Simulate the validity grid: false flags, power and coverage of each method.

    Args:
        replications: Simulated studies a cell; a quarter as many at 50,000 people.
        cells: Names of cells with commas between, such as 822-null,5000-gap; all by default.
        seed: The seed of the simulation.
        workers: Processes to use; all cores by default.
        out: A folder for validation.csv and results.json.
    """
    from itemfair.report import validation
    from itemfair.report.files import csv_writer, results_writer
    from itemfair.report.folder import check_folder, write_folder
    from itemfair.report.terminal import as_text
    from itemfair.simulation.validation import CELLS, run_grid

    if out is not None:
        check_folder(out, FILES)
    with progress_bar("Simulating") as progress:
        names = None if cells is None else cells.split(",")
        grid = run_grid(
            names, replications=replications, seed=seed, workers=workers, progress=progress
        )
    if out is not None:
        designs = {name: CELLS[name] for name in grid["cell"]}
        settings = {"replications": replications, "seed": seed, "cells": designs}
        writers = csv_writer(grid), results_writer("validate", None, settings, {"grid": grid})
        write_folder(out, dict(zip(FILES, writers, strict=True)))
    print(as_text(validation.blocks(grid)))
