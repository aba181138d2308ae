"""Value labels that contradict the scoring of an item, or a covariate's use as a measure."""

from collections.abc import Sequence, Set

import numpy as np

from itemfair.data.checks.vocabulary import (
    CREDIT,
    NO_CREDIT,
    NOT_TAKEN,
    OPTION,
    is_no_answer,
    off_scale,
    rankings,
    says,
)
from itemfair.data.names import fold, listing, people
from itemfair.data.reading.codes import Value, as_number, show
from itemfair.data.reading.column import Column
from itemfair.data.scoring.item import Item, with_label
from itemfair.data.scoring.rules import Rules
from itemfair.errors import InputError, opt, or_as_is

_MOSTLY = 3


def labelled_answers(
    item: Item, rules: Rules, in_use: Set[tuple[Value, str]] = frozenset()
) -> dict[float, str]:
    """The labelled numbers that can be answers, in order, whether or not anybody gave them.

    `in_use` has the values and labels that count as answers on other items.
    """
    column, codes = item.column, rules.codes(item.name)
    labels = {float(v): label for v, label in column.about.labels.items() if not isinstance(v, str)}
    off = off_scale(tuple(labels[value] for value in sorted(labels)))
    return {
        value: label
        for value, label in sorted(labels.items())
        if not column.is_named(value, [*codes, *column.about.missing])
        and (value in item.values or (value, label) in in_use or label not in off)
    }


def check_labels(item: Item, rules: Rules) -> None:
    """A declared order overrules the labels, as it names every answer."""
    is_ordered_by_file = item.rule == "order" and not rules.order_of(item.name)
    if rules.has_real_values(item.name) or not item.values:
        return
    if item.rule == "key":
        labels = [item.column.about.labels.get(value, "") for value in item.values]
        _refuse_non_answers(item, [says(label, NOT_TAKEN) for label in labels])
    elif is_ordered_by_file:
        _refuse_off_scale(item, [str(level) for level in item.order])
    elif item.rule == "numbers" and (labelled := labelled_answers(item, rules)):
        _refuse_codes(item, labelled, rules)
        _refuse_off_scale(item, list(labelled.values()))
        _refuse_unlabelled(item, labelled)


def check_measure_labels(column: Column) -> None:
    labels = {v: text for v, text in column.about.labels.items() if not isinstance(v, str)}
    if codes := [v for v, text in labels.items() if is_no_answer(text) and v in column.numbers]:
        plain = [as_plain(code) for code in codes]
        raise InputError(
            f"{column.name} has {listing(with_label(column, code) for code in codes)} among its "
            "numbers.",
            f"Declare that with {opt('missing', {column.name: plain})}. {or_as_is(column.name)}",
            {column.name: plain},
        )


def as_plain(value: float | str) -> float | str:
    return value if isinstance(value, str) or value % 1 else int(value)


def _refuse_non_answers(item: Item, is_none: Sequence[bool]) -> None:
    found = [k for k, yes in enumerate(is_none) if yes]
    if found:
        codes = [as_plain(item.values[k]) for k in found]
        shown = (
            f"{with_label(item.column, item.values[k])} ({people(item.counts[k])})" for k in found
        )
        raise InputError(
            f"{item.name} has {listing(shown)}, which would be scored as an answer.",
            f"Declare it with {opt('missing', codes)}, or with {opt('omitted=')} if it scores 0. "
            + or_as_is(item.name),
            codes,
        )


def _refuse_off_scale(item: Item, labels: list[str]) -> None:
    """`labels` are those of the scale, from low to high."""
    off = off_scale(tuple(labels))
    inner, folded = [label for label in labels if label not in off], set(map(fold, off))
    _refuse_non_answers(item, [fold(label) in folded for label in item.labels])
    for ranks in map(np.array, ([*map(as_number, inner)], *rankings(inner))):
        rises = np.diff(ranks[~np.isnan(ranks)])
        if (rises > 0).any() and (rises < 0).any():
            is_whole = not np.isnan(ranks).any()
            order = [inner[k] for k in np.argsort(ranks, kind="stable")] if is_whole else None
            raise InputError(
                f"The codes of {item.name} put its answers out of order: {' < '.join(inner)}.",
                f"List them from low to high with {opt('order=', order)}. {or_as_is(item.name)}",
                inner,
            )


def _refuse_codes(item: Item, labelled: dict[float, str], rules: Rules) -> None:
    """Options A to D, and scoring codes such as 10 for correct and 79 for incorrect."""
    answers = {value: label for value, label in labelled.items() if not is_no_answer(label)}
    wrong, right = ([v for v in answers if says(answers[v], p)] for p in (NO_CREDIT, CREDIT))
    iea = f"For a TIMSS or PIRLS file, say {opt('scoring', 'iea')}."
    if len(answers) > 1 and all(says(label, OPTION) for label in answers.values()):
        remedy = f"Give the right answers with {opt('key=')}. {iea}"
    elif (
        wrong
        and right
        and (
            (max(wrong) > min(right)) != (item.name in rules.reverse)
            or len(wrong) > 1
            or max(answers) - min(answers) >= 10
        )
    ):
        remedy = f"List the codes from no credit to full credit with {opt('order=')}. {iea}"
    else:
        return
    raise InputError(
        f"{item.name} holds codes, not scores: "
        f"{listing(with_label(item.column, value) for value in answers)}.",
        f"{remedy} {or_as_is(item.name)}",
        list(map(as_plain, answers)),
    )


def _refuse_unlabelled(item: Item, labelled: dict[float, str]) -> None:
    """A scale may have labels only at its ends, or at every other point."""
    bare = [score for score in item.scores if score not in labelled]
    odd = [score for score in bare if not min(labelled) < score < max(labelled)]
    odd = bare if len(labelled) >= _MOSTLY * len(bare) else odd
    if odd and len(labelled) > 1:
        shown = (
            f"{show(value)} ({people(item.counts[item.values.index(value)])})" for value in odd
        )
        codes = list(map(as_plain, odd))
        raise InputError(
            f"{item.name} has {listing(shown)} without a label, beside "
            f"{listing(with_label(item.column, value) for value in labelled)}.",
            f"Correct it, or declare it with {opt('missing', codes)}. {or_as_is(item.name)}",
            codes,
        )
