"""Link the groups, and measure how far each item departs from the link.

Every item has two gaps between its groups' logits: the uniform one, where the item tells most, and
the non-uniform one, which is the growth of the gap in one SD. The link has two parts as well, the
groups' gaps in mean and in log SD, and moving it moves all items' gaps in proportion to their
slopes. Arrays have a row for each part.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.detection.latent.posterior import LinkPosterior, link_posterior

UNIFORM, NONUNIFORM = 0, 1


@dataclass(frozen=True, eq=False)
class Gaps:
    """`values` fall by `slopes`, parts x items x parts, as the link grows.

    `covariance` is that of the flattened values.
    """

    values: Floats
    slopes: Floats
    covariance: Floats

    @cached_property
    def variances(self) -> Floats:
        """What is each gap's own, once the noise that all items share has been linked away."""
        variances = self.covariance.diagonal().reshape(2, -1)
        for _ in range(2):
            variances = _LinearLink(self, 1 / variances, joint=False).own_variances(variances)
        return variances

    def along(self, part: int) -> Floats:
        return self.slopes[part, :, part]


@dataclass(frozen=True, eq=False)
class LatentLink:
    """Each item's `departures`, in logits, from the link that the `voting` items make.

    An item's error, test and interval come from the link of the other items alone. To first order,
    `value` is `weights` times the flattened gaps, and the departures are `contrasts` times them.
    `variance` is what the items leave open of the link, and `doubt` is the part of it that comes
    from not knowing which items are fair.
    """

    voting: Mask
    value: Floats
    weights: Floats
    contrasts: Floats
    departures: Floats
    errors: Floats
    z: Floats
    variance: Floats
    doubt: Floats
    _averaged: list[tuple[LinkPosterior, Floats, Floats, Floats]] | None = None

    def limits(self, critical: float) -> Floats:
        """Lower and upper x parts x items."""
        if self._averaged is None:
            return self.departures + np.array([-critical, critical])[:, None, None] * self.errors
        return np.stack([each.limits(critical, *rest) for each, *rest in self._averaged], axis=1)

    def without(self, gaps: Gaps, items: Mask) -> "LatentLink":
        """A link of the same kind in which these items have no say."""
        if self._averaged is None:
            return link_on_anchors(gaps, self.voting & ~items, self.doubt)
        return averaged_link(gaps, self.voting & ~items)

    def posterior(self) -> LinkPosterior | None:
        return None if self._averaged is None else self._averaged[UNIFORM][0]


def link_on_anchors(gaps: Gaps, anchors: Mask, doubt: Floats | float = 0.0) -> LatentLink:
    """Weighted least squares. There is no `doubt` if the anchors are known to be fair."""
    doubt = doubt + np.zeros(2)
    linear = _LinearLink(gaps, anchors / gaps.variances, joint=True)
    departures = (linear.contrasts @ gaps.values.ravel()).reshape(2, -1)
    errors = np.sqrt(linear.exact_variances + gaps.slopes**2 @ doubt)
    return LatentLink(
        voting=anchors,
        value=linear.weights @ gaps.values.ravel(),
        weights=linear.weights,
        contrasts=linear.contrasts,
        departures=departures,
        errors=errors,
        z=departures / errors,
        variance=linear.weights**2 @ gaps.variances.ravel() + doubt,
        doubt=doubt,
    )


def link_posteriors(gaps: Gaps, voting: Mask) -> list[LinkPosterior]:
    """Only the non-uniform gaps give the gap in SD: bias can go with difficulty, and mimic it."""
    spread = link_posterior(
        gaps.values[NONUNIFORM], gaps.along(NONUNIFORM), gaps.variances[NONUNIFORM], voting
    )
    uniform = gaps.values[UNIFORM] - gaps.slopes[UNIFORM, :, NONUNIFORM] * spread.mean
    return [link_posterior(uniform, gaps.along(UNIFORM), gaps.variances[UNIFORM], voting), spread]


def averaged_link(gaps: Gaps, voting: Mask) -> LatentLink:
    """Average over all links that the `voting` items allow.

    The posterior takes the gaps as independent. The least-squares link in which each item has its
    posterior say shows what their covariances add, and that goes into each item's own variance.
    """
    posteriors = link_posteriors(gaps, voting)
    value = np.array([each.mean for each in posteriors])
    variance = np.array([each.variance for each in posteriors])
    linear = _LinearLink(gaps, np.array([each.precisions for each in posteriors]), joint=False)
    doubt = np.maximum(variance - linear.own_weights**2 @ gaps.variances.ravel(), 0)
    own, averaged = linear.own_variances(gaps.variances), []
    for part, other in ((UNIFORM, NONUNIFORM), (NONUNIFORM, UNIFORM)):
        across = gaps.slopes[part, :, other]
        sds = np.sqrt(own[part] + across**2 * doubt[other])
        values = gaps.values[part] - across * value[other]
        averaged.append((posteriors[part], values, gaps.along(part), sds))
    return LatentLink(
        voting=voting,
        value=value,
        weights=linear.weights,
        contrasts=linear.residuals,
        departures=gaps.values - gaps.slopes @ value,
        errors=np.array([each.errors(*rest[1:]) for each, *rest in averaged]),
        z=np.array([each.z(*rest) for each, *rest in averaged]),
        variance=variance,
        doubt=doubt,
        _averaged=averaged,
    )


class _LinearLink:
    """Least squares with given `precisions`. Unless `joint`, each part gives only its own link."""

    def __init__(self, gaps: Gaps, precisions: Floats, *, joint: bool) -> None:
        self._gaps, slopes = gaps, gaps.slopes.reshape(-1, 2)
        says = gaps.slopes * precisions[:, :, None]
        says = (says if joint else says * np.eye(2)[:, None]).reshape(-1, 2).T
        self.weights = np.linalg.pinv(says @ slopes) @ says
        self.own_weights = says / ((says * slopes.T).sum(axis=1, keepdims=True) + 1e-300)
        self.residuals = np.eye(len(slopes)) - slopes @ self.weights
        # Dividing by 1 - leverage takes each gap out of its own link.
        self.contrasts = self.residuals / np.maximum(self.residuals.diagonal(), 1e-9)[:, None]

    @cached_property
    def exact_variances(self) -> Floats:
        products = (self.contrasts @ self._gaps.covariance) * self.contrasts
        return np.maximum(products.sum(axis=1), 1e-300).reshape(2, -1)

    def own_variances(self, variances: Floats) -> Floats:
        """The exact variances, less what independent gaps of these `variances` give the link."""
        own = self.exact_variances.copy()
        for part, weights in enumerate(self.own_weights):
            weights, slopes = weights.reshape(2, -1)[part], self._gaps.along(part)
            shares = weights**2 * variances[part]
            spare = np.maximum(1 - weights * slopes, 1e-9)
            own[part] -= slopes**2 * (shares.sum() - shares) / spare**2
        return np.maximum(own, self.exact_variances / 4)
