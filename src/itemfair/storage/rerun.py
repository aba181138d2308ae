"""The command line and the Python that repeat an analysis."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from itemfair.data.names import entries
from itemfair.data.source import ARRAY, FRAME, as_json
from itemfair.options import Option, OptionTable
from itemfair.results.study import StudySummary

# Between double quotes these mean the same to a POSIX shell, to cmd and to PowerShell.
_QUOTABLE = re.compile(r"[\w .,:;*?=<>()\[\]|&/+#@'-]*")


class _NotTypable(Exception):
    """An option that only Python can give."""


@dataclass(frozen=True)
class Run:
    """A call of `verb` with `settings`, on the `study` that `load` made.

    `saving` holds the options of `save`, and `declared` all options of the three functions.
    """

    verb: str
    study: StudySummary
    settings: Mapping[str, Any]
    saving: Mapping[str, Any]
    declared: OptionTable

    @property
    def given(self) -> list[dict[str, Any]]:
        """The options of the three calls that are set. Files keep only their bare names."""
        labels = [name for name, option in self.declared.items() if option.kind == "labels"]
        return [
            {
                k: as_json(v)
                for k, v in each.items()
                if v is not None and (v is not False or k in labels)
            }
            for each in (self.study.options, self.settings, self.saving)
        ]


def command_line(run: Run) -> str | None:
    """None where the run needs Python, as for a frame."""
    if not run.study.is_file:
        return None
    words = ["itemfair", run.verb, _quoted("./" * run.study.name.startswith("-") + run.study.name)]
    options = {name: value for call in run.given for name, value in call.items()}
    if isinstance(key := options.get("key"), Mapping):
        if options.setdefault("items", list(key)) != list(key):
            return None
        options["key"] = ["|".join(map(str, entries(answers))) for answers in key.values()]
    try:
        for name, value in options.items():
            flag, option = "--" + name.replace("_", "-"), run.declared[name]
            if option.kind == "flag":
                words.append(flag)
                continue
            for text in _typed(option, value):
                words.append(flag + ("=" if text.startswith("-") else " ") + _quoted(text))
    except _NotTypable:
        return None
    return " ".join([*words, "--out results"])


def python_code(run: Run) -> str:
    """Data that came from no file stand as a variable: `data`, `study`, or the option's name."""

    def literal(name: str, value: Any) -> str:
        if value == "inf" and run.declared[name].kind == "number":
            return "float('inf')"
        return name if value in (FRAME, ARRAY) else repr(value)

    def call(opening: str, first: str, options: Mapping[str, Any]) -> str:
        keywords = [f"{name}={literal(name, value)}" for name, value in options.items()]
        line = f"{opening}({', '.join([first, *keywords])})"
        if len(line) <= 80:
            return line
        return "\n".join([f"{opening}(", *(f"    {part}," for part in [first, *keywords]), ")"])

    lines = ["import itemfair", ""]
    loading, settings, saving = run.given
    if loading:
        source = repr(run.study.name) if run.study.is_file else "data"
        lines.append(call("study = itemfair.load", source, loading))
    lines.append(call(f"result = itemfair.{run.verb}", "study", settings))
    return "\n".join([*lines, call("result.save", "'results'", saving)])


def _typed(option: Option, value: Any) -> list[str]:
    """The text after the option's flag, once for each time that it is typed."""
    if value in (FRAME, ARRAY):
        raise _NotTypable
    if option.name == "where":
        return [" and ".join(_conditions(value))]
    if not isinstance(value, Mapping):
        texts = _texts(value)
        if option.kind == "lines" and any("," in text or "=" in text for text in texts):
            return texts
        return [_joined(value)] if texts else []
    if option.kind != "lines" or any(re.search("[=<>]", column) for column in value):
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
