"""Codes that stand among the scores undeclared, and declared ones that stand nowhere."""

from collections.abc import Sequence

import numpy as np

from itemfair.data.checks.strays import stray_scores
from itemfair.data.names import fold, listing, people
from itemfair.data.reading.codes import BLANK, Code, show
from itemfair.data.reading.table import Table
from itemfair.data.scoring.item import Item
from itemfair.data.scoring.rules import Rules
from itemfair.errors import InputError
from itemfair.messages import Notice, info, opt, warning


def refuse_strays(items: list[Item], rules: Rules) -> None:
    plain = [item for item in items if item.rule == "numbers"]
    for item in plain:
        if fractions := [score for score in item.scores if score % 1]:
            raise InputError(
                f"{item.name} has the score {show(fractions[0])}, but scores are whole numbers.",
                f"List part scores from low to high, as in {opt('order', [0, 0.5, 1])}, or leave "
                f"the column out of {opt('items=')} if it is a mean or a percentage.",
                fractions[0],
            )
    # Options numbered from 1 can hide a code too, unlike the answers to a sum.
    numbered = [
        item
        for item in items
        if item.rule == "key"
        and item.values[:1] in ([0], [1])
        and not any(isinstance(value, str) for value in item.values)
        and set(item.values) <= {*range(10), 77, 88, 96, 97, 98, 99}
    ]
    for group in filter(None, (plain, numbered)):
        values = [[float(value) for value in item.values] for item in group]
        strays = stray_scores(values, [sum(item.counts) for item in group])
        found = {
            item.name: {value: item.counts[item.values.index(value)] for value in apart}
            for item, apart in zip(group, strays, strict=True)
            if apart
            and not (
                item.rule == "key" and any(item.scores[item.values.index(value)] for value in apart)
            )
            and not rules.has_real_values(item.name)
        }
        if found:
            name, first = next(iter(found.items()))
            codes = sorted({int(value) for apart in found.values() for value in apart})
            also = f" The same goes for {listing(list(found)[1:], 6)}." if len(found) > 1 else ""
            raise InputError(
                f"{name} has "
                f"{listing(f'{show(value)} ({people(n)})' for value, n in first.items())}, apart "
                f"from its other scores.{also}",
                f"Declare codes with {opt('missing', codes)}, or with {opt('omitted=')} if they "
                f"score 0. If they are real, list the scale with {opt('order=')}, or say "
                f"{opt('as_is', ','.join(found))}.",
                codes,
            )


def unused_codes(table: Table, items: Sequence[Item], rules: Rules) -> list[Notice]:
    """A missing code such as 9 is often declared in case; anything else was meant to be found."""
    by_name, notices = {item.name: item for item in items}, []

    def holds(name: str, code: Code) -> bool:
        if name in by_name:
            return any(by_name[name].column.is_named(v, [code]) for v in by_name[name].unanswered)
        return name not in table.unusable and bool(table.column(name).holds([code]).any())

    for option, declared in rules.declared.items():
        for names, values in ((list(by_name), declared.bare), *declared.rules):
            codes = {str(value): Code.parse(value) for value in values if fold(value) != "trailing"}
            unused = {
                text: code
                for text, code in codes.items()
                if code != BLANK and not any(holds(name, code) for name in names)
            }
            if unused:
                place = "any item" if values is declared.bare else listing(names, 4)
                text = f"{opt(option)} declares {listing(unused)}, which nobody has in {place}."
                is_usual = (
                    option == "missing" and not np.isnan([c.low for c in unused.values()]).any()
                )
                notice = info if is_usual else warning
                notices.append(notice("unused_codes", text, option=option, codes=list(unused)))
    return notices
