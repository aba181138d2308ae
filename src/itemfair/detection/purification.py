"""The one loop that frees the anchors of items with DIF, whatever the method.

Each round tests every item against the current anchors. The items that are not suspect, on their
unadjusted p-values, anchor the next round. Adjustment for multiplicity comes once, afterwards.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from itemfair.arrays import Floats, Ints, Mask

LOOPS = ("none", "two-stage", "iterative", "stepwise")
MAX_ROUNDS = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence:
    """What the loop needs from one round of tests. A method may subclass it to carry more.

    `p` is NaN for an item that could not be tested. The size of `statistic` ranks items with equal
    p, as when it underflows. A criterion without p-values gives its flags as `exceeds`.
    An item whose DIF is of `negligible` size is never suspect.
    An item that is `separated` has no test because the groups lie too far apart, and cannot anchor.
    """

    p: Floats
    statistic: Floats
    exceeds: Mask | None = None
    negligible: Mask | None = None
    separated: Mask | None = None

    @property
    def tested(self) -> Mask:
        return ~np.isnan(self.p if self.exceeds is None else self.statistic)

    def suspects(self, alpha: float, p: Floats | None = None) -> Mask:
        """By the plain p-values, or by the adjusted ones in `p`."""
        found = (self.p if p is None else p) < alpha if self.exceeds is None else self.exceeds
        return found if self.negligible is None else found & ~self.negligible


Tests = TypeVar("Tests", bound=Evidence)


@dataclass(frozen=True, eq=False)
class Round(Generic[Tests]):
    anchors: Mask
    tests: Tests
    suspects: Mask


@dataclass(frozen=True, eq=False)
class Purification(Generic[Tests]):
    """Every round; the last one decides.

    `ending` is "complete" for a fixed number of rounds, and otherwise "stable", "cycle" or "cap".
    The `unstable` items, on which the rounds disagree, are out of the final anchors. `held` marks
    suspects that anchor only to keep the minimum or, if the anchors were `strengthened`, to keep
    them usable.
    """

    rounds: tuple[Round[Tests], ...]
    eligible: Mask
    ending: str
    unstable: Mask
    held: Mask
    strengthened: bool = False

    @property
    def anchors(self) -> Mask:
        return self.rounds[-1].anchors

    @property
    def tests(self) -> Tests:
        return self.rounds[-1].tests

    @property
    def stages(self) -> Ints:
        """The first round, from 1, in which each item was suspect; 0 if it never was."""
        suspects = np.array([each.suspects for each in self.rounds])
        return (suspects.argmax(axis=0) + 1) * suspects.any(axis=0)

    @property
    def wandering(self) -> bool:
        """True if items keep leaving the anchors and coming back."""
        return bool(_departures(self.rounds).max() > 2)

    @property
    def in_doubt(self) -> bool:
        """Purification assumes that most items are sound. True if the tests say otherwise."""
        sound = self.eligible & ~self.rounds[-1].suspects
        return bool(self.held.any() or 2 * sound.sum() <= self.eligible.sum())


def default_min_anchors(n_eligible: int) -> int:
    """A quarter of the items, and at least three."""
    return min(max(3, math.ceil(n_eligible / 4)), n_eligible)


def purify(
    test: Callable[[Mask], Tests],
    eligible: Mask,
    *,
    loop: str = "iterative",
    alpha: float = 0.05,
    start: Mask | None = None,
    min_anchors: int | None = None,
    max_rounds: int | None = None,
    usable: Callable[[Mask], bool] | None = None,
    restless: bool = False,
) -> Purification[Tests]:
    """Call `test` with one mask of anchors after another, from `start` or all `eligible` items.

    - "none" is one round, so `start` gives fixed anchors;
    - "two-stage" is a second round without the suspects, if there are any;
    - "iterative" goes on until a set of anchors comes again;
    - "stepwise" does too, but has at most one anchor fewer each round.

    A cycle, or `max_rounds`, ends with one more round on the anchors common to the sets in dispute.
    `restless` tests move with every change of anchors, so that a set may never come again. There an
    item that leaves the anchors a second time stays out. The least suspect items stay to keep
    `min_anchors`, and then until the set is `usable`.
    """
    if loop not in LOOPS:
        raise ValueError(f"unknown loop {loop!r}")
    n_eligible = int(eligible.sum())
    fewest = default_min_anchors(n_eligible) if min_anchors is None else min_anchors
    cap = max_rounds or MAX_ROUNDS + n_eligible * (loop == "stepwise")
    rounds: list[Round[Tests]] = []
    unstable = held = np.zeros_like(eligible)

    def run(anchors: Mask) -> None:
        tests = test(anchors)
        rounds.append(Round(anchors, tests, tests.suspects(alpha)))

    run(eligible if start is None else start & eligible)
    ending, strengthened = "complete", False
    while loop != "none":
        last = rounds[-1]
        keep = max(fewest, int(last.anchors.sum()) - 1) if loop == "stepwise" else fewest
        wavering = (_departures(rounds) > 1) & restless
        sound = eligible & ~last.suspects & ~wavering
        if last.tests.separated is not None:
            sound &= ~last.tests.separated
        anchors = _top_up(sound, eligible, last.tests, keep)
        anchors, strengthened = _strengthen(anchors, [eligible], last.tests, usable)
        seen = [i for i, each in enumerate(rounds) if np.array_equal(each.anchors, anchors)]
        if seen == [len(rounds) - 1]:
            ending, held = "complete" if loop == "two-stage" else "stable", anchors & last.suspects
            unstable = wavering & ~anchors
            break
        if loop != "two-stage" and (seen or len(rounds) >= cap):
            ending = "cycle" if seen else "cap"
            disputed = np.array([anchors, *(r.anchors for r in rounds[seen[0] if seen else -1 :])])
            times = disputed.sum(axis=0)
            common = times == len(disputed)
            unstable = (times > 0) & ~common
            anchors = _top_up(common, unstable, last.tests, fewest)
            anchors, again = _strengthen(anchors, [unstable, eligible], last.tests, usable)
            strengthened |= again
            run(anchors)
            held = anchors & ~common
            unstable |= wavering & ~anchors
            break
        run(anchors)
        if loop == "two-stage":
            held = anchors & last.suspects
            break
    return Purification(tuple(rounds), eligible, ending, unstable, held, strengthened)


def _departures(rounds: Sequence[Round[Tests]]) -> Ints:
    """How often each item has left the anchors."""
    anchors = np.array([each.anchors for each in rounds])
    return (anchors[:-1] & ~anchors[1:]).sum(axis=0)


def _strengthen(
    anchors: Mask, pools: Sequence[Mask], tests: Evidence, usable: Callable[[Mask], bool] | None
) -> tuple[Mask, bool]:
    """Add the least suspect items of each pool in turn until `usable`, and say if any were."""
    fewest = anchors.sum()
    for pool in pools:
        while usable and (pool & ~anchors).any() and not usable(anchors):
            anchors = _top_up(anchors, pool, tests, int(anchors.sum()) + 1)
    return anchors, bool(anchors.sum() > fewest)


def _top_up(anchors: Mask, candidates: Mask, tests: Evidence, keep: int) -> Mask:
    """Add the least suspect candidates until `keep` items anchor.

    Items that tie are added together, so that their order in the test cannot matter.
    """
    spare = np.flatnonzero(candidates & ~anchors)
    lacking = min(keep - int(anchors.sum()), len(spare))
    if lacking <= 0:
        return anchors
    keys = np.column_stack([-tests.p[spare], np.abs(tests.statistic[spare])])
    ranks = np.unique(np.nan_to_num(keys), axis=0, return_inverse=True)[1].ravel()
    topped = anchors.copy()
    topped[spare[ranks <= np.sort(ranks)[lacking - 1]]] = True
    return topped
