"""The matching score of people who answered different items, or who carry sampling weights.

People are matched within their booklet. A blank there is worth the item's expected score at the
ability that the person's own answers show, so it is neither right nor wrong. That ability is not
drawn towards any mean, and the group plays no part in it.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.names import counted
from itemfair.data.study import MISSING, Study
from itemfair.detection.observed.booklets import find_booklets
from itemfair.detection.observed.counts import MOST_CELLS, CountTable, check_size, score_name
from itemfair.detection.observed.reliability import anchor_reliability
from itemfair.detection.observed.sheets import STEPS, Sampling, Sheet, make_sheet, tally
from itemfair.messages import Notice, info, warning
from itemfair.stats.logistic import fit_logistic
from itemfair.stats.survey import sampling_weights

_ABILITIES = np.linspace(-6, 6, 49)
_MOST_PASSES = 25
_CURVE_TOLERANCE = 0.01
_FLATTEST = 0.05


def has_design(study: Study) -> bool:
    return any(isinstance(part, np.ndarray) for part in vars(study.design).values())


class MatchingScore:
    """Counts a study by booklet and score, for any anchors among the `scored` items.

    An item's strata are a run of `width` scores for each booklet that holds it.
    """

    def __init__(self, study: Study, scored: Mask, means: Floats) -> None:
        self._study, self._scored = study, scored
        booklets = find_booklets(study, scored)
        self._lay_out(booklets)
        if booklets is not None and np.prod(self._shape) > MOST_CELLS:
            self._lay_out(None)
        check_size(self._shape)
        self._n_blanks = sum(
            int((sheet.answers[:, scored[sheet.items]] == MISSING).sum()) for sheet in self.sheets
        )
        easiness = logit(np.clip(means / study.max_scores, 0.01, 0.99))
        self._curves = self._draw(easiness, np.ones(len(means)))
        if self._n_blanks or len(self.sheets) > 1:
            self._calibrate(easiness)

    @property
    def remarks(self) -> list[Notice]:
        """The rules for booklets and blanks, where they applied."""
        remarks, declared = [], self._study.booklets is not None
        if len(self.sheets) > 1:
            source = "" if declared else ", found from the items that they answered"
            text = f"People were matched within {len(self.sheets)} booklets{source}."
            remarks.append(info("matched_within_booklets", text, booklets=len(self.sheets)))
        elif declared and len(np.unique(np.asarray(self._study.booklets))) > 1:
            text = "The booklets are too small, too many or too divided by group to match within"
            text += ", so people were matched across them."
            remarks.append(warning("matched_across_booklets", text))
        if self._n_blanks:
            text = f"In the matching score, a blank ({counted(self._n_blanks, 'answer')}) is worth "
            text += "what the person's other answers predict."
            remarks.append(info("blanks_predicted", text, answers=self._n_blanks))
        return remarks

    def count(self, anchors: Mask) -> CountTable:
        places = [sheet.places(anchors, self._curves) for sheet in self.sheets]
        levels = np.arange(self._shape[1], dtype=float)
        axis = score_name(anchors)
        if len(self.sheets) > 1:
            levels, axis = self._equate(anchors)[1], f"equated {axis}"
        return replace(
            _table(self._study, self.sheets, places, self._shape, levels, axis), summed=anchors
        )

    def by_booklet(self, table: CountTable) -> list[tuple[Ints, CountTable]]:
        """Each booklet's items, with their part of `table`."""
        parts = []
        for sheet in self.sheets:
            cells = sheet.items[:, None], sheet.starts[:, None] + np.arange(self._width)
            part = CountTable(table.counts[cells], np.arange(float(self._width)), table.axis)
            parts.append((sheet.items, replace(part, squared_weights=table.squares[cells])))
        return parts

    def reliability(self, table: CountTable, anchors: Mask) -> float:
        """Of the score on the `anchors`, from their `table`."""
        levels, booklets = np.broadcast_to(table.levels, self._shape[:2]), []
        for sheet in self.sheets:
            if (own := anchors[sheet.items]).any():
                cells = sheet.items[own, None], sheet.starts[own, None] + np.arange(self._width)
                booklets.append((table.counts[cells], levels[cells][0]))
        return anchor_reliability(booklets)

    def _lay_out(self, booklets: Ints | None) -> None:
        study = self._study
        weights = sampling_weights(study.design, study.n_people)
        members = [np.arange(study.n_people)]
        if booklets is not None:
            members = np.split(np.argsort(booklets), np.bincount(booklets).cumsum()[:-1])
        self.sheets = [make_sheet(study, people, weights) for people in members]
        points, top = study.max_scores * self._scored, int(study.max_scores.max())
        self._width = max(int(points[sheet.items].sum()) for sheet in self.sheets) + top + 1
        used = np.zeros(len(points), np.int64)
        for sheet in self.sheets:
            sheet.starts[:] = used[sheet.items]
            used[sheet.items] += self._width
        self._shape = (len(points), int(used.max()), len(study.labels), top + 1)

    def _draw(self, intercepts: Floats, slopes: Floats) -> Floats:
        """Expected scores, items x abilities. The ends stand for no points and for all."""
        shares = expit(intercepts[:, None] + slopes[:, None] * _ABILITIES)
        shares[:, 0], shares[:, -1] = 0, 1
        return shares * self._study.max_scores[:, None]

    def _calibrate(self, easiness: Floats) -> None:
        """Regress each item on the ability behind the matching score, until the curves settle."""
        tops = self._study.max_scores[:, None]
        unweighted = [replace(sheet, weights=np.ones(len(sheet.people))) for sheet in self.sheets]
        # Two made-up answers an item keep its curve finite.
        prior_abilities = np.tile([-2.0, 2.0], (len(tops), 1))
        prior_shares = expit(easiness[:, None] + prior_abilities)
        for _ in range(_MOST_PASSES):
            places = [sheet.places(self._scored, self._curves) for sheet in self.sheets]
            counts = tally(unweighted, places, self._shape)[0].sum(axis=2)
            abilities = self._equate(self._scored)[0]
            counts *= (np.abs(abilities) < _ABILITIES[-2])[:, :, None]
            abilities = np.hstack([abilities, prior_abilities])
            intercepts, slopes = fit_logistic(
                np.stack([np.ones_like(abilities), abilities], axis=2),
                np.hstack([counts @ np.arange(counts.shape[2]) / tops, prior_shares]),
                np.hstack([counts.sum(axis=2), np.ones_like(prior_shares)]),
            ).coefficients.T
            before, self._curves = self._curves, self._draw(intercepts, slopes.clip(_FLATTEST))
            if np.abs((self._curves - before) / tops).mean(axis=1).max() < _CURVE_TOLERANCE / 2:
                break

    def _equate(self, anchors: Mask) -> tuple[Floats, Floats]:
        """By item and stratum: the ability, and the expected score on all anchors and the item."""
        abilities, levels = np.zeros((2, *self._shape[:2]))
        scores, curves = np.arange(self._width), self._curves
        pool = anchors @ curves
        for sheet in self.sheets:
            booklet = anchors[sheet.items] @ curves[sheet.items]
            for item, start in zip(sheet.items, sheet.starts, strict=True):
                own, strata = curves[item] * ~anchors[item], slice(start, start + self._width)
                abilities[item, strata] = np.interp(scores, booklet + own, _ABILITIES)
                levels[item, strata] = np.interp(scores, booklet + own, pool + own)
        return abilities, levels


def count_with_design(study: Study, strata: Ints, levels: Floats, axis: str) -> CountTable:
    """The weighted table by strata that all items share. People in stratum -1 are left out."""
    everyone = np.arange(study.n_people)
    sheet = make_sheet(study, everyone, sampling_weights(study.design, study.n_people))
    places = np.repeat(STEPS * strata.astype(np.int32)[:, None], len(sheet.items), axis=1)
    shape = (len(study.items), len(levels), len(study.labels), int(study.max_scores.max()) + 1)
    return _table(study, [sheet], [places], shape, levels, axis)


def _table(
    study: Study,
    sheets: list[Sheet],
    places: list[Ints],
    shape: tuple[int, int, int, int],
    levels: Floats,
    axis: str,
) -> CountTable:
    counts, squares, people = tally(sheets, places, shape)
    sampling = Sampling(study.design, study.n_people, sheets, places) if has_design(study) else None
    return CountTable(counts, levels, axis, squares, people, sampling)
