import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from helpers import reload, shuffled
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import itemfair
from itemfair import InputError


@pytest.fixture(scope="module")
def frame():
    return itemfair.simulate(900, 6, covariates=3, seed=1).to_frame()


@pytest.fixture(scope="module")
def tied():
    return itemfair.simulate(900, 6, covariates=2, categorical=True, seed=2).to_frame()


def members(result):
    sets, is_focal = result.sets, result.study.is_focal
    for number in range(sets.max() + 1):
        yield (
            np.flatnonzero((sets == number) & is_focal),
            np.flatnonzero((sets == number) & ~is_focal),
        )


def smd(result, term, stage="after"):
    return result.balance.filter(term=term)[f"smd_{stage}"].item()


def test_mathexam_gives_r_propensities_and_the_optimal_distance(shared):
    study = itemfair.load(
        shared / "data" / "mathexam14w.csv",
        items="quad:lagrange",
        group="group",
        focal=2,
        covariates="tests,gender,study,semester,attempt",
        categorical="study",
    )
    result = itemfair.match(study)
    expected = pl.read_csv(shared / "expected" / "mathexam14w_sets.csv")
    scores = result.propensity
    np.testing.assert_allclose(scores, expected["propensity"], atol=1e-8)
    distance = sum(np.abs(scores[f, None] - scores[r]).sum() for f, r in members(result))
    assert distance == pytest.approx(0.3342109657, abs=1e-7)


def test_propensity_with_categories_blanks_and_weights_equals_statsmodels(frame):
    rng = np.random.default_rng(0)
    region, weight = rng.choice(list("abc"), 900), rng.uniform(1, 4, 900)
    blank = (rng.random(900) < 0.3) & ((frame["group"] == "focal").to_numpy() | (region == "a"))
    x1 = np.where(blank, np.nan, frame["x1"])
    changed = frame.with_columns(x1=x1, x4=region, weight=weight, notes=None)
    result = itemfair.match(reload(changed, weights="weight"))
    design = np.column_stack(
        [np.ones(900), np.nan_to_num(x1), blank, frame["x2", "x3"], region == "b", region == "c"]
    )
    is_focal = result.study.is_focal
    peer = sm.GLM(is_focal * 1.0, design, family=sm.families.Binomial(), var_weights=weight).fit()
    np.testing.assert_allclose(result.propensity, peer.fittedvalues, atol=1e-7)
    assert (result.sets >= 0).all()
    assert smd(result, "x1 = blank", "before") > 0.25 > abs(smd(result, "x1 = blank"))


def test_squares_and_interactions_equal_statsmodels(frame):
    result = itemfair.match(reload(frame), squares=True, interactions=True)
    x = np.column_stack([np.ones(900), frame["x1", "x2", "x3"]])
    design = np.column_stack([x[:, i] * x[:, j] for i in range(4) for j in range(i, 4)])
    peer = sm.Logit(result.study.is_focal * 1.0, design).fit(disp=0)
    np.testing.assert_allclose(result.propensity, peer.predict(), atol=1e-7)


def test_weights_and_balance_follow_their_definitions(frame):
    result = itemfair.match(reload(frame))
    people, is_focal, x = result.people, result.study.is_focal, frame["x2"].to_numpy()
    for focal, reference in members(result):
        f, r = len(focal), len(reference)
        columns = "weight", "att_weight", "ate_weight"
        assert people[columns].row(focal[0]) == pytest.approx((r / (f + r), 1, (f + r) / f))
        assert people[columns].row(reference[0]) == pytest.approx((f / (f + r), f / r, (f + r) / r))
    sides, weights = (is_focal, ~is_focal), result.weights
    sd = np.sqrt(np.mean([x[side].var(ddof=1) for side in sides]))
    means = [np.average(x[side], weights=weights[side]) for side in sides]
    variances = [np.cov(x[side], aweights=weights[side]) for side in sides]
    row = result.balance.filter(term="x2").row(0, named=True)
    assert row["smd_before"] == pytest.approx((x[is_focal].mean() - x[~is_focal].mean()) / sd)
    assert row["smd_after"] == pytest.approx((means[0] - means[1]) / sd)
    assert row["variance_ratio_after"] == pytest.approx(variances[0] / variances[1])
    focal_size = weights[is_focal].sum() ** 2 / (weights[is_focal] ** 2).sum()
    assert result.overlap.effective_sizes[1] == pytest.approx(focal_size)


@pytest.mark.parametrize("options", [{}, {"max_reference": 4, "max_focal": 2}, {"caliper": 0.3}])
def test_tied_scores_give_the_same_sets_in_any_order_of_rows_columns_and_groups(tied, options):
    def contents(frame, focal="focal"):
        swaps = {"max_reference": "max_focal", "max_focal": "max_reference"}
        named = {key if focal == "focal" else swaps.get(key, key): options[key] for key in options}
        result = itemfair.match(reload(frame, focal=focal), **named)
        rows = frame.with_columns(set=result.sets, weight=result.weights.round(9))
        return sorted(rows.select(*tied.columns, "set", "weight").rows())

    expected = contents(tied)
    assert contents(shuffled(tied)) == expected
    assert contents(tied.select(reversed(tied.columns))) == expected
    assert contents(tied, focal="reference") == expected


def test_limits_and_calipers_hold_under_ties(tied):
    result = itemfair.match(reload(tied), max_reference=4, max_focal=2, caliper=0.9)
    scores = result.propensity
    for focal, reference in members(result):
        assert len(focal) <= 2
        assert len(reference) <= 4
        assert np.abs(scores[focal, None] - scores[reference]).max() <= 0.9 * scores.std(ddof=1)
    by_tie = result.people.group_by("propensity", "group").agg(pl.col("weight").n_unique())
    assert by_tie["weight"].max() == 1


def test_infeasible_limits_are_refused_for_the_group_that_the_user_named(frame):
    with pytest.raises(InputError, match=r"max_focal=1 .* feasible range is \d+ to"):
        itemfair.match(reload(frame, focal="reference"), max_focal=1)


def test_exact_blocks_count_the_unmatched_and_keep_input_order(frame):
    groups = ["focal", None, "reference", "reference", "focal", "reference"]
    schools = ["pair", "big", "alone", "alone", "big", "pair"]
    changed = frame.with_columns(
        group=pl.Series(groups + frame["group"][6:].to_list()),
        school=pl.Series(schools + ["big"] * 894),
    )
    result = itemfair.match(reload(changed), exact="school")
    sets = result.sets
    assert len(sets) == 900
    assert np.flatnonzero(sets == sets[0]).tolist() == [0, 5]
    assert np.flatnonzero(sets == -1).tolist() == [1, 2, 3]
    assert np.isnan(result.propensity).nonzero()[0].tolist() == [1]
    assert result.overlap.without_counterpart == (2, 0)
    assert "without a counterpart: 2 people" in " ".join(str(result).split())


def test_constant_and_repeated_covariates_are_named_and_change_nothing(frame):
    changed = frame.with_columns(x4=7, x5=2 * pl.col("x1") - pl.col("x3"))
    result = itemfair.match(reload(changed))
    np.testing.assert_allclose(result.propensity, itemfair.match(reload(frame)).propensity)
    assert "x4 is the same for everyone" in result.outcome.notices[0].text
    assert "x5 repeats x1 and x3" in result.outcome.notices[1].text


def test_a_category_of_one_group_is_named_and_the_rest_is_analysed(frame):
    only = (pl.col("group") == "reference") & (pl.col("x2") < -0.5)
    result = itemfair.match(reload(frame.with_columns(x4=pl.when(only).then(1).otherwise(0))))
    assert "x4" in result.outcome.notices[0].text
    assert not result.problems


def test_each_value_of_a_code_taken_as_a_number_is_checked(frame):
    rng = np.random.default_rng(3)
    shares = {"focal": [0.05, 0.1, 0.7, 0.1, 0.05], "reference": [0.2] * 5}
    changed = frame.with_columns(
        x4=np.array([rng.choice(5, p=shares[g]) + 1 for g in frame["group"]])
    )
    assert "x4 = 3" in itemfair.match(reload(changed)).problems[0]
    assert not itemfair.match(reload(changed, categorical="x4")).problems


def test_overlap_weights_balance_means_exactly(frame):
    result = itemfair.match(reload(frame), balance="overlap")
    assert result.sets is None
    assert result.balance["smd_after"].abs().max() < 1e-8


def test_pairs_stay_within_the_default_caliper(frame):
    result = itemfair.match(reload(frame), balance="pair")
    scores = result.propensity
    gaps = [abs(scores[f].item() - scores[r].item()) for f, r in members(result)]
    assert max(gaps) <= 0.2 * scores.std(ddof=1)
    assert len(gaps) > 200


def test_strata_are_ranges_of_the_score_of_equal_size(frame):
    result = itemfair.match(reload(frame), balance="strata", n_strata=5)
    assert np.bincount(result.sets).tolist() == [180] * 5
    assert (np.diff(result.sets[np.argsort(result.propensity)]) >= 0).all()


def test_mahalanobis_pairs_are_an_optimal_assignment(frame):
    result = itemfair.match(reload(frame), balance="mahalanobis", caliper=np.inf)
    x, is_focal = frame["x1", "x2", "x3"].to_numpy(), result.study.is_focal
    within = np.vstack([x[side] - x[side].mean(axis=0) for side in (is_focal, ~is_focal)])
    distances = cdist(x, x, "mahalanobis", VI=np.linalg.inv(np.cov(within.T)))
    between = distances[np.ix_(is_focal, ~is_focal)]
    ours = sum(distances[f, r].item() for f, r in members(result))
    assert ours == pytest.approx(between[linear_sum_assignment(between)].sum())


def test_mahalanobis_matching_states_its_limit():
    with pytest.raises(InputError, match="its limit is 50,000,000"):
        itemfair.match(itemfair.simulate(20_000, 2, covariates=1, seed=0), balance="mahalanobis")


def test_sampling_weights_that_go_with_a_covariate_do_not_undo_the_balance():
    frame = itemfair.simulate(6_000, 3, covariates=1, seed=4).to_frame()
    tilt = pl.when(pl.col("group") == "focal").then(0.5).otherwise(0.0)
    study = reload(frame.with_columns(weight=(tilt * pl.col("x1")).exp()), weights="weight")
    assert abs(smd(itemfair.match(study), "x1")) < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"balance": "nearest"}, "Choose from: full, pair"),
        ({"balance": "pair", "max_focal": 2}, "cannot use max_focal"),
        ({"balance": "overlap", "caliper": 0.2}, "cannot use caliper"),
        ({"n_strata": 4}, "cannot use n_strata"),
        ({"sets": np.arange(900) // 2, "exact": "x1"}, "sets= cannot use exact"),
        ({"sets": [1, 2, 3]}, "900 rows"),
        ({"caliper": -1}, "caliper is -1"),
        ({"exact": "schol"}, "no column 'schol'"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(frame, options, message):
    with pytest.raises(InputError, match=message):
        itemfair.match(reload(frame), **options)
