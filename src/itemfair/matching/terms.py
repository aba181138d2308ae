"""Turn covariates into the columns of a regression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.study import Covariate
from itemfair.errors import InputError
from itemfair.messages import Notice, warning

MAX_TERMS = 1_000
MAX_CELLS = 400_000_000
_ALIAS_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Term:
    """One column. `level` names the category, or "blank", that a 0/1 column marks."""

    covariate: str
    level: str | None
    values: Floats

    @property
    def name(self) -> str:
        return self.covariate if self.level is None else f"{self.covariate} = {self.level}"


@dataclass(frozen=True)
class Terms:
    """Standardised, linearly independent columns, and what was left out to get them."""

    names: tuple[str, ...]
    matrix: Floats
    notices: tuple[Notice, ...]


def covariate_terms(covariate: Covariate) -> Iterator[Term]:
    """The covariate itself or each of its levels, and a missing indicator if it has blanks."""
    blank = np.isnan(covariate.values)
    if covariate.levels is None:
        if not blank.all():
            yield Term(covariate.name, None, covariate.values)
    else:
        for index, level in enumerate(covariate.levels):
            yield Term(covariate.name, level, (covariate.values == index) * 1.0)
    if blank.any():
        yield Term(covariate.name, "blank", blank * 1.0)


def model_terms(
    covariates: Sequence[Covariate],
    n_people: int,
    *,
    squares: bool = False,
    interactions: bool = False,
) -> Terms:
    """Main effects, then squares of numeric covariates, then all two-way products."""
    widths = np.array([len(covariate.levels or "1") for covariate in covariates], dtype=np.int64)
    count = widths.sum() + interactions * (widths.sum() ** 2 - (widths**2).sum()) // 2
    if count > MAX_TERMS or count * n_people > MAX_CELLS:
        raise InputError(
            f"The covariates make {count:,} model terms for {n_people:,} people; the limits are "
            f"{MAX_TERMS:,} terms and {MAX_CELLS:,} terms x people. The most come from "
            f"{covariates[int(widths.argmax())].name}.",
            "Merge categories, or use fewer terms.",
            option="covariates",
        )
    mains = [
        Term(term.covariate, term.level, standardise(term.values))
        for covariate in covariates
        for term in _commonest_last(covariate)
    ]
    columns = {term.name: term.values for term in mains}
    owners = [term.covariate for term in mains]
    if squares:
        for term in mains:
            if term.level is None:
                columns[f"{term.name} squared"] = standardise(term.values**2)
    if interactions:
        for one, other in combinations(mains, 2):
            if one.covariate != other.covariate:
                columns[f"{one.name} x {other.name}"] = standardise(one.values * other.values)

    matrix = np.array(list(columns.values())).reshape(len(columns), n_people).T
    gram = matrix.T @ matrix / n_people
    kept = _independent(gram)
    notices = [
        _why_left_out(covariate.name, owners, gram, kept)
        for covariate in covariates
        if not any(index < len(owners) and owners[index] == covariate.name for index in kept)
    ]
    names = list(columns)
    return Terms(tuple(names[index] for index in kept), matrix[:, kept], tuple(notices))


def standardise(values: Floats) -> Floats:
    """Mean 0 and SD 1 where known, and 0 where blank or constant."""
    known = values[~np.isnan(values)]
    if known.min() == known.max():
        return np.zeros(len(values))
    return np.nan_to_num((values - known.mean()) / known.std())


def _commonest_last(covariate: Covariate) -> list[Term]:
    """The last level is left out as the baseline, so its label must not be what puts it there."""
    terms = list(covariate_terms(covariate))
    return terms if covariate.levels is None else sorted(terms, key=lambda term: term.values.sum())


def _independent(gram: Floats) -> list[int]:
    """The columns that the earlier ones do not determine, by Gaussian elimination."""
    residual, kept = gram.copy(), []
    for index in range(len(gram)):
        if residual[index, index] > _ALIAS_TOLERANCE:
            kept.append(index)
            row = residual[index, index:]
            residual[index:, index:] -= np.outer(row, row / row[0])
    return kept


def _why_left_out(name: str, owners: list[str], gram: Floats, kept: list[int]) -> Notice:
    own = [index for index, owner in enumerate(owners) if owner == name]
    if not gram[own, own].any():
        text = f"{name} is the same for everyone, so the propensity model leaves it out."
        return warning("constant_covariate", text, column=name)
    earlier = [index for index in kept if index < own[0]]
    shares = np.linalg.solve(gram[np.ix_(earlier, earlier)], gram[np.ix_(earlier, own)])
    sources = dict.fromkeys(owners[earlier[i]] for i in np.nonzero(np.abs(shares) > 1e-6)[0])
    text = f"{name} repeats {' and '.join(sources)}, so the propensity model leaves it out."
    return warning("repeated_covariate", text, column=name, repeats=list(sources))
