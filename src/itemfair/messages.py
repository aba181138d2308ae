"""What itemfair has to say, as data that each interface words in its own terms.

A message is text with the options that it mentions kept apart, so that Python can write
`max_focal=3`, the command line `--max-focal 3`, and the app a field's label. No program logic may
depend on the text: a notice is known by its code, and an error by its option.
"""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

# A lone surrogate is not valid text in any file or frame, so no user's name can pass for a mention.
_MARK = "\ud800"


class Mention(NamedTuple):
    """An option in a message. A `keyword` stands for setting it, to the `value` if there is one."""

    option: str
    keyword: bool = False
    value: Any = None


Message = tuple[str | Mention, ...]
Spelling = Callable[[Mention], str]


def opt(option: str, value: object = None) -> str:
    """Mention an option in an f-string: `opt("alpha")`, `opt("alpha=")` or `opt("alpha", 0.1)`."""
    mention = Mention(option.removesuffix("="), option.endswith("=") or value is not None, value)
    return _MARK + json.dumps(mention, default=_plain) + _MARK


def message(text: str) -> Message:
    parts = enumerate(text.split(_MARK))
    return tuple(Mention(*json.loads(part)) if k % 2 else part for k, part in parts if part)


def in_python(mention: Mention) -> str:
    option, keyword, value = mention
    return option + "=" * keyword + ("" if value is None else repr(value).replace("'...'", "..."))


def worded(parts: Message, spell: Spelling = in_python) -> str:
    return "".join(part if isinstance(part, str) else spell(part) for part in parts)


def as_typed(value: Any) -> str:
    """An option's value as people type it: {"age": [997, 999]} is age=997,999."""
    if isinstance(value, Mapping):
        return " ".join(f"{name}={as_typed(each)}" for name, each in value.items())
    return ",".join(map(as_typed, value)) if isinstance(value, list) else str(value)


@dataclass(frozen=True)
class Notice:
    """Something that a reader should know about a study or a result.

    Attributes
    ----------
    code : str
        The kind of notice. Unlike the wording, it stays the same between versions.
    severity : {"info", "warning"}
        A warning qualifies the findings.
    items : tuple of str
        The items that it concerns, if it concerns particular ones.
    values : dict
        Its numbers and names.
    text : str
        The notice in words.

    Examples
    --------
    >>> import itemfair
    >>> study = itemfair.simulate(n_reference=300, n_focal=200, seed=1)
    >>> notice = study.notices[0]
    >>> notice.code, notice.values["people"]
    ('simulated', {'reference': 300, 'focal': 200})
    """

    code: str
    severity: Literal["info", "warning"]
    parts: Message = field(repr=False)
    items: tuple[str, ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def text(self) -> str:
        return worded(self.parts)

    def __str__(self) -> str:
        return self.text


def info(code: str, text: str, items: Iterable[str] = (), **values: Any) -> Notice:
    plain = json.loads(json.dumps(values, default=_plain))
    return Notice(code, "info", message(text), tuple(map(str, items)), plain)


def warning(code: str, text: str, items: Iterable[str] = (), **values: Any) -> Notice:
    return replace(info(code, text, items, **values), severity="warning")


def sentences(notices: Iterable[Notice], spell: Spelling = in_python) -> tuple[str, ...]:
    return tuple(worded(notice.parts, spell) for notice in notices)


def for_output(text: str) -> str:
    """Text that `print` cannot fail on: what a Windows pipe lacks is written as \\u3042."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else "..." if value is ... else str(value)
