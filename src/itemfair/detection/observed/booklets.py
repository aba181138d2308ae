"""Which people took the same booklet, as declared or as their answers show."""

import numpy as np

from itemfair.arrays import Ints, Mask
from itemfair.data.study import MISSING, Study

_FEWEST_TAKERS = 10
_MOST_BOOKLETS = 200
_LEAST_PLACED = 0.95
_LEAST_MATCHED = 0.8
_LEAST_MEAN_SIZE = 50


def find_booklets(study: Study, scored: Mask) -> Ints | None:
    """Each person's booklet, numbered from 0, or None if all are best matched as one.

    Booklets keep people apart, so they are of no use if they are tiny or divide the groups.
    """
    booklets = study.booklets
    if booklets is None:
        booklets = _infer(study.responses[:, scored] != MISSING)
    if booklets is None:
        return None
    booklets = np.unique(booklets, return_inverse=True)[1]
    sizes = np.zeros((booklets.max() + 1, len(study.labels)))
    np.add.at(sizes, (booklets, study.groups), 1)
    mixed = (sizes[:, 0] > 0) & (sizes[:, 1:] > 0).any(axis=1)
    matched = (sizes[mixed].sum(axis=0) / sizes.sum(axis=0)).min()
    useful = 1 < len(sizes) <= study.n_people / _LEAST_MEAN_SIZE and matched >= _LEAST_MATCHED
    return booklets if useful else None


def _infer(answered: Mask) -> Ints | None:
    """A booklet is a common set of answered items that lies within no other.

    People go to the smallest booklet that holds all their answers, and the few others to one more.
    """
    packed = np.ascontiguousarray(np.packbits(answered, axis=1))
    keys, pattern_of, takers = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True, return_counts=True
    )
    patterns = keys.view(np.uint8).reshape(len(keys), -1)
    lengths = np.bitwise_count(patterns).sum(axis=1, dtype=np.int64)
    booklet_of = np.full(len(patterns), -1)
    n_booklets = 0
    for pattern in np.lexsort((takers, -lengths)):
        if takers[pattern] >= _FEWEST_TAKERS and booklet_of[pattern] < 0:
            booklet_of[~(patterns & ~patterns[pattern]).any(axis=1)] = n_booklets
            n_booklets += 1
            if n_booklets > _MOST_BOOKLETS:
                return None
    placed = takers[booklet_of >= 0].sum() / len(answered)
    return booklet_of[pattern_of] if placed >= _LEAST_PLACED else None
