"""What a DIF method is given, and what it hands back."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Mask
from itemfair.data.checks.features import Feature as Feature
from itemfair.data.study import Study
from itemfair.detection.purification import LOOPS, Evidence
from itemfair.errors import choose
from itemfair.messages import Notice
from itemfair.results.comparison import MethodDescription
from itemfair.stats.pvalues import check_alpha

PLAIN_SCHEMES = {loop: loop for loop in LOOPS}


class Options(SimpleNamespace):
    """The options of `itemfair.dif` that a method takes, and no others. None is one not given."""

    def choice(self, option: str, default: str, choices: Collection[str]) -> str:
        value = getattr(self, option)
        return default if value is None else choose(option, value, choices)

    @property
    def level(self) -> float:
        return check_alpha(0.05 if self.alpha is None else self.alpha)


SHARED_OPTIONS = ("purify", "anchors", "min_anchors", "max_rounds", "adjust", "alpha")


@dataclass(frozen=True, eq=False)
class Curves:
    """Mean item scores along the measure that the test matched on, as items x groups x points.

    Observed means come with the number of `people` behind each; fitted curves have none.
    Where the measure is a total of the `summed` items, it always or never `counts_the_item`.
    """

    axis: str
    points: Floats
    means: Floats
    people: Floats | None = None
    summed: Mask | None = None
    counts_the_item: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class ItemTests(Evidence):
    """One round of tests, an entry an item.

    A positive `effect` favours the focal group, unless the item is `crossing` and favours neither.
    `sizes` holds the class that an item has if it is flagged. `notes` says why an item could not
    be tested, or what else a reader must know. `people` is items x groups, and `columns` are the
    method's own additions to the table. `not_large` marks the items whose 95% interval rules out a
    large (class C) effect; a method without such an interval leaves it out, and clears no item.
    `groups` has each group's mean and SD of ability, if the method estimates them.
    """

    df: float | Floats = np.nan
    effect: Floats
    effect_se: Floats
    sizes: Sequence[str]
    notes: Sequence[str]
    people: Floats
    curves: Curves
    crossing: Mask | None = None
    not_large: Mask | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    groups: pl.DataFrame | None = None

    def for_figures(self) -> Self:
        """Without what a result need not keep."""
        return self


def cleared_by(trusted: Sequence[Any], n: int) -> Mask:
    """Which of `n` items or bundles are `not_large` in all these tests; without a test, none."""
    masks = [each.not_large for each in trusted if each.not_large is not None]
    return np.all(masks, axis=0) if masks else np.zeros(n, dtype=bool)


class Camp(NamedTuple):
    """Items that agree with each other, and the tests with them as the anchors."""

    members: Mask
    tests: ItemTests


@dataclass(frozen=True, eq=False, kw_only=True)
class Procedure:
    """A method made ready for one study. `test` maps a mask of anchors to a round of tests.

    Only `eligible` items may anchor. Purification begins from `start` and keeps `min_anchors`
    and a `usable` set, where the method sets them, and allows for `restless` tests. `camps` are
    rival sets of anchors, `settings` are its own options as it resolved them, and `remarks` are
    for the reader.
    """

    test: Callable[[Mask], ItemTests]
    eligible: Mask
    start: Mask | None = None
    min_anchors: int | None = None
    usable: Callable[[Mask], bool] | None = None
    restless: bool = False
    camps: Sequence[Camp] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    remarks: Sequence[Notice] = ()
    variant: "Method | None" = None
    """The method as it is described for this study, if that differs."""


@dataclass(frozen=True, kw_only=True)
class Method(MethodDescription):
    """A row of the method table.

    `prepare` gets the options with `purify` filled in. `options` names those that the method takes
    besides `SHARED_OPTIONS`, and `supports` the features of a study that it honours. `schemes` maps
    each value of `purify` to the loop that runs it. `unflagged_size` is the class of an item that
    is not flagged. `in_steps` names the columns in which the method counts an item's scores from 0
    in steps of 1; the table has them in the item's own points.
    """

    prepare: Callable[[Study, Options], Procedure]
    options: tuple[str, ...] = ()
    supports: Feature
    schemes: Mapping[str, str] = field(default_factory=PLAIN_SCHEMES.copy)
    default_scheme: str = "iterative"
    unflagged_size: str | Sequence[str] = "A"
    in_steps: tuple[str, ...] = ()
