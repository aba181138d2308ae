"""Small tools that tests of several layers share."""

import numpy as np
import polars as pl

import itemfair


def reload(frame, **options):
    """Load a frame that `SimulatedStudy.to_frame` made, after a test has changed it."""
    defaults = {"items": "Q*", "group": "group", "focal": "focal", "covariates": "x*"}
    return itemfair.load(frame, **defaults | options)


def shuffled(frame, seed=0):
    return frame[np.random.default_rng(seed).permutation(frame.height)]


def assert_same_numbers(one, other, *, atol=1e-6):
    """Two item tables agree, item by item, in every column."""
    one, other = one.sort("item"), other.sort("item")
    for name, dtype in one.schema.items():
        if dtype == pl.Float64:
            np.testing.assert_allclose(one[name], other[name], atol=atol, err_msg=name)
        else:
            assert one[name].to_list() == other[name].to_list(), name
