"""Numbers that are no measure: an ID, or a few wild values beside the real ones."""

import re

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.names import people
from itemfair.data.reading.codes import show
from itemfair.errors import InputError, opt, or_as_is

_PERSON = "pupil|student|stu|person|respondent|subject|case|participant|user"
_ID_NAME = (
    rf"(?i:(^|[^a-z])id([^a-z]|$)|^id(sch|class|stu|tea)|(sch|school|class|{_PERSON})id$)"
    r"|[a-z]I[Dd]$"
)
_SERIAL_NAME = rf"(?i)(^|[^a-z])(no|nr|number|code|seqn|ident|identifier)([^a-z]|$)|^({_PERSON})$"
_FEWEST_VALUES, _NEIGHBOURS = 20, 20
_WILD_RANGES, _WILD_RANGES_OF_MANY, _WILD_TAILS = 3, 15, 9
_FEW_SHARE, _MOST_SHARE = 0.05, 0.5


def refuse_id(name: str, values: Floats) -> None:
    """A measure has about half as many ties as values one step apart. An ID has none."""
    known = values[~np.isnan(values)]
    if len(known) < _FEWEST_VALUES or (known[:100] % 1).any() or (known % 1).any():
        return
    gaps = np.diff(known := np.sort(known))
    n_ties, n_neighbours = (
        (gaps == 0).sum(),
        (gaps == max(np.gcd.reduce(gaps.astype(np.int64)), 1)).sum(),
    )
    is_serial = n_neighbours >= max(min(_NEIGHBOURS, len(gaps)), 10 * n_ties)
    is_long_number = not n_ties and (
        10**7 <= known[0] > known[-1] / 10 or re.search(_SERIAL_NAME, name)
    )
    is_so_named = re.search(_ID_NAME, name) and len(known) - n_ties >= _FEWEST_VALUES
    if is_serial or is_long_number or is_so_named:
        raise InputError(
            f"{name} looks like an ID: {len(known) - n_ties:,} different whole numbers among "
            f"{people(len(known))}, from {show(known[0])} to {show(known[-1])}.",
            f"Leave it out of {opt('covariates=')}. The ID of a school goes in {opt('cluster=')} "
            f"or {opt('categorical=')}. {or_as_is(name)}",
            name,
        )


def refuse_wild(name: str, values: Floats) -> None:
    if len(known := np.sort(values[~np.isnan(values)])) < _FEWEST_VALUES:
        return
    for side in (1, -1):
        first, middle, last = side * known[::side][[0, (len(known) - 1) // 2 - 1, -1]]
        is_lopsided = last - middle > _WILD_RANGES * (middle - first)
        if is_lopsided and (n_wild := _n_wild(side * known[::side])):
            wild, rest = (np.sort(part) for part in np.split(known[::-side], [n_wild]))
            ends = dict.fromkeys(map(show, wild[[0, -1]]))
            code = f"{show(wild[0])}:" if side > 0 else f":{show(wild[-1])}"
            raise InputError(
                f"{name} has {' to '.join(ends)} ({people(n_wild)}), far from its other values "
                f"({rest[0]:.6g} to {rest[-1]:.6g}), which would then hardly count in balancing.",
                f"Correct that, or declare it with {opt('missing', {name: [code]})}. "
                + or_as_is(name),
                float(wild[-1] if side > 0 else wild[0]),
            )


def _n_wild(ascending: Floats) -> int:
    """How many lie above a gap that dwarfs the range below it, and that no long tail explains.

    On the asinh scale even a tail like that of incomes is about exponential, and the gaps at its
    end are about its mean excess.
    """
    n, gaps = len(ascending), np.diff(ascending)
    is_wide = gaps > _WILD_RANGES * (ascending[:-1] - ascending[0])
    for last in np.flatnonzero(is_wide & (np.arange(1, n) >= (1 - _MOST_SHARE) * n)):
        n_wild, n_values = n - int(last) - 1, np.count_nonzero(gaps[:last]) + 1
        # Many people far off may be a second population, so they must be very far.
        is_far = (
            gaps[last] > _WILD_RANGES_OF_MANY * (ascending[last] - ascending[0]) and n_values > 2
        )
        if n_values < 2 or (n_wild > max(1, _FEW_SHARE * n) and not is_far):
            continue
        distances = ascending[: last + 2] - ascending[last // 2]
        scaled = np.arcsinh(distances / np.median(np.abs(distances[:-1][distances[:-1] != 0])))
        tail = scaled[-2 - max(10, int(last) // 10) : -1]
        if scaled[-1] - scaled[-2] > _WILD_TAILS * (tail[1:] - tail[0]).mean():
            return int(n_wild)
    return 0
