"""The latent test: compare each item's curves on ability itself, so that impact cannot leak in.

`dif` runs it on the groups as they are. `analyze` runs it again with balancing weights and
background indices, and then what it finds is bias.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Study
from itemfair.detection.latent.sample import (
    describe_dependence,
    make_sample,
    pilot_people,
    screen_items,
)
from itemfair.detection.method import Curves, Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.sizes import DELTA_PER_LOGIT, ets_sizes
from itemfair.errors import InputError, opt
from itemfair.irt.latent.compare import AnchorContrasts, LatentLinker
from itemfair.irt.latent.dependence import Dependence, find_dependence
from itemfair.irt.latent.display import ABILITIES, drawn_curves
from itemfair.irt.latent.effects import Effects
from itemfair.irt.latent.fit import fit_latent
from itemfair.stats.pvalues import critical_value, student_p
from itemfair.stats.survey import sampling_weights

UNIFORM_SHARE = 0.8
"""The uniform test's share of the level. Most real DIF is uniform."""
POWER = 0.8
MIN_ITEMS = 3
MAX_THRESHOLDS = 1_200
_COLUMNS = (
    *("effect_low", "effect_high", "unsigned_effect", "detectable"),
    *(part + end for part in ("uniform", "nonuniform") for end in ("", "_se", "_p")),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class LatentTests(ItemTests):
    """The model holds the `modelled` items only. Without a fit the other fields are None."""

    modelled: Mask
    linker: LatentLinker | None = None
    comparison: AnchorContrasts | None = None
    dependence: Dependence | None = None


@dataclass(frozen=True, eq=False)
class Balanced:
    """What turns the DIF test into the bias test. See `fit_latent` for `companion`.

    Guessing and dependence are matters of the items, so the `dif` test settles them. Where the data
    leave a choice of anchors, both tests must make the same one: otherwise items would show hidden
    bias, or DIF without bias, for no reason in the covariates.
    """

    weights: Floats
    background: Floats
    companion: Floats
    dif: LatentTests


def prepare(study: Study, options: Options, balanced: Balanced | None = None) -> Procedure:
    """Fit the model once; each set of anchors then costs only a weighted regression."""
    if study.max_scores.sum() > MAX_THRESHOLDS:
        raise InputError(
            f"The items have {study.max_scores.sum():,} score points in all, and the latent test "
            f"takes up to {MAX_THRESHOLDS:,}.",
            f"Analyse one scale at a time, or use {opt('method', 'mh')}.",
        )
    n_people = study.n_people
    weights = sampling_weights(study.design, n_people) if balanced is None else balanced.weights
    counts, notes = screen_items(study, weights)
    people = counts.sum(axis=2)
    modelled = np.array([not note for note in notes])
    eligible = modelled & study.in_score
    if eligible.sum() < MIN_ITEMS:
        reason = f"a scale needs {MIN_ITEMS} items that both groups answered in more than one way"
        return _failed(eligible, people, [note or reason for note in notes])

    background = np.empty((n_people, 0)) if balanced is None else balanced.background
    sample = make_sample(study, counts, modelled, weights, background)
    pilot = pilot_people(study, weights, background)
    guessing, dependence, favourite = _settled_by_dif(balanced, modelled)
    if dependence is None:
        few = sample if pilot is None else sample.take(pilot)
        dependence = find_dependence(few, eligible[modelled])
    if dependence.pairs.any():
        sample = replace(sample, subtests=dependence.subtests)
    companion = None if balanced is None else balanced.companion
    fit = fit_latent(sample, study.design, guessing=guessing, pilot=pilot, companion=companion)
    if not fit.converged:
        return _failed(eligible, people, [note or "the model did not converge" for note in notes])

    notes = [note or _separation(item) for note, item in zip(notes, counts, strict=True)]
    linker = LatentLinker(fit, eligible[modelled])
    fewest = max(MIN_ITEMS - 1, math.ceil(eligible.sum() / 3))
    start, contested = eligible.copy(), False
    if options.purify != "none":
        least = max(fewest, options.min_anchors or 0)
        start[modelled], contested = linker.densest_cluster(min(least, eligible.sum()), favourite)

    def test(anchors: Mask) -> LatentTests:
        tests = _tests(linker, anchors, modelled, people, notes, options.level)
        return replace(tests, dependence=dependence)

    return Procedure(
        test=test,
        eligible=eligible,
        start=start,
        min_anchors=fewest,
        doubt="the items fall into two camps, and either could be the fair one" * contested,
        settings={"model": _model_name(linker)},
        remarks=describe_dependence(np.array(study.items)[modelled].tolist(), dependence),
    )


def _settled_by_dif(
    balanced: Balanced | None, modelled: Mask
) -> tuple[bool | None, Dependence | None, Mask | None]:
    """Whether people guess, which items are dependent, and the favoured anchors."""
    if balanced is None or (dif := balanced.dif).linker is None or dif.comparison is None:
        return None, None, None
    same = np.array_equal(dif.modelled, modelled)
    guessing = bool(dif.linker.fit.model.layout.guesses.any())
    return (
        guessing,
        dif.dependence if same else None,
        dif.comparison.anchors[modelled[dif.modelled]],
    )


class SummedEffect(NamedTuple):
    """`rest_se` is the standard error of the fit's companion estimate less these `points`."""

    points: float
    se: float
    rest_se: float
    points_a_logit: float


def sum_effects(
    linker: LatentLinker, comparison: AnchorContrasts, items: Mask, selected_at: float | None
) -> SummedEffect:
    """The errors allow for anchors that purification chose at the level `selected_at`."""
    effects = Effects(linker, comparison)
    rates = effects.points_a_logit() * items
    contrast = rates @ comparison.uniform_contrasts
    variances = linker.fit.standard_errors(np.array([contrast, np.append(-contrast[:-1], 1)])) ** 2
    if selected_at is not None:
        threshold = critical_value(UNIFORM_SHARE * selected_at)
        variances += linker.selection_variance(comparison, threshold) * (rates @ linker.slopes) ** 2
    se, rest_se = np.sqrt(variances).tolist()
    points = effects.points(comparison.uniform)[items].sum()
    return SummedEffect(float(points), se, rest_se, float(rates.sum()))


def _tests(
    linker: LatentLinker,
    anchors: Mask,
    modelled: Mask,
    people: Floats,
    notes: list[str],
    alpha: float,
) -> LatentTests:
    found, df = linker.compare(anchors[modelled]), linker.fit.df
    effects = Effects(linker, found)
    uniform_p = student_p(found.uniform / found.uniform_se, df)
    nonuniform_p = student_p(found.nonuniform / found.nonuniform_se, df)
    shares = np.array([[UNIFORM_SHARE], [1 - UNIFORM_SHARE]])
    with np.errstate(divide="ignore"):
        # Sidak's rule with unequal shares: exact for two independent tests.
        weighted_p = -np.expm1(np.log1p(-np.array([uniform_p, nonuniform_p])) / shares)
    p = weighted_p.min(axis=0)
    largest = np.maximum(
        np.abs(found.uniform) / found.uniform_se, np.abs(found.nonuniform) / found.nonuniform_se
    )
    statistic = np.where(p > 0, ndtri(p / 2) ** 2, largest**2)

    # The size is that of the uniform part, unless the slopes clearly differ as well.
    tilted = weighted_p[1] < alpha
    crossing = tilted & (uniform_p >= alpha)
    logits = np.where(tilted, np.copysign(effects.typical_logits(), found.uniform), found.uniform)
    sizes = ets_sizes(DELTA_PER_LOGIT * logits, DELTA_PER_LOGIT * found.uniform_se)
    sizes = [size[0] if crosses else size for size, crosses in zip(sizes, crossing, strict=True)]

    margin = critical_value(0.05, df) * found.uniform_se
    lone_level = UNIFORM_SHARE * alpha / len(p)
    detectable = (critical_value(lone_level, df) + ndtri(POWER)) * found.uniform_se
    lone = anchors & (anchors.sum() == 1)

    def by_item(values: Any, blank: Any = np.nan) -> Any:
        whole = np.full((len(modelled), *np.shape(values)[1:]), blank)
        whole[modelled] = values
        whole[lone] = blank
        return whole

    columns = {
        "effect_low": effects.points(found.uniform - margin),
        "effect_high": effects.points(found.uniform + margin),
        "unsigned_effect": effects.unsigned_points(),
        "detectable": np.abs(effects.points(detectable)),
        "uniform": found.uniform,
        "uniform_se": found.uniform_se,
        "uniform_p": uniform_p,
        "nonuniform": found.nonuniform,
        "nonuniform_se": found.nonuniform_se,
        "nonuniform_p": nonuniform_p,
    }
    only = "the only anchor has nothing to be compared with"
    return LatentTests(
        p=by_item(p),
        statistic=by_item(statistic),
        df=1.0,
        effect=by_item(effects.points(found.uniform)),
        effect_se=by_item(effects.points_a_logit() * found.uniform_se),
        sizes=by_item(sizes, "  ").tolist(),
        notes=[only if alone else note for note, alone in zip(notes, lone, strict=True)],
        people=people,
        curves=Curves("ability (SDs)", ABILITIES, by_item(drawn_curves(linker, found))),
        crossing=by_item(crossing, False),
        columns={name: by_item(values) for name, values in columns.items()},
        modelled=modelled,
        linker=linker,
        comparison=found,
    )


def _failed(eligible: Mask, people: Floats, notes: list[str]) -> Procedure:
    unknown = np.full(len(notes), np.nan)
    tests = LatentTests(
        p=unknown,
        statistic=unknown,
        effect=unknown,
        effect_se=unknown,
        sizes=[""] * len(notes),
        notes=notes,
        people=people,
        curves=Curves("ability (SDs)", ABILITIES, np.full((len(notes), 2, len(ABILITIES)), np.nan)),
        columns=dict.fromkeys(_COLUMNS, unknown),
        modelled=np.zeros_like(eligible),
    )
    return Procedure(test=lambda _: tests, eligible=eligible)


def _separation(counts: Floats) -> str:
    extremes = np.flatnonzero(counts.any(axis=0))[[0, -1]]
    if (counts[:, extremes] < counts.sum(axis=1, keepdims=True)).all():
        return ""
    return "separation: everyone in one group has the same score, so a weak prior bounds the effect"


def _model_name(linker: LatentLinker) -> str:
    layout = linker.fit.model.layout
    binary = "3pl" if layout.guesses.any() else "2pl"
    kinds = [binary] * int(layout.n_thresholds.min() == 1)
    return " and ".join(kinds + ["graded"] * int(layout.n_thresholds.max() > 1))


METHOD = Method(
    title="Latent test",
    effect="difference in score points",
    description=(
        "Both groups' item curves were estimated in one item response model and linked on the "
        "anchors, and each item was tested for a uniform and a non-uniform departure from that "
        "link, with sandwich standard errors."
    ),
    prepare=prepare,
    options=("bundles",),
    supports=Feature.ANY_PAIR,
)
