"""Spell the options in a library's message as they are typed on a command line."""

import re
from dataclasses import fields
from inspect import signature

from itemfair.cli.analyze import BalanceFlags, analyze
from itemfair.cli.dif import dif
from itemfair.cli.study_options import StudyOptions

_OPTIONS = {
    *(field.name for options in (StudyOptions, BalanceFlags) for field in fields(options)),
    *(name for command in (analyze, dif) for name in signature(command).parameters),
}
_TEXT = r"'[^']*'"
_ASSIGNMENT = re.compile(
    rf"(?<![\w'-])(?P<name>{'|'.join(sorted(_OPTIONS))})="
    rf"(?:\{{(?P<column>{_TEXT}): (?P<codes>\[[^\]]*\])\}}"
    rf"|(?P<value>{_TEXT}|\[[^\]]*\]|[\w.,]*\w))?"
)


def as_typed(message: str) -> str:
    """missing={'age': [997, 999]} becomes --missing age=997,999."""
    return _ASSIGNMENT.sub(_flag, message)


def _flag(found: re.Match[str]) -> str:
    value = _bare(found["value"] or "")
    if found["column"]:
        value = f"{_bare(found['column'])}={_bare(found['codes'])}"
    flag = "--" + found["name"].replace("_", "-")
    if not value or value == "True":
        return flag
    return f"{flag} {value}" if re.fullmatch(r"[\w.,=:-]+", value) else f'{flag} "{value}"'


def _bare(literal: str) -> str:
    if literal.startswith("["):
        return ",".join(part.strip("'") for part in literal[1:-1].split(", "))
    return literal.strip("'")
