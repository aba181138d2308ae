import tracemalloc

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment, linprog

from itemfair import InputError, full_match
from itemfair.matching.line import lay_out, pair_sets


def total_distance(scores, is_focal, sets):
    together = (sets[is_focal, None] == sets[~is_focal]) & (sets[is_focal, None] >= 0)
    return np.abs(scores[is_focal, None] - scores[~is_focal])[together].sum()


def linear_program(scores, is_focal, max_reference, max_focal, caliper, blocks):
    """The least total distance of an edge cover, or None, and who has a possible partner."""
    distances = np.abs(scores[:, None] - scores)
    allowed = is_focal[:, None] & ~is_focal & (blocks[:, None] == blocks)
    focal, reference = np.nonzero(allowed & (distances <= caliper))
    incidence = np.zeros((len(scores), len(focal)))
    incidence[focal, np.arange(len(focal))] = incidence[reference, np.arange(len(focal))] = 1
    matchable = incidence.any(axis=1)
    if not matchable.any():
        return 0.0, matchable
    most = np.where(is_focal, max_reference or len(scores), max_focal or len(scores))
    solution = linprog(
        distances[focal, reference],
        A_ub=np.vstack([incidence, -incidence]),
        b_ub=np.concatenate([most, -1.0 * matchable]),
    )
    return solution.fun, matchable


def random_case(rng, largest):
    n = rng.integers(2, largest)
    is_focal = rng.permutation(np.arange(n) < rng.integers(1, n))
    scores = rng.normal(is_focal * rng.uniform(0, 1))
    if rng.random() < 0.5:
        scores = np.round(scores * 4) / 4
    return scores, is_focal


def check_sets(scores, is_focal, sets, max_reference, max_focal, caliper, blocks):
    for number in np.unique(sets[sets >= 0]):
        members = sets == number
        focal, reference = scores[members & is_focal], scores[members & ~is_focal]
        assert min(len(focal), len(reference)) == 1
        assert len(reference) <= (max_reference or np.inf)
        assert len(focal) <= (max_focal or np.inf)
        assert np.abs(focal[:, None] - reference).max() <= caliper
        assert len(set(blocks[members])) == 1


@pytest.mark.parametrize("limited", [False, True])
@pytest.mark.parametrize("restricted", [False, True])
def test_equals_a_linear_program(limited, restricted):
    rng = np.random.default_rng([limited, restricted])
    solved = 0
    for _ in range(250):
        scores, is_focal = random_case(rng, 45)
        limits = rng.choice([1, 2, 3, 5, 8, None], 2) if limited else (None, None)
        caliper = rng.choice([0, 0.1, 0.25, 0.5, 1]) if restricted else np.inf
        blocks = rng.integers(rng.integers(1, 3) if restricted else 1, size=len(scores))
        best, matchable = linear_program(scores, is_focal, *limits, caliper, blocks)
        if best is None:
            with pytest.raises(InputError, match="feasible range"):
                full_match(scores, is_focal, *limits, caliper=caliper, exact=blocks)
            continue
        sets = full_match(scores, is_focal, *limits, caliper=caliper, exact=blocks)
        assert ((sets >= 0) == matchable).all()
        check_sets(scores, is_focal, sets, *limits, caliper, blocks)
        assert total_distance(scores, is_focal, sets) == pytest.approx(best, abs=1e-8)
        solved += 1
    assert solved > 80


def test_the_tightest_feasible_caliper_gives_the_constrained_optimum():
    rng = np.random.default_rng(5)
    costlier = 0
    for _ in range(200):
        n = rng.integers(20, 120)
        scores, is_focal = np.cumsum(rng.integers(0, 9, n)) * 1.0, rng.random(n) < 0.5
        limits = rng.choice([2, 3, 6, None], 2)
        for caliper in range(1, 200):
            try:
                sets = full_match(scores, is_focal, *limits, caliper=caliper)
            except InputError:
                continue
            if sets.min() == 0:
                best, _ = linear_program(scores, is_focal, *limits, caliper, np.zeros(n))
                check_sets(scores, is_focal, sets, *limits, caliper, np.zeros(n))
                assert total_distance(scores, is_focal, sets) == pytest.approx(best)
                free = full_match(scores, is_focal, *limits)
                costlier += best > total_distance(scores, is_focal, free) + 0.5
                break
    assert costlier > 10


def test_a_caliper_binds_where_no_gap_exceeds_it():
    scores = np.array([-0.9, -0.9, 0, 0.5, 1.1, 1.6, 2.5, 2.5])
    is_focal = np.array([1, 0, 1, 1, 0, 0, 1, 0], dtype=bool)
    best, _ = linear_program(scores, is_focal, None, None, 1.0, np.zeros(8))
    sets = full_match(scores, is_focal, caliper=1.0)
    check_sets(scores, is_focal, sets, None, None, 1.0, np.zeros(8))
    assert total_distance(scores, is_focal, sets) == pytest.approx(best)


@pytest.mark.parametrize("caliper", [None, 0.3])
def test_pairs_equal_an_optimal_assignment(caliper):
    rng = np.random.default_rng(8)
    for _ in range(150):
        scores, is_focal = random_case(rng, 30)
        sets = pair_sets(lay_out(scores, is_focal, None, caliper))
        reward = caliper or 100
        costs = np.minimum(np.abs(scores[is_focal, None] - scores[~is_focal]) - reward, 0)
        check_sets(scores, is_focal, sets, 1, 1, reward, np.zeros(len(scores)))
        ours = total_distance(scores, is_focal, sets) - reward * (sets.max() + 1)
        assert ours == pytest.approx(costs[linear_sum_assignment(costs)].sum(), abs=1e-8)


def test_tied_people_form_small_even_sets():
    sets = full_match(np.zeros(100), np.arange(100) < 30)
    assert sorted(np.bincount(sets)) == [3] * 20 + [4] * 10


def test_infeasible_limits_name_the_feasible_range():
    with pytest.raises(InputError, match=r"max_reference=2 .* range is 4 to 10"):
        full_match(np.arange(13), np.arange(13) < 3, max_reference=2)


def test_a_block_with_one_group_is_unmatched_and_a_block_of_two_is_a_set():
    sets = full_match([0.1, 0.2, 0.9, 0.3], [True, False, False, False], exact=list("abab"))
    assert sets.tolist() == [0, -1, 0, -1]


def test_a_large_sample_needs_no_distance_matrix():
    scores = np.random.default_rng(0).random(55_000)
    is_focal = np.arange(55_000) < 5_000
    full_match(scores[4_990:5_020], is_focal[4_990:5_020], 12, 3)
    tracemalloc.start()
    sets = full_match(scores, is_focal, 12, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert sets.min() == 0
    assert np.bincount(sets).max() == 13


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.1, np.nan], [True, False]), r"scores\[1\] is nan"),
        (([0.1, 0.2], [1, 2]), "is_focal holds 2"),
        (([0.1, 0.2], ["F", "M"]), "is_focal holds F"),
        (([0.1, 0.2], [True, True]), "one group only"),
        (([0.1, 0.2], [True]), "is_focal has shape"),
        (([0.1, 0.2], [True, False], 0), "max_reference is 0"),
        (([0.1, 0.2], [True, False], 2, 1.5), "max_focal is 1.5"),
    ],
)
def test_wrong_arrays_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        full_match(*arguments)
