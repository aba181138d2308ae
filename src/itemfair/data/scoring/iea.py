"""TIMSS and PIRLS files, whose labels hold the key, the credit and the reasons for no answer."""

import re
from collections.abc import Sequence
from dataclasses import replace

from itemfair.data.checks.vocabulary import CREDIT, NO_CREDIT, OPTION, is_no_answer, says
from itemfair.data.names import counted, listing
from itemfair.data.reading.codes import Declared, show
from itemfair.data.reading.column import Metadata
from itemfair.data.reading.table import Table
from itemfair.data.scoring.rules import Rules
from itemfair.errors import InputError
from itemfair.messages import Notice, info, opt

_REASONS = {"omitted": r"omitted.*|invalid.*", "not_reached": r"not reached"}


def iea_items(table: Table, named: Sequence[str]) -> tuple[list[str], list[Notice]]:
    """The items among the `named` columns, or among all if none are named."""
    labelled = [name for name in named or table.columns if _has_credit(_about(table, name))]
    if not labelled:
        raise InputError(
            f"{opt('scoring', 'iea')} finds no item in {table.name} whose value labels give a "
            "starred option or a correct response.",
            "Use the SPSS file as IEA ships it, or leave the option out.",
        )
    derived = [name for name in labelled if "(DERIVED)" in _about(table, name).title.upper()]
    stems = {stem for name in derived for stem in (name, re.sub("(?<=[0-9])Z$", "", name))}
    parts = [name for name in labelled if name[:-1] in stems and name not in derived]
    empty = [name for name in labelled if name not in parts and not table.series(name).count()]
    reasons = {
        "indicators or other columns without a right answer": [
            n for n in named if n not in labelled
        ],
        "parts of derived items": parts,
        "blank for everyone": empty,
    }
    notices = [
        info(
            "not_items",
            f"Left out as {why}, {counted(len(own), 'column')}: {listing(own, 6)}.",
            own,
        )
        for why, own in reasons.items()
        if own
    ]
    items = [name for name in labelled if name not in {*parts, *empty}]
    if excluded := [name for name in items if "(EXCLUDED)" in _about(table, name).title.upper()]:
        text = f"Kept, though IEA left them out of its own scaling: {listing(excluded)}."
        notices.append(info("excluded_by_iea", text, excluded))
    return items, notices


def iea_rules(table: Table, items: Sequence[str], rules: Rules) -> Rules:
    """The rules that the labels imply. What the user declares of a code comes first."""
    if rules.key or rules.order.bare or rules.order.by_column or rules.reverse:
        raise InputError(
            f"{opt('scoring', 'iea')} takes the scoring from the file's labels.",
            f"Leave out {opt('key')}, {opt('order')} and {opt('reverse')}.",
        )
    key: dict[str, dict[str | None, list[str]]] = {}
    order = {}
    by_column = {option: dict(each.by_column) for option, each in rules.declared.items()}
    # A pretest item may be a plain score.
    for item in (name for name in items if _has_credit(_about(table, name))):
        labels = _labels(about := _about(table, item))
        if starred := [show(code) for code, label in labels.items() if _is_starred(label)]:
            key[item] = {None: starred}
        else:
            order[item] = _credit(item, labels)
        column, codes = table.column(item), rules.codes(item)
        known = [*codes, *about.missing]
        for value in column.tally().values:
            if value not in labels and not column.is_named(value, known):
                raise InputError(
                    f"{item} has {show(value)}, for which the file has no label.",
                    f"Correct it, or declare it with {opt('missing=')} or {opt('omitted=')}.",
                    value,
                )
        for code, label in labels.items():
            if is_no_answer(label) and not column.is_named(code, codes):
                option = next((k for k, text in _REASONS.items() if says(label, text)), "missing")
                by_column[option][item] = [*by_column[option].get(item, ()), code]
    declared = {k: replace(each, by_column=by_column[k]) for k, each in rules.declared.items()}
    return replace(
        rules, declared=declared, key=key, order=Declared([], order), omitting_is_taking_part=True
    )


def _about(table: Table, name: str) -> Metadata:
    return table.about.get(name, Metadata())


def _labels(about: Metadata) -> dict[float, str]:
    return {code: label for code, label in about.labels.items() if not isinstance(code, str)}


def _is_starred(label: str) -> bool:
    return says(label, OPTION) and label.endswith("*")


def _has_credit(about: Metadata) -> bool:
    return any(_is_starred(label) or says(label, CREDIT) for label in _labels(about).values())


def _credit(item: str, labels: dict[float, str]) -> list[object]:
    """The codes of each score from 0. Of two digits, the first is the score."""
    scores = {}
    for code, label in labels.items():
        digit, is_credit = int(code // 10 if code >= 10 else code), says(label, CREDIT)
        if is_credit or says(label, NO_CREDIT):
            scores[code] = digit * is_credit
            if is_credit != (0 < digit < 7):
                raise InputError(
                    f"{item} has {show(code)} {label!r}, which is not how IEA codes credit.",
                    f"Leave out {opt('scoring')}, and list the codes with {opt('order=')}.",
                    code,
                )
    top = max(scores.values())
    return [[code for code in scores if scores[code] == score] for score in range(top + 1)]
