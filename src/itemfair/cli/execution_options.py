"""The options that say where tasks run, and how the commands that run many of them end."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from itemfair.cli import INTERRUPTED, SOME_FAILED
from itemfair.cli.progress import progress_bar
from itemfair.cli.recording import recording_call
from itemfair.execution import Failure, TasksFailed

_MOST_FAILURES = 20
_WHERE = Parameter(group=Group.create_ordered("Where to run"))


@Parameter(name="*", negative="")
@dataclass(frozen=True, kw_only=True)
class ExecutionOptions:
    """The options of `Execution`, as they are typed on a command line."""

    workers: Annotated[int | None, _WHERE] = None
    """The number of local processes; by default one a core."""
    scheduler: Annotated[str | None, _WHERE] = None
    """The address of a Dask scheduler, in place of local processes."""

    def carry_out(self, job: Callable[..., Any], folder: Path | None) -> int:
        """Print the result of `job`, which saves to `folder`, and return the exit status."""
        from itemfair.report.text.phrases import printable

        try:
            with progress_bar("Running") as progress:
                result = job(**asdict(self), progress=progress)
        except TasksFailed as error:
            _report(error.failures)
            return SOME_FAILED
        except KeyboardInterrupt:
            resume = "" if folder is None else " The same command resumes from here."
            print(f"itemfair: Interrupted.{resume}", file=sys.stderr)
            return INTERRUPTED
        print(result)
        if folder is not None:
            print(printable(f"\nSaved the results in {folder}"))
        if result.failures:
            _report(result.failures)
            return SOME_FAILED
        return 0

    def call(
        self,
        function: Callable[..., Any],
        options: Mapping[str, Any],
        files: Iterable[str],
        out: Path | None,
        save_spec: Path | None,
    ) -> int:
        """Run the library `function` behind a command. With `out` it resumes and saves there."""
        from itemfair.storage.folder import check_folder

        def job(**execution: Any) -> Any:
            with recording_call(save_spec, function.__name__, options):
                result = function(**options, **execution, checkpoint=out)
                if out is not None:
                    result.save(out)
            return result

        if out is not None:
            check_folder(out, files)
        return self.carry_out(job, out)


def _report(failures: Sequence[Failure]) -> None:
    from itemfair.report.text.phrases import printable

    lines = [f"itemfair: {len(failures):,} failed:"]
    lines += [f"  {failure}" for failure in failures[:_MOST_FAILURES]]
    if len(failures) > _MOST_FAILURES:
        lines.append(f"  and {len(failures) - _MOST_FAILURES:,} more.")
    lines += [failure.trace for failure in failures if failure.trace][:1]
    print(printable("\n".join(lines)), file=sys.stderr)
