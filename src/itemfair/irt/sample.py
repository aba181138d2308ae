"""The people that a model is fitted to or scores, and their division into blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.errors import InputError
from itemfair.irt.blocks import MAX_BLOCK, AnswerBlock
from itemfair.irt.layout import Layout
from itemfair.irt.models import FLEXIBLE
from itemfair.irt.moderated import ModeratedBlock
from itemfair.irt.sufficient import SufficientBlock

MIN_BOOKLET = 100
"""The fewest people with the same items for whom a block of their own pays."""


@dataclass(frozen=True, eq=False)
class Sample:
    """`answers` is people x items, with scores from 0 and -1 for none; groups count from 0.

    `moderators` is people x variables. With `subtests`, a mask of items each, the log-likelihood
    is composite: the mean of those of the subtests.
    """

    answers: Ints
    groups: Ints
    weights: Floats
    moderators: Floats
    subtests: Mask | None = None

    def take(self, people: Ints) -> "Sample":
        arrays = ("answers", "groups", "weights", "moderators")
        return replace(self, **{name: getattr(self, name)[people] for name in arrays})

    def blocks(self, layout: Layout) -> Iterator[AnswerBlock]:
        if self.subtests is not None:
            weights = self.weights / len(self.subtests)
            for held in self.subtests:
                answers = np.where(held, self.answers, np.int8(-1))
                yield from Sample(answers, self.groups, weights, self.moderators).blocks(layout)
            return
        is_logistic = layout.model not in ("3pl", FLEXIBLE) and layout.tallies.shape[1] == 2
        for group, people, same_items in self._booklets():
            if is_logistic and same_items and len(people) and not layout.n_moderators:
                yield SufficientBlock(layout, group, people, self.answers, self.weights)
                continue
            for start in range(0, len(people), MAX_BLOCK):
                own = layout, group, people[start : start + MAX_BLOCK], self.answers, self.weights
                moderated = layout.n_moderators > 0
                yield ModeratedBlock(*own, self.moderators) if moderated else AnswerBlock(*own)

    def _booklets(self) -> Iterator[tuple[int, Ints, bool]]:
        """Yield a group, some of its people, and whether those all answered the same items."""
        responses = self.answers
        for group in range(int(self.groups.max()) + 1):
            people = np.flatnonzero((self.groups == group) & (self.weights > 0))
            answers = responses if len(people) == len(responses) else responses[people]
            if answers.min(initial=0) >= 0:
                yield group, people, True
                continue
            patterns = np.packbits(answers >= 0, axis=1)
            order = np.lexsort(patterns.T[::-1])
            people, patterns = people[order], patterns[order]
            starts = np.flatnonzero(np.append(True, (patterns[1:] != patterns[:-1]).any(axis=1)))
            sizes = np.diff(starts, append=len(people))
            common = sizes >= MIN_BOOKLET
            for start, size in zip(starts[common], sizes[common], strict=True):
                yield group, people[start : start + size], True
            yield group, people[~common.repeat(sizes)], False


def as_sample(
    responses: Ints,
    groups: Ints | None = None,
    weights: Floats | None = None,
    moderators: Floats | None = None,
) -> Sample:
    """In the one type and memory order for which the kernels are compiled. Weights get mean 1."""
    n_people = len(responses)
    answers = np.require(responses, np.int8, ["C", "W"])
    members = np.zeros(n_people, np.int64) if groups is None else np.array(groups, dtype=np.int64)
    scaled = np.ones(n_people) if weights is None else np.array(weights, dtype=float)
    variables = np.empty((n_people, 0))
    if moderators is not None:
        variables = np.column_stack([np.asarray(moderators, dtype=float)])
    shapes = {members.shape, scaled.shape, variables.shape[:1]}
    if answers.ndim != 2 or not answers.size or shapes != {(n_people,)}:
        raise InputError("The arrays do not fit.", "Give people x items, and a value a person.")
    if weights is not None:
        if not (np.isfinite(scaled).all() and scaled.min() >= 0 and scaled.max() > 0):
            raise InputError("Weights must be finite, 0 or more, and not all 0.", "Correct them.")
        scaled *= np.count_nonzero(scaled) / scaled.sum()
    if not np.isfinite(variables).all():
        raise InputError("A moderator is blank or infinite.", "Give everyone a number.")
    if answers.min() < -1 or members.min() < 0:
        raise InputError("Scores and groups count from 0.", "Mark a missing answer with -1.")
    return Sample(answers, members, scaled, variables)
