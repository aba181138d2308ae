"""From each item's departure from a link to its test, its size and its effect in score points."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import ndtri

from itemfair.arrays import Floats, Mask
from itemfair.detection.latent.display import ABILITIES, drawn_curves
from itemfair.detection.latent.fit import LatentFit
from itemfair.detection.latent.link import LatentLink
from itemfair.detection.latent.model import HALVES
from itemfair.detection.method import Curves, ItemTests
from itemfair.detection.sizes import DELTA_PER_LOGIT, KEEP_LEVEL, LARGE_LOGITS, ets_sizes
from itemfair.stats.pvalues import critical_value, student_p

UNIFORM_SHARE = 0.8
"""The uniform test's share of the level. Most real DIF is uniform."""
POWER = 0.8
_AXIS = "ability (SDs)"
_COLUMNS = (
    *("effect_low", "effect_high", "unsigned_effect", "detectable", "rms", "rms_high"),
    *(part + end for part in ("uniform", "nonuniform") for end in ("", "_se", "_p")),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class LatentTests(ItemTests):
    """The model holds the `modelled` items only. Without a fit, `fit` and `link` are None.

    A size below `least_size` is negligible.
    """

    modelled: Mask
    least_size: float = 0.0
    has_camps: bool = False
    fit: LatentFit | None = None
    link: LatentLink | None = None

    def for_figures(self) -> Self:
        return replace(self, fit=self.fit and replace(self.fit, influence=np.empty((0, 0))))


@dataclass(frozen=True, eq=False)
class Tester:
    """What all links share. `people` is items x groups, and a size below `negligible` is no DIF."""

    modelled: Mask
    people: Floats
    notes: list[str]
    labels: tuple[str, ...]
    alpha: float
    negligible: float

    def test(self, fit: LatentFit, link: LatentLink) -> LatentTests:
        curves, df, parts = fit.curves, fit.df, link.departures
        (uniform, nonuniform), errors = parts, link.errors
        own_p, shares = student_p(link.z, df), np.array([[UNIFORM_SHARE], [1 - UNIFORM_SHARE]])
        with np.errstate(divide="ignore"):
            # Sidak's rule with unequal shares: exact for two independent tests.
            weighted_p = -np.expm1(np.log1p(-own_p) / shares)
        p = weighted_p.min(axis=0)
        crossing = (weighted_p[1] < self.alpha) & (own_p[0] >= self.alpha)

        limits = link.limits(critical_value(KEEP_LEVEL, df))
        in_logits = np.array([np.ones(len(p)), curves.spreads])
        size = np.linalg.norm(parts * in_logits, axis=0)
        # The length of a vector errs by no more than its least certain part.
        size_high = size + (np.abs(limits - parts).max(axis=0) * in_logits).max(axis=0)
        size_se = np.linalg.norm(parts * errors * in_logits**2, axis=0) / (size + 1e-300)
        sizes = ets_sizes(DELTA_PER_LOGIT * np.copysign(size, uniform), DELTA_PER_LOGIT * size_se)
        sizes = [
            each[0] if crosses else each for each, crosses in zip(sizes, crossing, strict=True)
        ]

        least = critical_value(UNIFORM_SHARE * self.alpha / len(p), df) * errors[0]
        detectable = np.maximum(least, self.negligible) + ndtri(POWER) * errors[0]
        values = (
            *map(curves.points, limits[:, 0]),
            curves.unsigned_points(parts),
            curves.points(detectable),
            *(size, size_high, uniform, errors[0], own_p[0], nonuniform, errors[1], own_p[1]),
        )
        lone = np.zeros_like(self.modelled)
        lone[self.modelled] = link.voting & (link.voting.sum() == 1)

        def by_item(values: Any, blank: Any = np.nan) -> Any:
            whole = np.full((len(lone), *np.shape(values)[1:]), blank)
            whole[self.modelled] = values
            whole[lone] = blank
            return whole

        only = "the only anchor has nothing to be compared with"
        return LatentTests(
            p=by_item(p),
            statistic=by_item(np.where(p > 0, ndtri(p / 2) ** 2, (link.z**2).max(axis=0))),
            negligible=by_item(size < self.negligible, False),
            df=1.0,
            effect=by_item(curves.points(uniform)),
            effect_se=by_item(curves.points_a_logit() * errors[0]),
            sizes=by_item(sizes, "  ").tolist(),
            notes=[only if alone else note for note, alone in zip(self.notes, lone, strict=True)],
            people=self.people,
            curves=Curves(_AXIS, ABILITIES, by_item(drawn_curves(curves, link))),
            crossing=by_item(crossing, False),
            not_large=by_item(size_high < LARGE_LOGITS, False),
            columns=dict(zip(_COLUMNS, map(by_item, values), strict=True)),
            groups=self._groups(fit, link),
            modelled=self.modelled,
            least_size=self.negligible,
            fit=fit,
            link=link,
        )

    def failed(self, reason: str) -> LatentTests:
        unknown = np.full(len(self.notes), np.nan)
        return LatentTests(
            p=unknown,
            statistic=unknown,
            effect=unknown,
            effect_se=unknown,
            sizes=[""] * len(unknown),
            notes=[note or reason for note in self.notes],
            people=self.people,
            curves=Curves(_AXIS, ABILITIES, np.full((len(unknown), 2, len(ABILITIES)), np.nan)),
            columns=dict.fromkeys(_COLUMNS, unknown),
            modelled=np.zeros_like(self.modelled),
        )

    def _groups(self, fit: LatentFit, link: LatentLink) -> pl.DataFrame:
        """The reference group's mean is the origin, and the groups' mean variance the unit."""
        curves, (shift, growth) = fit.curves, link.value
        sds = curves.sds * np.exp(HALVES * growth)
        unit = np.sqrt(np.mean(sds**2))
        sampling = ((link.weights @ fit.gaps.covariance) * link.weights).sum(axis=1)
        errors = np.sqrt(np.maximum(sampling + link.doubt, link.variance))
        columns = {
            "group": self.labels,
            "n": np.bincount(fit.sample.groups),
            "mean": [0, (curves.means[1] - curves.means[0] + shift) / unit],
            "mean_se": [0, errors[0] / unit],
            "link_se": [0, np.sqrt(link.variance[0]) / unit],
            "sd": sds / unit,
            "sd_se": sds * sds[::-1] ** 2 / unit**3 * errors[1] / 2,
        }
        return pl.DataFrame({name: np.array(values) for name, values in columns.items()})
