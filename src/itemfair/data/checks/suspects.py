"""Items that do not behave like the rest of the test."""

from collections.abc import Iterator, Sequence, Set

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.checks.adaptive import implied_correlations, is_adaptive
from itemfair.data.names import listing
from itemfair.errors import InputError, or_as_is
from itemfair.messages import Notice, info, opt, warning

_CHUNK_CELLS = 250_000
_MIN_ITEMS = 5
_MIN_ANSWERS = 200
_AGAINST, _AGAINST_Z = -0.25, -3.5
_WEAK, _MIN_PEOPLE = 0.1, 100


def check_items(
    responses: Ints, items: Sequence[str], groups: Ints, pretest: Sequence[str], as_is: Set[str]
) -> list[Notice]:
    """Refuse items that clearly run backwards, and note the other suspects."""
    names = np.array(items, object)
    counts = [np.bincount(column + 1)[1:] for column in np.ascontiguousarray(responses.T)]
    n_used = np.array([np.count_nonzero(each) for each in counts])
    notices = []
    if (constant := names[n_used == 1]).size:
        text = f"Everyone has the same score on {listing(constant)}: untestable."
        notices.append(warning("constant_items", text, constant))
    if (gaps := names[(n_used > 1) & (n_used < [len(each) for each in counts])]).size:
        text = f"Nobody has one of the lower or middle scores of {listing(gaps)}."
        notices.append(info("unused_scores", f"{text} The scale is kept as it is.", gaps))
    if (n_used > 1).sum() < _MIN_ITEMS:
        return notices

    scored = np.array([item not in pretest for item in items])
    n: Floats | Ints
    if has_direction := is_adaptive(responses):
        correlations, n = implied_correlations(responses, scored)
    else:
        scores = _Standardised(responses, groups, counts)
        correlations, n = scores.rest_correlations(scored), scores.n_answers
        if (correlations < 0).any() and (core := scores.majority(scored)) is not None:
            # In booklets, an item's takers may have met none of the core.
            with_core, has_direction = scores.rest_correlations(core), True
            correlations = np.where(np.isnan(with_core), correlations, with_core)
    if has_direction:
        against = scored & (correlations < _AGAINST) & (_fisher_z(correlations, n) < _AGAINST_Z)
        if (against := against & ~np.isin(items, list(as_is))).any():
            raise InputError(
                "These items run against the rest of the test, by their correlation with it: "
                f"{_with_values(names[against], correlations[against], 50)}.",
                f"Name reverse-keyed items with {opt('reverse', ','.join(names[against][:50]))}, "
                f"or correct their key, or leave them out of {opt('items=')}. "
                + or_as_is(*names[against][:50]),
                names[against].tolist(),
            )
    is_telling = (n >= _MIN_PEOPLE) | (_fisher_z(correlations, n) < -2)
    if (weak := (n_used > 1) & is_telling & (correlations < _WEAK)).any():
        found = _with_values(names[weak], correlations[weak], 12)
        text = f"Weakly related to the rest of the test, so check the scoring: {found}."
        notices.append(warning("weak_items", text, names[weak], correlations=correlations[weak]))
    return notices


def refuse_shifted_coding(
    responses: Ints, groups: Ints, labels: Sequence[str], columns: Sequence[str]
) -> None:
    """Files that were merged may code one group 0/1 and the other 1/2."""
    if (top := responses.max()) < 2:
        return
    lowest, highest = [], []
    for group in range(len(labels)):
        own = responses[groups == group]
        enough = np.count_nonzero(own >= 0) >= _MIN_ANSWERS
        lowest.append(enough and not (own == 0).any())
        highest.append(enough and own.max() < top)
    if any(lowest) and any(highest):
        raise InputError(
            f"Group {labels[lowest.index(True)]} never has the lowest score on any item, and "
            f"group {labels[highest.index(True)]} never the highest, so they seem to be coded "
            "differently, as 1/2 and 0/1.",
            f"Recode one of them. {or_as_is(*columns)}",
            option="source",
        )


def _fisher_z(correlations: Floats, n: Floats | Ints) -> Floats:
    return np.arctanh(correlations.clip(-0.999, 0.999)) * np.sqrt(np.maximum(n - 3, 0))


def _with_values(names: np.ndarray, correlations: Floats, limit: int) -> str:
    return listing(
        (f"{name} (r = {r:.2f})" for name, r in zip(names, correlations, strict=True)), limit
    )


class _Standardised:
    """Scores centred within each group, so that DIF and impact do not pass for a faulty key."""

    def __init__(self, responses: Ints, groups: Ints, counts: Sequence[Ints]) -> None:
        self._responses, self._groups = responses, groups
        self.n_answers = np.array([each.sum() for each in counts])
        parts = [responses[groups == k] for k in range(groups.max() + 1)]
        n = np.array([(part >= 0).sum(axis=0) for part in parts])
        sums = np.array([np.maximum(part, 0).sum(axis=0) for part in parts])
        self._means = sums / np.maximum(n, 1)
        squares = np.array([each @ np.arange(len(each)) ** 2 for each in counts]) - (
            sums * self._means
        ).sum(axis=0)
        varies = squares > 1e-6
        self._scales = np.sqrt(varies * self.n_answers / np.where(varies, squares, 1))

    def _chunks(self) -> Iterator[tuple[Floats, Mask]]:
        step = max(1, _CHUNK_CELLS // self._responses.shape[1])
        for start in range(0, len(self._groups), step):
            scores = self._responses[start : start + step]
            answered = scores >= 0
            centred = scores - self._means[self._groups[start : start + step]]
            centred *= self._scales
            centred *= answered
            yield centred, answered

    def rest_correlations(self, core: Mask) -> Floats:
        """Among each item's takers, with the sum of the other `core` items; NaN without any."""
        products, squares = np.zeros((2, len(core)))
        for scores, answered in self._chunks():
            total = scores @ core.astype(float)
            products += total @ scores
            squares += total**2 @ answered
        own = self.n_answers * (self._scales > 0)
        spread = own * (squares - core * (2 * products - own))
        return (products - core * own) / np.sqrt(np.where(spread > 1e-6, spread, np.nan))

    def majority(self, scored: Mask) -> Mask | None:
        """The larger side of the first principal component, unless noise could have made it.

        Noise gives eigenvalues up to (1 + sqrt(items / people))^2, the Marchenko-Pastur edge.
        """
        root = np.sqrt(np.maximum(self.n_answers, 1))
        products = sum(scores.T @ scores for scores, _ in self._chunks()) / np.outer(root, root)
        eigenvalues, eigenvectors = np.linalg.eigh(products * np.outer(scored, scored))
        if eigenvalues[-1] < 1.2 * (1 + np.sqrt(scored.sum() / len(self._groups))) ** 2:
            return None
        loadings = eigenvectors[:, -1].round(9)
        # An even split goes to the side of the first item.
        side = np.sign(np.sign(loadings).sum()) or np.sign(loadings[loadings != 0][0])
        core = loadings * side > 0
        return core if core.sum() >= 3 else None
