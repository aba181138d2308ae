"""Names for the array types in signatures."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Table = TypeVar("Table", bound=NDArray[Any])


def sums_by(labels: Ints, values: Floats, n_labels: int) -> Floats:
    """The sum of the `values` with each label."""
    return cast(Floats, np.bincount(labels, values, n_labels))
