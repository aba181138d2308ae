"""The latent test on given anchors, beside mirt's multipleGroup."""

import json
from pathlib import Path

import numpy as np
import pytest
from detection.dif_cases import study_of
from numpy.testing import assert_allclose

from itemfair.detection.detect import detect
from itemfair.detection.latent import model

MIRT = json.loads((Path(__file__).parents[1] / "oracles" / "multiple_group.json").read_text())


def beside_mirt():
    """Our estimates and errors, and mirt's on the same scale: parts x items, then mean and SD."""
    answers = np.array([[int(cell) for cell in item] for item in MIRT["answers"]]).T
    study = study_of(answers, np.array([cell == "1" for cell in MIRT["focal"]]))
    result, tests, _ = detect(study, "latent", {"anchors": study.items[4:]})
    curves, groups = tests.fit.curves, result.groups
    unit = 1 / groups["sd"][0]
    centres = (curves.centres[:4] - curves.means[0] + tests.link.value[0] / 2) / curves.unit * unit
    theirs = []
    for centre, item in zip(centres, MIRT["gaps"], strict=True):
        contrasts = np.array([[centre, 1], [unit, 0]])
        errors = np.sqrt((contrasts @ item["covariance"] @ contrasts.T).diagonal())
        theirs.append([contrasts @ item["gap"], errors])
    ours = tests.link.departures[:, :4], tests.link.errors[:, :4]
    moments = groups["mean"][1] * unit, (groups["sd"][1] * unit) ** 2
    return np.array(ours), np.array(theirs).transpose(1, 2, 0), moments, groups["mean_se"][1]


@pytest.mark.parametrize(("straight", "distance", "ratio"), [(True, 0.2, 0.06), (False, 1, 0.25)])
def test_estimates_and_errors_agree_with_mirt(straight, distance, ratio, monkeypatch):
    if straight:
        for name in ("BEND_SDS", "GAP_BEND_SDS", "COMMON_SHAPE_SD", "SHAPE_GAP_SD"):
            monkeypatch.setattr(model, name, getattr(model, name) * 1e-3)
    (estimates, errors), (theirs, their_errors), moments, mean_se = beside_mirt()
    assert np.abs((estimates - theirs) / their_errors).max() < distance
    assert_allclose(errors, their_errors, rtol=ratio)
    assert np.abs(np.subtract(moments, MIRT["moments"]) / MIRT["moment_errors"]).max() < distance
    assert mean_se == pytest.approx(MIRT["moment_errors"][0], rel=0.2)
