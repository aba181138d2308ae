"""Write the specification that repeats a command or a result."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from itemfair.api.results.item_result import ItemResult
from itemfair.batch.spec import FORMAT, read_spec, with_paths
from itemfair.data.source import ARRAY, FRAME, as_json
from itemfair.errors import InputError, opt, reaching
from itemfair.options import public

_HEADER = "# Run this with: itemfair run FILE. Checksum as written: {}\n"


def analysis_spec(
    verb: str,
    file: str | os.PathLike[str],
    load: Mapping[str, Any],
    options: Mapping[str, Any],
    save: Mapping[str, Any],
) -> dict[str, Any]:
    """The specification of `verb(load(file, **load), **options).save(folder, **save)`."""
    tables = {"load": _given(load), verb: _given(options)}
    if saving := _given(save):
        tables["save"] = saving
    return {"format": FORMAT, "command": "run", "files": [os.fspath(file)], **tables}


def call_spec(command: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The specification of a call of `replicate`, `validate` or `plan`."""
    return {"format": FORMAT, "command": command, "options": _given(options)}


def result_spec(result: ItemResult[Any], **save: Any) -> dict[str, Any]:
    """The specification that gives a result of `analyze` or `dif` again."""
    if result.study is None or not (source := result.study.source).is_file:
        origin = result.data.name if result.study else "a saved folder"
        raise InputError(
            f"A specification names files, and this result came from {origin}.", "Load a file."
        )
    files = dict(zip(source.other_sha256, source.paths[1:], strict=True))
    verb, by_method = result.VERB, {each.key["method"]: each for each in result.comparisons}
    calls = [result.shared_call(each, ["scale", "focal"]) for each in by_method.values()]
    first, *others = map(_given, calls)
    content = analysis_spec(verb, source.paths[0], source.options | files, first, save)
    return content | {verb: [first, *others] if others else first}


def spec_text(content: Mapping[str, Any], folder: str | os.PathLike[str] = ".") -> str:
    """`content` as checked TOML, with its paths made relative to the `folder` that will hold it."""

    def relative(name: Any) -> str:
        path = Path(name).expanduser()
        path = path.parent.resolve() / path.name
        base = Path(folder).expanduser().resolve()
        # No relative path leads to another drive.
        return Path(os.path.relpath(path, base) if path.drive == base.drive else path).as_posix()

    def moved(entry: Any) -> Any:
        if isinstance(entry, list):
            return [moved(each) for each in entry]
        return with_paths(entry, relative) if isinstance(entry, Mapping) else relative(entry)

    read_spec(content)
    with_files = ("files", "out", "load", "comparisons", "save")
    body = tomli_w.dumps({key: moved(v) if key in with_files else v for key, v in content.items()})
    return _stamped(body)


def check_spec_path(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that holds anything but a specification that itemfair wrote, unedited."""
    target = Path(path).expanduser()
    if target.suffix.lower() != ".toml":
        raise InputError(
            f"{target.name!r} does not end in .toml.", "Give a name that ends in .toml."
        )
    if os.path.lexists(target):
        with reaching(target):
            is_file = target.is_file() and not target.is_symlink()
            text = target.read_text(encoding="utf-8", errors="replace") if is_file else ""
        if text != _stamped(text.partition("\n")[2]):
            raise InputError(
                f"{target} exists, and itemfair did not write it or it has been edited since.",
                "Move it, or choose another name.",
            )
    return target


@public
def save_spec(source: Any, path: str | os.PathLike[str], **save: Any) -> Path:
    """Write a specification that `itemfair run` repeats, and never over someone else's file.

    Parameters
    ----------
    source : AnalysisResult, DifResult or dict
        A result that came from a file, or a specification as a dictionary.
    path : str or path
        The TOML file to write. The paths in it are relative to it.
    **save
        With a result, the options of its `save`.

    Returns
    -------
    pathlib.Path

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import itemfair
    >>> spec = {"format": 2, "design": {"n_people": [500, 1000]}, "dif": {"method": "mh"}}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = itemfair.save_spec(spec, pathlib.Path(folder, "study.toml"))
    ...     print(path.read_text().splitlines()[1])
    format = 2
    """
    if save and isinstance(source, Mapping):
        raise InputError(f"{', '.join(save)} came beside a dictionary.", "Put it under its save.")
    target = check_spec_path(path)
    content = source if isinstance(source, Mapping) else result_spec(source, **save)
    text = spec_text(content, target.parent)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.", "Choose another.") from error
    return target


def _stamped(body: str) -> str:
    return _HEADER.format(hashlib.sha256(body.encode()).hexdigest()[:12]) + body


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        """TOML has no null. Among codes and labels it means a blank."""
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        if isinstance(value, list):
            return [plain(each) for each in value]
        return "blank" if value is None else value

    given = {
        name: float(value) if isinstance(value, float) else plain(as_json(value))
        for name, value in with_paths(options, os.fspath).items()
        if value is not None
    }
    for name, value in given.items():
        if value in (FRAME, ARRAY):
            raise InputError(
                f"A specification cannot hold {opt(name)}, which came from no file.",
                "Save it as a file.",
            )
    return given
