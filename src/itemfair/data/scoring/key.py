"""The answer key, joined to the items by name. It may differ between the versions of a test."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.names import counted, entries, fold, listing, people, select, tidy
from itemfair.data.reading.codes import cell_text
from itemfair.data.reading.column import Column
from itemfair.data.reading.readers import read_table
from itemfair.data.reading.table import Table
from itemfair.data.scoring.rules import Key
from itemfair.errors import InputError, opt

ITEM_HEADINGS = ("item", "items", "item_id", "question", "name")
_KEY_HEADINGS = ("key", "answer", "correct", "correct answer", "correct_answer")
SET_HEADINGS = ("scale", "bundle")
VERSION_HEADINGS = ("version", "form", "booklet", "variant")


class KeyEntry(NamedTuple):
    """An `item` that is a number is a place in the order of the items."""

    version: str | None
    item: str | int
    right: list[str]


def key_file(key: object) -> Path | None:
    """The file that `key` names, unless it spells out the answers."""
    if isinstance(key, Path):
        return key.expanduser()
    if isinstance(key, str) and re.search(r"\.[A-Za-z][A-Za-z0-9]{1,7}$", key):
        return Path(key).expanduser()
    return None


def open_key(key: Any, encoding: str | None) -> Any:
    """A file or a frame as its table, and any other key as it is."""
    if (path := key_file(key)) or hasattr(key, "columns"):
        return read_table(path or key, [*ITEM_HEADINGS, *_KEY_HEADINGS], encoding=encoding)
    return key


def key_entries(
    key: Any, columns: Sequence[str], n_items: int, booklet: str | None
) -> list[KeyEntry]:
    """What a table, a dictionary or a list says, before it is joined to the items."""
    if isinstance(key, Table):
        return _of_table(key, columns, booklet)
    if not (isinstance(key, Mapping) or hasattr(key, "items")):
        if isinstance(key, str):
            key = key.split(",") if "," in key or n_items == 1 else list("".join(key.split()))
        return [KeyEntry(None, place, _texts(right)) for place, right in enumerate(entries(key))]
    known = set(map(fold, columns))
    if booklet and all(
        fold(v) not in known and _is_whole_key(own, n_items) for v, own in key.items()
    ):
        return [
            entry._replace(version=cell_text(version))
            for version, own in key.items()
            for entry in key_entries(own, columns, n_items, None)
        ]
    return [
        KeyEntry(None, item, _texts(right))
        for name, right in key.items()
        for item in _named(str(name), columns)
    ]


def join_key(given: Sequence[KeyEntry], columns: Sequence[str], items: Sequence[str]) -> Key:
    """The right answers of each column that the key lists."""
    for version in {entry.version for entry in given if isinstance(entry.item, int)}:
        if (n_answers := sum(entry.version == version for entry in given)) != len(items):
            raise InputError(
                f"The {opt('key')} has {counted(n_answers, 'answer')} for "
                f"{counted(len(items), 'item')}.",
                f"Give one answer for each of {opt('items=')}, or a file with the columns item and "
                "key.",
            )
    answers: dict[str, dict[str | None, list[str]]] = {}
    for version, name, right in given:
        for item in [items[name]] if isinstance(name, int) else select("key", [name], columns):
            own = answers.setdefault(item, {})
            if version in own or (own and None in (version, *own)):
                raise InputError(
                    f"The key lists {item} twice.",
                    "Write alternatives as A|C. For a key by version, name the column of versions "
                    f"with {opt('booklet=')}, and give the key that column too.",
                    option="key",
                )
            own[version] = right
    keyed = {
        item: {version: right for version, right in own.items() if right}
        for item, own in answers.items()
        if any(own.values())
    }
    if not keyed or (items and not keyed.keys() & set(items)):
        raise InputError(
            f"The {opt('key')} has no answer for any of the items ({listing(items, 5)}). "
            f"It lists {listing(answers, 5)}.",
            "Use the names of the item columns.",
        )
    return keyed


def takers_by_version(key: Key, booklets: Column | None) -> dict[str, Ints]:
    """The people who took each version that the key names."""
    versions = dict.fromkeys(version for own in key.values() for version in own if version)
    if not versions or booklets is None:
        return {}
    tally = booklets.tally()
    places = {version: booklets.places(tally.values, version) for version in versions}
    for k, value in enumerate(tally.values):
        if (n_keys := sum(k in own for own in places.values())) != 1:
            raise InputError(
                f"{booklets.name} is {booklets.label(value)} for {people(tally.counts[k])}, and "
                f"the {opt('key')} has {counted(n_keys, 'such version')}: {listing(versions)}.",
                f"Give one key for it, or leave those people out with {opt('where=')}.",
                value,
            )
    return {version: np.flatnonzero(np.isin(tally.index, own)) for version, own in places.items()}


def _texts(right: object) -> list[str]:
    return list(filter(None, (tidy(cell_text(each)) for each in entries(right))))


def _is_whole_key(value: object, n_items: int) -> bool:
    return (
        isinstance(value, Mapping)
        or len(value if isinstance(value, str) else entries(value)) >= n_items > 1
    )


def _named(name: str, columns: Sequence[str]) -> list[str]:
    """A name that is no column is left for `join_key`: it may be that of an answer in a string."""
    try:
        return select("key", [name], columns)
    except InputError:
        return [name]


def _of_table(table: Table, columns: Sequence[str], booklet: str | None) -> list[KeyEntry]:
    def cells(name: str) -> list[str]:
        return [tidy(cell_text(cell)) for cell in table.series(name)]

    def headed(headings: Sequence[str]) -> list[str]:
        return [name for name in table.columns if fold(name) in headings]

    of_versions = (headed([fold(booklet)]) or headed(VERSION_HEADINGS))[:1] if booklet else []
    versions = (
        [each or None for each in cells(of_versions[0])] if of_versions else [None] * table.n_rows
    )
    others = [name for name in table.columns if name not in (*of_versions, *headed(SET_HEADINGS))]
    names, answers, known = headed(ITEM_HEADINGS), headed(_KEY_HEADINGS), set(map(fold, columns))
    if others == names and headed(SET_HEADINGS):
        return []
    if (table.n_rows == 1 or of_versions) and sum(fold(name) in known for name in others) > 1:
        rows = [(v, name, a) for name in others for v, a in zip(versions, cells(name), strict=True)]
    elif booklet and names and not answers and len(others) > 2:
        columns_of = [name for name in others if name != names[0]]
        rows = [
            (v, *pair) for v in columns_of for pair in zip(cells(names[0]), cells(v), strict=True)
        ]
    else:
        if not (names and answers) and len(others) == 2:
            names, answers = [name for name in others if name not in answers], answers or others[1:]
        if not (names and answers):
            raise InputError(
                f"The key in {table.name} needs the columns item and key.",
                f"Rename two of its columns: {listing(others)}.",
            )
        rows = list(zip(versions, cells(names[0]), cells(answers[0]), strict=True))
        # A key without a header has its first item where the headings would be.
        rows = [(None, names[0], answers[0])] * (fold(names[0]) in known) + rows
    # Which form an item is on says nothing of versions unless some item has two keys.
    is_one = len({(name, right) for _, name, right in rows}) == len({name for _, name, _ in rows})
    rows = list(dict.fromkeys((None, *row[1:]) for row in rows)) if is_one and booklet else rows
    return [KeyEntry(version, name, _texts(right)) for version, name, right in rows if name]
