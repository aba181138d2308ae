"""Differential bundle functioning: the summed effect of some items, against anchors outside them.

Small effects that point one way can add up to a clear one. The sum of the items is not tested as
one ordinal item, because no item model fits such a sum, and impact would pass for DIF.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Mask
from itemfair.data.names import Bundles, listing
from itemfair.data.scoring.sets import read_sets
from itemfair.data.study import Study
from itemfair.detection.latent.item_tests import LatentTests
from itemfair.detection.latent.sums import sum_effects
from itemfair.detection.method import ItemTests, cleared_by
from itemfair.detection.sizes import LARGE_LOGITS
from itemfair.errors import InputError, opt
from itemfair.results.comparison import actions
from itemfair.stats.pvalues import critical_value, student_p

_FEWEST_ANCHORS = 2


@dataclass(frozen=True, eq=False)
class BundleTests:
    """`items` marks each bundle's testable items. `log_odds` is the mean effect an item."""

    names: tuple[str, ...]
    items: Mask
    effect: Floats
    se: Floats
    log_odds: Floats
    log_odds_se: Floats
    p: Floats
    margin: Floats
    negligible: Mask
    not_large: Mask
    notes: list[str]


def bundle_members(study: Study, bundles: Bundles) -> dict[str, list[str]]:
    members = read_sets("bundles", bundles, study.items)
    for name, own in members.items():
        if (
            len(homes := [scale for scale, items in study.scales.items() if set(own) & set(items)])
            > 1
        ):
            raise InputError(
                f"{opt('bundles')}: {name} has items of the scales {listing(homes)}.",
                "Give each scale its own bundles.",
                name,
            )
    return members


def within(study: Study, members: Mapping[str, list[str]] | None) -> dict[str, list[str]]:
    """The bundles that lie in the one scale of this study."""
    return {name: own for name, own in (members or {}).items() if own[0] in study.items}


def compare_bundles(
    study: Study,
    tests: ItemTests,
    members: Mapping[str, list[str]],
    trusted: Sequence[ItemTests] = (),
) -> BundleTests:
    """A bundle is `not_large` only if all the `trusted` tests find it so."""
    found = _on_one_link(study, tests, members)
    rivals = [found if each is tests else _on_one_link(study, each, members) for each in trusted]
    return replace(found, not_large=cleared_by(rivals, len(members)))


def _on_one_link(study: Study, tests: ItemTests, members: Mapping[str, list[str]]) -> BundleTests:
    """A bundle's size is its summed effect in logits: small effects count if they add up."""
    assert isinstance(tests, LatentTests)
    items = np.array([np.isin(study.items, names) for names in members.values()]) & tests.modelled
    figures, notes, df = np.full((len(items), 3), np.nan), [], np.inf
    for row, (inside, names) in enumerate(zip(items, members.values(), strict=True)):
        if tests.fit is None or tests.link is None or not inside.any():
            notes.append("none of its items could be tested")
            continue
        chosen, df = inside[tests.modelled], tests.fit.df
        if (tests.link.voting & ~chosen).sum() < _FEWEST_ANCHORS:
            notes.append(f"fewer than {_FEWEST_ANCHORS} anchors lie outside it")
            continue
        link = tests.link.without(tests.fit.gaps, chosen)
        if tests.has_camps:
            # Leaving a few items out would otherwise hand the majority to the other camp.
            doubt = tests.link.doubt + (link.value - tests.link.value) ** 2
            link = replace(link, doubt=np.maximum(link.doubt, doubt))
        figures[row] = sum_effects(tests.fit, link, chosen)[:3]
        left_out = len(names) - int(inside.sum())
        notes.append(f"{left_out} of its items could not be tested" * bool(left_out))
    effect, se, rate = figures.T
    margin = critical_value(0.05, df) * se
    return BundleTests(
        names=tuple(members),
        items=items,
        effect=effect,
        se=se,
        log_odds=effect / rate,
        log_odds_se=se / rate,
        p=student_p(effect / se, df),
        margin=margin,
        negligible=np.abs(effect / rate) * items.sum(axis=1) < tests.least_size,
        not_large=(np.abs(effect) + margin) / rate < LARGE_LOGITS,
        notes=notes,
    )


def bundle_table(
    study: Study, found: BundleTests, p_adjusted: Floats, alpha: float
) -> pl.DataFrame:
    """A row a bundle for `dif`, whose p-values are adjusted among the bundles."""
    flagged = (pl.col("p_adjusted") < alpha) & pl.Series(~found.negligible)
    favours = pl.Series(np.where(found.effect > 0, study.focal, study.reference))
    columns = {
        "bundle": found.names,
        "action": actions((p_adjusted < alpha) & ~found.negligible, found.not_large),
        "items": found.items.sum(axis=1),
        "p": found.p,
        "p_adjusted": p_adjusted,
        "effect": found.effect,
        "effect_se": found.se,
        "effect_low": found.effect - found.margin,
        "effect_high": found.effect + found.margin,
    }
    return pl.DataFrame(columns, nan_to_null=True).with_columns(
        flagged=flagged, favours=pl.when(flagged).then(favours), note=pl.Series(found.notes)
    )
