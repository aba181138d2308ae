"""The lines of the data check that count people or answers, and so differ between comparisons."""

from collections.abc import Mapping, Sequence

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.names import counted, listing, people
from itemfair.messages import Notice, info

UNANSWERED = {
    "not_given": "Not given, so without a score",
    "blank": "Blank, so without a score and not counted as wrong",
    "omitted": "Omitted, so scored 0",
    "not_reached": "Not reached, so without a score",
}
_UNITS = {"strata": "stratum", "clusters": "cluster", "booklets": "booklet"}

ByGroup = Sequence[int] | Ints


def count_groups(group: str, labels: Sequence[str], members: Ints, persons: Ints | None) -> Notice:
    sizes = dict(zip(labels, np.bincount(members), strict=True))
    reference, *focal = (f"{label} ({size:,})" for label, size in sizes.items())
    rows = np.ones(len(members), int) if persons is None else np.bincount(persons)
    text = f"Compared {people(int(np.count_nonzero(rows)))} by {group}: reference {reference}"
    text += f", focal {listing(focal, 100)}."
    if n_shared := np.count_nonzero(rows > 1):
        text += f" {n_shared:,} of them are in more than one group, and the errors allow for that."
    return info("compared", text, people=sizes)


def count_answers(code: str, by_group: ByGroup) -> list[Notice]:
    text = f"{UNANSWERED[code]}: {counted(total := int(sum(by_group)), 'answer')}."
    return [info(code, text, answers=total, by_group=by_group)] * bool(total)


def count_missing_codes(by_group: Mapping[str, ByGroup]) -> list[Notice]:
    totals = {code: sum(counts) for code, counts in sorted(by_group.items()) if sum(counts)}
    found = listing(f"{code} ({count:,})" for code, count in totals.items())
    text = f"Missing codes among the answers get no score: {found}."
    return [info("missing_codes", text, answers=totals, by_group=by_group)] * bool(totals)


def count_units(code: str, column: str, units: Ints) -> Notice:
    count = int(np.count_nonzero(np.bincount(units)))
    text = f"{column} gives {counted(count, _UNITS[code], code)}."
    return info(code, text, column=column, count=count)


def describe_weights(column: str, weights: Floats) -> Notice:
    low, high = weights.min(), weights.max()
    text = f"Weights come from {column}, and run from {low:.6g} to {high:.6g}."
    return info("weights", text, column=column, low=low, high=high)


def describe_covariate(name: str, values: Floats, levels: Sequence[str] | None) -> Notice:
    known = values[~np.isnan(values)]
    n_blank, facts = len(values) - len(known), dict[str, object]()
    if not len(known):
        text = "without a value."
    elif levels is None:
        facts = {"low": known.min(), "high": known.max()}
        text = f"numeric, from {facts['low']:.6g} to {facts['high']:.6g}."
    else:
        sizes = dict(zip(levels, np.bincount(known.astype(np.intp)), strict=True))
        facts = {"levels": sizes}
        text = f"categorical: {listing(f'{level} ({n:,})' for level, n in sizes.items())}."
    if n_blank:
        text += f" It is blank for {people(n_blank)}, who stay in with a missing indicator."
    text = f"Covariate {name} is {text}"
    return info("covariate", text, (), column=name, blank=n_blank, **facts)
