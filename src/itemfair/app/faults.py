"""Placing the library's messages beside a field, in the words of the form."""

import re
from ast import literal_eval
from collections.abc import Collection, Mapping

from itemfair.app.fields import FIELDS
from itemfair.data.names import entries

_OPTION = re.compile(r"\b([a-z_]+)=('[^']*'|\"[^\"]*\"|\[[^\]]*\]|\{[^}]*\})?")
_REMEDY_WORDS = {"test plain DIF with dif": "ask only which items show DIF"}


def field_at_fault(message: str, candidates: Collection[str]) -> str | None:
    """The option that opens the message, else the first that it says to set, else to mention."""
    opening = re.findall(r"^(?:The )?([a-z_]+)", message)
    to_set = [name for name, _ in _OPTION.findall(message)]
    mentioned = re.findall(r"\b(?:key|items)\b", message)
    return next((name for name in (*opening, *to_set, *mentioned) if name in candidates), None)


def in_form_words(message: str) -> str:
    """`missing={'AGE': [997]}` becomes the field's label and what to type there."""

    def reword(found: re.Match[str]) -> str:
        name, literal = found.groups()
        if name not in FIELDS:
            return found[0]
        label = f"\u201c{FIELDS[name].label}\u201d"
        return label if literal is None else f"{label} set to {_as_typed(literal)}"

    for words, plain in _REMEDY_WORDS.items():
        message = message.replace(words, plain)
    return _OPTION.sub(reword, message)


def _as_typed(literal: str) -> str:
    def joined(values: object) -> str:
        return ",".join("..." if each is ... else str(each) for each in entries(values))

    try:
        value = literal_eval(literal)
    except (ValueError, SyntaxError):
        return literal
    if isinstance(value, Mapping):
        return " and ".join(f"{column}={joined(codes)}" for column, codes in value.items())
    return joined(value)
