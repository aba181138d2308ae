"""Simulate a study with known bias, impact and confounding."""

import math
from typing import Literal

import numpy as np
from scipy.special import expit

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Covariate
from itemfair.errors import InputError, check_count, choose, opt, wrong_value
from itemfair.simulation.population import Items, People, SimulatedStudy, draw_study
from itemfair.simulation.schools import in_schools

_GROUP_INTERCEPT = -0.75
_BACKGROUND_ON_ABILITY = 0.5
_THRESHOLD_SPAN = 3.0
_MAX_ANSWERS = 2_000_000_000
_SIGNS = {"reference": (1,), "focal": (-1,), "both": (1, -1)}
_BOOKLETS = "Give 1, or 3 to n_items."
_LEVELS = ("low", "middle", "high")


def simulate(
    n_people: int | None = None,
    n_items: int = 25,
    *,
    n_reference: int | None = None,
    n_focal: int | None = None,
    biased: float = 0,
    bias: float = 0.6,
    favours: Literal["reference", "focal", "both"] = "reference",
    slope_ratio: float = 1.0,
    impact: float = 0.0,
    guessing: float = 0.0,
    skew: float = 0.0,
    covariates: int = 9,
    categorical: bool = False,
    square: float = 0.0,
    selection: float = 0.8,
    confounded: float = 0,
    confounding: float = 0.6,
    prognostic: float = 0,
    categories: int = 2,
    booklets: int = 1,
    schools: int = 0,
    seed: int | np.random.SeedSequence | np.random.Generator | None = None,
) -> SimulatedStudy:
    """Draw a study whose `.truth` says what each item really is.

    Parameters
    ----------
    n_people : int, optional
        1,000 by default. The groups fall as they may.
    n_items : int, default 25
        The length of the test.
    n_reference, n_focal : int, optional
        Fixed sizes of the groups, in place of `n_people`.
    biased, confounded, prognostic : float, default 0
        Numbers of items, or shares if below 1. A confounded item has `confounding` z added to its
        logit in both groups. A prognostic item has the same from one more covariate, which acts on
        ability but not on the group.
    bias : float, default 0.6
        How much easier a biased item is for the group that it `favours`, in ability units.
    favours : {"reference", "focal", "both"}, default "reference"
        With "both", the biased items take turns.
    slope_ratio : float, default 1
        A biased item's focal slope over its reference slope.
    impact : float, default 0
        What the focal group adds to ability.
    guessing : float, default 0
        The lower asymptote of binary items.
    skew : float, default 0
        The skewness of the part of ability that background does not explain.
    covariates : int, default 9
        They add up to a background z of variance 1. Ability is 0.5 z plus noise of variance 0.75.
    categorical : bool, default False
        Give each covariate three categories.
    square : float, default 0
        The share of z's variance that comes from the square of the first covariate.
    selection : float, default 0.8
        P(focal) = logistic(-0.75 + `selection` z).
    confounding : float, default 0.6
        The direct effect of background on confounded and prognostic items.
    categories : int, default 2
        With more, the items follow the graded response model.
    booklets : int, default 1
        With three or more, the test has that many parts, and a person answers two.
    schools : int, default 0
        Makes a cluster sample with unequal weights: a school has its own share of focal pupils, its
        own level of ability, and its own strong and weak items.
    seed : int, SeedSequence or Generator, optional
        The same seed gives the same study.

    Returns
    -------
    SimulatedStudy
        A `Study` with `truth`, `abilities` and `to_frame()`.

    Examples
    --------
    >>> import itemfair
    >>> study = itemfair.simulate(500, 10, biased=2, confounded=1, seed=1)
    >>> study.truth["kind"].value_counts().sort("kind").rows()
    [('biased', 2), ('clean', 7), ('confounded', 1)]
    """
    given = dict(locals())
    counts = [_count(name, given[name], n_items) for name in ("biased", "confounded", "prognostic")]
    sizes = _sizes(n_people, n_reference, n_focal)
    _require(n_items >= 2, "n_items", n_items, "Give 2 or more.")
    n_answers = sum(sizes) * n_items
    _require(n_answers <= _MAX_ANSWERS, "n_items", n_items, "Stay within 2 billion answers.")
    most = max(("biased", "confounded", "prognostic"), key=given.__getitem__)
    remedy = f"That makes {sum(counts)} items of {n_items} affected, so ask for fewer."
    _require(sum(counts) <= n_items, most, given[most], remedy)
    _require(0 <= guessing < 1, "guessing", guessing, "Give a chance from 0 to below 1.")
    _require(0 <= square <= 1, "square", square, "Give a share from 0 to 1.")
    _require(abs(selection) <= 20, "selection", selection, "Give a value from -20 to 20.")
    for name in ("bias", "slope_ratio", "impact", "skew", "confounding"):
        _require(math.isfinite(given[name]), name, given[name], "Give a finite size.")
    least = int(bool(counts[1] or square or categorical))
    remedy = "Give 0 or more; confounded, square and categorical need covariates."
    _require(covariates >= least, "covariates", covariates, remedy)
    _require(not (square and categorical), "square", square, "It needs numeric covariates.")
    _require(2 <= categories <= 11, "categories", categories, "Give 2 to 11.")
    _require(not guessing or categories == 2, "guessing", guessing, "It needs binary items.")
    _require(booklets == 1 or 3 <= booklets <= n_items, "booklets", booklets, _BOOKLETS)
    _require(schools == 0 or schools >= 2, "schools", schools, "Give 0, or 2 or more.")
    signs = _SIGNS[choose("favours", favours, _SIGNS)]
    rng = np.random.default_rng(seed)

    slopes, difficulties = draw_item_parameters(n_items, rng)
    kinds = rng.permutation(np.repeat([0, 1, 2, 3], [*counts, n_items - sum(counts)]))
    shifts = np.zeros(n_items)
    shifts[kinds == 0] = bias * np.resize(signs, counts[0])
    items = Items(
        slopes,
        difficulties,
        shifts,
        slope_ratios=np.where(kinds == 0, slope_ratio, 1.0),
        direct_effects=confounding * np.array([kinds == 1, kinds == 2]),
        confounded=(kinds == 1) | (kinds == 2),
        guessing=guessing,
        steps=tuple(
            _THRESHOLD_SPAN * (np.arange(categories - 1) - (categories - 2) / 2) / (categories - 1)
        ),
    )

    values, background, propensity, is_focal = _draw_groups(
        sizes, covariates, categorical, square, selection, rng
    )
    levels = _LEVELS if categorical else None
    columns = [Covariate(f"x{i + 1}", column, levels) for i, column in enumerate(values.T.copy())]
    extra = np.zeros(len(is_focal))
    if counts[2]:
        extra = rng.standard_normal(len(is_focal))
        columns.append(Covariate("prognostic", extra))
    explained = _BACKGROUND_ON_ABILITY * (background + extra)
    noise_variance = 1 - _BACKGROUND_ON_ABILITY**2 * ((covariates > 0) + (counts[2] > 0))
    ability = explained + math.sqrt(noise_variance) * _skewed_noise(len(is_focal), skew, rng)
    influences = np.column_stack([background, extra])
    people = People(tuple(columns), influences, propensity, is_focal, ability, impact)
    if schools:
        people, items = in_schools(people, items, schools, rng)
    return draw_study(people, items, rng, booklets=booklets)


def draw_item_parameters(n_items: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Log-normal slopes of mean 1.13 and SD 0.63, and standard normal difficulties.

    Both are clipped to the ranges that Miller and Oshima (1992) report.
    """
    variance = math.log1p((0.63 / 1.13) ** 2)
    slopes = rng.lognormal(math.log(1.13) - variance / 2, math.sqrt(variance), n_items)
    return slopes.clip(0.41, 3.82), rng.standard_normal(n_items).clip(-2.1, 2.1)


def _draw_groups(
    sizes: tuple[int, ...],
    n_covariates: int,
    categorical: bool,
    square: float,
    selection: float,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, Floats, Mask]:
    """Covariates, background, true propensity and group. Fixed sizes are quota samples."""
    batches: list[tuple[Floats, Floats, Floats, Mask]] = []
    found = np.zeros(2, dtype=np.int64)
    while not batches or (len(sizes) == 2 and (found < sizes).any()):
        shape = (sum(sizes), n_covariates)
        values = rng.integers(3, size=shape) * 1.0 if categorical else rng.standard_normal(shape)
        standard = (values - 1) * math.sqrt(1.5) if categorical else values
        background = standard.sum(axis=1) / math.sqrt(max(n_covariates, 1))
        if square:
            curved = (standard[:, 0] ** 2 - 1) / math.sqrt(2)
            background = math.sqrt(1 - square) * background + math.sqrt(square) * curved
        logit = _GROUP_INTERCEPT + selection * background
        is_focal = rng.random(len(logit)) < expit(logit)
        batches.append((values, background, logit, is_focal))
        found += np.bincount(is_focal, minlength=2)
    values, background, logit, is_focal = map(np.concatenate, zip(*batches, strict=True))
    if len(sizes) == 1:
        return values, background, expit(logit), is_focal
    quotas = [np.flatnonzero(is_focal == group)[:size] for group, size in enumerate(sizes)]
    kept = rng.permutation(np.concatenate(quotas))
    quota_shift = math.log(sizes[1] / found[1]) - math.log(sizes[0] / found[0])
    return values[kept], background[kept], expit(logit[kept] + quota_shift), is_focal[kept]


def _skewed_noise(n: int, skew: float, rng: np.random.Generator) -> Floats:
    """A standardised gamma variable, whose skewness is 2 / sqrt(shape)."""
    if abs(skew) < 1e-6:
        return rng.standard_normal(n)
    shape = 4 / skew**2
    return np.sign(skew) * (rng.gamma(shape, size=n) - shape) / math.sqrt(shape)


def _sizes(n_people: int | None, n_reference: int | None, n_focal: int | None) -> tuple[int, ...]:
    if n_reference is None and n_focal is None:
        total = 1_000 if n_people is None else n_people
        _require(total >= 20, "n_people", total, "Give 20 or more.")
        return (total,)
    if n_people is not None or n_reference is None or n_focal is None:
        raise InputError(
            "The sizes are in doubt.",
            f"Give either {opt('n_people')}, or both n_reference and n_focal.",
        )
    return check_count("n_reference", n_reference, 1), check_count("n_focal", n_focal, 1)


def _count(name: str, value: float, n_items: int) -> int:
    is_count = value >= 1 and float(value).is_integer()
    _require(0 <= value < 1 or is_count, name, value, "Give a number of items, or a share below 1.")
    return round(value * n_items if value < 1 else value)


def _require(condition: bool, option: str, value: object, remedy: str) -> None:
    if not condition:
        raise wrong_value(option, value, remedy)
