"""A file's bytes, unpacked in memory so that no copy of people's rows is left on disk."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

from itemfair.data.names import listing
from itemfair.data.reading.signatures import unreadable
from itemfair.errors import InputError, reaching

MAX_UNPACKED = 4 * 10**9
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ARCHIVES = (".zip", *_OPENERS)
_DOCUMENTS = (".pdf", ".md", ".doc", ".docx", ".html", ".rtf")


def unpack(path: Path) -> tuple[str, bytes]:
    """The suffix and the content of the file, or of the one that it holds."""
    require_file(path)
    with reaching(path), path.open("rb") as file:
        is_packed = path.suffix.lower() in ARCHIVES
        name, content = _inside(path, file) if is_packed else (path.name, file.read())
    if not content:
        raise InputError(f"{path.name} is empty.", "Choose the file that holds the data.")
    return Path(name).suffix.lower(), content


def require_file(path: Path) -> None:
    with reaching(path):
        if not path.is_file():
            raise InputError(f"There is no file {path}.", "Check the name and the folder.")


def _inside(path: Path, file: Any) -> tuple[str, bytes]:
    try:
        if opener := _OPENERS.get(path.suffix.lower()):
            name, stream = path.stem, opener(file)
        else:
            archive = zipfile.ZipFile(file)
            stream = archive.open(name := _data_member(path, archive))
        parts, size = [], 0
        while size <= MAX_UNPACKED and (part := stream.read(2**24)):
            parts.append(part)
            size += len(part)
    except (
        OSError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        raise unreadable(path.name, error) from error
    if size > MAX_UNPACKED:
        raise InputError(
            f"{path.name} unpacks to more than {MAX_UNPACKED // 10**9} GB.", "Unpack it first."
        )
    return name, b"".join(parts)


def _data_member(path: Path, archive: zipfile.ZipFile) -> str:
    files = [each.filename for each in archive.infolist() if not each.is_dir()]
    # macOS adds a hidden twin of every file.
    files = [name for name in files if not PurePosixPath(name).name.startswith(".")]
    data = [n for n in files if "readme" not in n.lower() and not n.lower().endswith(_DOCUMENTS)]
    if len(data) != 1:
        raise InputError(
            f"{path.name} holds {listing(files, 6) or 'no file'}.",
            "Unpack it, and name the file with the data.",
        )
    return data[0]
