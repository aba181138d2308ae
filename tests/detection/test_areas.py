import numpy as np
import pytest
from detection.dif_cases import row, simulated, study_of
from numpy.testing import assert_allclose
from scipy.special import expit

import itemfair
from itemfair.detection.parametric.area_comparison import AreaComparison
from itemfair.detection.parametric.area_indices import INDICES
from itemfair.detection.parametric.area_replication import replicate_gaps, replication_test
from itemfair.detection.parametric.group_fits import GroupSample
from itemfair.irt.linking import LINKS


@pytest.fixture(scope="module")
def comparison():
    study = simulated(2000, 1000, biased=2, impact=-0.5)
    reference, focal = (GroupSample(study.responses[study.groups == g], None).whole for g in (0, 1))
    return AreaComparison(reference, focal, np.ones(12, dtype=bool), "mean-sigma")


def test_indices_follow_their_definitions_person_by_person(comparison):
    reference, focal = comparison.reference, comparison.focal
    b = [-each.parameters[:, 1] / each.parameters[:, 0] for each in (reference, focal)]
    scale = b[0].std() / b[1].std()
    shift = b[0].mean() - scale * b[1].mean()

    def gap_and_variance(abilities):
        chances, variance = [], 0
        for each, own in ((reference, abilities), (focal, (abilities - shift) / scale)):
            x = np.column_stack([own, np.ones(len(own))])
            chances.append(p := expit(each.parameters @ x.T))
            variance += (p * (1 - p)) ** 2 * np.einsum("na,jab,nb->jn", x, each.item_covariances, x)
        return chances[1] - chances[0], variance

    d, _ = gap_and_variance(np.linspace(-3, 3, 601))
    plain = {"sa": 0.01 * d, "ua": 0.01 * abs(d), "ssos": d * abs(d), "usos": d**2}
    for name, terms in plain.items():
        assert_allclose(comparison.indices[name], terms.sum(axis=1))
    d, v = gap_and_variance(np.concatenate([reference.abilities, scale * focal.abilities + shift]))
    assert_allclose(
        comparison.indices["wssos"], (d * abs(d) / v).mean(axis=1), rtol=0.005, atol=0.005
    )
    assert_allclose(comparison.indices["wusos"], (d**2 / v).mean(axis=1), rtol=0.005)


@pytest.mark.parametrize("name", ["sa", "ua", "ssos", "usos"])
def test_cutoffs_are_exceeded_by_five_percent_of_plain_draws(comparison, name):
    index, rng, grid = INDICES[name], np.random.default_rng(0), np.linspace(-3, 3, 601)
    null = replicate_gaps(comparison, 0)
    _, cutoffs = replication_test(comparison, null, index, comparison.indices[name], 0.05)
    gaps = rng.multivariate_normal([0, 0], null.covariance[3], 6000)
    reference = null.common[3] - gaps @ null.shrinkage[3].T
    d = expit((reference + gaps) @ np.vander(grid, 2).T) - expit(reference @ np.vander(grid, 2).T)
    assert np.mean(abs(index.of(d, index.grid_weights())) > cutoffs[3]) == pytest.approx(
        0.05, abs=0.008
    )
    assert_allclose(replication_test(comparison, null, index, cutoffs, 0.05)[0], 0.05, rtol=1e-4)


@pytest.mark.parametrize("n_focal", [1000, 300])
def test_the_default_holds_its_level_with_a_fifth_of_items_biased(n_focal):
    clean, biased = [], []
    for seed in range(20):
        study = simulated(1000, n_focal, 40, biased=0.2, seed=seed)
        suspect = itemfair.dif(study, method="areas").table["p"] < 0.05
        clean += suspect.filter(~study.truth["biased"]).to_list()
        biased += suspect.filter(study.truth["biased"]).to_list()
    # 3% to 7%, give or take the Monte Carlo error of 640 items.
    assert 0.02 < np.mean(clean) < 0.085
    assert np.mean(biased) > 0.6


def test_one_item_among_200_can_be_flagged():
    study = simulated(1000, 1000, 200, biased=1, bias=1.0)
    flagged = itemfair.dif(study, method="areas", purify="none").table.filter("flagged")
    assert flagged["item"].to_list() == study.truth.filter("biased")["item"].to_list()
    assert flagged["favours"].to_list() == ["reference"]


@pytest.mark.parametrize(
    "options",
    [
        *({"purify": name} for name in ("lord", "candell-drasgow", "park-lautenschlager")),
        *({"link": name} for name in LINKS),
        *({"index": name} for name in ("sa", "usos", "wssos")),
    ],
    ids=str,
)
def test_every_scheme_tells_large_bias_from_a_gap_in_ability(options):
    study = simulated(4000, 4000, 20, biased=3, bias=1.0, impact=-0.7)
    table = itemfair.dif(study, method="areas", alpha=0.001, **options).table
    biased = study.truth["biased"]
    assert table.filter(biased)["favours"].to_list() == ["reference"] * 3
    assert table.filter(~biased)["flagged"].sum() <= 1
    assert ((table["p"] < 0.001) == (table["statistic"].abs() > table["cutoff"])).all()


def test_the_papers_procedure_flags_the_union_of_its_stages():
    result = itemfair.dif(
        simulated(1000, 300, 40, biased=8), method="areas", criterion="baseline", index="ua"
    )
    table, history = result.table, result.history
    assert set(table.filter("flagged")["item"]) == set(history.filter("suspect")["item"])
    first = history.filter(round=1)
    assert_allclose(table.filter(first["suspect"])["ua"], first.filter("suspect")["statistic"])
    assert (table["flagged"] == (table["ua"] > table["cutoff"])).all()
    assert table["cutoff"].n_unique() == 1
    assert table["p"].null_count() == 40
    assert "mean + 2 SD" in str(result)


def test_the_seed_fixes_the_result_and_hardly_matters():
    study = simulated(biased=2)
    first, again, other = (itemfair.dif(study, method="areas", seed=s).table for s in (3, 3, 4))
    assert first.equals(again)
    assert not first.equals(other)
    assert_allclose(first["cutoff"], other["cutoff"], rtol=0.08)


def test_an_item_that_one_group_always_solves_is_untestable():
    study = simulated()
    responses = study.responses.copy()
    responses[study.is_focal, 0] = 1
    found = row(itemfair.dif(study_of(responses, study.is_focal), method="areas"))
    assert found["flagged"] is None
    assert found["note"].startswith("untestable: in group F")


def test_too_few_items_are_refused():
    with pytest.raises(itemfair.InputError, match="items"):
        itemfair.dif(simulated(n_items=3), method="areas")
