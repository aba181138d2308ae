"""Comparing names as people type them, and finding the columns that an option names."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from itemfair.errors import InputError, choose, opt

Names = str | Collection[str]
"""Column names, patterns such as "M0*" and ranges such as "Q1:Q25", in a list or with commas."""

Bundles = Mapping[str, Names] | Sequence[str] | str
"""Each bundle's items by its name, or texts such as "algebra=Q1:Q5"."""

UNDECODED = "\ufffd"
"""What stands in text for a byte that the file's encoding does not have."""

_NO_NUMERALS = re.compile("[^\u00b2\u00b3\u00b9\u00bc-\u00be\u2070-\u209f\u2150-\u215e]+")
"""Not powers, indices and fractions, which would turn into plain digits."""
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212", "''\"\"---")


def tidy(text: object) -> str:
    """Text without stray spaces, and with one spelling for each accented letter."""
    return " ".join(unicodedata.normalize("NFC", str(text)).split())


def fold(text: object) -> str:
    """The form in which two spellings of one name or label are equal."""
    plain = str(text)
    if not plain.isascii():
        plain = _NO_NUMERALS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), plain)
        plain = plain.translate(_PLAIN_PUNCTUATION)
    return " ".join(plain.split()).casefold()


def entries(option: object) -> list[object]:
    """An option that takes one value or several, as a list."""
    if isinstance(option, Iterable) and not isinstance(option, str):
        return sorted(option, key=str) if isinstance(option, set) else list(option)
    return [] if option is None else [option]


def choose_several(option: str, values: object, choices: Collection[str]) -> list[str]:
    """The choices that a list, or text with commas, names."""
    typed = ",".join(map(str, entries(values))).split(",")
    return [choose(option, value, choices) for value in typed]


def select(
    option: str, names: object, columns: Sequence[str], passed_over: list[str] | None = None
) -> list[str]:
    """The columns that `names` stands for, once each, in the order named.

    `passed_over` gains those that a pattern would have taken but for their letter case.
    """
    known = set(columns)
    refuse_series(option, *entries(names))

    def expand(term: str) -> list[str]:
        if term in known:
            return [term]
        alike = [column for column in columns if fold(column) == fold(term)]
        if len(alike) == 1:
            return alike
        if "," in term:
            return [found for part in _between_commas(term, known) for found in expand(part)]
        first, colon, last = term.partition(":")
        if colon and first and last and not {"*", "?"} & set(term):
            return _between(option, expand(tidy(first))[0], expand(tidy(last))[0], columns)
        found, in_other_case = _matches(term, columns)
        if found:
            if passed_over is not None:
                passed_over.extend(in_other_case)
            return found
        if known.isdisjoint(map(str, entries(names))):
            refuse_series(option, names)
        close = get_close_matches(term, columns)
        hint = (
            f"Did you mean {' or '.join(close)}?"
            if close
            else f"There are: {listing(columns, 30)}."
        )
        if any(UNDECODED in column for column in columns):
            hint += (
                f" Some names are not UTF-8 text, so set {opt('encoding', 'cp1252')} or the like."
            )
        raise InputError(f"{opt(option)}: there is no column {term!r}.", hint, term)

    terms = filter(None, map(tidy, entries(names)))
    return list(dict.fromkeys(found for term in terms for found in expand(term)))


def _between_commas(term: str, known: Collection[str]) -> list[str]:
    """The parts of a list, in which a comma may also be part of a column's name."""
    pieces, parts, most = (
        term.split(","),
        [],
        1 + max((name.count(",") for name in known), default=0),
    )
    while pieces:
        sizes = range(min(most, len(pieces)), 1, -1)
        size = next((n for n in sizes if tidy(",".join(pieces[:n])) in known), 1)
        parts.append(tidy(",".join(pieces[:size])))
        del pieces[:size]
    return list(filter(None, parts))


def _matches(pattern: str, columns: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns that a pattern takes, and those that it passes over for their letter case.

    Only * and ? are special. Beside exact matches, another case counts only where it continues
    their stem and number: q3 joins Q1 and Q2, but education does not join E1.
    """

    def regex(text: str) -> re.Pattern[str]:
        return re.compile(re.sub(r"(\\\*)+", ".*", re.escape(text)).replace(r"\?", "."))

    strict, loose = regex(pattern), regex(fold(pattern))
    exact = set(filter(strict.fullmatch, columns))
    others = [name for name in columns if name not in exact and loose.fullmatch(fold(name))]
    if not exact:
        return others, []
    stems = {tuple(parts[::2]) for parts in map(natural, exact) if len(parts) > 1}
    joining = {name for name in others if tuple(natural(name)[::2]) in stems}
    # With both q1 and Q1 in the file, the case is what tells two sets of columns apart.
    if set(map(fold, joining)) & set(map(fold, exact)):
        joining = set()
    taken = exact | joining
    return [name for name in columns if name in taken], [n for n in others if n not in joining]


def refuse_series(option: str, *values: Any) -> None:
    """Refuse a column's cells, in a Series or an array, in place of its name."""
    for value in values:
        kind = {"Series": "a Series", "ndarray": "an array"}.get(type(value).__name__)
        if kind and math.prod(value.shape) > 1:
            name = getattr(value, "name", None)
            raise InputError(
                f"{opt(option)} takes the names of columns, and was given {kind}.",
                "Put it in the data if it is not there, and give its name"
                + (f", {name!r}." if name else "."),
                name,
            )


def _between(option: str, first: str, last: str, columns: Sequence[str]) -> list[str]:
    """The columns that stand from `first` to `last`, in either direction."""
    start, stop = columns.index(first), columns.index(last)
    inside = list(columns[start : stop + 1] if start <= stop else columns[stop : start + 1][::-1])
    # In a file sorted as Q1, Q10, Q2, the range Q1:Q10 would quietly mean two items.
    low, high = natural(first), natural(last)
    if len(low) > 1 and low[::2] == high[::2]:
        others = {column: natural(column) for column in columns if column not in inside}
        if skipped := [
            name for name, key in others.items() if key[::2] == low[::2] and low < key < high
        ]:
            raise InputError(
                f"{opt(option)}: a range takes the columns that stand between its ends, so "
                f"{first}:{last} would skip {listing(skipped, 5)}.",
                "Use a pattern such as 'Q*', or list the names.",
                f"{first}:{last}",
            )
    return inside


def natural(name: str) -> list[Any]:
    """A sort key under which Q2 comes before Q10."""
    parts = re.split(r"([0-9]+)", fold(name))
    return [int(part) if k % 2 else part for k, part in enumerate(parts)]


def select_one(option: str, name: object, columns: Sequence[str]) -> str:
    refuse_series(option, name)
    found = select(option, name, columns)
    if len(found) != 1:
        raise InputError(
            f"{opt(option)} takes one column, but {name!r} stands for {len(found)}.",
            "Name one.",
            name,
        )
    return found[0]


def listing(things: Iterable[object], limit: int = 12) -> str:
    """The first few of `things`, for a message."""
    names = [str(thing) for thing in things]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def counted(n: int | float, noun: str, plural: str = "") -> str:
    """A count with its noun, for a message."""
    return f"{n:,.15g} {noun if n == 1 else plural or noun + 's'}"


def people(n: int | float) -> str:
    return counted(n, "person", "people")
