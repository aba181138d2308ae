"""Pool ordered strata into bands."""

import numpy as np

from itemfair.arrays import Floats, Ints


def equal_bands(sizes: Floats | Ints, n_bands: int) -> Ints:
    """Each stratum's band, by its middle rank, so that the bands are of about equal size."""
    middles = (np.cumsum(sizes) - sizes / 2) / (sizes.sum() or 1)
    return (middles * n_bands).astype(np.int64)
