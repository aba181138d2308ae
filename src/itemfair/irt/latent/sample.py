"""The people and answers that the latent model is fitted to, in blocks that share their items."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.irt.blocks import booklets

HALVES = np.array([-0.5, 0.5])
"""The code h of the reference and of the focal group."""
_BLOCK = 512


@dataclass(frozen=True, eq=False)
class PeopleBlock:
    """People of one group, the items that some of them answered, and their answers by subtest."""

    group: int
    people: Ints
    items: Ints
    answers: Ints
    background: Floats
    weights: Floats
    subtests: list[Ints]


@dataclass(frozen=True, eq=False)
class LatentSample:
    """`answers` count each item's observed scores from 0, and `points` gives back their values.

    `background` is people x indices, of about mean 0 and SD 1. `proxy` is a rough observed
    measure of ability. The likelihood is averaged over the `subtests`, if it has any.
    """

    answers: Ints
    points: tuple[Floats, ...]
    groups: Ints
    weights: Floats
    background: Floats
    proxy: Floats
    subtests: Mask | None = None

    @cached_property
    def blocks(self) -> list[PeopleBlock]:
        return list(self._each_block())

    @cached_property
    def tallies(self) -> Floats:
        """Weighted counts, groups x items x scores."""
        counts = np.zeros((2, len(self.points), max(map(len, self.points))))
        for block in self.blocks:
            for score in range(counts.shape[2]):
                counts[block.group, block.items, score] += block.weights @ (block.answers == score)
        return counts

    def take(self, people: Ints) -> "LatentSample":
        arrays = ("answers", "groups", "weights", "background", "proxy")
        return replace(self, **{name: getattr(self, name)[people] for name in arrays})

    def _each_block(self) -> Iterator[PeopleBlock]:
        for group, members, _ in booklets(self.answers, self.groups, self.weights):
            for start in range(0, len(members), _BLOCK):
                people = members[start : start + _BLOCK]
                answers = self.answers[people]
                items = np.flatnonzero(answers.max(axis=0) >= 0)
                answers = np.ascontiguousarray(answers[:, items])
                background = np.ascontiguousarray(self.background[people])
                subtests = [answers]
                if self.subtests is not None:
                    subtests = [np.where(held, answers, -1) for held in self.subtests[:, items]]
                weights = self.weights[people]
                yield PeopleBlock(group, people, items, answers, background, weights, subtests)


def observed_scores(responses: Ints, counted: Floats) -> tuple[Ints, tuple[Floats, ...]]:
    """Close the gaps that unused scores leave. `counted` is items x scores."""
    points = tuple(np.flatnonzero(row) * 1.0 for row in counted)
    answers = np.array(responses, dtype=np.int8, order="C")
    for item, values in enumerate(points):
        if values[-1] >= len(values):
            ranks = np.append(np.cumsum(counted[item] > 0) - 1, -1)
            answers[:, item] = ranks[answers[:, item]]
    return answers, points


def ability_proxy(responses: Ints, counted: Floats, chosen: Mask) -> Floats:
    """Each person's mean standardised answer to the `chosen` items, and 0 if there is none."""
    scores = np.arange(counted.shape[1])
    shares = counted / np.maximum(counted.sum(axis=1, keepdims=True), 1)
    deviations = scores - (shares @ scores)[:, None]
    sds = np.sqrt((shares * deviations**2).sum(axis=1, keepdims=True))
    # A rare answer would otherwise outweigh all of a person's others.
    standard = deviations / np.maximum(sds, 0.3)
    return _mean_lookup(np.ascontiguousarray(responses), standard, chosen)


@kernel()
def _mean_lookup(responses: Ints, values: Floats, chosen: Mask) -> Floats:
    means = np.zeros(len(responses))
    for i in range(len(responses)):
        total, count = 0.0, 0
        for j in range(responses.shape[1]):
            if chosen[j] and responses[i, j] >= 0:
                total += values[j, responses[i, j]]
                count += 1
        means[i] = total / max(count, 1)
    return means
