"""Turn simulated people and items into a study that carries its truth."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import MISSING, Covariate, Source, Study, SurveyDesign
from itemfair.irt.draw import right_answer_chance
from itemfair.messages import info

_BLOCK = 20_000


@dataclass(frozen=True)
class People:
    """`ability` is what a person would have in the reference group; the focal group adds `impact`.

    `influences` holds the background traits that can act on an item directly, a column each.
    """

    covariates: tuple[Covariate, ...]
    influences: Floats
    propensity: Floats
    is_focal: Mask
    ability: Floats
    impact: float
    design: SurveyDesign = field(default_factory=SurveyDesign)


@dataclass(frozen=True)
class Items:
    """For the focal group an item is harder by `shifts`, and steeper by `slope_ratios`.

    `direct_effects`, influences x items, act on the logit in both groups alike; `confounded` marks
    the items on which a covariate is among them. A graded item's thresholds lie `steps` from its
    difficulty.
    """

    slopes: Floats
    difficulties: Floats
    shifts: Floats
    slope_ratios: Floats
    direct_effects: Floats
    confounded: Mask
    guessing: float = 0.0
    steps: tuple[float, ...] = (0.0,)

    def chances(self, ability: Floats, influences: Floats, as_focal: Mask | bool) -> Floats:
        """The chance of reaching each threshold, as thresholds x people x items."""
        focal = np.reshape(as_focal, (-1, 1))
        slopes = np.where(focal, self.slopes * self.slope_ratios, self.slopes)
        distance = ability[:, None] - self.difficulties - focal * self.shifts
        logits = slopes * distance + influences @ self.direct_effects
        return right_answer_chance(logits - np.multiply.outer(self.steps, slopes), self.guessing)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SimulatedStudy(Study):
    """A study of simulated people, with their `abilities` and the `truth` about each item.

    `truth.kind` is "biased", "confounded" (DIF that the background explains) or "clean". Its
    `bias_effect` and `impact_effect` are in score points, for people weighted by overlap.
    """

    truth: pl.DataFrame
    abilities: Floats

    def to_frame(self) -> pl.DataFrame:
        """The data as a response file would hold them."""
        answers = pl.from_numpy(self.responses, schema=list(self.items), orient="row")
        return self.source.columns.hstack(answers.select(pl.all().replace(MISSING, None)))


def draw_study(
    people: People,
    items: Items,
    rng: np.random.Generator,
    *,
    group: str = "group",
    labels: tuple[str, str] = ("reference", "focal"),
    booklets: int = 1,
) -> SimulatedStudy:
    """Draw every person's answers. A booklet holds two neighbouring parts of the test."""
    n_people, n_items = len(people.ability), len(items.slopes)
    abilities = people.ability + people.impact * people.is_focal
    responses = np.empty((n_people, n_items), dtype=np.int8)
    for start in range(0, n_people, _BLOCK):
        block = slice(start, start + _BLOCK)
        chances = items.chances(abilities[block], people.influences[block], people.is_focal[block])
        responses[block] = (rng.random(chances.shape[1:]) < chances).sum(axis=0)
    forms = None
    if booklets > 1:
        forms = rng.integers(booklets, size=n_people)
        parts = np.arange(n_items) * booklets // n_items
        responses[((parts - np.arange(booklets)[:, None]) % booklets > 1)[forms]] = MISSING
    top, truth = np.full(n_items, len(items.steps)), _truth(people, items)
    return as_study(people, responses, top, truth, group=group, labels=labels, forms=forms)


def as_study(
    people: People,
    responses: Ints,
    max_scores: Ints,
    truth: pl.DataFrame,
    *,
    group: str = "group",
    labels: tuple[str, str] = ("reference", "focal"),
    forms: Ints | None = None,
) -> SimulatedStudy:
    """Name the items, and give the study the columns that a file would have."""
    n_people, n_items = responses.shape
    names = tuple(f"Q{number}" for number in range(1, n_items + 1))
    groups = people.is_focal.astype(np.int8)
    columns = {group: pl.Series(labels).gather(groups)}
    columns |= {covariate.name: _as_column(covariate) for covariate in people.covariates}
    design = people.design
    extras = {"booklet": forms, "weight": design.weights, "school": design.clusters}
    columns |= {name: pl.Series(each) for name, each in extras.items() if each is not None}
    digest = hashlib.sha256(responses.data).hexdigest()
    sizes = dict(zip(labels, np.bincount(groups, minlength=2), strict=True))
    text = f"Simulated: {' and '.join(f'{size:,} {label}' for label, size in sizes.items())}."
    return SimulatedStudy(
        items=names,
        responses=responses,
        max_scores=max_scores.astype(np.int64),
        group=group,
        labels=labels,
        groups=groups,
        rows=np.arange(n_people),
        source=Source("simulated data", digest, n_people, pl.DataFrame(columns)),
        covariates=people.covariates,
        design=design,
        booklets=forms,
        notices=(info("simulated", text, people=sizes),),
        truth=truth.select(pl.Series("item", names), pl.all()),
        abilities=people.ability + people.impact * people.is_focal,
    )


def _as_column(covariate: Covariate) -> pl.Series:
    if covariate.levels is None:
        return pl.Series(covariate.values, nan_to_null=True)
    return pl.Series(covariate.levels).gather(covariate.values.astype(np.int64))


def _truth(people: People, items: Items) -> pl.DataFrame:
    """Split the balanced gap: bias changes the curves at fixed ability, impact the ability."""
    sample = slice(_BLOCK)
    overlap = people.propensity[sample] * (1 - people.propensity[sample])
    if people.design.weights is not None:
        overlap *= people.design.weights[sample]
    means = np.array(
        [
            [
                overlap
                @ items.chances(people.ability[sample] + gain, people.influences[sample], curves)
                for curves in (False, True)
            ]
            for gain in (0.0, people.impact)
        ]
    )
    means = means.sum(axis=2) / overlap.sum()
    is_biased = (items.shifts != 0) | (items.slope_ratios != 1)
    return pl.DataFrame(
        {
            "kind": np.select([is_biased, items.confounded], ["biased", "confounded"], "clean"),
            "biased": is_biased,
            "slope": items.slopes,
            "difficulty": items.difficulties,
            "shift": items.shifts,
            "slope_ratio": items.slope_ratios,
            "bias_effect": (means[:, 1] - means[:, 0]).mean(axis=0),
            "impact_effect": (means[1] - means[0]).mean(axis=0),
        }
    )
