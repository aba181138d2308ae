"""`--save-spec`: a path that is taken is refused before a command runs, and written after."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from itemfair.cli.output_options import OutputOptions
from itemfair.cli.study_options import StudyOptions


@contextmanager
def recording_call(path: Path | None, command: str, options: Mapping[str, Any]) -> Iterator[None]:
    if path is None:
        yield
        return
    from itemfair.batch.record import call_spec, check_spec_path, save_spec

    check_spec_path(path)
    yield
    save_spec(call_spec(command, options), path)


@contextmanager
def recording_analysis(
    path: Path | None,
    verb: str,
    file: Path,
    reading: StudyOptions,
    options: Mapping[str, Any],
    output: OutputOptions | None,
) -> Iterator[None]:
    if path is None:
        yield
        return
    from itemfair.batch.record import analysis_spec, check_spec_path, save_spec

    check_spec_path(path)
    yield
    save = asdict(output or OutputOptions())
    del save["out"]
    save["report"] = False if save.pop("no_report") else None
    save_spec(analysis_spec(verb, file, asdict(reading), options, save), path)
