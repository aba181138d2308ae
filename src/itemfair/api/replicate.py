"""`itemfair.replicate`: run a published simulation again."""

from typing import Any, Literal, Unpack

import numpy as np

from itemfair.api.results.simulation import ReplicationResult
from itemfair.errors import check_count, choose
from itemfair.execution import Execution, ExecutionKeywords, Failure, run_tasks
from itemfair.options import public
from itemfair.simulation.miller_oshima import Replication, replicate_once
from itemfair.simulation.miller_oshima_tables import summarise

PAPERS = ("miller-oshima",)
MAX_REPLICATIONS = 20_000


@public
def replicate(
    paper: Literal["miller-oshima"],
    *,
    replications: int = 100,
    seed: int = 0,
    **execution: Unpack[ExecutionKeywords],
) -> ReplicationResult:
    """Run a published simulation again, and set its tables beside the paper's.

    Parameters
    ----------
    paper : {"miller-oshima"}
        The baseline and 24 conditions of Miller and Oshima (1992).
    replications : int, default 100
        How many times to run the whole study, each with new items.
    seed : int, default 0
        The same seed gives the same tables, with any number of workers.
    **execution
        `workers`, `scheduler` and `progress` as in `run`, and a `checkpoint` folder to resume in.

    Returns
    -------
    ReplicationResult
        With `table1`, `table2`, `table3` and `contrasts`.

    References
    ----------
    .. [1] Miller, M. D., and Oshima, T. C. (1992). Effect of sample size, number of biased items,
       and magnitude of bias on a two-stage item bias estimation method. Applied Psychological
       Measurement, 16, 381-388.

    Examples
    --------
    >>> import itemfair
    >>> result = itemfair.replicate("miller-oshima", replications=1, workers=1)
    >>> result.table2.select("n_focal", "bias", "percent_biased").n_unique()
    24
    """
    choose("paper", paper, PAPERS)
    check_count("replications", replications, 1, MAX_REPLICATIONS)
    seed = check_count("seed", seed, 0)
    failures: list[Failure] = []
    outcomes = run_tasks(
        _replicate,
        [(seed, number) for number in range(replications)],
        Execution(**execution),
        name=lambda task: f"replication {task[1] + 1}",
        failures=failures,
    )
    finished = [Replication(*map(np.array, arrays)) for _, arrays in outcomes]
    settings = {"paper": PAPERS[0], "replications": len(finished), "seed": seed}
    return ReplicationResult(*summarise(finished), settings=settings, failures=tuple(failures))


def _replicate(task: tuple[int, int]) -> list[Any]:
    seed, number = task
    found = replicate_once(np.random.SeedSequence(seed, spawn_key=(number,)))
    return [found.baseline.tolist(), found.counts.tolist()]
