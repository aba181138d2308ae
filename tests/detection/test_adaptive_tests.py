"""Fair items stay fair where each was chosen by the answers before it."""

import pytest
from adaptive_cases import IS_FOCAL, adaptive_answers
from detection.dif_cases import study_of

import itemfair
from itemfair.irt.estimate import fit_items
from itemfair.irt.models import WEAK_PRIORS


@pytest.fixture(scope="module")
def study():
    return study_of(adaptive_answers(11), IS_FOCAL)


@pytest.mark.parametrize("method", ["lord", "raju", "rmsd", "areas", "mh"])
def test_no_item_is_flagged(study, method):
    flagged = itemfair.dif(study, method=method).table["flagged"]
    assert not flagged.any()
    assert flagged.count() > 35


def test_a_slope_that_is_truly_negative_stays_so(study):
    responses = study.responses.copy()
    responses[:, 19] ^= responses[:, 19] >= 0
    fit = fit_items(responses, priors=None, se=False)
    assert (fit.parameters()[:, 0] < 0).nonzero()[0].tolist() == [19]
    assert fit.loglik > fit_items(responses, priors=WEAK_PRIORS, se=False).loglik


@pytest.mark.parametrize("scheme", ["lord", "park-lautenschlager"])
def test_a_scheme_that_drops_answers_is_refused(study, scheme):
    with pytest.raises(itemfair.InputError, match="candell-drasgow"):
        itemfair.dif(study, method="areas", purify=scheme)
