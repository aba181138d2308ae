"""Who is in the reference group, and who in each focal group."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.names import entries, listing, people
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
    named = [k for pool in references + focals for k in pool]
    others: list[tuple[int, ...]] = [(k,) for k in range(len(tally.values)) if k not in named]
    if len(references) > 1 or len(set(named)) < len(named):
        raise InputError(
            f"{found}.",
            f"Name one of them as {opt('reference=')}, and others as {opt('focal=')}, each once. "
            "Write 1|2 to pool two labels.",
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
    pool_of = {k: place for place, pool in enumerate(chosen) for k in pool}
    label_of = dict(zip(pool_of, column.labels([tally.values[k] for k in pool_of]), strict=True))
    labels = ["|".join(label_of[k] for k in pool) for pool in chosen]
    notices = [
        info("respelt", f"In {column.name}, {text!r} was read as {word!r}.", old=text, new=word)
        for text, word in column.respelt.items()
    ]
    if n_blank:
        notices.append(left_out("blank_group", n_blank, f"whose {column.name} is blank"))
    if others:
        left = listing(f"{column.label(tally.values[k])} ({tally.counts[k]:,})" for (k,) in others)
        n_others = sum(tally.counts[k] for (k,) in others)
        notices.append(left_out("other_group", n_others, f"of other groups: {left}"))
    place = [pool_of.get(k, -1) for k in range(len(tally.values))]
    return Groups(tuple(labels), tally.spread(place, -1, np.int8), notices)


def left_out(reason: str, n_people: int, why: str) -> Notice:
    return info("left_out", f"Left out {people(n_people)} {why}.", people=n_people, reason=reason)


def _find(
    column: Column, tally: Tally, option: str, given: object, found: str
) -> list[tuple[int, ...]]:
    """The groups that an option names, by label or by code, each as its places in `tally`."""
    pools: list[tuple[int, ...]] = []
    for label in entries(given):
        if isinstance(label, str) and "," in label and not column.places(tally.values, label):
            pools += _find(column, tally, option, [p.strip() for p in label.split(",")], found)
            continue
        pool = []
        for part in column.either(label):
            if len(named := column.places(tally.values, part)) != 1:
                problem = "fits several groups" if named else "is not a group"
                raise InputError(f"{opt(option, part)} {problem}. {found}.", "Name one.", part)
            pool += named
        pools.append(tuple(dict.fromkeys(pool)))
    return list(dict.fromkeys(pools))
