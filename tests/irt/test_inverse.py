import numpy as np
from numpy.testing import assert_allclose

from itemfair.irt.inverse import narrow_envelope
from itemfair.irt.optimise import invert


def test_a_ring_of_booklets_with_a_full_last_row_inverts_by_blocks():
    rng, size = np.random.default_rng(0), 601
    information = np.eye(size)
    for start in range(0, 600, 20):
        own = np.append(np.arange(start, start + 40) % 600, 600)
        scores = rng.normal(size=(30, 41))
        information[np.ix_(own, own)] += scores.T @ scores
    assert narrow_envelope(information) is not None
    assert_allclose(invert(information), np.linalg.inv(information), atol=1e-10)
    information[300, 300] = 0.001
    assert invert(information) is None
