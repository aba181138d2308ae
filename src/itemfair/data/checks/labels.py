"""Value labels that contradict the scoring of an item, or a covariate's use as a measure."""

import math
import re
from collections.abc import Sequence

import numpy as np

from itemfair.data.names import fold, listing, people
from itemfair.data.reading.codes import as_number, show
from itemfair.data.reading.column import Column
from itemfair.data.scoring.item import Item, with_label
from itemfair.data.scoring.rules import Rules
from itemfair.errors import InputError, opt, or_as_is

_NOT_TAKEN = r"not (reached|administered|given|asked|presented)|(system )?missing( .*)?"
_NO_ANSWER = (
    rf"{_NOT_TAKEN}|(i )?(don'?t|do not|didn'?t) know|dk|unknown|(logically )?not applicable|"
    r"(does not|doesn'?t) apply( to me)?|inapplicable|n/?a|nap|iap|refus(ed|al)( to \w+)?|"
    r"declined( to \w+)?|no (answer|response|reply)|not (answered|stated|ascertained)|"
    r"(i )?(prefer|would rather) not( to)? (say|answer)|can(no|')t (choose|say)|"
    r"omitted( or invalid)?|invalid( response)?|(valid |legitimate )?skip(ped)?|"
    r"multiple (responses?|answers|marks)|"
    r"(ich )?weiss (es )?nicht|keine angabe|verweigert|(je )?ne sai[st] pas|nsp|refus|sans objet|"
    r"non concerné|no (lo )?(sabe|sé|contesta|aplica|responde)|ns|nc|non s[ao]|não s(abe|ei)|"
    r"weet (ik )?niet|n\.?v\.?t|vet (ikke|inte|ej)"
)
_MIDDLE_OR_NONE = r"(i am |i'm )?(not sure|unsure)|no opinion|undecided|other"
"""These are answers in the middle of a scale, and none at its end."""
_SCALES = (
    (r"(strongly|completely|totally) disagree|disagree (strongly|a lot)", "disagree",
     r"(somewhat|slightly) disagree|disagree a little", r"neutral|neither.*",
     r"(somewhat|slightly) agree|agree a little", "agree",
     r"(strongly|completely|totally) agree|agree (strongly|a lot)"),
    ("never", "rarely|seldom|hardly ever|almost never", "sometimes|occasionally",
     "often|frequently", "very often|almost always", "always"),
    ("not at all", "several days", "more than half the days", "nearly every day"),
    ("not at all", "a little( bit)?|slightly", "somewhat|moderately", "quite a bit",
     "very much|extremely"),
    ("very poor|very bad", "poor|bad", "fair", "good", "very good", "excellent"),
    ("none", "mild", "moderate", "severe", "very severe"),
)  # fmt: skip
"""Common answers from low to high. Programs that make codes from text number them by alphabet."""
NO_CREDIT = r"(incorrect|wrong|unacceptable|unsatisfactory|no (credit|comprehension))\b.*"
CREDIT = (
    r"(partially |fully )?correct\b.*|(full|partial) credit\b.*|acceptable response|"
    r"(complete|partial|extensive|satisfactory|minimal) comprehension"
)
OPTION = r"[a-h]\*?"
_MOSTLY = 3


def says(label: str, pattern: str) -> bool:
    """Whether a label, less any number before it, is what `pattern` describes."""
    return bool(re.fullmatch(pattern, re.sub(r"^[(\[]?-?\d+[)\].:=\s-]+", "", fold(label))))


def is_no_answer(label: str) -> bool:
    parts = [label, *re.split(r"[/,;()]| or ", label)]
    return any(says(part.strip(" .[]"), _NO_ANSWER) for part in parts)


def labelled_answers(item: Item, rules: Rules) -> dict[float, str]:
    """The labelled numbers that can be answers, in order, whether or not anybody gave them."""
    column = item.column
    codes = [
        code for each in rules.declared.values() for code in each.codes(item.name, is_item=True)
    ]
    labels = {float(v): label for v, label in column.about.labels.items() if not isinstance(v, str)}
    return {
        value: label
        for value, label in sorted(labels.items())
        if value in item.values
        or not (column.is_named(value, [*codes, *column.about.missing]) or is_no_answer(label))
    }


def check_labels(item: Item, rules: Rules) -> None:
    """A declared order overrules the labels, as it names every answer."""
    is_ordered_by_file = item.rule == "order" and item.order != rules.order_of(item.name)
    if rules.has_real_values(item.name) or not item.values:
        return
    if item.rule == "key":
        labels = [item.column.about.labels.get(value, "") for value in item.values]
        _refuse_non_answers(item, [says(label, _NOT_TAKEN) for label in labels])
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
    inner = [label for label in labels if not is_no_answer(label)]
    ends = {fold(label) for label in (*inner[:1], *inner[-1:]) if says(label, _MIDDLE_OR_NONE)}
    # A scale from "not sure" to "very sure" is about being sure.
    ends = set() if sum("sure" in fold(label) for label in labels) > 1 else ends
    _refuse_non_answers(item, [is_no_answer(label) or fold(label) in ends for label in item.labels])
    rankings = [[as_number(label) for label in inner]]
    rankings += [[_place(label, scale) for label in inner] for scale in _SCALES]
    for ranks in map(np.array, rankings):
        rises = np.diff(ranks[~np.isnan(ranks)])
        if (rises > 0).any() and (rises < 0).any():
            is_whole = not np.isnan(ranks).any()
            order = [inner[k] for k in np.argsort(ranks, kind="stable")] if is_whole else None
            raise InputError(
                f"The codes of {item.name} put its answers out of order: {' < '.join(inner)}.",
                f"List them from low to high with {opt('order=', order)}. {or_as_is(item.name)}",
                inner,
            )


def _place(label: str, scale: Sequence[str]) -> float:
    return next((k for k, pattern in enumerate(scale) if says(label, pattern)), math.nan)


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
