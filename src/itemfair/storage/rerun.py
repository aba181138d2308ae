"""The command line and the Python that repeat an analysis."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from itemfair.data.names import entries
from itemfair.data.reading.readers import FRAME
from itemfair.data.source import as_json
from itemfair.data.study import Source

ARRAY = "given as an array"
_REPEATABLE = ("order", "missing", "omitted", "not_reached", "bundles")
_LABELS = ("focal", "reference")
# Between double quotes these mean the same to a POSIX shell, to cmd and to PowerShell.
_QUOTABLE = re.compile(r"[\w .,:;*?=<>()\[\]|&/+#@'-]*")


class _NotTypable(Exception):
    """An option that only Python can give."""


@dataclass(frozen=True)
class Run:
    """A call of `verb` with `settings`, on the study that `load` made from `file` and `options`.

    `file` is None for a frame or simulated data. `saving` holds the options of `save`.
    """

    verb: str
    file: str | None
    options: Mapping[str, Any]
    settings: Mapping[str, Any]
    saving: Mapping[str, Any]

    @classmethod
    def of(cls, verb: str, source: Source, settings: Mapping[str, Any], **saving: Any) -> "Run":
        """Files keep only their bare names, so that a report never shows a folder."""
        is_file = len(source.paths) > len(source.other_sha256)
        file = Path(source.paths[0]).name if is_file else None
        return cls(verb, file, _given(source.options), _given(settings), _given(saving))


def command_line(run: Run) -> str | None:
    """None where the run needs Python, as for a frame."""
    if run.file is None:
        return None
    words = ["itemfair", run.verb, _quoted("./" * run.file.startswith("-") + run.file)]
    options = {**run.options, **run.settings, **run.saving, "out": "results"}
    if isinstance(key := options.get("key"), Mapping):
        if options.setdefault("items", list(key)) != list(key):
            return None
        options["key"] = ["|".join(map(str, entries(answers))) for answers in key.values()]
    try:
        for name, value in options.items():
            flag = "--" + name.replace("_", "-")
            if value is True and name not in _LABELS:
                words.append(flag)
                continue
            for text in _typed(name, value):
                words.append(flag + ("=" if text.startswith("-") else " ") + _quoted(text))
    except _NotTypable:
        return None
    return " ".join(words)


def python_code(run: Run) -> str:
    """Data that came from no file stand as a variable: `data`, `study`, or the option's name."""

    def call(opening: str, first: str, options: Mapping[str, Any]) -> str:
        keywords = [
            f"{name}={name if value in (FRAME, ARRAY) else repr(value)}"
            for name, value in options.items()
        ]
        line = f"{opening}({', '.join([first, *keywords])})"
        if len(line) <= 80:
            return line
        return "\n".join([f"{opening}(", *(f"    {part}," for part in [first, *keywords]), ")"])

    lines = ["import itemfair", ""]
    if run.options:
        source = "data" if run.file is None else repr(run.file)
        lines.append(call("study = itemfair.load", source, run.options))
    lines.append(call(f"result = itemfair.{run.verb}", "study", run.settings))
    return "\n".join([*lines, call("result.save", "'results'", run.saving)])


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: as_json(value)
        for name, value in options.items()
        if value is not None and (value is not False or name in _LABELS)
    }


def _typed(name: str, value: Any) -> list[str]:
    """The text after the option's flag, once for each time that it is typed."""
    if value in (FRAME, ARRAY):
        raise _NotTypable
    if name == "where":
        return [" and ".join(_conditions(value))]
    if not isinstance(value, Mapping):
        texts = _texts(value)
        if name in _REPEATABLE and any("," in text or "=" in text for text in texts):
            return texts
        return [_joined(value)] if texts else []
    if name not in _REPEATABLE or any(re.search("[=<>]", column) for column in value):
        raise _NotTypable
    return [f"{column}={_joined(codes)}" for column, codes in value.items()]


def _texts(values: Any) -> list[str]:
    return ["blank" if each is None else str(_plain(each)) for each in entries(values)]


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, bool) else value


def _joined(values: Any) -> str:
    texts = _texts(values)
    if len(texts) > 1 and any("," in text for text in texts):
        raise _NotTypable
    return ",".join(texts)


def _conditions(where: Any) -> list[str]:
    if not isinstance(where, Mapping):
        return _texts(where)
    conditions = []
    for column, values in where.items():
        if re.search(r"[=<>!']|\sin\s", column) or any("'" in text for text in _texts(values)):
            raise _NotTypable
        listed = ", ".join(f"'{text}'" for text in _texts(values))
        conditions.append(f"'{column}' in ({listed})")
    return conditions


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w.:/+-]+", text):
        return text
    return f'"{text}"' if _QUOTABLE.fullmatch(text) else shlex.quote(text)
