"""The fitted latent model, with the sampling covariance of what the test compares."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.study import SurveyDesign
from itemfair.irt.latent.estimate import estimate, maximise
from itemfair.irt.latent.model import LatentPoint, Model
from itemfair.irt.latent.sample import LatentSample, PeopleBlock
from itemfair.irt.optimise import invert
from itemfair.stats.survey import SumCovariance, degrees_of_freedom

# A large sample's surface is so nearly quadratic that the last, exact Newton step does the rest.
_TOLERANCE_A_PERSON = 1e-5
_LONGEST_LAST_STEP = 0.2
_FLAT = 1.0
_RATIO_TOLERANCE = 0.1


@dataclass(frozen=True, eq=False)
class LatentFit:
    """The covariances are of all shifts, all slope gaps, all slopes and one companion estimate.

    `by_design` is the sandwich under the survey design, `by_person` the sandwich as if people had
    been sampled one by one, and `by_model` the same with the model's own variance of the gradient.
    `posterior` is the inverse information, which unlike a sandwich is large wherever the data say
    little.
    """

    model: Model
    sample: LatentSample
    parameters: Floats
    converged: bool
    by_design: Floats
    by_person: Floats
    by_model: Floats
    posterior: Floats
    df: float
    inverse: Floats
    value: float

    def ratio_to_wald(self, contrast: Floats, estimate: float) -> float:
        """The root of the likelihood ratio for `estimate` = 0, over its Wald statistic; or 1."""
        layout, held = self.model.layout, np.zeros(len(self.parameters))
        held[layout.compared] = contrast[:-1]
        start = self.parameters.copy()
        # Moving only the item's own shift leaves the rest of its curve, and its floor, in range.
        own = layout.compared[contrast[: len(layout.shifts)].argmax()]
        start[own] -= estimate / held[own]
        null = maximise(
            self.model, self.sample, start, self.inverse, tolerance=_RATIO_TOLERANCE, held=held
        )
        ratio = 2 * (self.value - null.point.value) * (held @ self.inverse @ held) / estimate**2
        return float(np.sqrt(ratio)) if null.converged and ratio > 0 else 1.0

    def standard_errors(self, contrasts: Floats) -> Floats:
        """Design-based errors of the rows of `contrasts`.

        A sandwich collapses where a small group happens to hold no surprising answer, and would
        then flag the item. It is scaled up by as much as the model's variance exceeds it.
        """
        design, person, model = (
            ((contrasts @ covariance) * contrasts).sum(axis=1)
            for covariance in (self.by_design, self.by_person, self.by_model)
        )
        return np.sqrt(np.maximum(design, 1e-300) * np.maximum(model / (person + 1e-300), 1))


def fit_latent(
    sample: LatentSample,
    design: SurveyDesign,
    *,
    guessing: bool | None = None,
    pilot: Ints | None = None,
    companion: Floats | None = None,
) -> LatentFit:
    """Fit to everyone; a large sample starts from the fit to its `pilot` people.

    `companion` holds each person's contribution to some other estimate, whose covariance with the
    model's parameters is wanted.
    """
    if pilot is None:
        found = estimate(sample, guessing=guessing)
    else:
        few = sample.take(pilot)
        found = estimate(few, guessing=guessing)
        point = found.model.evaluate(few, found.point.parameters, curvature=True)
        assert point is not None
        assert point.informations is not None
        totals = [np.bincount(each.groups, each.weights) for each in (sample, few)]
        point.informations[:] *= (totals[0] / totals[1])[:, None, None]
        inverse = invert(found.model.information(point))
        tolerance = _TOLERANCE_A_PERSON * len(sample.groups)
        found = maximise(found.model, sample, point.parameters, inverse, tolerance=tolerance)
    model, layout = found.model, found.model.layout
    n_people, width = len(sample.groups), layout.n_shared
    companion = np.zeros(n_people) if companion is None else companion
    sums = SumCovariance(design, n_people, 2 * width + 1)

    def collect(block: PeopleBlock, columns: Ints, gradients: Floats) -> None:
        parts = np.column_stack([gradients * block.weights[:, None], companion[block.people]])
        sums.add(block.people, parts, np.append(columns + block.group * width, 2 * width))

    point = model.evaluate(sample, found.point.parameters, curvature=True, collect=collect)
    assert point is not None
    assert point.informations is not None
    inverse, is_top = _inverse_at_top(model, point)
    step = inverse @ point.gradient
    step *= np.abs(step).max() < _LONGEST_LAST_STEP

    wanted = inverse[:, layout.compared]
    reach = np.zeros((2 * width + 1, wanted.shape[1] + 1))
    reach[:-1, :-1] = np.vstack([layout.of_group(wanted, group) for group in (0, 1)])
    reach[-1, -1] = 1
    by_person = reach.T @ sums.independent @ reach
    by_model = by_person.copy()
    weights = [np.bincount(sample.groups, sample.weights**power) for power in (2, 1)]
    weighted = point.informations * (weights[0] / weights[1])[:, None, None]
    # An item in a share f of the subtests has f times the information, but f^2 times the variance
    # of its gradient, so the inverse information overstates its variance by 1 / f.
    held = np.ones(len(layout.slopes)) if sample.subtests is None else sample.subtests.mean(axis=0)
    shares = np.sqrt(np.outer(np.tile(held, 3), np.tile(held, 3)))
    by_model[:-1, :-1] = wanted.T @ layout.pool(weighted) @ wanted * shares
    return LatentFit(
        model=model,
        sample=sample,
        parameters=point.parameters + step,
        converged=found.converged and is_top,
        by_design=reach.T @ sums.covariance() @ reach,
        by_person=by_person,
        by_model=by_model,
        posterior=np.pad(wanted[layout.compared] * shares, (0, 1)),
        df=degrees_of_freedom(design),
        inverse=inverse,
        value=point.value + float(step @ point.gradient) / 2,
    )


def _inverse_at_top(model: Model, point: LatentPoint) -> tuple[Floats, bool]:
    """The inverse information, and whether `point` is a top or at least flat.

    One weak item can leave a direction that is all but flat and curves the wrong way. The data then
    count as silent on it, and the other items keep their tests.
    """
    information = model.information(point)
    if (inverse := invert(information)) is not None:
        return inverse, True
    values, vectors = np.linalg.eigh(information - model.prior.precision)
    inverse = np.linalg.inv((vectors * np.maximum(values, 0)) @ vectors.T + model.prior.precision)
    return inverse, bool(np.linalg.eigvalsh(information)[0] > -_FLAT)
