"""Fit the latent model: starting values, maximisation, and the choice for or against guessing."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from itemfair.arrays import Floats
from itemfair.irt.latent.kernel import guessing_value
from itemfair.irt.latent.model import LatentLayout, LatentPoint, Model, weak_prior
from itemfair.irt.latent.sample import HALVES, LatentSample
from itemfair.irt.optimise import invert, two_loops

# Gradient x step is about the squared distance from the top, in standard errors.
_TOLERANCE = 1e-3
_MAX_ITERATIONS = 300
_STEPS_ON_ONE_CURVATURE = 9
_START_GUESSING = 0.08
_CLEAR_GAIN = 3.0
_MAX_NODES = 256


@dataclass(frozen=True, eq=False)
class PosteriorMode:
    """The posterior mode, and the inverse of the information there or close by."""

    model: Model
    point: LatentPoint
    inverse: Floats
    converged: bool


def estimate(sample: LatentSample, *, guessing: bool | None) -> PosteriorMode:
    """With `guessing=None`, keep lower asymptotes only if the data clearly favour them."""
    n_thresholds = np.array([len(points) - 1 for points in sample.points])
    n_background = sample.background.shape[1]
    layout = LatentLayout(n_thresholds, n_background, np.zeros(len(n_thresholds), bool))
    plain = _climb_from(layout, sample, _starting_values(layout, sample))
    if guessing is False or n_thresholds.min() > 1:
        return plain
    layout = LatentLayout(n_thresholds, n_background, n_thresholds == 1)
    to_beat = -np.inf
    if guessing is None and plain.converged:
        # Without guessing, each asymptote gains 1/4 on average: half of them stay at 0.
        to_beat = plain.point.value + layout.guesses.sum() / 4 + _CLEAR_GAIN
    rival = _climb_from(layout, sample, _with_guessing(layout, plain.point.parameters), to_beat)
    return rival if rival.converged and rival.point.value > to_beat else plain


def maximise(
    model: Model,
    sample: LatentSample,
    parameters: Floats,
    inverse: Floats | None = None,
    to_beat: float = -np.inf,
    tolerance: float = _TOLERANCE,
    held: Floats | None = None,
) -> PosteriorMode:
    """BFGS from Newton's step, which leaves the contrast `held` as it is.

    It gives up once the top is clearly below `to_beat`.
    """

    def solve(gradient: Floats) -> Floats:
        assert inverse is not None
        step = inverse @ gradient
        if held is None:
            return step
        along = inverse @ held
        return step - along * (held @ step) / (held @ along)

    point = model.evaluate(sample, parameters, curvature=inverse is None)
    assert point is not None
    inverse = _damped_inverse(model.information(point)) if inverse is None else inverse
    memory: list[tuple[Floats, Floats, float]] = []
    for _ in range(_MAX_ITERATIONS):
        step = two_loops(point.gradient, memory, solve)
        decrement = step @ point.gradient
        if decrement < tolerance:
            return PosteriorMode(model, point, inverse, converged=True)
        if memory and point.value + decrement < to_beat:
            break
        renew = len(memory) >= _STEPS_ON_ONE_CURVATURE
        higher = _search(model, sample, point, step, curvature=renew)
        if higher is None:
            break
        move, turn = higher.parameters - point.parameters, point.gradient - higher.gradient
        if renew:
            inverse, memory = _damped_inverse(model.information(higher)), []
        elif move @ turn > 0:
            memory.append((move, turn, float(move @ turn)))
        point = higher
    return PosteriorMode(model, point, inverse, converged=False)


def _climb_from(
    layout: LatentLayout, sample: LatentSample, start: Floats, to_beat: float = -np.inf
) -> PosteriorMode:
    model = Model(layout, weak_prior(layout, start[layout.slopes]), 0, 0)
    fit = maximise(_with_quadrature(model, sample, start), sample, start, to_beat=to_beat)
    finer = _with_quadrature(model, sample, fit.point.parameters)
    if fit.converged and finer.n_nodes > fit.model.n_nodes:
        fit = maximise(finer, sample, fit.point.parameters, fit.inverse)
    return fit


def _with_guessing(layout: LatentLayout, plain: Floats) -> Floats:
    """A little guessing, with curves that are much the same as those of the `plain` fit."""
    start = np.full(layout.size, _START_GUESSING)
    start[~np.isin(np.arange(layout.size), layout.guessing)] = plain
    where = layout.first[layout.guesses]
    chances = expit(start[where])
    floors = np.minimum(_START_GUESSING, chances / 4)
    start[layout.guessing] = guessing_value(floors)
    start[where] = logit((chances - floors) / (1 - floors))
    steeper = chances / (chances - floors)
    for column in (layout.slopes, layout.shifts, layout.slope_gaps, *layout.direct.T):
        start[column[layout.guesses]] *= steeper
    return start


def _with_quadrature(model: Model, sample: LatentSample, parameters: Floats) -> Model:
    """Nodes at most 1.3 posterior SDs and 1.3 logits apart, where the trapezoid rule errs by 1e-5.

    A wider posterior needs more polynomials, and a short test can afford them.
    """
    layout = model.layout
    slopes = np.abs(parameters[layout.slopes]) + np.abs(parameters[layout.slope_gaps]) / 2
    logits = slopes[layout.threshold_item, None] * np.linspace(-3, 3, 13)
    chances = expit(logits + parameters[layout.thresholds, None])
    variances = np.add.reduceat(chances * (1 - chances), np.cumsum([0, *layout.n_thresholds[:-1]]))
    informations = np.minimum(variances, 1 / 3) * slopes[:, None] ** 2
    most = max(((block.answers >= 0) @ informations[block.items]).max() for block in sample.blocks)
    spacing = 1.3 / max(np.sqrt(1 + most), slopes.max())
    n_nodes = int(np.clip(16 * np.ceil(10 / spacing / 16), 32, _MAX_NODES))
    n_degrees = 3 if most > 8 else 4 if most > 4 else 5
    return replace(model, n_nodes=n_nodes, n_degrees=9 if len(slopes) < 10 else n_degrees)


def _search(
    model: Model, sample: LatentSample, point: LatentPoint, step: Floats, *, curvature: bool
) -> LatentPoint | None:
    length = min(1.0, 1.5 / np.abs(step).max())
    for _ in range(25):
        trial = model.evaluate(sample, point.parameters + length * step, curvature=curvature)
        if trial is not None and trial.value >= point.value - 1e-13 * abs(point.value):
            return trial
        length *= 0.35
    return None


def _damped_inverse(information: Floats) -> Floats:
    """Far from the top the surface need not be concave; damping then shortens the step."""
    diagonal, damping = np.diag(np.abs(np.diag(information)) + 1e-6), 0.0
    while invert(information + damping / 2 * diagonal) is None:
        damping = max(4 * damping, 0.01)
    return np.linalg.inv(information + damping * diagonal)


def _starting_values(layout: LatentLayout, sample: LatentSample) -> Floats:
    """Moment estimates, from the proxy's regression and each item's correlation with the rest."""
    weights = sample.weights
    design = np.column_stack([np.ones(len(weights)), HALVES[sample.groups], sample.background])
    weighted = design.T * weights
    effects = np.linalg.lstsq(weighted @ design, weighted @ sample.proxy)[0]
    residual = sample.proxy - design @ effects
    spread = max(np.sqrt(np.average(residual**2, weights=weights)), 1e-6)

    tallies = sample.tallies.sum(axis=0)
    takers, scores = tallies.sum(axis=1), np.arange(tallies.shape[1])
    means = tallies @ scores / takers
    sds = np.sqrt(tallies @ scores**2 / takers - means**2)
    products, n_answers = np.zeros(len(means)), takers.sum() / weights.sum()
    for block in sample.blocks:
        centred = np.where(block.answers >= 0, block.answers - means[block.items], 0)
        products[block.items] += (block.weights * residual[block.people]) @ centred
    # The proxy is a mean of standardised answers, so the item's own share can be taken out.
    true_spread = np.sqrt(max(spread**2 - 0.8 / n_answers, spread**2 / 4))
    correlations = (products / takers / sds - 0.8 / n_answers) / true_spread

    at_least = (tallies[:, ::-1].cumsum(axis=1)[:, -2::-1] + 0.25) / (takers[:, None] + 0.5)
    used = scores[:-1] < layout.n_thresholds[:, None]
    density = (1.6 * at_least * (1 - at_least) * used).sum(axis=1)
    loadings = np.clip(correlations * sds / density, -0.8, 0.88)
    slopes = 1.7 * loadings / np.sqrt(1 - loadings**2)

    parameters = np.zeros(layout.size)
    attenuation = np.hypot(1, slopes / 1.7)[:, None]
    parameters[layout.thresholds] = (logit(at_least) * attenuation)[used]
    parameters[layout.slopes] = slopes
    ability_effects = np.clip(effects[1:] / true_spread, -3, 3)
    centre = np.average(design[:, 1:], axis=0, weights=weights) @ ability_effects
    parameters[layout.thresholds] -= (slopes * centre)[layout.threshold_item]
    parameters[layout.shifts] = slopes * ability_effects[0]
    parameters[layout.direct] = np.outer(slopes, ability_effects[1:])
    return parameters
