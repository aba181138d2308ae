"""Uploaded files, under the names that the user knows them by."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from itemfair.errors import InputError

MAX_BYTES = 4 * 10**9
TOO_LARGE = (
    f"The app takes files of up to {MAX_BYTES // 10**9} GB. Save only the columns that you need, "
    "or use the command line."
)


def new_folder(parent: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=parent))


def keep(upload: str, name: str, parent: Path, others: Iterable[Path]) -> Path:
    """Move an upload to a folder of its own. Reports and commands name the file by `name`."""
    name = PureWindowsPath(name).name
    if name in ("", "..", *(other.name for other in others)):
        Path(upload).unlink()
        raise InputError(f"{name!r} is open already, or is no file's name.", "Rename the file.")
    return Path(shutil.move(upload, new_folder(parent) / name))


def discard(path: Path) -> None:
    shutil.rmtree(path.parent, ignore_errors=True)
