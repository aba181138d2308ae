"""Calibrate items by marginal maximum likelihood, or with abilities held fixed.

`responses` is people x items, with scores from 0 and `MISSING` for no answer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.errors import InputError, choose
from itemfair.irt.blocks import each_block
from itemfair.irt.fit import Fit
from itemfair.irt.layout import Layout, lay_out
from itemfair.irt.likelihood import FixedAbilityLikelihood, Likelihood, MarginalLikelihood
from itemfair.irt.models import GUESSING, MODELS, ORDINAL_MODELS, Priors
from itemfair.irt.optimise import invert, maximise, own_curvature
from itemfair.irt.start import starting_values

MAX_PARAMETERS = 6000
MAX_INFLATION = 1e6
"""A variance this many times what it would be with abilities known marks a flat likelihood."""


def fit_items(
    responses: Ints,
    *,
    model: str = "2pl",
    groups: Ints | None = None,
    free_items: Sequence[int] | Ints = (),
    weights: Floats | None = None,
    priors: Priors | None = None,
    se: bool = True,
    start: Fit | None = None,
) -> Fit:
    """Maximise the marginal likelihood, with ability normal in each group.

    `groups` counts from 0. Group 0 has mean 0 and, except in the Rasch model, variance 1. Groups
    share all items but the columns in `free_items`. `weights` are sampling weights: they are
    scaled to mean 1 and give a sandwich covariance. Otherwise the covariance is the inverse of the
    observed information. `start` is an earlier fit of the same model to the same columns.
    """
    answers, members, scaled = as_arrays(responses, groups, weights)
    layout = _checked_layout(model, answers, members, scaled, free_items, priors)
    _require_identified(layout, answers, members, scaled)
    initial = _initial(layout, answers, start)
    # Missing answers can leave a parameter undetermined, which only the information reveals.
    inspect = se or (start is None and bool(answers.min() < 0))
    fit = _estimate(MarginalLikelihood(layout, answers, members, scaled, initial), initial, inspect)
    if not se:
        return replace(fit, covariance=None, inverse_information=None)
    if weights is None or fit.covariance is None:
        return fit
    meat = np.zeros_like(fit.covariance)
    for _, positions, scores in person_scores(fit, answers, members, scaled):
        meat[positions[:, None], positions] += scores.T @ scores
    bread = np.nan_to_num(fit.covariance)
    return replace(fit, covariance=np.where(np.isnan(fit.covariance), np.nan, bread @ meat @ bread))


def fit_items_given_abilities(
    responses: Ints,
    abilities: Floats,
    *,
    model: str = "2pl",
    priors: Priors | None = None,
    se: bool = True,
    start: Fit | None = None,
) -> Fit:
    """Regress each item on known `abilities`. People whose ability is NaN are left out.

    The parameters are on the scale of `abilities`, whose errors the covariance ignores.
    """
    known = np.isfinite(abilities)
    answers, members, weights = as_arrays(responses[known], None, None)
    layout = _checked_layout(model, answers, members, weights, (), priors)
    likelihood = FixedAbilityLikelihood(layout, answers, weights, abilities[known].astype(float))
    return _estimate(likelihood, _initial(layout, answers, start), se)


def as_arrays(
    responses: Ints, groups: Ints | None, weights: Floats | None
) -> tuple[Ints, Ints, Floats]:
    """The one type and memory order for which the kernels are compiled."""
    n_people = len(responses)
    answers = np.require(responses, np.int8, ["C", "W"])
    members = np.zeros(n_people, np.int64) if groups is None else np.array(groups, dtype=np.int64)
    scaled = np.ones(n_people) if weights is None else np.array(weights, dtype=float)
    if answers.ndim != 2 or not answers.size or not members.shape == scaled.shape == (n_people,):
        raise InputError("The arrays do not fit.", "Give people x items, and a value a person.")
    if weights is not None:
        if not (np.isfinite(scaled).all() and scaled.min() >= 0 and scaled.max() > 0):
            raise InputError("Weights must be finite, 0 or more, and not all 0.", "Correct them.")
        scaled *= np.count_nonzero(scaled) / scaled.sum()
    if answers.min() < -1 or members.min() < 0:
        raise InputError("Scores and groups count from 0.", "Mark a missing answer with -1.")
    return answers, members, scaled


def _checked_layout(
    model: str,
    answers: Ints,
    groups: Ints,
    weights: Floats,
    free_items: Sequence[int] | Ints,
    priors: Priors | None,
) -> Layout:
    model = choose("model", model, MODELS)
    layout = lay_out(model, answers, groups, weights, free_items, priors)
    if model not in ORDINAL_MODELS and layout.tallies.shape[1] > 2:
        raise InputError(f"The {model} model takes scores of 0 and 1.", "Use graded or gpcm.")
    if not layout.varies.any():
        raise InputError(
            "No item can be calibrated: on each, everyone has the same score.", "Check the scoring."
        )
    if (size := layout.free.sum()) > MAX_PARAMETERS:
        raise InputError(
            f"The model has {size:,} parameters and the limit is {MAX_PARAMETERS:,}.",
            "Check that rows are people and columns are items.",
        )
    return layout


def _require_identified(layout: Layout, answers: Ints, groups: Ints, weights: Floats) -> None:
    n_items = len(np.unique(np.nonzero(layout.varies[layout.curve])[1]))
    fewest = {"rasch": 2, "3pl": 4}.get(layout.model, 3)
    if n_items < fewest:
        raise InputError(
            f"The {layout.model} model needs at least {fewest} items on which scores differ, not "
            f"{n_items}.",
            "Give more items.",
        )
    if layout.n_groups == 1:
        return
    answered = np.zeros((layout.n_groups, layout.n_curves), dtype=bool)
    for group, curves in enumerate(layout.curve):
        answered[group, curves] = answers[(groups == group) & (weights > 0)].max(0, initial=-1) >= 0
    answered &= layout.varies
    linked = np.arange(layout.n_groups) == 0
    for _ in range(layout.n_groups):
        linked = (answered & answered[linked].any(axis=0)).any(axis=1)
    if not linked.all():
        raise InputError(
            "A group shares no item with the others, so the groups cannot be put on one scale.",
            "Keep some common items equal across groups, or calibrate each group alone.",
        )


def _initial(layout: Layout, answers: Ints, start: Fit | None) -> Floats:
    """Values from `start` for the curves on which it saw the same scores, fresh ones elsewhere."""
    if start is None:
        return np.clip(starting_values(layout, answers), *layout.limits)
    old = start.layout
    if old.model != layout.model or old.curve.shape[1] != layout.curve.shape[1]:
        raise ValueError("start must be a fit of the same model to the same columns.")
    if old.free.shape[1] != layout.free.shape[1] or not start.converged:
        return _initial(layout, answers, None)
    old_groups = np.minimum(np.arange(layout.n_groups), old.n_groups - 1)
    source = np.concatenate([np.empty(layout.n_curves, dtype=int), old.n_curves + old_groups])
    source[layout.curve] = old.curve[old_groups]
    initial = start.estimates[source]
    changed = np.flatnonzero((old.observed[source[: layout.n_curves]] != layout.observed).any(1))
    if len(changed):
        initial[changed] = starting_values(layout, answers)[changed]
    return np.clip(initial, *layout.limits)


def _estimate(likelihood: Likelihood, initial: Floats, se: bool) -> Fit:
    layout = likelihood.layout
    first = likelihood.at(initial)
    assert first is not None, "starting thresholds are in order"
    maximum = maximise(likelihood, first)
    estimates = maximum.point.parameters
    lower, upper = layout.limits
    at_limit = likelihood.free & ((estimates <= lower + 1e-9) | (estimates >= upper - 1e-9))
    unbounded = at_limit.copy()
    if layout.model == "3pl":
        unbounded[:, GUESSING] &= estimates[:, GUESSING] > 0.5
    runaway = unbounded.sum(axis=1) > 0

    problem = ""
    if runaway[layout.n_curves :].any():
        problem = "the mean or variance of a group has no finite, positive estimate"
    elif runaway.any():
        problem = "an item has no finite estimate"
    elif not maximum.converged:
        problem = f"the likelihood had no clear maximum after {maximum.iterations} iterations"

    covariance = None
    if se:
        information = likelihood.information(maximum.point)
        interior = likelihood.free & ~at_limit & ~runaway[:, None]
        inside = layout.position[interior]
        own = np.linalg.inv(own_curvature(maximum.point, interior))
        least = np.einsum("umm->um", own)[interior]
        is_whole, square = len(inside) == len(information), np.ix_(inside, inside)
        covariance = invert(information if is_whole else information[square])
        if covariance is None or np.any(covariance.diagonal() > MAX_INFLATION * least):
            problem, covariance = problem or "the data do not determine all parameters", None
        if covariance is None or not maximum.converged:
            covariance = np.full_like(information, np.nan)
        elif not is_whole:
            inverse, covariance = covariance, np.full_like(information, np.nan)
            covariance[square] = inverse
    return Fit(
        layout=layout,
        estimates=estimates,
        covariance=covariance,
        loglik=maximum.point.loglik,
        iterations=maximum.iterations,
        problem=problem,
        runaway=runaway,
        nodes=likelihood.nodes,
        inverse_information=covariance,
    )


def person_scores(
    fit: Fit, answers: Ints, groups: Ints, weights: Floats
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Block by block: people, parameter positions, and the people's weighted gradients."""
    log_p, scores = fit.layout.tabulate(fit.estimates, fit.nodes)
    for block in each_block(fit.layout, answers, groups, weights):
        gradients = block.person_scores(block.posterior(log_p)[0], scores)
        yield block.people, block.positions, gradients * block.weights[:, None]
