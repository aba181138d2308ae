"""One comparison: of one focal group with the reference group, on one scale, by one method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl

import itemfair
from itemfair.arrays import Mask
from itemfair.data.names import counted, listing
from itemfair.matching.balance import Balance
from itemfair.messages import Notice, warning
from itemfair.results.figures import ItemFigures
from itemfair.results.study import StudySummary
from itemfair.results.test_level import TestLevel
from itemfair.stats.pvalues import critical_value

AXES = ("scale", "focal", "method")
"""What tells the comparisons of a result apart. Each is a column of the long tables."""
VERDICTS = ("biased", "hidden_bias", "impact", "no_impact", "untestable", "unbalanced")
BIASED, WITHOUT_VERDICT = VERDICTS[:2], VERDICTS[-2:]
ACTIONS = ("review", "keep", "undecided")
TOO_SMALL = "a real difference, but of negligible size"


@dataclass(frozen=True, kw_only=True)
class MethodDescription:
    """`effect` names the unit of the effect, and `description` is a sentence for a paper's methods.

    `references` are its sources in APA style, with *italics* between stars.
    """

    title: str
    effect: str
    description: str = ""
    references: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    """A row an item in `table`, and a row a round of purification and item in `history`.

    `groups` has a row a group, and `camps` a row for each rival set of anchors and item.
    `remarks` concern the whole analysis, and `notices` single items or what was stored. `version`
    is that of the itemfair that made the comparison.
    """

    METHOD_SETTING: ClassVar[str]

    study: StudySummary
    method: MethodDescription
    settings: Mapping[str, Any]
    table: pl.DataFrame
    history: pl.DataFrame | None
    bundles: pl.DataFrame | None
    groups: pl.DataFrame | None
    camps: pl.DataFrame | None
    anchors: tuple[str, ...]
    anchors_in_doubt: bool
    remarks: tuple[Notice, ...]
    notices: tuple[Notice, ...]
    make_figures: Callable[[], ItemFigures] | None
    version: str = itemfair.__version__

    @property
    def scale(self) -> str | None:
        """None where no scale was declared."""
        return self.study.scale

    @property
    def key(self) -> dict[str, str | None]:
        values = self.scale, self.study.focal, self.settings[self.METHOD_SETTING]
        return dict(zip(AXES, values, strict=True))

    @property
    def decisions(self) -> pl.DataFrame:
        """Each `item`, whether it is `flagged` (null without a decision), and its plain `p`."""
        return self.table.select("item", "flagged", "p")

    @property
    def negligible(self) -> Mask:
        """The items whose size is too small for a finding, however significant."""
        if not (least := self.settings.get("negligible")):
            return np.zeros(self.table.height, dtype=bool)
        return self.table.select(pl.col("^(bias_)?rms$")).to_series().to_numpy() < least

    @property
    def is_decided(self) -> bool:
        return self.decisions["flagged"].is_not_null().any()

    @property
    def all_notices(self) -> tuple[Notice, ...]:
        return self.remarks + self.notices

    def noted(self, *codes: str) -> list[Notice]:
        return [notice for notice in self.all_notices if notice.code in codes]

    @cached_property
    def figures(self) -> ItemFigures | None:
        """Computed on first use, because a simulation needs none."""
        return self.make_figures() if self.make_figures and self.is_decided else None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DifComparison(Comparison):
    """`unstable` names the items on which purification could not settle."""

    METHOD_SETTING = "method"

    history: pl.DataFrame
    unstable: tuple[str, ...]

    @property
    def intervals(self) -> list[tuple[float | None, float | None]]:
        """The 95% interval of each effect of DIF: the method's own, or else Wald's."""
        if "effect_low" in self.table.columns:
            return self.table.select("effect_low", "effect_high").rows()
        effect, margin = pl.col("effect"), critical_value(0.05) * pl.col("effect_se")
        return self.table.select(low=effect - margin, high=effect + margin).rows()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BiasComparison(Comparison):
    """A row a verdict in `summary`. Only the latent procedure has a `test_level`."""

    METHOD_SETTING = "procedure"

    balance: Balance
    summary: pl.DataFrame
    test_level: TestLevel | None

    @property
    def all_notices(self) -> tuple[Notice, ...]:
        return self.balance.problems + super().all_notices

    @property
    def decisions(self) -> pl.DataFrame:
        verdict = pl.col("verdict")
        flagged = pl.when(~verdict.is_in(WITHOUT_VERDICT)).then(verdict.is_in(BIASED))
        p = pl.when(verdict != "unbalanced").then("bias_p")
        return self.table.select("item", flagged=flagged, p=p)


def actions(flagged: Mask, not_large: Mask) -> list[str]:
    """What a panel does with each item. Failing to flag an item does not clear it."""
    return np.select([flagged, not_large], ACTIONS[:2], ACTIONS[2]).tolist()


def untestable(reasons: Mapping[str, str]) -> tuple[Notice, ...]:
    """A notice for each reason, from the reason of each item that could not be tested."""
    notices = []
    for reason in dict.fromkeys(reasons.values()):
        items = [item for item, own in reasons.items() if own == reason]
        text = f"{counted(len(items), 'item')} could not be tested and must not be taken as fair"
        text += f" ({listing(items)}): {reason}."
        notices.append(warning("untestable", text, items, reason=reason))
    return tuple(notices)
