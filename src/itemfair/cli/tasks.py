"""The commands that run many tasks, and how they end."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import itemfair
from itemfair.batch.options import without
from itemfair.batch.record import call_spec, check_spec_path
from itemfair.batch.spec import read_spec
from itemfair.cli import INTERRUPTED, SOME_FAILED
from itemfair.cli.flags import Command, with_flags
from itemfair.cli.progress import progress_bar
from itemfair.errors import InputError
from itemfair.execution import ExecutionKeywords, Failure, TasksFailed
from itemfair.options import EXECUTION, described, options_of
from itemfair.report.text.phrases import printable
from itemfair.storage.folder import check_folder

_MOST_FAILURES = 20
_WHERE = {name: each for name, each in described(itemfair.run).items() if each.topic == EXECUTION}


def _spec_command(only: str | None = None) -> Command:
    @with_flags(_WHERE)
    def command(spec: Path, /, *, out: Path | None = None, **where: Any) -> int:
        """
        Parameters
        ----------
        spec
            A TOML file, written by hand or with --save-spec.
        out
            The folder for the results, in which a second run resumes. By default the file's own
            out, or NAME-results beside it.
        """
        checked = read_spec(spec)
        if only not in (None, checked.command):
            raise InputError(f"{spec.name} is no simulation study.", "Use itemfair run.")
        return _carry_out(partial(itemfair.run, checked, out=out, **where), checked.folder(out))

    return command


def _call_command(function: Callable[..., Any]) -> Command:
    own = without(described(function), options_of(ExecutionKeywords))

    @with_flags(own | _WHERE)
    def command(*, out: Path | None = None, save_spec: Path | None = None, **given: Any) -> int:
        """
        Parameters
        ----------
        out
            A folder for the results. A second run resumes there.
        save_spec
            A TOML file to write, with which itemfair run repeats this.
        """

        def job(progress: Any) -> Any:
            result = function(**given, checkpoint=out, progress=progress)
            if out is not None:
                result.save(out)
            if save_spec is not None:
                spec = call_spec(function.__name__, {name: given[name] for name in own})
                itemfair.save_spec(spec, save_spec)
            return result

        if out is not None:
            check_folder(out, function.__annotations__["return"].FILES)
        if save_spec is not None:
            check_spec_path(save_spec)
        return _carry_out(job, out)

    return command


run, simulate = _spec_command(), _spec_command("simulate")
plan, validate = _call_command(itemfair.plan), _call_command(itemfair.validate)
replicate = _call_command(itemfair.replicate)


def _carry_out(job: Callable[..., Any], folder: Path | None) -> int:
    """Print the result of `job`, which saves to `folder`, and return the exit status."""
    try:
        with progress_bar("Running") as progress:
            result = job(progress=progress)
    except TasksFailed as error:
        return _report(error.failures)
    except KeyboardInterrupt:
        resume = "" if folder is None else " The same command resumes from here."
        print(f"itemfair: Interrupted.{resume}", file=sys.stderr)
        return INTERRUPTED
    print(result)
    if folder is not None:
        print(printable(f"\nSaved the results in {folder}"))
    return _report(result.failures) if result.failures else 0


def _report(failures: Sequence[Failure]) -> int:
    lines = [f"itemfair: {len(failures):,} failed:"]
    lines += [f"  {failure}" for failure in failures[:_MOST_FAILURES]]
    if len(failures) > _MOST_FAILURES:
        lines.append(f"  and {len(failures) - _MOST_FAILURES:,} more.")
    lines += [failure.trace for failure in failures if failure.trace][:1]
    print(printable("\n".join(lines)), file=sys.stderr)
    return SOME_FAILED
