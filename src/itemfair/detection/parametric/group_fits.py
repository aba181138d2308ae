"""Calibrate each group alone: the start of every method that compares item parameters."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import MISSING, Study
from itemfair.detection.observed.inflation import expected_inflation
from itemfair.detection.parametric.merged_scores import FEWEST_ANSWERS, MergedScores, merge_scores
from itemfair.errors import InputError, choose
from itemfair.irt.estimate import fit_items, fit_items_given_abilities
from itemfair.irt.fit import Fit
from itemfair.irt.models import MODELS, ORDINAL_MODELS, WEAK_PRIORS, Priors
from itemfair.irt.scoring import score_abilities
from itemfair.messages import Notice, info, opt, warning

FEWEST_ITEMS = 4
MOST_ITEMS = 600
MOST_CELLS = 2400
"""Of items x scores, as every item is stored at the width of the widest."""
_TELLING_GAP = 200
"""Of gap^2 / (1 / n0 + 1 / n1). Beyond it, guessing of .2 lifts a level of 5% to 7% or more."""
_OTHER_METHODS = f"Use {opt('method', 'mh')} or {opt('method', 'logistic')}."


@dataclass(frozen=True, eq=False)
class GroupCalibration:
    """One group's parameters, items x width, with NaN for those that have no estimate.

    `covariance` is the inverse information for `parameters.ravel()`, and 0 for what is not
    estimated. `score` gives the people's abilities.
    """

    parameters: Floats
    covariance: Floats
    score: Callable[[], Floats]

    @cached_property
    def abilities(self) -> Floats:
        return self.score()

    @property
    def estimated(self) -> Mask:
        return np.isfinite(self.parameters[:, 0])

    @property
    def item_covariances(self) -> Floats:
        rows = np.arange(self.parameters.size).reshape(self.parameters.shape)
        return self.covariance[rows[:, :, None], rows[:, None, :]]


class GroupSample:
    """One group's answers, and their calibration on the whole test or on some of its items."""

    def __init__(
        self,
        responses: Ints,
        priors: Priors | None,
        model: str = "2pl",
        weights: Floats | None = None,
    ) -> None:
        self.responses, self.priors, self.model, self._weights = responses, priors, model, weights
        self.fit = fit_items(responses, model=model, priors=priors, weights=weights)
        self._everything = np.ones(responses.shape[1], dtype=bool)
        self.whole = self._calibration(self.fit, self._everything)
        self._calibrations = {self._everything.tobytes(): self.whole}

    def on(self, items: Mask) -> GroupCalibration:
        """Calibrate as if the test held only `items`."""
        if (key := items.tobytes()) not in self._calibrations:
            answers = self.responses[:, items]
            fit = fit_items(answers, model=self.model, priors=self.priors, weights=self._weights)
            self._calibrations[key] = self._calibration(fit, items)
        return self._calibrations[key]

    def given(self, abilities: Floats) -> GroupCalibration:
        """Fit every item with the people's `abilities` held fixed."""
        fit = fit_items_given_abilities(
            self.responses, abilities, model=self.model, priors=self.priors
        )
        return replace(self._calibration(fit, self._everything), score=lambda: abilities)

    def _calibration(self, fit: Fit, items: Mask) -> GroupCalibration:
        """`fit` was made on the columns that `items` marks."""
        inverse, own, responses = fit.inverse_information, fit.positions(), self.responses
        assert inverse is not None
        good = fit.usable() & ~(np.isnan(inverse.diagonal()[own]) & (own >= 0)).any(axis=1)
        shape, kept = (len(items), self.fit.estimates.shape[1]), np.flatnonzero(items)[good]
        parameters, positions = np.full(shape, np.nan), np.full(shape, -1)
        parameters[kept, : own.shape[1]] = fit.parameters()[good]
        positions[kept, : own.shape[1]] = own[good]
        return GroupCalibration(
            parameters,
            rows_and_columns(inverse, positions.ravel()),
            lambda: score_abilities(fit, responses[:, items])[0],
        )


@dataclass(frozen=True, eq=False)
class GroupFits:
    """Both groups' calibrations, and `remarks` for the reader."""

    study: Study
    scores: MergedScores
    samples: tuple[GroupSample, GroupSample]
    remarks: tuple[Notice, ...] = ()

    @property
    def model(self) -> str:
        return self.samples[0].model

    @property
    def estimated(self) -> Mask:
        return self.samples[0].whole.estimated & self.samples[1].whole.estimated

    @cached_property
    def eligible(self) -> Mask:
        return self.estimated & self.study.in_score

    @property
    def people(self) -> Floats:
        return self.scores.counts.sum(axis=2)

    @cached_property
    def weights(self) -> Floats | None:
        """Of mean 1 in each group, as in its own calibration."""
        weights, groups = self.study.design.weights, self.study.groups
        if weights is None:
            return None
        return weights * (np.bincount(groups, weights > 0) / np.bincount(groups, weights))[groups]

    @cached_property
    def pooled(self) -> Fit:
        """One calibration of both groups, with all items equal and a distribution each."""
        return self._concurrent(self.estimated, None, self.samples[0].priors)

    def together(self, anchors: Mask) -> Fit:
        """Likewise with only the anchors equal, which puts the groups on one scale."""
        if np.array_equal(anchors, self.estimated):
            return self.pooled
        return self._concurrent(anchors, self.pooled, self.samples[0].priors)

    def scale(self, anchors: Mask) -> Fit:
        """`together` as a link, with a weak prior if a slope runs away without one."""
        fit = self.together(anchors)
        if fit.runaway.any() and self.samples[0].priors is None and self.model != "rasch":
            return self._concurrent(anchors, None, WEAK_PRIORS)
        return fit

    def _concurrent(self, tied: Mask, start: Fit | None, priors: Priors | None) -> Fit:
        return fit_items(
            self.scores.responses,
            model=self.model,
            groups=self.study.groups,
            free_items=np.flatnonzero(~tied),
            weights=self.weights,
            priors=priors,
            se=False,
            start=start,
        )

    def notes(self, tested: Mask, failure: str | list[str]) -> list[str]:
        """Each item's note. `failure` explains an item that has estimates and no test."""
        return [
            "; ".join(filter(None, [reason * bool(estimated and not has_test), note]))
            for note, estimated, has_test, reason in zip(
                self._item_notes,
                self.estimated,
                tested,
                [failure] * len(tested) if isinstance(failure, str) else failure,
                strict=True,
            )
        ]

    @cached_property
    def _item_notes(self) -> list[str]:
        notes = [[note] for note in self.scores.notes]
        for label, sample in zip(self.study.labels, self.samples, strict=True):
            for item in np.flatnonzero(sample.fit.layout.varies).tolist():
                if note := sample.fit.note(item):
                    notes[item].append(f"in group {label}, {note}")
        return ["; ".join(filter(None, parts)) for parts in notes]


def fit_groups(
    study: Study,
    method: str,
    model: str | None = None,
    *,
    models: Collection[str] = MODELS,
    priors: Priors | None = None,
) -> GroupFits:
    """Calibrate both groups for `method`, in the 2PL or the graded model unless told otherwise.

    Priors pull a small group further than a large one, so outside the 3PL they are a last resort.
    """
    is_ordinal = study.max_scores.max() > 1
    default = "graded" if is_ordinal else "2pl"
    model = default if model is None else choose("model", model, models)
    if is_ordinal and model not in ORDINAL_MODELS:
        top = study.max_scores.argmax()
        raise InputError(
            f"{opt('model', model)} takes scores of 0 and 1, and {study.items[top]} is scored 0 "
            f"to {study.max_scores[top]}.",
            f"Leave out {opt('model=')}, or use {opt('model', 'graded')}.",
        )
    n_scores = int(study.max_scores.max()) + 1
    if len(study.items) > (most := min(MOST_ITEMS, MOST_CELLS // n_scores)):
        raise InputError(
            f"{opt('method', method)} takes at most {most} items of up to {n_scores} scores, and "
            f"there are {len(study.items):,}.",
            "Use another method, or analyse one scale at a time.",
        )
    if (sizes := np.bincount(study.groups)).min() < FEWEST_ANSWERS:
        raise InputError(
            f"{opt('method', method)} needs {FEWEST_ANSWERS} people in each group, and group "
            f"{study.labels[sizes.argmin()]} has {sizes.min()}.",
            _OTHER_METHODS,
        )
    scores = merge_scores(study)

    def calibrate(group: int) -> GroupSample:
        people, weights = study.groups == group, study.design.weights
        try:
            own = None if weights is None else weights[people]
            return GroupSample(scores.responses[people], priors, model, own)
        except InputError as error:
            raise InputError(
                f"{opt('method', method)} cannot calibrate group {study.labels[group]}. {error} "
                "An item needs varied answers from both groups.",
                _OTHER_METHODS,
            ) from error

    remarks = []
    if model == "3pl":
        priors = WEAK_PRIORS
        text = "The 3PL has weak priors, and each item's guessing is equal in the groups."
        remarks.append(info("equal_guessing", text))
    while True:
        samples = (calibrate(0), calibrate(1))
        problem = samples[0].fit.problem or samples[1].fit.problem
        runaway = (samples[0].fit.runaway | samples[1].fit.runaway)[: len(study.items)]
        if problem and priors is None and model != "rasch":
            priors = WEAK_PRIORS
            text = f"Both groups' slopes were given a weak prior, because without one {problem}."
            remarks.append(warning("weak_prior", text))
        elif runaway.any():
            reason = "no finite estimate: it may repeat another item or split people perfectly"
            notes = [
                reason if out else note for out, note in zip(runaway, scores.notes, strict=True)
            ]
            responses = np.where(runaway, MISSING, scores.responses)
            scores = replace(scores, responses=responses, notes=notes)
        else:
            break
    remarks += [] if model == "3pl" else _guessing_warning(study, scores)
    fits = GroupFits(study, scores, samples, tuple(remarks))
    if problem or fits.eligible.sum() < FEWEST_ITEMS:
        raise InputError(
            f"{opt('method', method)} needs {FEWEST_ITEMS} scored items with {model} estimates in "
            f"both groups, but {problem or f'there are {fits.eligible.sum()}'}.",
            _OTHER_METHODS,
        )
    return fits


def _guessing_warning(study: Study, scores: MergedScores) -> list[Notice]:
    """A curve without guessing misfits, and does so differently in groups of unequal ability."""
    people = scores.counts.sum(axis=2)[study.max_scores == 1]
    people = people[people.all(axis=1)]
    if not len(people):
        return []
    gap = expected_inflation(study, weights=study.design.weights).gap
    if not gap**2 / np.median((1 / people).sum(axis=1)) > _TELLING_GAP:
        return []
    text = (
        "Flags are probably inflated if right answers can be guessed: the groups differ by "
        f"{abs(gap):.2f} SD in total score, and at these sample sizes a model without guessing "
        "turns part of that gap into DIF. For multiple-choice items use the default, "
        f"{opt('method', 'latent')}."
    )
    return [warning("inflated_flags", text, gap=gap)]


def rows_and_columns(matrix: Floats, positions: Ints) -> Floats:
    """The square part of `matrix` at `positions`, with 0 for position -1."""
    return np.pad(matrix, (0, 1))[np.ix_(positions, positions)]
