"""Put the focal group's item parameters on the reference group's scale.

Parameters are arrays of shape (..., items, 2), holding slope and intercept. Graded items have more
intercepts, padded with NaN, and each counts as one curve. Leading axes, such as parameter draws,
are linked separately and at once.
"""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.errors import InputError, choose

LINKS = ("mean-sigma", "mean-mean", "haebara", "stocking-lord", "robust")
NODES = np.linspace(-4, 4, 21)
"""Reference abilities at which curves are compared, with standard normal weights."""
BISQUARE_LIMIT = 3.5


@dataclass(frozen=True, eq=False)
class Link:
    """Reference ability = `scale` * focal ability + `shift`. NaN where no link exists.

    `multiples` are the `shift_multiples` of a model whose intercepts do not all move alike.
    """

    scale: Floats
    shift: Floats
    multiples: Floats | float = 1.0

    def abilities(self, focal: Floats) -> Floats:
        """Shape (..., people), on the reference scale."""
        return self.scale[..., None] * focal + self.shift[..., None]

    def parameters(self, focal: Floats) -> Floats:
        """The same curves as functions of reference ability."""
        slopes = focal[..., :1] / self.scale[..., None, None]
        moves = slopes * self.shift[..., None, None] * self.multiples
        return np.concatenate([slopes, focal[..., 1:] - moves], -1)

    def jacobian(self, width: int) -> Floats:
        """Of one item's `parameters`: shape (..., 1, width, width)."""
        jacobian = np.tile(np.eye(width), (*self.scale.shape, 1, 1, 1))
        jacobian[..., 0, 0] = 1 / self.scale[..., None]
        jacobian[..., 1:, 0] = -(self.shift / self.scale)[..., None, None] * self.multiples
        return jacobian

    def item_covariances(self, focal: Floats) -> Floats:
        """Shape (..., items, parameters, parameters), taking the link as known."""
        jacobian = self.jacobian(focal.shape[-1])
        return jacobian @ focal @ jacobian.mT


def link(
    reference: Floats,
    focal: Floats,
    *,
    method: str = "mean-sigma",
    anchors: Mask | Ints | None = None,
) -> Link:
    """Estimate the link from the `anchors`, a mask or indices. Items with NaN are passed over.

    With difficulties b = -intercept / slope:

    - mean-sigma matches the mean and SD of b, and mean-mean the means of b and of the slopes;
    - haebara minimises the squared gaps between the item curves, and stocking-lord the squared gap
      between their sums;
    - robust takes bisquare means of the log slope ratios and of the gaps in b, each started from
      the shortest half of the items, so that a minority of biased anchors has little pull.
    """
    method = choose("link", method, LINKS)
    reference, focal = np.broadcast_arrays(reference, focal)
    if anchors is not None:
        reference, focal = reference[..., anchors, :], focal[..., anchors, :]
    known = np.isfinite(reference + focal).min(axis=tuple(range(focal.ndim - 2)))
    items, steps = np.nonzero(known[:, 1:] & known[:, :1])
    if len(items) < 2:
        raise InputError(
            "Linking needs at least two anchor items with estimates in both groups.",
            "Name more.",
            option="anchors",
        )
    curves = [(side[..., items, 0], side[..., items, steps + 1]) for side in (reference, focal)]
    (slopes, intercepts), (focal_slopes, focal_intercepts) = curves
    with np.errstate(all="ignore"):
        b, focal_b = -intercepts / slopes, -focal_intercepts / focal_slopes
        if method in ("mean-sigma", "mean-mean"):
            once = np.unique(items, return_index=True)[1]
            if method == "mean-sigma":
                scale = b.std(axis=-1) / focal_b.std(axis=-1)
            else:
                scale = focal_slopes[..., once].mean(axis=-1) / slopes[..., once].mean(axis=-1)
            shift = b.mean(axis=-1) - scale * focal_b.mean(axis=-1)
        elif method == "robust":
            precision = np.abs(slopes * focal_slopes)
            scale = np.exp(_bisquare_mean(np.log(np.abs(focal_slopes / slopes)), precision))
            shift = _bisquare_mean(b - scale[..., None] * focal_b, precision)
        else:
            scale, shift = _match_curves(*curves[0], *curves[1], summed=method == "stocking-lord")
        exists = np.isfinite(scale + shift) & (scale > 0)
    return Link(np.where(exists, scale, np.nan), np.where(exists, shift, np.nan))


def _bisquare_mean(values: Floats, precision: Floats) -> Floats:
    """Tukey's biweight location, for values whose variances go as 1 / `precision`."""
    ordered, half = np.sort(values, axis=-1), values.shape[-1] // 2
    low, high = ordered[..., :-half], ordered[..., half:]
    shortest = np.argmin(high - low, axis=-1, keepdims=True)
    centre = np.take_along_axis(low + high, shortest, axis=-1) / 2
    root = np.sqrt(precision)
    gaps = np.sort(np.abs(values - centre) * root, axis=-1)
    limit = BISQUARE_LIMIT * 1.4826 * gaps[..., half : half + 1] + 1e-12
    for _ in range(30):
        weights = precision * np.maximum(1 - ((values - centre) * root / limit) ** 2, 0) ** 2
        centre = (weights * values).sum(-1, keepdims=True) / weights.sum(-1, keepdims=True)
    return centre[..., 0]


def _match_curves(
    slopes: Floats,
    intercepts: Floats,
    focal_slopes: Floats,
    focal_intercepts: Floats,
    *,
    summed: bool,
) -> tuple[Floats, Floats]:
    """Gauss-Newton on (u, v), where focal ability = u * reference ability + v.

    A draw whose step makes the fit worse halves that step, and a draw that has settled drops out.
    """
    shape, n_curves = slopes.shape[:-1], slopes.shape[-1]
    # logistic(x) = (1 + tanh(x / 2)) / 2, so halved parameters and tanh give the same minimum.
    a, d, focal_a, focal_d = (
        values.reshape(-1, n_curves, 1) / 2
        for values in (slopes, intercepts, focal_slopes, focal_intercepts)
    )
    target = np.tanh(a * NODES + d)
    weights = np.exp(-0.5 * NODES**2)
    moments = weights[:, None] * NODES[:, None] ** np.arange(3)
    u = np.abs(a).sum(axis=(1, 2)) / np.abs(focal_a).sum(axis=(1, 2))
    v = (focal_a * (d - focal_d)).sum(axis=(1, 2)) / (focal_a**2).sum(axis=(1, 2))
    best, step = np.column_stack([u, v]), np.zeros((len(a), 2))
    lowest, active = np.full(len(a), np.inf), np.arange(len(a))
    for _ in range(200):
        trial = best[active] + step[active]
        abilities = trial[:, :1, None] * NODES + trial[:, 1:, None]
        curves = np.tanh(focal_a[active] * abilities + focal_d[active])
        gaps, rates = target[active] - curves, focal_a[active] * (1 - curves * curves)
        if summed:
            gaps, rates = gaps.sum(axis=1, keepdims=True), rates.sum(axis=1, keepdims=True)
        loss = np.einsum("djq,djq->dq", gaps, gaps) @ weights
        by_v, by_u, _ = (np.einsum("djq,djq->dq", gaps, rates) @ moments).T
        vv, uv, uu = (np.einsum("djq,djq->dq", rates, rates) @ moments).T
        newton = np.column_stack([vv * by_u - uv * by_v, uu * by_v - uv * by_u])
        newton /= (uu * vv - uv**2)[:, None]
        better = loss <= lowest[active]
        best[active[better]], lowest[active[better]] = trial[better], loss[better]
        step[active] = np.where(better[:, None], newton, step[active] / 2)
        active = active[np.abs(step[active]).max(axis=1) > 1e-6]
        if not len(active):
            break
    best += step
    best[active] = np.nan
    return (1 / best[:, 0]).reshape(shape), (-best[:, 1] / best[:, 0]).reshape(shape)
