"""Calibrate items by marginal maximum likelihood, or with abilities held fixed.

`responses` is people x items, with scores from 0 and `MISSING` for no answer.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.errors import InputError, choose
from itemfair.irt.distribution import LOG_SD, MEAN
from itemfair.irt.fit import Fit
from itemfair.irt.layout import Layout, lay_out
from itemfair.irt.likelihood import FixedAbilityLikelihood, Likelihood, MarginalLikelihood
from itemfair.irt.models import GUESSING, MODELS, ORDINAL_MODELS, SLOPE, WEAK_PRIORS, Priors
from itemfair.irt.optimise import invert, maximise
from itemfair.irt.sample import Sample, as_sample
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
    moderators: Floats | None = None,
    moderated_items: Sequence[int] | Ints = (),
    fixed: Floats | None = None,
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

    `moderators`, people x variables of mean 0 and SD 1, move the mean of ability, and the logits
    of the `moderated_items`. `fixed` is shaped like `Fit.parameters`, with NaN for what is to be
    estimated. Fixed intercepts free the mean of group 0, and fixed slopes its variance.
    """
    sample = as_sample(responses, groups, weights, moderators)
    layout = _checked_layout(model, sample, free_items, priors)
    if fixed is not None:
        layout = _with_fixed_scores(layout, fixed := np.asarray(fixed, dtype=float), sample)
    if fixed is None or np.isnan(fixed).all():
        _require_identified(layout, sample)
    initial = _initial(layout, sample.answers, start)
    if moderators is not None or len(moderated_items):
        layout, initial = _moderate(layout, initial, sample, moderated_items)
    if fixed is not None:
        layout, initial = _fix(layout, initial, fixed)
    # Missing answers or too few fixed values can leave a parameter undetermined, which only the
    # information reveals.
    inspect = se or (start is None and (fixed is not None or bool(sample.answers.min() < 0)))
    likelihood = MarginalLikelihood(layout, sample, initial)
    fit = _estimate(likelihood, initial, inspect)
    is_fresh = start is None or not start.converged
    if (
        is_fresh
        and sample.answers.min() < 0
        and (fit.estimates[: layout.n_curves, SLOPE] < 0).any()
    ):
        other = _estimate(likelihood, _positive_start(likelihood, initial), inspect)
        fit = max(fit, other, key=lambda each: each.loglik)
    if not se:
        return replace(fit, covariance=None, inverse_information=None)
    if weights is None or fit.covariance is None:
        return fit
    meat = np.zeros_like(fit.covariance)
    tables = layout.tabulate(fit.estimates, fit.nodes)
    for _, positions, scores in likelihood.person_scores(tables):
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
    sample = as_sample(responses[known])
    layout = _checked_layout(model, sample, (), priors)
    fixed = ~layout.free
    fixed[layout.n_curves :] = True
    layout, abilities = replace(layout, fixed=fixed), abilities[known].astype(float)
    likelihood = FixedAbilityLikelihood(layout, sample.answers, sample.weights, abilities)
    return _estimate(likelihood, _initial(layout, sample.answers, start), se)


def _positive_start(likelihood: MarginalLikelihood, initial: Floats) -> Floats:
    """Where items were chosen by ability, there are maxima at which some of them run backwards.

    A prior that keeps slopes positive leads past those. It only gives the start, so an item that
    does run backwards keeps its negative slope.
    """
    layout = replace(likelihood.layout, priors=WEAK_PRIORS)
    positive = layout.with_values(initial, layout.values(np.clip(initial, *layout.limits)))
    return _estimate(likelihood.under(layout), positive, se=False).estimates


def _moderate(
    layout: Layout, initial: Floats, sample: Sample, items: Sequence[int] | Ints
) -> tuple[Layout, Floats]:
    means, sds = sample.moderators.mean(axis=0), sample.moderators.std(axis=0)
    if not means.size or np.abs(means).max() > 1 or sds.max() > 2:
        raise InputError(
            "moderators must be given, each with a mean near 0 and an SD of about 1 or less.",
            "Subtract each one's mean, and divide by its SD.",
        )
    layout = replace(layout, n_moderators=len(means))
    plain = np.ones(layout.curve.shape[1], dtype=bool)
    plain[list(items)] = False
    if not plain.any():
        raise InputError(
            "With every item moderated, an effect on the items cannot be told from one on ability.",
            "Leave some items out of moderated_items.",
        )
    fixed = ~layout.free
    fixed[layout.curve[:, plain], layout.moderators] = True
    return replace(layout, fixed=fixed), np.pad(initial, ((0, 0), (0, layout.n_moderators)))


def _with_fixed_scores(layout: Layout, values: Floats, sample: Sample) -> Layout:
    """A score that has a fixed intercept exists, though nobody in this sample may have it."""
    if values.ndim != 2 or len(values) != layout.curve.shape[1]:
        raise InputError(f"fixed has the shape {values.shape}.", "Give a row for each item.")
    n_scores = values.shape[1] - sample.moderators.shape[1] if layout.model in ORDINAL_MODELS else 2
    known = np.isfinite(values[layout.item_of[: layout.n_curves], :n_scores])
    known[:, 0] = known[:, 1:].any(axis=1)
    tallies = np.pad(layout.tallies, ((0, 0), (0, max(n_scores - layout.tallies.shape[1], 0))))
    tallies[:, : known.shape[1]] += 1e-9 * known
    return replace(layout, tallies=tallies)


def _fix(layout: Layout, initial: Floats, values: Floats) -> tuple[Layout, Floats]:
    n, shape = layout.n_curves, (layout.curve.shape[1], initial.shape[1])
    if values.shape != shape:
        raise InputError(
            f"fixed has the shape {values.shape}.", f"Give {shape}, with NaN for what is free."
        )
    values = values[layout.item_of[:n]]
    given, fixed, initial = np.isfinite(values) & layout.exists[:n], ~layout.free, initial.copy()
    fixed[:n] |= given
    fixed[n, LOG_SD] &= not given[:, SLOPE].any()
    fixed[n, MEAN] = not given[:, 1 : layout.observed.shape[1]].any()
    initial[:n][given] = values[given]
    if not np.isfinite(layout.tabulate(initial, np.zeros(1)).log_p).all():
        raise InputError(
            "The fixed values leave an item's intercepts out of order.",
            "Fix all of an item's intercepts, each below the one before, or none.",
        )
    return replace(layout, fixed=fixed), initial


def _checked_layout(
    model: str, sample: Sample, free_items: Sequence[int] | Ints, priors: Priors | None
) -> Layout:
    model = choose("model", model, MODELS)
    layout = lay_out(model, sample.answers, sample.groups, sample.weights, free_items, priors)
    if model not in ORDINAL_MODELS and layout.tallies.shape[1] > 2:
        raise InputError(f"The {model} model takes scores of 0 and 1.", "Use graded or gpcm.")
    if not layout.varies.any():
        raise InputError(
            "No item can be calibrated: on each, everyone has the same score.", "Check the scoring."
        )
    if (size := layout.size) > MAX_PARAMETERS:
        raise InputError(
            f"The model has {size:,} parameters and the limit is {MAX_PARAMETERS:,}.",
            "Check that rows are people and columns are items.",
        )
    return layout


def _require_identified(layout: Layout, sample: Sample) -> None:
    answers, groups, weights = sample.answers, sample.groups, sample.weights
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
    # What the earlier fit held fixed, or set free, need not be so here.
    defaults = np.zeros_like(initial)
    defaults[: layout.n_curves, SLOPE] = layout.model == "rasch"
    return np.clip(np.where(layout.exists & ~layout.free, defaults, initial), *layout.limits)


def _estimate(likelihood: Likelihood, initial: Floats, se: bool) -> Fit:
    layout = likelihood.layout
    first = likelihood.at(initial)
    assert first is not None, "starting thresholds are in order"
    maximum = maximise(likelihood, first)
    estimates = maximum.point.parameters
    lower, upper = layout.limits
    at_limit = layout.free & ((estimates <= lower + 1e-9) | (estimates >= upper - 1e-9))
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
        interior = layout.values(~at_limit & ~runaway[:, None])
        inside = np.flatnonzero(interior)
        least = likelihood.complete.covariances(maximum.point.curvature, inside[:, None], interior)
        is_whole, square = len(inside) == len(information), np.ix_(inside, inside)
        covariance = invert(information if is_whole else information[square])
        if covariance is None or np.any(covariance.diagonal() > MAX_INFLATION * least.ravel()):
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
