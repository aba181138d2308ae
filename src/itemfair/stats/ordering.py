"""An order of people that depends on what their rows hold, and on nothing else.

Tied people get their set labels in this order. It is pseudo-random, so it is unrelated to their
answers; and it is the same whatever the order of rows and columns, or the columns' names.
"""

from collections.abc import Sequence

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel

_SEED = 20170808


def neutral_order(responses: Ints, columns: Sequence[Floats]) -> Ints:
    """Sort on a seeded hash of each row's values and its occurrence number among equal rows."""
    hashes = _hashes(responses, columns)
    return np.argsort(_mix(hashes + _occurrences(hashes)))


def neutral_order_within(cells: Ints, responses: Ints, columns: Sequence[Floats]) -> Ints:
    """The people who share their cell, by cell and then by a hash that ignores its number."""
    people = np.flatnonzero(np.bincount(cells)[cells] > 1)
    hashes, cells = _hashes(responses, columns)[people], cells[people]
    occurrences = _occurrences(hashes + _mix(cells.astype(np.uint64)))
    return people[np.lexsort((_mix(hashes + occurrences), cells))]


def _hashes(responses: Ints, columns: Sequence[Floats]) -> Ints:
    totals = responses.sum(axis=1, dtype=np.int64).view(np.uint64)
    bits = [(np.nan_to_num(column, nan=np.pi) + 0.0).view(np.uint64) for column in columns]
    other_marks = np.array([_mix(column ^ _mix(totals)).sum() for column in bits], dtype=np.uint64)
    hashes = _row_hashes(responses, _salts(_item_marks(responses, _mix(totals))))
    for column, salt in zip(bits, _salts(other_marks), strict=True):
        hashes += _mix(column ^ salt)
    return hashes


def _salts(marks: Ints) -> Ints:
    """A column's salt comes from its content; its position only parts columns that look alike."""
    return _mix(marks + _occurrences(marks) + np.uint64(_SEED))


def _occurrences(keys: Ints) -> Ints:
    order = np.argsort(keys, kind="stable")
    ranked, positions = keys[order], np.arange(len(keys))
    is_first = np.concatenate([[True], ranked[1:] != ranked[:-1]])[: len(keys)]
    occurrences = np.empty(len(keys), dtype=np.uint64)
    occurrences[order] = positions - np.maximum.accumulate(positions * is_first)
    return occurrences


def _mix(keys: Ints) -> Ints:
    """The finaliser of the SplitMix64 generator."""
    keys = (keys + np.uint64(0x9E3779B97F4A7C15)).astype(np.uint64)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def _item_marks(responses: Ints, row_marks: Ints) -> Ints:
    return _wrapping_product(row_marks, responses, False)


def _row_hashes(responses: Ints, salts: Ints) -> Ints:
    return _mix(_wrapping_product(salts, responses, True))


@kernel()
def _wrapping_product(factors: Ints, responses: Ints, by_row: bool) -> Ints:
    """Sum factor x (score + 2) modulo 2**64, along each row or down each column."""
    sums = np.zeros(responses.shape[0 if by_row else 1], dtype=np.uint64)
    for person in range(responses.shape[0]):
        for item in range(responses.shape[1]):
            score = np.uint64(responses[person, item] + 2)
            if by_row:
                sums[person] += factors[item] * score
            else:
                sums[item] += factors[person] * score
    return sums
