import numpy as np
import pytest

from itemfair.detection.detect import describe_purification
from itemfair.detection.purification import Evidence, purify

ALL = np.ones(8, dtype=bool)


def scripted(script, otherwise=()):
    """A test whose suspects depend on which items are out of the anchors."""

    def test(anchors):
        p = np.linspace(0.2, 0.9, len(anchors))
        for rank, item in enumerate(script.get(tuple(np.flatnonzero(~anchors)), otherwise)):
            p[item] = 0.001 * (rank + 1)
        return Evidence(p=p, statistic=1 / p)

    return test


def out(mask):
    return np.flatnonzero(~mask).tolist()


GROWING = scripted({(): [0], (0,): [0, 1], (0, 1): [0, 1, 2], (0, 1, 2): [0, 1, 2]})
ALTERNATING = scripted({(): [0, 1], (0, 1): [0, 2], (0, 2): [0, 1], (0, 1, 2): [0]})


@pytest.mark.parametrize(
    ("loop", "removed"), [("none", []), ("two-stage", [0]), ("iterative", [0, 1, 2])]
)
def test_each_loop_stops_where_it_should(loop, removed):
    outcome = purify(GROWING, ALL, loop=loop)
    assert out(outcome.anchors) == removed
    assert len(outcome.rounds) == len(removed) + 1
    assert not outcome.in_doubt


def test_the_stage_is_the_first_round_of_suspicion():
    assert purify(GROWING, ALL).stages.tolist() == [1, 2, 3, 0, 0, 0, 0, 0]


def test_stepwise_drops_the_worst_item_first():
    outcome = purify(scripted({}, [5, 3, 4]), ALL, loop="stepwise")
    assert [out(each.anchors) for each in outcome.rounds] == [[], [5], [3, 5], [3, 4, 5]]


@pytest.mark.parametrize("cap", [2, 3, 10, 11])
def test_a_cycle_ends_alike_for_any_cap(cap):
    outcome = purify(ALTERNATING, ALL, max_rounds=cap)
    assert outcome.ending == ("cap" if cap == 2 else "cycle")
    assert np.flatnonzero(outcome.unstable).tolist() == [1, 2]
    assert out(outcome.anchors) == [0, 1, 2]


def test_the_least_suspect_items_keep_the_minimum():
    outcome = purify(scripted({}, [7, 6, 5, 4, 3, 2, 1]), ALL, min_anchors=3)
    assert out(outcome.anchors) == [3, 4, 5, 6, 7]
    assert np.flatnonzero(outcome.held).tolist() == [1, 2]
    assert outcome.in_doubt


def test_underflowed_p_values_are_ranked_by_statistic_and_ties_stay_together():
    statistic = np.array([9.0, 5, 7, 5, 8, 6, 4, 3])
    outcome = purify(lambda _: Evidence(p=np.zeros(8), statistic=statistic), ALL, min_anchors=3)
    assert np.flatnonzero(outcome.anchors).tolist() == [1, 3, 6, 7]


def test_flags_serve_in_place_of_p_values_and_only_eligible_items_anchor():
    flags = Evidence(p=np.full(8, np.nan), statistic=np.arange(8.0), exceeds=np.arange(8) == 7)
    outcome = purify(lambda _: flags, np.arange(8) > 0, start=np.arange(8) < 4)
    assert [out(each.anchors) for each in outcome.rounds] == [[0, 4, 5, 6, 7], [0, 7]]


def test_restless_tests_settle_because_an_item_that_leaves_twice_stays_out():
    def noisy(anchors):
        p = np.random.default_rng(np.flatnonzero(anchors)).uniform(0.02, 0.12, len(anchors))
        p[40:] = 0.5
        return Evidence(p=p, statistic=1 / p)

    endless = purify(noisy, np.ones(100, dtype=bool))
    assert (endless.ending, endless.wandering) == ("cap", True)
    assert "max_rounds" not in describe_purification(list(map(str, range(100))), endless)[0].text
    outcome = purify(noisy, np.ones(100, dtype=bool), restless=True)
    assert outcome.ending != "cap"
    assert outcome.anchors[40:].all()
    assert outcome.unstable.any()
    assert not (outcome.unstable & outcome.anchors).any()
