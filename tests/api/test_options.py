"""An option is declared once, and every interface follows."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_type_hints

import numpy as np
import pytest
from helpers import reload
from report.report_cases import Page

import itemfair
from itemfair.app import fields
from itemfair.attribution.attribute import PROCEDURES
from itemfair.detection.method import SHARED_OPTIONS
from itemfair.detection.methods import METHODS, find_method
from itemfair.detection.observed.logistic_models import TESTS
from itemfair.detection.parametric.area_indices import INDICES
from itemfair.detection.parametric.areas import DEFAULT_LINKS
from itemfair.irt.linking import LINKS
from itemfair.irt.models import MODELS
from itemfair.options import described, options_of
from itemfair.stats.pvalues import ADJUSTMENTS

NEW_OPTION = {
    "api/dif.py": {
        "    seed: int | None = None,\n": "    stretch: float | None = None,\n",
        "        For areas, the seed of the simulated cut-offs.\n": (
            "    stretch : float, optional\n        For std, a factor on the effect.\n"
        ),
    },
    "detection/observed/standardisation.py": {
        'options=("score",': ' "stretch",',
        "max_scores=study.max_scores": " / (options.stretch or 1)",
    },
}
USE_IT = """
import polars as pl, pytest
import itemfair
from itemfair.app import fields
from itemfair.cli import main

study = itemfair.simulate(400, 6, seed=1)
study.to_frame().write_csv("a.csv")
doubled = pytest.approx(list(2 * itemfair.dif(study, method="std").table["effect"]))
assert list(itemfair.dif(study, method="std", stretch=2).table["effect"]) == doubled

command = "dif a.csv --items Q1:Q6 --group group --focal focal --stretch 2 --method".split()
assert main([*command, "mh"]) == 2
assert main([*command, "std", "--out", "out", "--formats", "html", "--save-spec", "a.toml"]) == 0
assert list(pl.read_csv("out/items.csv")["effect"]) == doubled
assert "--stretch 2" in open("out/report.html", encoding="utf-8").read()
assert list(itemfair.run("a.toml", workers=1).table["effect"]) == doubled

field = fields.FIELDS["stretch"]
assert (field.label, field.kind) == ("Stretch", "number")
assert field.help == "For std, a factor on the effect." and field in fields.TESTING
assert fields.shown_when("stretch") == ("method", ["std"])
"""


def test_a_new_option_of_a_method_needs_its_file_and_one_other(tmp_path):
    package = shutil.copytree(Path(itemfair.__file__).parent, tmp_path / "itemfair")
    for file, additions in NEW_OPTION.items():
        text = (package / file).read_text(encoding="utf-8")
        for place, addition in additions.items():
            assert text.count(place) == 1
            text = text.replace(place, place + addition)
        (package / file).write_text(text, encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", USE_IT], cwd=tmp_path, env=environment, check=True)


def test_the_typed_choices_are_those_that_the_code_takes():
    schemes = {scheme for name in METHODS for scheme in find_method(name).schemes}
    taken = {"purify": schemes, "test": TESTS, "index": INDICES, "criterion": DEFAULT_LINKS}
    taken |= {"link": LINKS, "model": MODELS, "adjust": ADJUSTMENTS, "procedure": PROCEDURES}
    declared = options_of(itemfair.dif, itemfair.analyze)
    assert {name: set(declared[name].choices) for name in taken} == {
        name: set(choices) for name, choices in taken.items()
    }


def test_every_option_of_dif_is_taken_by_some_method():
    own = {option for name in METHODS for option in find_method(name).options}
    assert set(options_of(itemfair.dif)) == {"method", *SHARED_OPTIONS, *own}


def test_every_option_has_help_and_a_field():
    verbs = itemfair.load, itemfair.match, itemfair.analyze, itemfair.dif, itemfair.DifResult.save
    options = described(*verbs)
    assert [name for name, option in options.items() if not option.help] == []
    assert set(options) - set(fields.FIELDS) == {"report"}


def test_the_verbs_have_real_return_types():
    study = itemfair.simulate(400, 6, covariates=2, seed=1)
    for verb in (itemfair.analyze, itemfair.dif, itemfair.match, itemfair.calibrate):
        assert type(verb(study)) is get_type_hints(verb)["return"]


@pytest.mark.parametrize("verb", [itemfair.analyze, itemfair.match, itemfair.dif])
def test_a_misspelt_option_is_never_ignored(verb):
    with pytest.raises(TypeError, match="calliper"):
        verb(itemfair.simulate(seed=1), calliper=0.1)


def test_options_may_be_numpy_scalars(tmp_path):
    study = itemfair.simulate(800, 8, impact=1.0, covariates=2, seed=1)
    for method in METHODS:
        assert itemfair.dif(study, method=method, alpha=np.float64(0.05)).table.height == 8
    for procedure in PROCEDURES:
        options = {"squares": np.True_, "alpha": np.float64(0.05), "procedure": procedure}
        saved = itemfair.analyze(study, **options).save(tmp_path, formats="xlsx")
        assert itemfair.read(saved).settings["squares"] is True


def test_an_infinite_caliper_can_be_repeated(tmp_path):
    itemfair.simulate(400, 6, covariates=2, seed=1).to_frame().write_csv(path := tmp_path / "a.csv")
    result = itemfair.analyze(reload(path), balance="pair", caliper=float("inf"))
    batch = itemfair.run(itemfair.save_spec(result, tmp_path / "a.toml"), workers=1)
    assert batch.table["bias_p"].to_list() == pytest.approx(result.table["bias_p"].to_list())
    assert "caliper=float('inf')" in Page(batch.folder / batch.analyses["folder"][0]).text
