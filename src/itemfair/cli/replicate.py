"""`itemfair replicate`."""

from pathlib import Path

from itemfair.cli.execution_options import ExecutionOptions


def replicate(
    paper: str,
    /,
    *,
    replications: int = 100,
    out: Path | None = None,
    seed: int = 0,
    save_spec: Path | None = None,
    execution: ExecutionOptions | None = None,
) -> int:
    """Run a published simulation again, and set its tables beside the paper's.

    Args:
        paper: miller-oshima, for the two-stage study of Miller and Oshima (1992).
        replications: How many times to run the whole study.
        out: A folder for the tables, results.json and the plot. A second run resumes there.
        seed: The same seed gives the same tables, with any number of workers.
        save_spec: A TOML file to write, with which itemfair run repeats this.
    """
    from itemfair.api import replicate as api

    options = {"paper": paper, "replications": replications, "seed": seed}
    return (execution or ExecutionOptions()).call(api.replicate, options, api.FILES, out, save_spec)
