"""A fit's parameters in the forms that people report, with delta-method standard errors."""

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.irt.fit import Fit
from itemfair.irt.models import GUESSING, ORDINAL_MODELS, SLOPE


def item_columns(fit: Fit) -> dict[str, Floats]:
    """Each reported quantity and its standard error, for every curve of the layout.

    `a` is the slope and `b` = -intercept / slope. An ordinal item has an intercept and a `b` for
    each score: thresholds in the graded model, and steps -(d_k - d_(k-1)) / slope in the partial
    credit model. Its plain `b` is their mean, and its plain `intercept` is -slope * b.
    """
    layout, n = fit.layout, fit.layout.n_curves
    position, estimates = layout.position[:n], fit.estimates[:n]
    n_scores, width = layout.observed.shape[1], position.shape[1]
    usable = layout.varies & ~fit.runaway[:n]
    slope = np.where(usable & (estimates[:, SLOPE] != 0), estimates[:, SLOPE], np.nan)
    if fit.covariance is None:
        covariances = np.full((n, width, width), np.nan)
    else:
        covariances = fit.covariance_at(position)
    unknown = np.isnan(covariances.diagonal(axis1=1, axis2=2)) & (position >= 0)
    covariances = np.nan_to_num(covariances)
    columns = {}

    def add(name: str, value: Floats, gradient: Floats) -> None:
        variance = np.einsum("jm,jmn,jn->j", gradient, covariances, gradient)
        has_error = usable & np.isfinite(value) & (variance > 0)
        has_error &= ~(unknown & (gradient != 0)).any(axis=1)
        columns[name] = np.where(usable, value, np.nan)
        columns[f"{name}_se"] = np.sqrt(np.where(has_error, variance, np.nan))

    def linear(name: str, weights: Floats) -> None:
        add(name, np.where(weights.any(axis=1), (weights * estimates).sum(axis=1), np.nan), weights)

    def difficulty(name: str, weights: Floats) -> None:
        b = np.where(weights.any(axis=1), -(weights * estimates).sum(axis=1) / slope, np.nan)
        add(name, b, -(weights + b[:, None] * only[SLOPE]) / slope[:, None])

    only = np.eye(width)[:, None, :].repeat(n, axis=1)
    intercepts = only[1:n_scores] * (position >= 0)
    if fit.model == "gpcm":
        steps = np.diff(intercepts, axis=0, prepend=0)
        steps *= (layout.observed[:, 1:] & layout.observed[:, :-1]).T[:, :, None]
        highest = np.diff(layout.first_row)[:n] - 1
        span = np.maximum(highest - layout.observed.argmax(axis=1), 1)
        overall = only[highest, np.arange(n)] / span[:, None]
    else:
        steps = intercepts
        overall = steps.sum(axis=0) / np.maximum(steps.sum(axis=(0, 2)), 1)[:, None]

    linear("slope", only[SLOPE])
    linear("intercept", overall)
    linear("a", only[SLOPE])
    difficulty("b", overall)
    if fit.model == "3pl":
        linear("guessing", only[GUESSING])
    if fit.model in ORDINAL_MODELS:
        for score, weights in enumerate(intercepts, start=1):
            linear(f"intercept_{score}", weights)
        for score, weights in enumerate(steps, start=1):
            difficulty(f"b_{score}", weights)
    return columns


def parameter_names(fit: Fit, curves: list[str], groups: tuple[str, ...]) -> list[str]:
    """A name for each row of the covariance matrix, from the names of the curves and groups."""
    if fit.model in ORDINAL_MODELS:
        kinds = ["slope", *(f"intercept_{k}" for k in range(1, fit.estimates.shape[1]))]
    else:
        kinds = ["slope", "intercept", "guessing"]
    names = [[f"{curve}: {kind}" for kind in kinds] for curve in curves]
    names += [[f"{group}: mean", f"{group}: log SD"] for group in groups]
    return [names[unit][m] for unit, m in np.argwhere(fit.layout.free)]


def repeated_items(fit: Fit, responses: Ints) -> dict[int, int]:
    """Map each column that repeats an earlier one to that one.

    A repeat inflates both slopes, and on a long test they can stay finite and look sound.
    """
    repeats = {}
    seen: dict[bytes, list[int]] = {}
    for j, curve in enumerate(fit.layout.curve[0]):
        if not fit.layout.varies[curve]:
            continue
        alike = seen.setdefault(fit.layout.tallies[curve].tobytes(), [])
        for earlier in alike:
            if np.array_equal(responses[:, earlier], responses[:, j]):
                repeats[j] = earlier
                break
        else:
            alike.append(j)
    return repeats
