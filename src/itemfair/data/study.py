"""The frozen, checked data that every analysis starts from."""

from dataclasses import dataclass, field

import polars as pl

from itemfair.arrays import Floats, Ints, Mask
from itemfair.errors import InputError

MISSING = -1
"""The code in `Study.responses` for an item that a person has no score on."""


@dataclass(frozen=True, eq=False)
class Covariate:
    """One background variable. A blank is NaN; a categorical value is an index into `levels`."""

    name: str
    values: Floats
    levels: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class SurveyDesign:
    """How the sample was drawn. The default is a simple random sample.

    With replicate weights, a variance is `replicate_factor` times the sum of the squared
    deviations of the replicate estimates from the full-sample estimate.
    """

    weights: Floats | None = None
    strata: Ints | None = None
    clusters: Ints | None = None
    replicate_weights: Floats | None = None
    replicate_factor: float = 1.0


@dataclass(frozen=True, eq=False)
class Source:
    """Where a study came from. `columns` holds what is not an item, for every input row."""

    name: str
    sha256: str
    n_rows: int
    columns: pl.DataFrame
    paths: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Study:
    """Item scores, groups and covariates of the people who enter an analysis.

    `responses` is int8, people x items, from 0 to the item's `max_scores` or `MISSING`.
    `groups` indexes `labels`, where the reference group comes first. `rows` gives each person's
    position in the source, and `check` says in plain sentences how the source was read.
    """

    items: tuple[str, ...]
    responses: Ints
    max_scores: Ints
    group: str
    labels: tuple[str, ...]
    groups: Ints
    rows: Ints
    source: Source
    covariates: tuple[Covariate, ...] = ()
    design: SurveyDesign = field(default_factory=SurveyDesign)
    check: tuple[str, ...] = ()

    @property
    def reference(self) -> str:
        return self.labels[0]

    @property
    def focal(self) -> str:
        return self.labels[1]

    @property
    def is_focal(self) -> Mask:
        return self.groups > 0

    @property
    def n_people(self) -> int:
        return len(self.rows)

    def require(self, method: str, *, supports: tuple[str, ...] = ()) -> None:
        """Refuse this study if it has a feature that `method` does not list in `supports`."""
        design = self.design
        present = {
            "missing answers": bool(self.responses.min() == MISSING),
            "ordinal items": bool(self.max_scores.max() > 1),
            "weights": design.weights is not None,
            "clusters": design.clusters is not None or design.strata is not None,
            "replicate weights": design.replicate_weights is not None,
            "several focal groups": len(self.labels) > 2,
        }
        for feature, found in present.items():
            if found and feature not in supports:
                raise InputError(f"{method} cannot use {feature}.")
