"""A calibrated test: parameters, their covariance, and what went wrong."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.irt.distribution import LOG_SD, MEAN
from itemfair.irt.layout import Layout
from itemfair.irt.models import GUESSING, SLOPE


@dataclass(frozen=True, eq=False)
class Fit:
    """The outcome of `fit_items`.

    `estimates` and `covariance` are arranged as `layout` says; the methods give them by item. An
    item's parameters are its slope, its intercepts and, in the 3PL, its lower asymptote, and
    then its moderators' coefficients. What does not exist is NaN. `problem` says why a fit has not
    converged, and `runaway` marks the curves and groups that ended at a limit. `covariance` is
    `inverse_information` unless there are weights.
    """

    layout: Layout
    estimates: Floats
    covariance: Floats | None
    loglik: float
    iterations: int
    problem: str
    runaway: Mask
    nodes: Floats
    inverse_information: Floats | None

    @property
    def model(self) -> str:
        return self.layout.model

    @property
    def converged(self) -> bool:
        return not self.problem

    @property
    def n_parameters(self) -> int:
        return self.layout.size

    @property
    def means(self) -> Floats:
        return self.estimates[self.layout.n_curves :, MEAN]

    @property
    def variances(self) -> Floats:
        return np.exp(2 * self.estimates[self.layout.n_curves :, LOG_SD])

    def parameters(self, group: int = 0) -> Floats:
        """Items x parameters. For the 2PL the columns are slope and intercept."""
        curves = self.layout.curve[group]
        return np.where(self.layout.exists[curves], self.estimates[curves], np.nan)

    def usable(self, group: int = 0) -> Mask:
        """The items that have finite estimates."""
        curves = self.layout.curve[group]
        return self.layout.varies[curves] & ~self.runaway[curves]

    def positions(self, group: int = 0) -> Ints:
        """The row of `covariance` for each entry of `parameters`; -1 if it is not estimated."""
        return self.layout.position[self.layout.curve[group]]

    def covariance_at(self, positions: Ints) -> Floats:
        """The covariance matrix of the last axis of `positions`, with NaN for position -1."""
        if self.covariance is None:
            raise ValueError("This fit was made with se=False, so it has no covariance.")
        rows, columns = positions[..., :, None], positions[..., None, :]
        return np.where((rows < 0) | (columns < 0), np.nan, self.covariance[rows, columns])

    def item_covariances(self, group: int = 0) -> Floats:
        """Items x parameters x parameters: each item's own block."""
        return self.covariance_at(self.positions(group))

    def moment_errors(self) -> Floats:
        """Groups x 2: the standard errors of `means` and of `variances`."""
        blocks = self.covariance_at(self.layout.position[self.layout.n_curves :, : LOG_SD + 1])
        errors = np.sqrt(blocks.diagonal(axis1=1, axis2=2))
        errors[:, LOG_SD] *= 2 * self.variances
        return errors

    def probabilities(self, abilities: Floats, group: int = 0) -> Floats:
        """Items x scores x abilities: the chance of each score."""
        layout, curves = self.layout, self.layout.curve[group]
        log_p = layout.tabulate(self.estimates, np.array(abilities, dtype=float)).log_p
        observed = layout.observed[curves]
        rows = (layout.first_row[curves, None] + np.arange(observed.shape[1])) * observed
        chances = np.exp(log_p[rows]) * observed[:, :, None]
        chances[~layout.varies[curves]] = np.nan
        return chances

    def notes(self, group: int = 0) -> list[str]:
        """For each item, what a reader of its estimates must know; mostly empty."""
        return [self.note(curve) for curve in self.layout.curve[group]]

    def note(self, curve: int) -> str:
        layout, estimates = self.layout, self.estimates[curve]
        given = [k for k, observed in enumerate(layout.observed[curve].tolist()) if observed]
        if not given:
            return "not estimated: nobody answered it"
        if len(given) == 1:
            return f"not estimated: everyone scored {given[0]}"
        notes = []
        if self.runaway[curve]:
            notes.append(
                "no finite estimate: it may repeat another item or split people perfectly"
                if abs(estimates[SLOPE]) > 1
                else "no finite estimate"
            )
        if estimates[SLOPE] < 0:
            notes.append("negative slope: check the key or the direction of the scale")
        elif layout.priors and estimates[SLOPE] < 0.2 * layout.priors.slope_median:
            notes.append("the prior keeps the slope above zero: check the key")
        if unused := sorted(set(range(given[-1])) - set(given)):
            notes.append(f"nobody scored {', '.join(map(str, unused))}")
        if self.model == "3pl" and estimates[GUESSING] == 0:
            notes.append("guessing is at its limit of 0")
        return "; ".join(notes)
