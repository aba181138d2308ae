"""Cheap approximations to the inverse information, from which the optimiser's steps start."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array

from itemfair.arrays import Floats, Ints, Mask, sums_by
from itemfair.irt import flexible
from itemfair.irt.blocks import AnswerBlock
from itemfair.irt.distribution import LOG_SD, MEAN
from itemfair.irt.layout import Layout
from itemfair.irt.models import FLEXIBLE

RIDGE = 1e-8
BOOKLET_LENGTH = 0.5
"""A test comes in booklets if nobody answered more than this share of it."""

Solver = Callable[[Floats], Floats]


class CompleteData:
    """The information if ability were known, under which items do not interact.

    It comes as a block for each row of the parameter table. Ties and a penalty join an item's rows.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        joined = layout.tied is not None or layout.penalty is not None
        owners = layout.item_of if joined else np.arange(len(layout.free))
        self._owner = owners[layout.cell // layout.free.shape[1]]
        order = np.argsort(self._owner, kind="stable")
        self._slot = np.empty(layout.size, dtype=np.int64)
        self._slot[order] = np.arange(layout.size) - np.searchsorted(*[self._owner[order]] * 2)
        width = int(self._slot.max()) + 1
        self._shape = int(self._owner.max()) + 1, width, width
        position = layout.position
        rows, columns = np.broadcast_arrays(position[:, :, None], position[:, None, :])
        pairs = np.array([rows.ravel(), columns.ravel()])
        if layout.penalty:
            pairs = np.hstack([pairs, position.ravel()[layout.penalty.cells]])
        self._kept = pairs.min(axis=0) >= 0
        self._rows, self._columns = pairs[:, self._kept]
        first = (self._owner * width + self._slot) * width
        self._places = first[self._rows] + self._slot[self._columns]

    def matrix(self, blocks: Floats) -> Floats:
        """Over the free parameters, with the penalty's precision."""
        size = self._layout.size
        places = self._rows * size + self._columns
        return sums_by(places, self._entries(blocks), size * size).reshape(size, size)

    def prior_precision(self) -> coo_array:
        """The penalty's part of `matrix`."""
        size, width = self._layout.size, self._layout.free.shape[1]
        entries = self._entries(np.zeros((len(self._layout.free), width, width)))
        held = entries != 0
        return coo_array((entries[held], (self._rows[held], self._columns[held])), (size, size))

    def solver(self, blocks: Floats, moving: Mask) -> Solver:
        """Multiplies by the inverse of the part for the `moving` parameters."""
        joined, at = self._safe(blocks, moving), (self._owner, self._slot)

        def solve(gradient: Floats) -> Floats:
            padded = np.zeros(self._shape[:2])
            padded[at] = gradient * moving
            return np.linalg.solve(joined, padded[:, :, None])[:, :, 0][at]

        return solve

    def covariances(self, blocks: Floats, positions: Ints, moving: Mask) -> Floats:
        """Among the last axis of `positions`, whose parameters belong to one item."""
        inverse, slots = np.linalg.inv(self._safe(blocks, moving)), self._slot[positions]
        return inverse[self._owner[positions][..., None], slots[..., None], slots[..., None, :]]

    def _entries(self, blocks: Floats) -> Floats:
        penalty = self._layout.penalty
        return (np.append(blocks, penalty.entries) if penalty else blocks.ravel())[self._kept]

    def _safe(self, blocks: Floats, moving: Mask) -> Floats:
        joined = sums_by(self._places, self._entries(blocks), int(np.prod(self._shape)))
        joined, kept = joined.reshape(self._shape), np.zeros(self._shape[:2])
        kept[self._owner, self._slot] = moving
        joined *= kept[:, :, None] * kept[:, None, :]
        diagonal = np.einsum("umm->um", joined)
        diagonal[:] = np.abs(diagonal) * (1 + RIDGE) + RIDGE
        return joined


class SlowDirections:
    """What the complete-data information overlooks: all curves can move along ability together.

    Only the distribution of ability resists that. Allowing for it is parameter-expanded EM.
    """

    def __init__(self, layout: Layout, blocks: list[AnswerBlock], most_answers: int) -> None:
        self._layout, self._blocks, self._most_answers = layout, blocks, most_answers
        groups = [block.units[-1] - layout.n_curves for block in blocks]
        sizes = [block.weights.sum() for block in blocks]
        self._sizes = np.bincount(groups, sizes, layout.n_groups) + RIDGE

    def solver(self, parameters: Floats, moving: Mask) -> Solver:
        """With booklets, each one's people also pull the origin and unit of their own items."""
        layout = self._layout
        tables, sizes = self._directions(parameters)
        directions = tables.reshape(len(tables), -1)[:, layout.cell] * moving
        flat = directions / np.sqrt(sizes)[:, None]
        if self._booklet_shares is None:
            return lambda gradient: (flat @ gradient) @ flat
        blocks, items, shares = self._booklet_shares
        item_of = layout.item_of[layout.cell // layout.free.shape[1]]

        def step(gradient: Floats) -> Floats:
            local = np.zeros_like(gradient)
            for direction, size in zip(directions, sizes, strict=True):
                projections = np.bincount(item_of, direction * gradient, items.max() + 2)
                by_block = np.bincount(blocks, shares * projections[items])
                by_item = np.bincount(items, shares * by_block[blocks], layout.curve.shape[1] + 1)
                local += by_item[item_of] * direction * self._sizes.sum() / size
            # Shared items undo part of a booklet's pull, so the truth lies between the two.
            return (local + (flat @ gradient) @ flat) / 2

        return step

    def _directions(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Tables in which each direction has the information of one person, and the people."""
        layout, n = self._layout, self._layout.n_curves
        scale = layout.scale_directions(parameters)
        units = np.array([np.exp(parameters[n, LOG_SD]), 0.5**0.5])[:, None, None]
        everyone = self._sizes.sum()
        if layout.model != FLEXIBLE:
            scale[:, n + 1 :, MEAN] = [-np.ones(layout.n_groups - 1), -parameters[n + 1 :, MEAN]]
            scale[1, n + 1 :, LOG_SD] = -1
            scale[1] *= layout.model != "rasch"
            return scale * units, self._sizes[[0, 0]]
        units[0] = 1
        slopes = parameters[layout.curve, 0].mean(axis=0)
        shared = np.r_[flexible.BENDS, layout.moderators]
        tables = np.zeros((len(shared), *parameters.shape))
        for table, column in zip(tables, shared, strict=True):
            # A bend of degree k carries k + 1 times the information of a shift.
            degree = column if column < flexible.FIRST_GAP else 0
            table[layout.curve, column] = slopes / np.sqrt(degree + 1)
        parts, sizes = [tables], [np.full(len(shared), everyone)]
        if layout.tied is not None and layout.tied[:, 1].all():
            return np.vstack([*parts, scale * units]), np.full(len(shared) + 2, everyone)
        for curves, size in zip(layout.curve, self._sizes, strict=True):
            parts.append(scale * units * np.isin(np.arange(len(parameters)), curves)[:, None])
            sizes.append(np.full(2, size))
        return np.vstack(parts), np.concatenate(sizes)

    @cached_property
    def _booklet_shares(self) -> tuple[Ints, Ints, Floats] | None:
        """For pairs of a block and an item: its share of the answers, over the root of its size."""
        layout, all_blocks = self._layout, self._blocks
        if self._most_answers > BOOKLET_LENGTH * layout.varies[layout.curve[0]].sum():
            return None
        sizes = np.array([block.weights.sum() for block in all_blocks])
        blocks = np.arange(len(sizes)).repeat([len(block.units) - 1 for block in all_blocks])
        items = layout.item_of[np.concatenate([block.units[:-1] for block in all_blocks])]
        answers = np.concatenate([block.weights @ (block.answers >= 0) for block in all_blocks])
        return blocks, items, answers / np.bincount(items, answers)[items] / sizes[blocks] ** 0.5
