"""Finding the columns that an option names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from itemfair.errors import InputError

Names = str | Iterable[str]
"""Column names, patterns such as "M0*" and ranges such as "Q1:Q25", in a list or with commas."""


def tidy(text: object) -> str:
    """Text without stray spaces, and with one spelling for each accented letter."""
    return " ".join(unicodedata.normalize("NFC", str(text)).split())


def fold(text: object) -> str:
    """The form in which two spellings of one name or label are equal."""
    return tidy(text).casefold()


def listing(things: Iterable[object], limit: int = 12) -> str:
    """The first few of `things`, for a message."""
    names = [str(thing) for thing in things]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def counted(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def people(n: int) -> str:
    return counted(n, "person", "people")


def terms(names: Names | None) -> list[str]:
    """The entries of an option, each whole and cut at its commas."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else [str(name) for name in names]


def select(option: str, names: Names | None, columns: Sequence[str]) -> list[str]:
    """The columns that `names` stands for, once each, in the order named."""
    folded: dict[str, list[str]] = {}
    for column in columns:
        folded.setdefault(fold(column), []).append(column)
    repeats = Counter(columns)

    def named(name: str) -> list[str]:
        if tidy(name) in repeats:
            return [tidy(name)]
        alike = folded.get(fold(name), [])
        return alike if len(alike) == 1 else []

    def expand(term: str) -> list[str]:
        if found := named(term):
            return found
        if "," in term:
            return [column for part in term.split(",") if part.strip() for column in expand(part)]
        term = tidy(term)
        first, colon, last = term.partition(":")
        if colon and not re.search(r"[*?]", term):
            start, stop = (columns.index(expand(end)[0]) for end in (first, last))
            if start > stop:
                raise InputError(
                    f"{option}: {last!r} comes before {first!r}. Turn the range round."
                )
            return list(columns[start : stop + 1])
        found = [column for column in columns if fnmatchcase(column, term)]
        found = found or [column for column in columns if fnmatchcase(fold(column), fold(term))]
        if not found:
            close = get_close_matches(term, columns)
            hint = (
                f"Did you mean {' or '.join(close)}?"
                if close
                else f"There are: {listing(columns, 30)}."
            )
            raise InputError(f"{option}: there is no column {term!r}. {hint}")
        return found

    return list(dict.fromkeys(column for term in terms(names) for column in expand(term)))


def select_one(option: str, name: str, columns: Sequence[str]) -> str:
    found = select(option, str(name), columns)
    if len(found) != 1:
        raise InputError(f"{option} takes one column, but {name!r} stands for {listing(found)}.")
    return found[0]
