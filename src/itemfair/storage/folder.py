"""Write a result folder whole or not at all, and never over someone else's file.

A manifest in the folder lists each file that itemfair wrote there, with its hash. Only a file
that still has that hash may be replaced or removed.
"""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from itemfair.data.source import file_hash
from itemfair.errors import InputError

MANIFEST = ".itemfair.json"

Writer = Callable[[Path], object]
"""Writes one file at the path that it is given."""


def write_folder(
    folder: str | os.PathLike[str],
    writers: Mapping[str, Writer],
    *,
    inputs: Iterable[str] = (),
    keep: bool = False,
) -> Path:
    """Write every file of `writers`, by name. The rest of an earlier result goes, unless `keep`."""
    target = Path(folder).expanduser()
    inputs = tuple(inputs)
    check_folder(target, writers, inputs=inputs)
    created = [path for path in (target, *target.parents) if not path.exists()]
    try:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".itemfair-", dir=target) as scratch:
            _replace_files(target, Path(scratch), writers, inputs, keep)
    except BaseException as error:
        with suppress(OSError):
            for path in created:
                path.rmdir()
        if isinstance(error, OSError):
            raise InputError(
                f"Cannot write to {target}: {error.strerror or error}. Nothing was changed.",
                "Close any program that has these files open, or choose another folder.",
            ) from error
        raise
    return target


def check_folder(
    folder: str | os.PathLike[str], names: Iterable[str], *, inputs: Iterable[str] = ()
) -> None:
    """Refuse a folder in which writing `names` would destroy something."""
    target = Path(folder).expanduser()
    if os.path.lexists(target) and not target.is_dir():
        raise InputError(f"{target} is a file.", "Name a folder for the results.")
    own = _own_files(target)
    for path in (target / name for name in names):
        if _is_input(path, inputs):
            raise InputError(f"{path} is an input of this analysis.", "Choose another folder.")
        if os.path.lexists(path) and path.name not in own:
            raise InputError(
                f"{path} exists, and itemfair did not write it or it has been edited since.",
                "Move it, or choose another folder.",
            )


def _replace_files(
    target: Path, scratch: Path, writers: Mapping[str, Writer], inputs: tuple[str, ...], keep: bool
) -> None:
    new, old = scratch / "new", scratch / "old"
    new.mkdir()
    old.mkdir()
    for name, write in writers.items():
        write(new / name)
    hashes = {name: file_hash(new / name) for name in writers}
    manifest = {"format": 1, "files": _manifest(target) | hashes if keep else hashes}
    (new / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")

    outdated = [name for name in _own_files(target) if not _is_input(target / name, inputs)]
    outdated = [name for name in outdated if name in writers or not keep]
    moves = [(target / name, old / name) for name in (*outdated, MANIFEST)]
    moves = [move for move in moves if move[0].exists()]
    moves += [(new / name, target / name) for name in (MANIFEST, *writers)]
    done = []
    try:
        for source, destination in moves:
            source.replace(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.replace(source)
        raise


def _manifest(target: Path) -> dict[str, str]:
    manifest = target / MANIFEST
    if not os.path.lexists(manifest):
        return {}
    try:
        return dict(json.loads(manifest.read_text(encoding="utf-8"))["files"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{manifest} is not a list of files that itemfair wrote.", "Choose another folder."
        ) from error


def _own_files(target: Path) -> set[str]:
    hashes = _manifest(target)
    return {
        path.name
        for path in (target.iterdir() if hashes else ())
        if path.name in hashes
        and path.is_file()
        and not path.is_symlink()
        and file_hash(path) == hashes[path.name]
    }


def _is_input(path: Path, inputs: Iterable[str]) -> bool:
    return path.exists() and any(Path(name).exists() and path.samefile(name) for name in inputs)
