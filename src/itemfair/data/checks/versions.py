"""A version of the test that is being scored by the key of another."""

from collections.abc import Mapping, Sequence, Set

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.names import listing
from itemfair.data.study import Study
from itemfair.errors import InputError, opt, or_as_is

_FEWEST_TAKERS, _MOST_VERSIONS, _MOST_CELLS = 30, 50, 200_000
_CLEARLY = 1.25
_AGAINST, _WITH, _SURE_Z = -0.05, 0.15, 3.5
"""Correlations with the rest of the test."""


def refuse_other_keys(
    study: Study, partitions: Mapping[str, tuple[Ints, Sequence[str]]], as_is: Set[str]
) -> None:
    """`partitions` has, by column, each person's version and the versions' labels.

    An item is miskeyed in a version if its key works in another, while here it runs against the
    test and a commoner option runs with it.
    """
    assert study.answers is not None
    for column, (versions, labels) in partitions.items():
        sizes = np.bincount(versions + 1)[1:]
        large = [v for v in np.argsort(-sizes)[:_MOST_VERSIONS] if sizes[v] >= _FEWEST_TAKERS]
        if len(large) < 2 or column in as_is:
            continue
        found = [_judge(study, np.flatnonzero(versions == version)) for version in large]
        works = np.any([each[0] for each in found], axis=0) & ~np.isin(study.items, list(as_is))
        for version, (_, rivals) in zip(large, found, strict=True):
            if len(wrong := np.flatnonzero(works & (rivals >= 0))):
                shown = (f"{study.items[j]} ({study.answers.options[j][rivals[j]]})" for j in wrong)
                raise InputError(
                    f"Where {column} is {labels[version]}, able people choose another option than "
                    f"the {opt('key')} on {listing(shown)}, though the key works elsewhere.",
                    f"Give a key for each version, in a file with the columns item, {column} and "
                    f"key, and say {opt('booklet', column)}. "
                    + or_as_is(*study.group_columns if column == study.group else [column]),
                    labels[version],
                )


def _judge(study: Study, people: Ints) -> tuple[Mask, Ints]:
    """For each item, whether its key works, and the option that works in its place or -1."""
    assert study.answers is not None
    people = people[
        :: 1 + len(people) * len(study.items) // max(_MOST_CELLS, 500 * len(study.items))
    ]
    options = _Options(study.answers.codes[people], study.responses[people])
    # With every key wrong, the scores say nothing, so the commonest options are tried as a key too.
    starts = (options.is_key, options.best(options.counts * 1.0))
    tried = [options.correlations(options.best(options.correlations(each))) for each in starts]
    # Wrong options go together too, so the given key has the benefit of the doubt.
    by_key, by_habit = (each.max(axis=1).sum() for each in tried)
    r = tried[int(by_habit > _CLEARLY * by_key)]
    n, items = options.counts.sum(axis=1), np.arange(len(r))
    rival, key = r.argmax(axis=1), np.where(options.is_key, r, -1).argmax(axis=1)
    is_sure = (r[items, rival] > _WITH) & (r[items, rival] * np.sqrt(n) > _SURE_Z)
    has_key, is_commoner = (
        options.is_key.any(axis=1),
        options.counts[items, rival] > options.counts[items, key],
    )
    fails = ~has_key | ((r[items, key] < _AGAINST) & is_commoner)
    return is_sure & options.is_key[items, rival], np.where(is_sure & fails, rival, -1)


class _Options:
    """Arrays are items x options. Items that came scored count in the rest score."""

    def __init__(self, codes: Ints, responses: Ints) -> None:
        self._person, self._item = np.nonzero(codes >= 0)
        self._shape = codes.shape[1], max(int(codes.max()), 0) + 1
        self._cells = self._item * self._shape[1] + codes[self._person, self._item]
        self.counts = self._sums(None)
        self.is_key = self._sums(responses[self._person, self._item]) > 0
        scored = (responses >= 0) & (codes.max(axis=0) < 0)
        means = (responses * scored).sum(axis=0) / np.maximum(scored.sum(axis=0), 1)
        self._scored = ((responses - means) * scored).sum(axis=1)

    def best(self, merits: Floats) -> Mask:
        return np.arange(self._shape[1]) == merits.argmax(axis=1)[:, None]

    def correlations(self, right: Mask) -> Floats:
        """Of choosing each option with the rest score, if the `right` options earn a point."""
        n = np.maximum(self.counts.sum(axis=1, keepdims=True), 1)
        shares = self.counts / n
        marks = right.ravel()[self._cells] - (shares * right).sum(axis=1)[self._item]
        totals = self._scored + np.bincount(self._person, marks, len(self._scored))
        sums, squares = (self._sums((totals[self._person] - marks) ** k) / n for k in (1, 2))
        mean = sums.sum(axis=1, keepdims=True)
        variance = np.maximum(squares.sum(axis=1, keepdims=True) - mean**2, 0)
        return (sums - shares * mean) / np.sqrt(variance * shares * (1 - shares) + 1e-9)

    def _sums(self, values: Floats | Ints | None) -> Floats:
        return np.bincount(self._cells, values, np.prod(self._shape)).reshape(self._shape) * 1.0
