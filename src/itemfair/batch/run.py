"""`itemfair.run`: carry out a saved specification."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

from itemfair.api.results.batch import BatchResult
from itemfair.api.results.simulation import SimulationResult, TaskResult
from itemfair.batch.analyses import run_analyses
from itemfair.batch.spec import AnalysesSpec, CallSpec, Spec, StudySpec, read_spec
from itemfair.batch.study import run_study
from itemfair.execution import Execution, Progress
from itemfair.options import EXECUTION, Option, public
from itemfair.storage.folder import check_folder


@public
def run(
    spec: Spec | Mapping[str, Any] | str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    workers: Annotated[int | None, Option(EXECUTION)] = None,
    scheduler: Annotated[str | None, Option(EXECUTION)] = None,
    progress: Progress | None = None,
) -> BatchResult | TaskResult:
    """Carry out a specification of any command, and save its results.

    Parameters
    ----------
    spec : path or dict
        A TOML file, or a dictionary of the same form.
    out : str or path, optional
        The folder for the results, in which a second run resumes. By default the specification's
        own out, or else NAME-results beside NAME.toml.
    workers : int, optional
        The number of local processes; by default one a core.
    scheduler : str, optional
        The address of a Dask scheduler, in place of local processes.
    progress : callable, optional
        Called with the number of tasks done and the number known so far.

    Returns
    -------
    BatchResult, or the result of the specification's command
        It is the same wherever it runs. Its `failures` lists the tasks that gave nothing.

    Examples
    --------
    >>> import tempfile
    >>> import itemfair
    >>> spec = {"format": 2, "replications": 10, "design": {"n_items": [8, 12]}, "dif": {}}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result = itemfair.run(spec, out=folder, workers=1)
    >>> result.table.filter(measure="false_flags")["n_items"].to_list()
    [8, 12]
    """
    spec = read_spec(spec)
    folder = spec.folder(out)
    execution = Execution(workers, scheduler, folder, progress)
    if isinstance(spec, AnalysesSpec):
        return run_analyses(spec, folder, execution)
    if isinstance(spec, StudySpec):
        check_folder(folder, SimulationResult.FILES)
        result: TaskResult = run_study(spec, execution)
    else:
        assert isinstance(spec, CallSpec)
        check_folder(folder, spec.function.__annotations__["return"].FILES)
        result = spec.function(**spec.options, **vars(execution))
    result.save(folder)
    return result
