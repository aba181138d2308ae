"""Columns that are made of the items: totals, subtotals, percentages and scaled scores.

Another measure of the trait can share only the items' true scores, so they explain no more of it
than their reliability. A total also shares their errors, and they explain much more.
"""

from collections.abc import Sequence, Set

import numpy as np
from scipy.special import chdtri

from itemfair.arrays import Floats, Ints
from itemfair.data.names import listing
from itemfair.data.study import Study
from itemfair.errors import InputError, opt, or_as_is

_MOST_PEOPLE, _FEWEST_PEOPLE = 3_000, 12
_MOST_SUSPECTS, _MOST_PREDICTORS, _PEOPLE_A_PREDICTOR = 30, 150, 4
_MOST_ERROR = 0.3
"""The share of error in a total score is taken to be at most this."""
_CHANCE = 1e-4
_TRIMMED, _ASTRAY, _FEWEST_TO_TRIM, _FEWEST_LEVELS = 0.05, 6, 50, 6
_FEWEST_PARTS, _MOST_PARTS = 4, 200


def refuse_totals_as_items(responses: Ints, items: Sequence[str], as_is: Set[str]) -> None:
    """A sum has a wider range than any of its parts."""
    tops = responses.max(axis=0)
    narrowest = tops[tops > 0].min(initial=127)
    suspects = [j for j in np.argsort(-tops, kind="stable") if tops[j] > narrowest]
    suspects = [j for j in suspects if items[j] not in as_is][:_MOST_SUSPECTS]
    totals: dict[int, float] = {}
    for j in reversed(suspects):
        takers = _spread(np.flatnonzero(responses[:, j] >= 0))
        parts = (tops < tops[j]) & ~np.isin(np.arange(len(items)), list(totals))
        if share := _explained(responses[takers, j] * 1.0, responses[takers][:, parts]):
            totals[j] = share
    if not totals and _FEWEST_PARTS < len(items) <= _MOST_PARTS:
        sample = responses[_spread(np.flatnonzero(responses.min(axis=1) >= 0))]
        whole = sample.sum(axis=1)
        bands = [j for j, own in enumerate(sample.T) if _is_band(own, whole - own)]
        # Several such items make a perfect Guttman scale.
        totals = {j: 1.0 for j in bands if len(bands) == 1 and items[j] not in as_is}
    if names := [items[j] for j in sorted(totals)]:
        shares = listing(f"{totals[j]:.0%} of {items[j]}" for j in sorted(totals))
        raise InputError(
            f"The other items explain {shares}, as they do of a sum, a subtotal or a percentage.",
            f"Leave that out of {opt('items=')}. {or_as_is(*names)}",
            names if len(names) > 1 else names[0],
        )


def refuse_total_as_covariate(study: Study, name: str, values: Floats) -> None:
    people = _spread(np.flatnonzero(~np.isnan(values)))
    values, responses = values[people], study.responses[people]
    is_band = (
        _is_band(values, np.maximum(responses, 0).sum(axis=1))
        and responses.shape[1] >= _FEWEST_PARTS
    )
    if share := float(is_band) or _explained(values, responses):
        raise InputError(
            f"The items explain {share:.0%} of {name}, so it is a score on this test. Groups "
            "balanced on it would be equally able by force.",
            f"Leave it out of {opt('covariates=')}. {or_as_is(name)}",
            name,
        )


def _is_band(values: Floats | Ints, totals: Ints) -> bool:
    """Whether the values only rise, or only fall, with the totals: a rounded mean, or a pass."""
    if len(values) < _FEWEST_TO_TRIM:
        return False
    sizes, sums = np.bincount(totals), np.bincount(totals, values)
    means = sums / np.maximum(sizes, 1)
    if not np.allclose(values, means[totals]):
        return False
    rises, n_commonest = (
        np.diff(means[sizes > 0]).round(9),
        np.unique(values, return_counts=True)[1].max(),
    )
    return bool(
        len(values) - n_commonest >= _FEWEST_TO_TRIM / 2 and not rises.min() < 0 < rises.max()
    )


def _spread(people: Ints) -> Ints:
    if len(people) <= _MOST_PEOPLE:
        return people
    return np.random.default_rng(0).choice(people, _MOST_PEOPLE, replace=False)


def _explained(values: Floats, responses: Ints) -> float:
    """The share of `values` that the items explain, if that is beyond another measure; else 0."""
    # A total may count a blank as 0, or be scaled up from the answers given.
    complete = (responses >= 0).all(axis=1)
    people = complete if complete.sum() >= max(len(values) / 2, _FEWEST_PEOPLE) else slice(None)
    scores, values = np.maximum(responses[people], 0).astype(np.float32), values[people]
    if len(values) >= _FEWEST_TO_TRIM and len(np.unique(values)) >= _FEWEST_LEVELS:
        # A few totals may have been mistyped, or set to 0.
        x = np.column_stack([np.ones(len(values)), scores.sum(axis=1)])
        misses = np.abs(values - x @ np.linalg.lstsq(x, values)[0])
        kept = misses <= max(np.quantile(misses, 1 - _TRIMMED), _ASTRAY * np.median(misses))
        scores, values = scores[kept], values[kept]
    if (n := len(values)) < _FEWEST_PEOPLE or not np.ptp(values):
        return 0.0
    scores = scores[:, np.ptp(scores, axis=0) > 0]
    scores, values = scores - scores.mean(axis=0), (values - values.mean()) / values.std()
    if (n_items := scores.shape[1]) < 2:
        return 0.0
    total, variances = scores.sum(axis=1), scores.var(axis=0)
    closest = np.argsort(-np.abs(values.astype(np.float32) @ scores) / np.sqrt(variances))
    chosen, error = closest[: min(n // _PEOPLE_A_PREDICTOR, _MOST_PREDICTORS)], _MOST_ERROR
    for own in (chosen[:0], chosen):
        x = np.column_stack([total, scores[:, own]]).astype(float)
        coefficients = np.linalg.solve(x.T @ x + 1e-6 * np.eye(x.shape[1]), x.T @ values)
        weights = np.full(n_items, coefficients[0])
        weights[own] += coefficients[1:]
        error = min(error, _error_share(scores, weights))
        # Choosing the closest of many items costs about twice their degrees of freedom.
        df = n - 1 - x.shape[1] * (2 if n_items > len(chosen) else 1)
        left = float(((values - x @ coefficients) ** 2).sum())
        # Half, as the reliability is a rough estimate.
        if df > 2 and left / chdtri(df, 1 - _CHANCE) < max(error, 1e-3) / 2:
            return 1 - left / n
    return 0.0


def _error_share(scores: Floats, weights: Floats) -> float:
    """Of a weighted sum: 1 less its reliability, by Feldt's coefficient for unequal parts."""
    composite = scores @ weights
    variance = composite @ composite + 1e-12
    shares = weights * (composite @ scores) / variance
    own = weights**2 @ (scores**2).sum(axis=0) / variance
    return float(1 - (1 - own) / max(1 - shares @ shares, 1e-9)) if own < 1 else 1.0
