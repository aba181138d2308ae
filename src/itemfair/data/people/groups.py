"""Who is in the reference group, and who in each focal group."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.names import entries, fold, listing, people
from itemfair.data.reading.codes import Code, as_number
from itemfair.data.reading.column import Column, Tally
from itemfair.errors import InputError
from itemfair.messages import Notice, info, opt

MAX_GROUPS = 100


@dataclass(frozen=True)
class Groups:
    """`index` points into `labels`, the reference group first, and is -1 for people left out."""

    labels: tuple[str, ...]
    index: Ints
    notices: list[Notice]


def assign_groups(column: Column, focal: object, reference: object) -> Groups:
    tally = column.tally()
    n_blank = int((tally.index < 0).sum())
    found = f"{column.name} has {column.describe(tally) or 'no labels'}"
    found += f", and is blank for {people(n_blank)}" if n_blank else ""
    if len(tally.values) < 2:
        raise InputError(f"{found}.", f"Name a column with at least two groups as {opt('group=')}.")
    references = _find(column, tally, "reference", reference, found)
    focals = _find(column, tally, "focal", focal, found)
    others = [k for k in range(len(tally.values)) if k not in references + focals]
    if len(references) > 1 or set(references) & set(focals):
        raise InputError(
            f"{found}.", f"Name one of them as {opt('reference=')}, and others as {opt('focal=')}."
        )
    if not (references and focals):
        if len(others) != 1:
            needed = [opt("focal=")] * (not focals)
            needed += [opt("reference=")] * (not references and bool(focals or len(others) > 2))
            raise InputError(f"{found}.", f"Say which to compare with {' and '.join(needed)}.")
        references, focals, others = references or others, focals or others, []
    if len(focals) >= MAX_GROUPS:
        raise InputError(
            f"{opt('focal')} names {len(focals)} groups.",
            f"Compare at most {MAX_GROUPS} at a time.",
        )

    chosen = references + focals
    labels = column.labels([tally.values[k] for k in chosen])
    notices = [
        info("respelt", f"In {column.name}, {text!r} was read as {word!r}.", old=text, new=word)
        for text, word in column.respelt.items()
    ]
    if n_blank:
        notices.append(left_out("blank_group", n_blank, f"whose {column.name} is blank"))
    if others:
        left = listing(f"{column.label(tally.values[k])} ({tally.counts[k]:,})" for k in others)
        n_others = sum(tally.counts[k] for k in others)
        notices.append(left_out("other_group", n_others, f"of other groups: {left}"))
    place = [chosen.index(k) if k in chosen else -1 for k in range(len(tally.values))]
    return Groups(tuple(labels), tally.spread(place, -1, np.int8), notices)


def left_out(reason: str, n_people: int, why: str) -> Notice:
    return info("left_out", f"Left out {people(n_people)} {why}.", people=n_people, reason=reason)


def _find(column: Column, tally: Tally, option: str, given: object, found: str) -> list[int]:
    """The places in `tally` of the groups that an option names, by label or by code."""
    places: list[int] = []
    for label in entries(given):
        number = float(label) if isinstance(label, bool) else as_number(fold(label))
        codes = [Code(fold(label), number, number)]
        named = [k for k, value in enumerate(tally.values) if column.is_named(value, codes)]
        if not named and isinstance(label, str) and "," in label:
            named = _find(column, tally, option, [part.strip() for part in label.split(",")], found)
        elif len(named) != 1:
            problem = "fits several groups" if named else "is not a group"
            raise InputError(f"{opt(option, label)} {problem}. {found}.", "Name one.", label)
        places += named
    return list(dict.fromkeys(places))
