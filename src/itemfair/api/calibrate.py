"""`calibrate`: fit an item response model, and its result."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
import polars as pl

from itemfair.api.results.base import Result
from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.names import Names, counted, listing, people, select
from itemfair.data.study import MISSING, Study
from itemfair.errors import InputError, choose
from itemfair.irt.estimate import fit_items
from itemfair.irt.fit import Fit
from itemfair.irt.inputs import BLANK_IT, read_groups, read_scores, read_weights, value_error
from itemfair.irt.models import MODELS, ORDINAL_MODELS, Priors
from itemfair.irt.sandwich import design_covariance, is_complex
from itemfair.irt.scoring import score_abilities
from itemfair.irt.summary import item_columns, parameter_names, repeated_items
from itemfair.messages import Spelling, opt
from itemfair.options import public
from itemfair.report.blocks import Block
from itemfair.report.text.numbers import frame_grid
from itemfair.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FEW_ANSWERS = 50
MAX_PANELS = 120
EVERYONE = ("everyone",)
TITLES = {"rasch": "Rasch", "graded": "Graded response", "gpcm": "Generalised partial credit"}


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """The outcome of `calibrate`.

    Attributes
    ----------
    table, groups, abilities : polars.DataFrame
        Each item's parameters; each group's mean and variance; each person's score.
    loglik : float
        The marginal log-likelihood, of `n_parameters` parameters.
    converged : bool
        If it is false, `problem` says why.
    covariance : numpy.ndarray or None
        Of the parameters in `parameter_names`.

    Examples
    --------
    >>> import itemfair
    >>> result = itemfair.calibrate(itemfair.simulate(n_items=10, seed=1))
    >>> result.converged, result.n_parameters, result.abilities.height
    (True, 20, 1000)
    """

    TABLES = ("table", "groups", "abilities")

    fit: Fit
    items: tuple[str, ...]
    labels: tuple[str, ...]
    responses: Ints
    members: Ints
    rows: Ints
    in_score: Mask
    weighted: bool
    points: Floats

    @property
    def model(self) -> str:
        return self.fit.model

    @property
    def loglik(self) -> float:
        """The marginal log-likelihood, without the priors. Weights are scaled to mean 1."""
        return self.fit.loglik

    @property
    def converged(self) -> bool:
        return self.fit.converged

    @property
    def iterations(self) -> int:
        return self.fit.iterations

    @property
    def n_parameters(self) -> int:
        return self.fit.n_parameters

    @property
    def problem(self) -> str:
        """Why the fit did not converge, with the items at fault; empty if it did."""
        runaway = [
            self._curve_names[c] for c in np.flatnonzero(self.fit.runaway[: -len(self.labels)])
        ]
        return self.fit.problem + (f" (see {listing(runaway)})" if runaway else "")

    @property
    def covariance(self) -> Floats | None:
        """Of the free parameters, in the order of `parameter_names`. None with `se=False`."""
        return self.fit.covariance

    @property
    def parameter_names(self) -> list[str]:
        return parameter_names(self.fit, self._curve_names, self.labels)

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row an item; an item that is free across groups has a row for each group."""
        layout, curves = self.fit.layout, list(self._curves)
        answers = np.zeros(layout.n_curves, dtype=np.int64)
        for group, own in enumerate(layout.curve):
            given = (
                self.responses if len(self.labels) == 1 else self.responses[self.members == group]
            )
            answers[own] += (given != MISSING).sum(axis=0, dtype=np.int32)
        columns: dict[str, Any] = {"item": [self.items[j] for j, _ in self._curves.values()]}
        if len(self.labels) > 1:
            columns["group"] = pl.Series([g for _, g in self._curves.values()], dtype=pl.String)
        columns["n"] = answers[curves]
        columns |= {name: values[curves] for name, values in item_columns(self.fit).items()}
        columns["note"] = [self._note(curve, answers[curve]) for curve in curves]
        return pl.DataFrame(columns, nan_to_null=True)

    @cached_property
    def groups(self) -> pl.DataFrame:
        """The mean and variance of ability in each group. The first group sets the scale."""
        fit = self.fit
        errors = np.full((len(self.labels), 2), np.nan)
        if fit.covariance is not None:
            errors = fit.moment_errors()
        columns = {"group": self.labels, "n": np.bincount(self.members)}
        columns |= {"mean": fit.means, "mean_se": errors[:, 0]}
        columns |= {"variance": fit.variances, "variance_se": errors[:, 1]}
        return pl.DataFrame(columns, nan_to_null=True)

    @cached_property
    def abilities(self) -> pl.DataFrame:
        """Each person's EAP score and its standard error, by position `row` in the source."""
        answers = np.where(self.in_score, self.responses, MISSING)
        means, sds = score_abilities(self.fit, answers, groups=self.members)
        return pl.DataFrame(
            {"row": self.rows, "ability": means, "ability_se": sds}, nan_to_null=True
        )

    @public
    def plot(self, items: Names | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Each of the `items`' expected score against ability, by group where it is free.

        Examples
        --------
        >>> import itemfair
        >>> len(itemfair.calibrate(itemfair.simulate(n_items=10, seed=1)).plot("Q1:Q3").axes)
        3
        """
        from itemfair.report.plots.calibration import plot_item_curves

        chosen = self.items if items is None else select("items", items, self.items)
        if not 0 < len(chosen) <= MAX_PANELS:
            raise InputError(
                f"A plot holds 1 to {MAX_PANELS} items.", f"Choose some with {opt('items=')}."
            )
        fit, reach = self.fit, 4 * np.sqrt(self.fit.variances)
        grid = np.linspace((fit.means - reach).min(), (fit.means + reach).max(), 161)
        curves: dict[str, dict[str | None, Floats]] = {item: {} for item in chosen}
        for group, own in enumerate(fit.layout.curve):
            chances = fit.probabilities(grid, group)
            for j in np.flatnonzero(fit.usable(group)):
                if self.items[j] in curves:
                    expected = self.points[j, : chances.shape[1]] @ chances[j]
                    curves[self.items[j]][self._curves[own[j]][1]] = expected
        tops = np.maximum(self.responses.max(axis=0), 1)
        ranges = {item: self.points[j, [0, tops[j]]] for j, item in enumerate(self.items)}
        return plot_item_curves(grid, curves, ranges, ax)

    def blocks(self, spell: Spelling) -> list[Block]:
        table = self.table.select(pl.exclude("^slope.*$", "^intercept.*$", r"^b_\d+.*$"))
        tables = [table if any(table["note"]) else table.drop("note")]
        tables += [self.groups] * (len(self.labels) > 1 or self.model == "rasch")
        return [self._heading(), *map(frame_grid, tables)]

    def _heading(self) -> str:
        extras = [", weighted"] * self.weighted + [", with priors"] * bool(self.fit.layout.priors)
        outcome = f"Converged in {counted(self.iterations, 'iteration')}."
        return (
            f"{TITLES.get(self.model, self.model.upper())} model of "
            f"{counted(len(self.items), 'item')} and {people(len(self.rows))}{''.join(extras)}.\n"
            f"{outcome if self.converged else f'NOT CONVERGED: {self.problem}.'} "
            f"Log-likelihood {self.loglik:,.3f} with {self.n_parameters:,} parameters."
        )

    @cached_property
    def _curves(self) -> dict[int, tuple[int, str | None]]:
        """Each curve's item, and its group unless all share it, in the order of the table."""
        curves: dict[int, tuple[int, str | None]] = {}
        for j, by_group in enumerate(self.fit.layout.curve.T.tolist()):
            for curve, label in zip(by_group, self.labels, strict=True):
                curves[curve] = (j, None if by_group[0] == by_group[-1] else label)
        return curves

    @property
    def _curve_names(self) -> list[str]:
        owners = (self._curves[curve] for curve in range(len(self._curves)))
        return [self.items[j] + ("" if label is None else f" ({label})") for j, label in owners]

    @cached_property
    def _repeats(self) -> dict[int, int]:
        return repeated_items(self.fit, self.responses)

    def _note(self, curve: int, n_answers: int) -> str:
        notes = [self.fit.note(curve)]
        if (item := self._curves[curve][0]) in self._repeats:
            notes.append(f"has the same answers as {self.items[self._repeats[item]]}")
        if self.fit.layout.varies[curve]:
            notes += [f"only {n_answers} answers"] * bool(n_answers < FEW_ANSWERS)
            notes += ["the fit did not converge"] * (not self.converged)
        return "; ".join(filter(None, notes))


@public
@one_thread()
def calibrate(
    responses: Any,
    model: Literal["rasch", "2pl", "3pl", "graded", "gpcm"] = "2pl",
    *,
    priors: bool | Priors = False,
    se: bool = True,
    weights: Any = None,
    groups: Any = None,
    free_items: Names | None = None,
) -> Calibration:
    """Fit an item response model by marginal maximum likelihood.

    Parameters
    ----------
    responses : Study, array_like or frame
        A row a person and a column an item. NaN or null is a missing answer.
    model : {"rasch", "2pl", "3pl", "graded", "gpcm"}, default "2pl"
        The last two are for ordinal and mixed tests.
    priors : bool or Priors, default False
        Add priors on slopes and guessing.
    se : bool, default True
        Compute the covariance and standard errors.
    weights : array_like, optional
        Sampling weights. A study brings its own, with its strata, clusters or replicates.
    groups : array_like or True, optional
        A label a person, or True for the groups of a study. Each has its own normal distribution.
    free_items : str or list of str, optional
        Items with their own parameters in each group.

    Returns
    -------
    Calibration

    Warns
    -----
    UserWarning
        If the fit does not converge. The result's `problem` and the table's notes say why.

    Examples
    --------
    >>> import itemfair
    >>> study = itemfair.simulate(5000, 10, seed=1)
    >>> slopes = itemfair.calibrate(study).table["a"]
    >>> (slopes - study.truth["slope"]).abs().mean() < 0.1
    True
    """
    model = cast(Any, choose("model", model, MODELS))
    if not isinstance(priors, bool | Priors) or not isinstance(se, bool):
        raise InputError(
            f"{opt('priors')} and se cannot be {priors!r} and {se!r}.", "Give True or False."
        )
    if priors and model == "rasch":
        raise InputError(
            f"{opt('priors')} are on slopes and guessing, which the Rasch model lacks.",
            "Leave them out.",
        )
    study = responses if isinstance(responses, Study) else None
    rows: Ints
    in_score: Mask
    if study is not None and len(study.scales) > 1:
        raise InputError(
            f"A calibration has one trait, and the study has the scales {listing(study.scales)}.",
            f"Calibrate each apart, as study.scale({next(iter(study.scales))!r}).",
        )
    if study is None:
        items, scores, lowest = read_scores(responses)
        rows, in_score = np.arange(len(scores)), np.ones(len(items), dtype=bool)
        points = np.tile(lowest + np.arange(max(scores.max(), 1) + 1.0), (len(items), 1))
    else:
        items, scores, lowest = study.items, study.responses, 0
        rows, in_score, points = study.rows, study.in_score, study.points
    if model not in ORDINAL_MODELS and scores.max() > 1:
        remedy = (
            f"The {model} model takes two scores, here {lowest} and {lowest + 1}. "
            f"For partial credit use model='graded' or model='gpcm'. {BLANK_IT}"
        )
        raise value_error(items, scores + lowest, scores > 1, remedy)

    if weights is not None:
        if study is not None and study.design.weights is not None:
            raise InputError("The study already has weights.", f"Leave out {opt('weights=')}.")
        weights = read_weights(weights, len(scores))
    elif study is not None:
        weights = study.design.weights
    labels, members = _groups(groups, study, len(scores))
    free = [items.index(item) for item in select("free_items", free_items, items)]
    if free and len(labels) == 1:
        raise InputError(
            f"{opt('free_items')} frees items across groups.",
            f"Give {opt('groups=')} with two or more.",
        )

    fit = fit_items(
        scores,
        model=model,
        groups=members,
        free_items=free,
        weights=weights,
        priors=Priors() if priors is True else priors or None,
        se=se,
    )
    if se and study is not None and is_complex(study.design):
        design = replace(study.design, weights=weights)
        covariance = design_covariance([(fit, np.arange(len(scores)))], scores, design, members)
        fit = replace(fit, covariance=covariance)
    result = Calibration(
        fit, items, labels, scores, members, rows, in_score, weights is not None, points
    )
    if not result.converged:
        remedy = "" if priors or model == "rasch" else " priors=True keeps slopes finite."
        warnings.warn(f"The calibration did not converge: {result.problem}.{remedy}", stacklevel=4)
    return result


def _groups(groups: Any, study: Study | None, n_people: int) -> tuple[tuple[str, ...], Ints]:
    if groups is None or groups is False:
        return EVERYONE, np.zeros(n_people, dtype=np.int64)
    if study is not None and (
        groups is True or (isinstance(groups, str) and groups == study.group)
    ):
        return study.labels, study.groups
    return read_groups(groups, n_people)
