"""The answer key, joined to the items by name."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from itemfair.data.names import counted, entries, fold, listing, select, tidy
from itemfair.data.reading.codes import Code, Value, as_number, cell_text, show
from itemfair.data.reading.column import Column
from itemfair.data.reading.readers import read_table
from itemfair.errors import InputError, opt

_ITEM_HEADINGS = ("item", "items", "item_id", "question", "name")
_KEY_HEADINGS = ("key", "answer", "correct", "correct answer", "correct_answer")


def key_file(key: object) -> Path | None:
    """The file that `key` names, unless it spells out the answers."""
    if isinstance(key, Path):
        return key.expanduser()
    if isinstance(key, str) and re.search(r"\.[A-Za-z][A-Za-z0-9]{1,7}$", key):
        return Path(key).expanduser()
    return None


def read_key(
    key: object, columns: Sequence[str], items: Sequence[str], encoding: str | None
) -> dict[str, list[str]]:
    """The right answers of each column that the key lists. A bar stands between alternatives."""
    if (path := key_file(key)) or hasattr(key, "columns"):
        pairs = _pairs_of_table(path or key, columns, encoding)
    elif isinstance(key, Mapping) or hasattr(key, "items"):
        pairs = list(key.items())
    else:
        pairs = _pairs_in_order(key, items)
    answers: dict[str, list[str]] = {}
    for name, given in pairs:
        right = [
            tidy(part) for each in entries(given) for part in str(each).split("|") if tidy(part)
        ]
        for item in select("key", str(name), columns):
            if item in answers:
                raise InputError(f"The key lists {item} twice.", "Write alternatives as A|C.")
            answers[item] = right
    keyed = {item: right for item, right in answers.items() if right}
    if not keyed or (items and not keyed.keys() & set(items)):
        raise InputError(
            f"The {opt('key')} has no answer for any of the items ({listing(items, 5)}). "
            f"It lists {listing(answers, 5)}.",
            "Use the names of the item columns.",
        )
    return keyed


def _pairs_in_order(key: object, items: Sequence[str]) -> list[tuple[object, object]]:
    answers: Sequence[object] = entries(key)
    if isinstance(key, str):
        answers = key.split(",") if "," in key or len(items) == 1 else "".join(key.split())
    if len(answers) != len(items):
        raise InputError(
            f"The {opt('key')} has {counted(len(answers), 'answer')} for "
            f"{counted(len(items), 'item')}.",
            f"Give one answer for each of {opt('items=')}, or a file with the columns item and "
            "key.",
        )
    return list(zip(items, answers, strict=True))


def _pairs_of_table(
    source: object, columns: Sequence[str], encoding: str | None
) -> list[tuple[object, object]]:
    table = read_table(source, [*_ITEM_HEADINGS, *_KEY_HEADINGS], encoding=encoding)
    texts = {name: [cell_text(cell) for cell in series] for name, series in table.cells.items()}
    names = [name for name in texts if fold(name) in _ITEM_HEADINGS]
    answers = [name for name in texts if fold(name) in _KEY_HEADINGS]
    if not (names and answers) and len(texts) == 2:
        names, answers = (
            [name for name in texts if name not in answers],
            answers or table.columns[1:],
        )
    known = set(map(fold, columns))
    if table.n_rows == 1 and sum(fold(name) in known for name in texts) > 1:
        return [(name, cells[0]) for name, cells in texts.items()]
    if not (names and answers):
        raise InputError(
            f"The key in {table.name} needs the columns item and key.",
            f"Rename two of its columns: {listing(texts)}.",
        )
    pairs: list[tuple[object, object]] = list(zip(texts[names[0]], texts[answers[0]], strict=True))
    # A key without a header has its first item where the headings would be.
    return [(names[0], answers[0]), *pairs] if fold(names[0]) in known else pairs


def mark_answers(column: Column, values: Sequence[Value], right: Sequence[str]) -> list[int]:
    """1 for each value that is a right answer, and 0 for the rest."""
    # A choice of several options is a set, so "DB" and "B,D" both meet the key BD.
    sets = [_option_set(show(value)) for value in (*values, *right)]
    if all(sets):
        return [int(chosen in sets[len(values) :]) for chosen in sets[: len(values)]]
    codes = [Code.parse(answer) for answer in right]
    decimals = [as_number(answer.replace(",", ".")) for answer in right if "," in answer]
    codes += [Code("", number, number) for number in decimals if not math.isnan(number)]
    return [int(column.is_named(value, codes)) for value in values]


def _option_set(answer: str) -> frozenset[str]:
    letters = re.sub(r"[,; ]", "", fold(answer))
    is_set = re.fullmatch("[a-h]+", letters) and len(set(letters)) == len(letters)
    return frozenset(letters if is_set else ())
