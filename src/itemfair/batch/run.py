"""`itemfair.run`: carry out a saved specification."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from itemfair.batch.analyses import run_analyses
from itemfair.batch.spec import AnalysesSpec, CallSpec, Spec, StudySpec, read_spec
from itemfair.batch.study import FILES, run_study
from itemfair.execution import Execution, ExecutionKeywords, Progress
from itemfair.storage.folder import check_folder


def run(
    spec: Spec | Mapping[str, Any] | str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Any:
    """Carry out a specification of any command, and save its results.

    Args:
        spec: A TOML file, or a dictionary of the same form.
        out: The folder for the results. By default the specification's `out`, or else
            NAME-results beside NAME.toml. A second call with the same folder resumes.
        workers: The number of local processes; by default one a core.
        scheduler: The address of a Dask scheduler, in place of local processes.
        progress: Called with the number of tasks done and the number known so far.

    The result is the same wherever it runs. Its `.failures` lists the tasks that gave nothing.
    """
    spec = read_spec(spec)
    folder = spec.folder(out)
    execution = ExecutionKeywords(
        workers=workers, scheduler=scheduler, checkpoint=folder, progress=progress
    )
    if isinstance(spec, AnalysesSpec):
        return run_analyses(spec, folder, Execution(**execution))
    if isinstance(spec, StudySpec):
        check_folder(folder, FILES)
        result = run_study(spec, Execution(**execution))
    else:
        assert isinstance(spec, CallSpec)
        check_folder(folder, import_module(spec.function.__module__).FILES)
        result = spec.function(**spec.options, **execution)
    result.save(folder)
    return result
