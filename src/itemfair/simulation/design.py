"""Simulate a study with known bias, impact and confounding."""

import math

import numpy as np
from scipy.special import expit

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Covariate
from itemfair.errors import InputError, choose
from itemfair.simulation.population import Items, People, SimulatedStudy, draw_study
from itemfair.simulation.schools import in_schools

_GROUP_INTERCEPT = -0.75
_BACKGROUND_ON_ABILITY = 0.5
_THRESHOLD_SPAN = 3.0
_MAX_ANSWERS = 2_000_000_000
_SIGNS = {"reference": (1,), "focal": (-1,), "both": (1, -1)}
_LEVELS = ("low", "middle", "high")


def simulate(
    n_people: int | None = None,
    n_items: int = 25,
    *,
    n_reference: int | None = None,
    n_focal: int | None = None,
    biased: float = 0,
    bias: float = 0.6,
    favours: str = "reference",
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

    The covariates add up to a background z of variance 1, a share `square` of it through the
    square of the first. P(focal) = logistic(-0.75 + `selection` z). Ability is 0.5 z, plus noise
    of variance 0.75 and skewness `skew`, plus `impact` in the focal group.

    Give `n_people` (1,000 by default) and let the groups fall as they may, or fix `n_reference`
    and `n_focal`. `biased`, `confounded` and `prognostic` are numbers of items, or shares if
    below 1. A biased item is `bias` ability units easier for the group that it `favours`, and its
    focal slope is `slope_ratio` times the other. A confounded item has `confounding` z added to its
    logit in both groups. A prognostic item has the same from one more covariate, which acts on
    ability but not on the group.

    With over two `categories` the items follow the graded response model. With three or more
    `booklets` the test has that many parts, and a person answers two. `schools` make the study a
    cluster sample with unequal weights: a school has its own share of focal pupils, its own level
    of ability, and its own strong and weak items.
    """
    affected = {"biased": biased, "confounded": confounded, "prognostic": prognostic}
    counts = [_count(name, value, n_items) for name, value in affected.items()]
    sizes = _sizes(n_people, n_reference, n_focal)
    _require(n_items >= 2, f"n_items is {n_items}. Give 2 or more.")
    _require(sum(sizes) * n_items <= _MAX_ANSWERS, "That is over 2 billion answers. Ask for fewer.")
    _require(sum(counts) <= n_items, f"{sum(counts)} items are affected, but there are {n_items}.")
    _require(0 <= guessing < 1, f"guessing is {guessing}. Give a chance from 0 to below 1.")
    _require(0 <= square <= 1, f"square is {square}. Give a share from 0 to 1.")
    _require(covariates >= 0, f"covariates is {covariates}. Give 0 or more.")
    _require(abs(selection) <= 20, f"selection is {selection}. Give a value from -20 to 20.")
    _require(math.isfinite(bias + slope_ratio + impact + skew + confounding), "Give finite sizes.")
    _require(
        covariates > 0 or not (counts[1] or square or categorical),
        "confounded, square and categorical need covariates. Give covariates=1 or more.",
    )
    _require(not (square and categorical), "square needs numeric covariates, not categorical ones.")
    _require(2 <= categories <= 11, f"categories is {categories}. Give 2 to 11.")
    _require(not (guessing and categories > 2), "guessing needs binary items: categories=2.")
    _require(
        booklets == 1 or 3 <= booklets <= n_items,
        f"booklets is {booklets}. Give 1, or 3 to n_items.",
    )
    _require(schools == 0 or schools >= 2, f"schools is {schools}. Give 0, or 2 or more.")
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
        _require(total >= 20, f"n_people is {total}. Give 20 or more.")
        return (total,)
    if n_people is not None or n_reference is None or n_focal is None:
        raise InputError("Give either n_people, or both n_reference and n_focal.")
    _require(min(n_reference, n_focal) >= 1, "n_reference and n_focal must be 1 or more.")
    return n_reference, n_focal


def _count(name: str, value: float, n_items: int) -> int:
    _require(
        0 <= value < 1 or (value >= 1 and float(value).is_integer()),
        f"{name} is {value}. Give a number of items, or a share below 1.",
    )
    return round(value * n_items if value < 1 else value)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)
