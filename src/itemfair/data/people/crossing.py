"""Groups that are the combinations of several columns."""

from collections.abc import Callable, Sequence

import numpy as np

from itemfair.data.reading.column import Column
from itemfair.errors import InputError, opt

JOINT = "/"


def crossed(names: Sequence[str], read: Callable[[str], Column]) -> Column:
    """Labels such as F/French, in the order of the columns' values. A blank in any is a blank."""
    labels: list[tuple[str, ...]] = [()]
    index = np.zeros(len(read(names[0]).numbers), np.int64)
    for column in map(read, names):
        tally = column.tally()
        own, n = column.labels(tally.values), max(len(tally.values), 1)
        known = (index >= 0) & (tally.index >= 0)
        used, places = np.unique((index * n + tally.index)[known], return_inverse=True)
        labels, index = [(*labels[k // n], own[k % n]) for k in used], np.full(len(index), -1)
        index[known] = places
    words = tuple(JOINT.join(parts) for parts in labels)
    if len(set(words)) < len(words):
        raise InputError(
            f"{opt('group')}: joined by {JOINT}, two combinations of labels read alike.",
            f"Take the {JOINT} out of the labels.",
        )
    return Column(JOINT.join(names), np.full(len(index), np.nan), words, index)
