"""Optimal full and pair matching on one score, with no distance matrix."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.errors import InputError
from itemfair.matching.caliper import repair
from itemfair.matching.flow import optional_units_used

UNMATCHED = -1

# Scores are laid on an integer grid of 2**39 steps or more, so sums and ties are exact. A step is
# 4 long, which leaves room for a price of 1 that breaks ties and never outweighs a distance.
_STEP = 4
_BLOCK_LENGTH = 2**42
_MAX_BLOCKS = 2**20 - 1


@dataclass(frozen=True)
class Line:
    """The people who have a possible partner, sorted. Tied people of a group form one stop."""

    n_people: int
    people: Ints
    positions: Ints
    is_focal: Mask
    stop_starts: Ints
    reach: int

    @property
    def stop_sizes(self) -> Ints:
        return np.diff(self.stop_starts, append=len(self.people))


def lay_out(scores: Floats, is_focal: Mask, blocks: Ints | None, caliper: float | None) -> Line:
    """Sort people along one line, each exact block out of reach of the next. Ties keep order."""
    spread = float(np.ptp(scores))
    steps_a_unit = 2.0 ** min(40 - int(np.frexp(spread)[1]), 1000)
    positions = _STEP * np.rint((scores - scores.min()) * steps_a_unit).astype(np.int64)
    reach = _BLOCK_LENGTH
    if caliper is not None and caliper < spread:
        # One more step, so that rounding never parts two people exactly a caliper apart.
        reach = _STEP * (round(caliper * steps_a_unit) + 1)
    if blocks is not None:
        if blocks.max() >= _MAX_BLOCKS // 2:
            raise InputError(
                f"There are over {_MAX_BLOCKS // 2:,} exact blocks.", "Use fewer.", option="exact"
            )
        positions += 3 * _BLOCK_LENGTH * blocks.astype(np.int64)
    people = np.argsort(positions + is_focal, kind="stable")
    people = people[_has_partner(positions[people], is_focal[people], reach)]
    positions, focal = positions[people], is_focal[people]
    stop_starts = np.flatnonzero(np.diff(positions + focal, prepend=-1))
    return Line(len(scores), people, positions, focal, stop_starts, reach)


def full_sets(line: Line, max_reference: int, max_focal: int) -> Ints:
    """Sets of one person and up to the limit of the other group, at the least total distance.

    Full matching is a minimum-cost edge cover (Rosenbaum 1991). Of the optimal covers this is one
    with the fewest pairs, and so the most sets.
    """
    sizes = line.stop_sizes
    limits = np.where(line.is_focal[line.stop_starts], max_reference, max_focal)
    degrees = _spread(line, sizes + _solve(line, sizes, sizes * (limits - 1), price=1))
    focal, reference = _pairs(line.is_focal, degrees)
    too_far = focal[np.abs(line.positions[focal] - line.positions[reference]) > line.reach]
    if len(too_far):
        starts = _stretch_starts(line.positions, line.reach)
        for stretch in np.unique(np.searchsorted(starts, too_far, side="right")):
            part = slice(starts[stretch - 1], starts[stretch])
            degrees[part] = _repaired(line, part, degrees[part], (max_reference, max_focal))
        degrees = _spread(line, np.add.reduceat(degrees, line.stop_starts))
    return _sets(line, degrees)


def pair_sets(line: Line) -> Ints:
    """Pairs that minimise the sum of (distance - caliper); without one, as many as there can be."""
    sizes = line.stop_sizes
    used = _solve(line, np.zeros_like(sizes), sizes, price=-(line.reach // 2 + 1))
    return _sets(line, _spread(line, used))


def least_limit(line: Line, *, of_focal: bool, at_least: int) -> int:
    """The smallest limit, from `at_least`, on one group's number in a set that places them all.

    The two groups' limits can be met together whenever each can be met alone.
    """
    guests = line.positions[line.is_focal == of_focal]
    hosts = line.positions[line.is_focal != of_focal]
    if at_least >= len(guests) or _all_placed(guests, hosts, at_least, line.reach):
        return at_least
    return bisect_left(
        range(len(guests) + 1),
        True,
        lo=at_least,
        key=lambda limit: _all_placed(guests, hosts, limit, line.reach),
    )


@kernel()
def _all_placed(guests: Ints, hosts: Ints, limit: int, reach: int) -> bool:
    host = taken = 0
    for guest in guests:
        while host < len(hosts) and (taken == limit or hosts[host] < guest - reach):
            host, taken = host + 1, 0
        if host == len(hosts) or hosts[host] > guest + reach:
            return False
        taken += 1
    return True


def _has_partner(positions: Ints, is_focal: Mask, reach: int) -> Mask:
    found = np.zeros(len(positions), dtype=bool)
    for side in (is_focal, ~is_focal):
        own, other = positions[side], positions[~side]
        if len(other):
            nearest_above = other[np.minimum(np.searchsorted(other, own - reach), len(other) - 1)]
            found[side] = np.abs(nearest_above - own) <= reach
    return found


def _stretch_starts(positions: Ints, reach: int) -> Ints:
    cuts = np.flatnonzero(np.diff(positions) > reach) + 1
    return np.concatenate([[0], cuts, [len(positions)]])


def _solve(line: Line, required: Ints, optional: Ints, *, price: int) -> Ints:
    positions, is_focal = line.positions[line.stop_starts], line.is_focal[line.stop_starts]
    starts = _stretch_starts(positions, line.reach)
    return optional_units_used(positions, is_focal, required, optional, price, starts)


def _spread(line: Line, stop_degrees: Ints) -> Ints:
    """Share each stop's partners evenly among its people, which keeps the sets small."""
    sizes = line.stop_sizes
    each, spare = np.divmod(stop_degrees, sizes)
    rank = np.arange(len(line.people)) - np.repeat(line.stop_starts, sizes)
    return np.repeat(each, sizes) + (rank < np.repeat(spare, sizes))


def _pairs(is_focal: Mask, degrees: Ints) -> tuple[Ints, Ints]:
    """Given everyone's number of partners, pairing in sorted order is optimal."""
    ends = np.repeat(np.arange(len(degrees)), degrees)
    return ends[is_focal[ends]], ends[~is_focal[ends]]


def _repaired(line: Line, part: slice, degrees: Ints, limits: tuple[int, int]) -> Ints:
    positions, is_focal = line.positions[part], line.is_focal[part]
    sides = np.flatnonzero(is_focal), np.flatnonzero(~is_focal)
    focal, reference = (np.repeat(np.arange(len(side)), degrees[side]) for side in sides)
    path = repair(positions[sides[0]], positions[sides[1]], (focal, reference), limits, line.reach)
    return np.bincount(np.concatenate([sides[0][path[0]], sides[1][path[1]]]))


def _sets(line: Line, degrees: Ints) -> Ints:
    focal, reference = _pairs(line.is_focal, degrees)
    opens_set = (np.diff(focal, prepend=-1) != 0) & (np.diff(reference, prepend=-1) != 0)
    sets = np.full(line.n_people, UNMATCHED)
    sets[line.people[focal]] = sets[line.people[reference]] = np.cumsum(opens_set) - 1
    return sets
