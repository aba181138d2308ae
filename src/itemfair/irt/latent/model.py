"""The latent model's parameters, weak priors and log-posterior."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.irt.latent.kernel import integrate
from itemfair.irt.latent.sample import HALVES, LatentSample, PeopleBlock

N_SHAPES = 2
_REACH = 5.0
_STEEPEST = 40.0
_MOST_GUESSING = 0.9

Collect = Callable[[PeopleBlock, Ints, Floats], None]
"""Is given a block, the columns of its parameters, and each person's gradient on them."""


@dataclass(frozen=True, eq=False)
class LatentPoint:
    """`informations` holds each group's observed information on its own parameters, if asked."""

    parameters: Floats
    value: float
    gradient: Floats
    informations: Floats | None


class LatentLayout:
    """Where each parameter lies.

    First come those that the groups share, item by item, then the shape of the distribution. The
    gaps between the groups follow: every item's shift, every item's slope gap, the shape gaps.
    """

    def __init__(self, n_thresholds: Ints, n_direct: int, guesses: Mask) -> None:
        n_items = len(n_thresholds)
        self.n_thresholds, self.guesses = n_thresholds, guesses
        self.widths = n_thresholds + 1 + n_direct + guesses
        self.first = np.cumsum(self.widths) - self.widths
        self.n_shared = int(self.widths.sum()) + N_SHAPES
        self.size = self.n_shared + 2 * n_items + N_SHAPES
        self.threshold_item = np.repeat(np.arange(n_items), n_thresholds)
        self.thresholds = _runs(self.first, n_thresholds)
        self.slopes = self.first + n_thresholds
        self.direct = self.slopes[:, None] + 1 + np.arange(n_direct)
        self.guessing = (self.slopes + 1 + n_direct)[guesses]
        self.shapes = np.arange(self.n_shared - N_SHAPES, self.n_shared)
        gaps = np.arange(self.n_shared, self.size)
        self.shifts, self.slope_gaps, self.shape_gaps = np.split(gaps, [n_items, 2 * n_items])
        self.compared = np.concatenate([self.shifts, self.slope_gaps, self.slopes])
        self._columns: dict[bytes, tuple[Ints, Ints]] = {}
        self._spread = np.zeros((self.n_shared, len(gaps)))
        self._spread[self.thresholds, self.threshold_item] = 1
        self._spread[self.slopes, self.slope_gaps - self.n_shared] = 1
        self._spread[self.shapes, self.shape_gaps - self.n_shared] = 1

    def of_group(self, parameters: Floats, group: int) -> Floats:
        """One group's own values of the shared parameters; further axes are carried along."""
        shared, gaps = parameters[: self.n_shared], parameters[self.n_shared :]
        return shared + HALVES[group] * (self._spread @ gaps)

    def from_group(self, derivatives: Floats, group: int) -> Floats:
        """Turn derivatives by one group's values into derivatives by all parameters."""
        return np.concatenate([derivatives, HALVES[group] * (self._spread.T @ derivatives)])

    def pool(self, informations: Floats) -> Floats:
        reference, focal = (
            self.from_group(self.from_group(informations[g], g).T, g) for g in (0, 1)
        )
        return reference + focal

    def columns(self, items: Ints) -> tuple[Ints, Ints]:
        """The parameters of some items, and the kernel's table of where each item's begin."""
        if (key := items.tobytes()) not in self._columns:
            widths = self.widths[items]
            table = [np.cumsum(widths) - widths, self.n_thresholds[items], self.guesses[items]]
            columns = np.append(_runs(self.first[items], widths), self.shapes)
            self._columns[key] = columns, np.column_stack(table)
        return self._columns[key]


@dataclass(frozen=True, eq=False)
class Prior:
    mean: Floats
    precision: Floats


def weak_prior(layout: LatentLayout, slopes: Floats) -> Prior:
    """Normal priors that keep estimates finite in small groups and under separation.

    Whatever acts on ability moves all items in proportion to their `slopes`. That direction is
    left almost free, so the priors pull towards "no bias" and never towards "no impact".
    """
    mean, precision = np.zeros(layout.size), np.zeros((layout.size, layout.size))

    def place(where: Ints, centre: float, sd: Floats | float, together: Floats | float = 0) -> None:
        own, common = (np.broadcast_to(part, len(where)) for part in (sd, together))
        # Sherman and Morrison's inverse of diag(own^2) + common common'.
        scaled = common / own**2
        share = 1 + scaled @ common
        mean[where] = centre
        precision[np.ix_(where, where)] = np.diag(own**-2.0) - np.outer(scaled, scaled) / share

    size = np.maximum(np.abs(slopes), 0.8)
    place(layout.thresholds, 0, 10)
    place(layout.slopes, 1, 2, 2)
    place(layout.shifts, 0, 2 * size, 5 * slopes)
    place(layout.slope_gaps, 0, 0.5 * size, slopes)
    for effects in layout.direct.T:
        place(effects, 0, size, 3 * slopes)
    place(layout.guessing, 0.15, 0.08, 0.15)
    place(layout.shapes, 0, 0.3)
    place(layout.shape_gaps, 0, 0.2)
    return Prior(mean, precision)


@dataclass(frozen=True, eq=False)
class Model:
    """`n_degrees` is the number of polynomials that make up the observed information."""

    layout: LatentLayout
    prior: Prior
    n_nodes: int
    n_degrees: int

    @cached_property
    def nodes(self) -> Floats:
        return np.linspace(-_REACH, _REACH, self.n_nodes)

    @cached_property
    def _shape_functions(self) -> Floats:
        """An odd and an even term of the log-density that leave its mean and variance alone.

        They are cubic and quartic near the centre but grow more slowly than a square, so the
        tails stay normal. Under the normal distribution they are orthonormal.
        """
        x = self.nodes
        root = np.exp(-(x**2) / 4) / np.sqrt(np.exp(-(x**2) / 2).sum())
        powers = np.array([x**0, x, x**2, x**3 / (1 + x**2 / 4), x**4 / (1 + x**2 / 4) ** 1.5])
        axes, triangle = np.linalg.qr((powers * root).T)
        return (axes * np.sign(np.diag(triangle))).T[-N_SHAPES:] / root

    def density(self, values: Floats) -> Floats:
        """The chance of each node, from one group's `values`."""
        log_density = values[self.layout.shapes] @ self._shape_functions - self.nodes**2 / 2
        density = np.exp(log_density - log_density.max())
        return density / density.sum()

    def evaluate(
        self,
        sample: LatentSample,
        parameters: Floats,
        *,
        curvature: bool,
        collect: Collect | None = None,
    ) -> LatentPoint | None:
        """The log-posterior and its derivatives, or None outside the range of the parameters."""
        layout = self.layout
        same_item = np.diff(layout.threshold_item) == 0
        if (np.diff(parameters[layout.thresholds])[same_item] >= 0).any():
            return None
        if np.abs(parameters[np.append(layout.slopes, layout.slope_gaps)]).max() > _STEEPEST:
            return None
        if np.abs(parameters[layout.guessing]).max(initial=0) > _MOST_GUESSING:
            return None
        prior_gradient = self.prior.precision @ (self.prior.mean - parameters)
        value, gradient = -(self.prior.mean - parameters) @ prior_gradient / 2, prior_gradient
        informations = np.zeros((2, layout.n_shared, layout.n_shared)) if curvature else None
        for group in (0, 1):
            values, own_gradient = layout.of_group(parameters, group), np.zeros(layout.n_shared)
            density = self.density(values)
            shapes = self._shape_functions - (self._shape_functions @ density)[:, None]
            for block in (block for block in sample.blocks if block.group == group):
                columns, table = layout.columns(block.items)
                shape = (self.n_degrees if curvature else 1, len(block.people), len(columns))
                weights, gradients = block.weights / len(block.subtests), []
                for answers in block.subtests:
                    projections, complete = np.zeros(shape), np.zeros((shape[2], shape[2]))
                    value += integrate(
                        answers, block.background, weights, table, values[columns],
                        self.nodes, density, shapes, projections, complete,
                    )  # fmt: skip
                    own_gradient[columns] += weights @ projections[0]
                    gradients.append(projections[0])
                    if informations is not None:
                        spread = weights.sum() * (shapes * density) @ shapes.T
                        observed = _observed(complete, spread, projections[1:], weights)
                        informations[group][np.ix_(columns, columns)] += observed
                if collect is not None:
                    collect(block, columns, sum(gradients[1:], gradients[0]) / len(gradients))
            gradient = gradient + layout.from_group(own_gradient, group)
        finite = np.isfinite(value) and np.isfinite(gradient).all()
        return LatentPoint(parameters, float(value), gradient, informations) if finite else None

    def information(self, point: LatentPoint) -> Floats:
        assert point.informations is not None
        return self.layout.pool(point.informations) + self.prior.precision


def _observed(complete: Floats, shapes: Floats, projections: Floats, weights: Floats) -> Floats:
    """The complete-data information, from its upper triangle, less the missing information."""
    complete += np.triu(complete, 1).T
    complete[-N_SHAPES:, -N_SHAPES:] += shapes
    projections *= np.sqrt(weights)[:, None]
    missing = projections.reshape(-1, len(complete))
    return complete - missing.T @ missing


def _runs(starts: Ints, lengths: Ints) -> Ints:
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
