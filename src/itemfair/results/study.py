"""What a result keeps of its study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from itemfair.data.study import Study
from itemfair.messages import Notice


@dataclass(frozen=True, eq=False, kw_only=True)
class StudySummary:
    """`people` has each group's size, the reference group first. `options` are those of `load`.

    `name` is that of a file if `is_file`. `design` counts the survey's "weights", "strata",
    "clusters" and "replicates", for those that it has. `scale` names the study's scale if it has
    just one, and `repeats` counts the further rows of people who are in several groups.
    """

    name: str
    is_file: bool
    sha256: str
    rows: int
    options: Mapping[str, Any]
    group: str
    people: Mapping[str, int]
    items: tuple[str, ...]
    covariates: tuple[str, ...]
    design: Mapping[str, int]
    notices: tuple[Notice, ...]
    scale: str | None = None
    repeats: int = 0

    @classmethod
    def of(cls, study: Study) -> Self:
        source, design = study.source, study.design
        units = {"strata": design.strata, "clusters": design.clusters}
        counts = {} if design.weights is None else {"weights": 1}
        counts |= {name: len(np.unique(u)) for name, u in units.items() if u is not None}
        if design.replicate_weights is not None:
            counts["replicates"] = design.replicate_weights.shape[1]
        return cls(
            name=source.name,
            is_file=source.is_file,
            sha256=source.sha256,
            rows=source.n_rows,
            options=source.options,
            group=study.group,
            people=dict(zip(study.labels, np.bincount(study.groups).tolist(), strict=True)),
            items=study.items,
            covariates=tuple(each.name for each in study.covariates),
            design=counts,
            notices=study.notices,
            scale=next(iter(study.scales)) if len(study.scales) == 1 else None,
            repeats=study.n_people - study.n_persons,
        )

    def without_covariates(self) -> Self:
        """For an analysis that does not use them."""
        notices = tuple(each for each in self.notices if not each.code.startswith("covariate"))
        return replace(self, covariates=(), notices=notices)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.people)

    @property
    def focal(self) -> str:
        (only,) = self.labels[1:]
        return only

    @property
    def n_people(self) -> int:
        return sum(self.people.values()) - self.repeats
