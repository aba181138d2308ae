"""`itemfair replicate`."""

from pathlib import Path

from itemfair.cli.progress import progress_bar


def replicate(
    paper: str,
    /,
    *,
    replications: int = 100,
    out: Path | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> None:
    """Run a published simulation again, and set its tables beside the paper's.

    Args:
        paper: miller-oshima, for the two-stage study of Miller and Oshima (1992).
        replications: How many times to run the whole study.
        out: A folder for the tables, results.json and the plot.
        seed: The same seed gives the same tables, with any number of workers.
        workers: The number of processes; by default one a core.
    """
    from itemfair.api import replicate as api
    from itemfair.report.folder import check_folder

    if out is not None:
        check_folder(out, api.FILES)
    with progress_bar("Replications") as progress:
        result = api.replicate(
            paper, replications=replications, seed=seed, workers=workers, progress=progress
        )
    print(result)
    if out is not None:
        print(f"\nSaved {', '.join(api.FILES)} in {result.save(out)}")
