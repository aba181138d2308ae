"""Write a result folder whole or not at all, and never over someone else's file.

A manifest in the folder lists each file that itemfair wrote there, with its hash. Only a file
that still has that hash may be replaced or removed. Files are made in a hidden folder and moved
into place, the ones that a reader starts from last, so that a killed run leaves none of those
beside a part of a result.
"""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from itemfair.data.source import file_hash
from itemfair.errors import InputError, reaching

MANIFEST = ".itemfair.json"
_SCRATCH, _SCRATCH_PARTS = ".itemfair-", {"new", "old", "lock"}
_ENTRANCES = ("review.xlsx", ".docx", ".html", "results.json", ".itemfair-analysis.json")
"""The ends of the names by which people and programs take a folder for a result."""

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
        with _scratch(target) as scratch:
            _replace_files(target, scratch, writers, inputs, keep)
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
    """Refuse a folder in which writing `names` would destroy something.

    What a killed run left there is cleared first, since it may hold people's rows.
    """
    target = Path(folder).expanduser()
    with reaching(target):
        if os.path.lexists(target) and not target.is_dir():
            raise InputError(f"{target} is a file.", "Name a folder for the results.")
        _clear_scratch(target)
        own = _own_files(target)
        for path in (target / name for name in names):
            if _is_input(path, inputs):
                raise InputError(f"{path} is an input of this analysis.", "Choose another folder.")
            if os.path.lexists(path) and path.name not in own:
                raise _not_ours(path)


def _not_ours(path: Path) -> InputError:
    return InputError(
        f"{path} exists, and itemfair did not write it or it has been edited since.",
        "Move it, or choose another folder.",
    )


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """A plain folder: on Windows, files from a temporary one stay closed to other people.

    Its lock shows that the run is alive.
    """
    scratch = target / f"{_SCRATCH}{uuid.uuid4().hex[:12]}"
    scratch.mkdir()
    try:
        with FileLock(scratch / "lock"):
            yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _clear_scratch(target: Path) -> None:
    for path in target.iterdir() if target.exists() else ():
        if path.name.startswith(_SCRATCH) and path.is_dir() and not path.is_symlink():
            # A lock that is held times out, which is an OSError.
            with suppress(OSError):
                if {"new"} <= {part.name for part in path.iterdir()} <= _SCRATCH_PARTS:
                    with FileLock(path / "lock", timeout=0):
                        pass
                    shutil.rmtree(path)


def _replace_files(
    target: Path, scratch: Path, writers: Mapping[str, Writer], inputs: tuple[str, ...], keep: bool
) -> None:
    new, old = scratch / "new", scratch / "old"
    new.mkdir()
    old.mkdir()
    for name, write in writers.items():
        write(new / name)
    hashes, earlier = {name: file_hash(new / name) for name in writers}, _manifest(target)
    manifest = {"format": 1, "files": earlier | hashes if keep else hashes}
    (new / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    outdated = [name for name in _own_files(target) if not _is_input(target / name, inputs)]
    outdated = [name for name in outdated if name in writers or not keep]

    done: list[tuple[Path, Path]] = []

    def move(source: Path, destination: Path) -> None:
        source.replace(destination)
        done.append((source, destination))

    # Writing takes time, in which a panel may have saved its workbook. So look again at each move.
    try:
        for name in sorted(outdated, key=_rank, reverse=True):
            move(target / name, old / name)
            if file_hash(old / name) != earlier[name]:
                raise _not_ours(target / name)
        if (target / MANIFEST).exists():
            # It is replaced in one step, so that no kill leaves files without their list.
            shutil.copyfile(target / MANIFEST, old / MANIFEST)
            done.append((target / MANIFEST, old / MANIFEST))
        move(new / MANIFEST, target / MANIFEST)
        for name in sorted(writers, key=_rank):
            if os.path.lexists(target / name):
                raise _not_ours(target / name)
            move(new / name, target / name)
    except BaseException:
        for source, destination in reversed(done):
            if source.name == MANIFEST or not os.path.lexists(source):
                destination.replace(source)
        raise


def _rank(name: str) -> tuple[int, int]:
    """A file about all comparisons has a shorter name than its like about one."""
    places = [place for place, end in enumerate(_ENTRANCES, 1) if name.endswith(end)]
    return max(places, default=0), -len(name)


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
