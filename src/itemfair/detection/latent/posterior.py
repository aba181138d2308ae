"""The posterior of one linking constant, where nobody knows which items are fair.

An item's gap is its slope times the link, plus its departure, plus noise. Departures are a mixture.
Fair items have a narrow normal distribution about 0, and are the majority. The others scatter
widely, or form a camp that is harder or easier by one amount of ability. Their share and both
distributions have priors on a grid, and the link has a flat one.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import log_ndtr, logsumexp, ndtr, ndtri_exp, softmax

from itemfair.arrays import Floats, Mask
from itemfair.compiled import kernel

SHARES = np.array([0.05, 0.2, 0.4])
NARROW_SDS = np.array([0, 0.05, 0.1, 0.2, 0.4])
NARROW_PRIOR = np.array([0.8, 0.08, 0.06, 0.04, 0.02])
SCATTERS = np.array([[0, 0.35], [0, 0.8], [-0.6, 0.35], [0.6, 0.35]])
"""Means and SDs in logits."""
CAMPS = np.array([[mean / 4, 0.125] for mean in range(-4, 5) if mean])
"""Means and SDs in units of the item's slope."""
STRAY_SHARE = 0.02
"""Of the other items, so many follow the first scatter whatever the rest do."""
ODDS_POWER = 4
_LEAST_DENSITY = 1e-6
"""However far out an item lies, it has no more say than this."""
_MOST_LINKS = 4_000
_NEGLIGIBLE_MASS = 1e-7


@dataclass(frozen=True, eq=False)
class LinkPosterior:
    """`masses` lie on the `links`; `without` has a row for each item, from the others alone.

    `precisions` are the items' mean inverse variances about the link: their say in it.
    `variance` is the link's, with every mode at its plain odds.
    """

    links: Floats
    masses: Floats
    without: Floats
    precisions: Floats
    variance: float

    @property
    def mean(self) -> float:
        return float(self.masses @ self.links)

    def errors(self, slopes: Floats, sds: Floats) -> Floats:
        """The SD of each item's departure, with the link unknown."""
        variances = self.without @ self.links**2 - (self.without @ self.links) ** 2
        return np.sqrt(sds**2 + slopes**2 * np.maximum(variances, 0))

    def z(self, gaps: Floats, slopes: Floats, sds: Floats) -> Floats:
        """The normal deviate of each item's tail area, averaged over the link."""
        z = (gaps[:, None] - np.outer(slopes, self.links)) / sds[:, None]
        side = np.where((self.without * ndtr(z)).sum(axis=1) > 0.5, 1, -1)
        return -side * ndtri_exp(logsumexp(log_ndtr(-side[:, None] * z), axis=1, b=self.without))

    def limits(self, critical: float, gaps: Floats, slopes: Floats, sds: Floats) -> Floats:
        """The two departures that `z` would just reject, by bisection."""
        kept = self.without.max(axis=0) > _NEGLIGIBLE_MASS
        centres = (gaps[:, None] - np.outer(slopes, self.links[kept])) / sds[:, None]
        sides, masses = np.array([-1, 1])[:, None, None], self.without[:, kept]
        low, high = ((sides * centres).min(axis=2), (sides * centres).max(axis=2) + critical)
        for _ in range(24):
            middle = (low + high) / 2
            beyond = (masses * ndtr(sides * centres - middle[:, :, None])).sum(axis=2)
            is_inside = beyond > ndtr(-critical)
            low, high = np.where(is_inside, middle, low), np.where(is_inside, high, middle)
        return sides[:, 0] * sds * (low + high) / 2


def link_posterior(gaps: Floats, slopes: Floats, variances: Floats, voting: Mask) -> LinkPosterior:
    """Only the `voting` items have a say."""
    links = _grid(gaps[voting], slopes[voting], variances[voting])
    own_slopes, variances = slopes[voting], variances[voting]
    residuals = gaps[voting] - np.outer(links, own_slopes)
    units = np.ones(len(own_slopes))
    means, sds = np.vstack([SCATTERS[:, :, None] * units, CAMPS[:, :, None] * own_slopes]).swapaxes(
        0, 1
    )
    narrow, wide = NARROW_SDS[:, None] ** 2 + variances, sds**2 + variances
    near, far = _normal(residuals, narrow), _normal(residuals - means[:, None], wide)
    far = (1 - STRAY_SHARE) * far + STRAY_SHARE * far[0] + _LEAST_DENSITY
    logs, n_far, spread = _likelihoods(near, far, SHARES)
    # The chance that the far items are a minority. Without that, either camp could be the fair one.
    logs += log_ndtr((len(units) / 2 - n_far) / np.sqrt(spread + 0.05))
    joint = softmax(logs + np.log(NARROW_PRIOR)[:, None, None, None])
    plain = joint.sum(axis=(0, 1, 2))
    widths = np.sqrt(1 / (own_slopes**2 / narrow).sum(axis=1)) / (links[1] - links[0])
    for part, width in zip(joint, widths, strict=True):
        part *= _favour_likelier_mode(part.sum(axis=(0, 1)), width)
    masses = joint.sum(axis=(0, 1, 2))
    without, precisions = np.tile(masses, (len(gaps), 1)), np.zeros(len(gaps))
    others, precisions[voting] = _leave_out(joint, near, far, SHARES, 1 / narrow, 1 / wide)
    without[voting] = (others / others.sum(axis=0)).T
    variance = float(plain @ (links - masses @ links) ** 2)
    return LinkPosterior(links, masses, without, precisions, variance)


def _favour_likelier_mode(masses: Floats, width: float) -> Floats:
    """Factors that raise the odds between modes to a power, and barely narrow a mode of `width`.

    A rival link with a twentieth of the mass would otherwise keep every item above p = .05.
    """
    nearby = gaussian_filter1d(masses, 4 * width, mode="constant", truncate=3)
    factors = (nearby / (nearby.max() + 1e-300) + _NEGLIGIBLE_MASS**0.5) ** (ODDS_POWER - 1)
    return factors * masses.sum() / (factors @ masses + 1e-300)


def _grid(gaps: Floats, slopes: Floats, variances: Floats) -> Floats:
    """Fine enough for the sharpest posterior, and wide enough for the vaguest."""
    weights = 1 / (variances + NARROW_SDS[-1] ** 2)
    total = weights @ slopes**2 + 1e-9
    centre = (weights * slopes) @ gaps / total
    scatter = np.sqrt(weights @ (gaps - centre * slopes) ** 2 / total)
    reach = 2 * scatter + 6 / np.sqrt(total)
    step = 0.7 / np.sqrt((slopes**2 / variances).sum() + 1e-9)
    n_steps = min(math.ceil(reach / step), _MOST_LINKS)
    return centre + np.linspace(-reach, reach, 2 * n_steps + 1)


def _normal(residuals: Floats, variances: Floats) -> Floats:
    """Components x links x items."""
    variances = variances[:, None]
    return np.exp(np.maximum(-(residuals**2) / (2 * variances), -100)) / np.sqrt(variances)


@kernel(fastmath=True, error_model="numpy")
def _likelihoods(near: Floats, far: Floats, shares: Floats) -> Floats:
    """For each prior and link: the log-likelihood, the number of far items, and its variance."""
    n_links, n_items = near.shape[1:]
    found = np.zeros((3, len(near), len(far), len(shares), n_links))
    for n, w, s, link in np.ndindex(found.shape[1:]):
        count = variance = 0.0
        for start in range(0, n_items, 32):
            product = 1.0
            for j in range(start, min(start + 32, n_items)):
                as_far = shares[s] * far[w, link, j]
                density = (1 - shares[s]) * near[n, link, j] + as_far
                product *= density
                count += as_far / density
                variance += as_far / density * (1 - as_far / density)
            found[0, n, w, s, link] += math.log(product)
        found[1, n, w, s, link], found[2, n, w, s, link] = count, variance
    return found


@kernel(fastmath=True, error_model="numpy")
def _leave_out(
    joint: Floats, near: Floats, far: Floats, shares: Floats, narrow: Floats, wide: Floats
) -> tuple[Floats, Floats]:
    """Links x items: the posterior over each item's own likelihood. Also the mean precisions."""
    others, precisions = np.zeros(near.shape[1:]), np.zeros(near.shape[2])
    for n, w, s, link in np.ndindex(joint.shape):
        mass = joint[n, w, s, link]
        if mass < 1e-60:
            continue
        for j in range(len(precisions)):
            as_near, as_far = (1 - shares[s]) * near[n, link, j], shares[s] * far[w, link, j]
            share = mass / (as_near + as_far)
            others[link, j] += share
            precisions[j] += share * (as_near * narrow[n, j] + as_far * wide[w, j])
    return others, precisions
