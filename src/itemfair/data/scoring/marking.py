"""Marking answers by a key. An answer is text, and each is judged by itself."""

import re
from collections.abc import Sequence

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.names import fold, listing, people
from itemfair.data.reading.codes import Value, as_number, show
from itemfair.data.reading.column import Column
from itemfair.data.scoring.item import Item, with_label
from itemfair.data.scoring.rules import Rules
from itemfair.errors import InputError, or_as_is
from itemfair.messages import Notice, opt, warning


def mark_item(item: Item, rules: Rules, versions: dict[str, Ints]) -> list[Notice]:
    """`versions` has the people who took each version that the key names."""
    if item.name in rules.order.by_column or item.name in rules.reverse:
        raise InputError(
            f"{item.name} has a key.",
            f"Leave it out of {opt('order=')} and {opt('reverse=')}.",
            item.name,
            "reverse" if item.name in rules.reverse else "order",
        )
    keys = rules.key[item.name]
    marks = {version: _marks(item, right, rules) for version, right in keys.items()}
    notices = [n for v, right in keys.items() for n in _lookalikes(item, right, marks[v], rules)]
    item.scale, item.rule = (0, 1), "key"
    if None in marks:
        item.scores = marks[None]
    else:
        _mark_by_version(item, marks, versions)
    return notices


def _marks(item: Item, right: Sequence[str], rules: Rules) -> list[float]:
    column, marks = item.column, np.zeros(len(item.values))
    for answer in (str(each) for given in right for each in column.either(given)):
        by_value = [_meets(column, value, answer) for value in item.values]
        by_label = [fold(column.about.labels.get(v, "")) == fold(answer) for v in item.values]
        if (
            any(by_value)
            and any(by_label)
            and by_value != by_label
            and item.name not in rules.as_is
        ):
            rivals = (item.values[each.index(True)] for each in (by_value, by_label))
            raise InputError(
                f"The key of {item.name} is {answer}, which is one answer's code and another's "
                f"label: {listing(with_label(column, value) for value in rivals)}.",
                f"Give codes in the {opt('key')}, and say {opt('as_is', item.name)}.",
                answer,
            )
        marks = np.maximum(marks, by_value if any(by_value) else by_label)
    return marks.tolist()


def _meets(column: Column, value: Value, answer: str) -> bool:
    if not (column.mark or isinstance(value, str)):
        return value == _as_numeral(answer)
    if _spelling(show(value), column.mark) == _spelling(answer, column.mark):
        return True
    # A choice of several options is a set, so DB and B,D both meet the key BD. A word is none.
    options = _options(answer)
    is_choice = not answer.isalpha() or answer.isupper() or list(fold(answer)) == sorted(options)
    return bool(options) and is_choice and options == _options(show(value))


def _spelling(text: str, mark: str) -> str:
    """Programs write 4 as 4.0, and with a decimal comma 2.5 as 2,5."""
    text = fold(text)
    if mark == "," and re.fullmatch(r"-?\d+,\d+", text):
        text = text.replace(",", ".")
    return re.sub(r"^(-?(0|[1-9]\d*))\.0+$", r"\1", text)


def _as_numeral(text: str) -> float:
    return as_number(fold(text).replace(",", "."))


def _options(answer: str) -> frozenset[str]:
    letters = re.sub(r"[,; ]", "", fold(answer))
    is_set = re.fullmatch("[a-h]+", letters) and len(set(letters)) == len(letters)
    return frozenset(letters if is_set else ())


def _lookalikes(item: Item, right: Sequence[str], marks: list[float], rules: Rules) -> list[Notice]:
    """0.50 may be the right sum or, like 1.10 beside 1.1, another option."""
    answers = [str(each) for given in right for each in item.column.either(given)]
    numbers = [*map(_as_numeral, answers)]
    alike = {
        show(value): count
        for value, count, mark in zip(item.values, item.counts, marks, strict=True)
        if not mark and any(_as_numeral(show(value)) == number for number in numbers)
    }
    if not alike or item.name in rules.as_is:
        return []
    found = listing(f"{text} ({people(count)})" for text, count in alike.items())
    problem = f"The key of {item.name} is {' or '.join(answers)}, and {found} is spelt otherwise"
    remedy = f"If that is right too, make the {opt('key')} {'|'.join([*answers, *alike])}."
    if not any(marks):
        raise InputError(
            f"{problem}, so nobody is right.", f"{remedy} {or_as_is(item.name)}", right
        )
    return [warning("answers_like_key", f"{problem}, so it is wrong. {remedy}", [item.name])]


def _mark_by_version(
    item: Item, marks: dict[str | None, list[float]], versions: dict[str, Ints]
) -> None:
    """An option of one version is not that of another, so each version's become answers apart."""
    values, labels, counts, cells = list[Value](), [], [], item.cells.copy()
    for version, takers in versions.items():
        takers = takers[item.cells[takers] >= 0]
        if len(takers) and version not in marks:
            raise InputError(
                f"The {opt('key')} has no answer for {item.name} in version {version}, where "
                f"{people(len(takers))} answered it.",
                "Add it.",
                item.name,
            )
        used, index, sizes = np.unique(item.cells[takers], return_inverse=True, return_counts=True)
        cells[takers] = len(values) + index
        values += [item.values[k] for k in used]
        labels += [f"{item.labels[k]} ({version})" for k in used]
        counts += sizes.tolist()
        item.scores += [marks[version][k] for k in used]
    item.values, item.labels, item.counts, item.cells = values, labels, counts, cells


def refuse_misfit_key(items: list[Item], rules: Rules) -> None:
    keyed = [item for item in items if item.rule == "key" and item.values]
    chosen = {fold(text) for item in keyed for text in (*item.labels, *map(show, item.values))}
    for item in keyed:
        given = [each for right in rules.key[item.name].values() for each in right]
        right = [str(each) for answer in given for each in item.column.either(answer)]
        if not (any(item.scores) or chosen & set(map(fold, right)) or item.name in rules.as_is):
            raise InputError(
                f"The key of {item.name} is {' or '.join(right)}, which nobody chose on any item. "
                f"Its answers are {listing(item.labels)}.",
                f"Correct the key. {or_as_is(item.name)}",
                right,
                "key",
            )
    if unkeyed := [
        item.name
        for item in items
        if item.rule == "numbers"
        and item.values[:1] not in ([], [0])
        and item.values != [1]
        and item.name not in rules.as_is
    ]:
        raise InputError(
            f"The key has no answer for {listing(unkeyed)}.",
            f"Add them to it, or leave them out of {opt('items=')}. An item that comes scored "
            f"must start at 0 or have an {opt('order=')}.",
            unkeyed,
            "key",
        )
