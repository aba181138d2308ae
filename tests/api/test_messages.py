"""Notices and errors are data: programs and interfaces rely on their fields, never their words."""

import codecs
import pickle

import numpy as np
import polars as pl
import pytest
from helpers import reload

import itemfair
from itemfair import InputError, messages
from itemfair.app import fields
from itemfair.attribution import verdicts
from itemfair.batch.spec import read_spec
from itemfair.cli import main


@pytest.fixture(scope="module")
def frame():
    """Q9 is constant, and two items have DIF that the covariates explain."""
    study = itemfair.simulate(
        6000, 8, biased=1, bias=1, confounded=2, confounding=1.5, covariates=2, seed=1
    )
    age = np.where(np.arange(study.n_people) < 20, 997, 150 + np.arange(study.n_people) % 9)
    return study.to_frame().with_columns(Q9=1, age=age, **{"alpha=2": pl.lit(None, pl.Int64)})


WRONG = [
    (lambda f: reload(f, items="R*"), "items", "R*"),
    (lambda f: reload(f, focal="nobody"), "focal", "nobody"),
    (lambda f: reload(f, focal="focal,reference"), "reference", None),
    (lambda f: reload(f, fay=0.5), "fay", 0.5),
    (lambda f: itemfair.simulate(biased=100), "biased", 100),
    (lambda f: reload(f, covariates="age"), "missing", {"age": [997]}),
    (lambda f: reload(f.with_columns(Q1=f["Q1"].scatter(0, 99))), "missing", [99]),
    (lambda f: reload(f, covariates="alpha=2"), "covariates", "alpha=2"),
    (lambda f: reload(f, where="age ~ 3"), "where", "age ~ 3"),
    (lambda f: reload(f, key="absent.csv"), "key", "absent.csv"),
    (lambda f: reload(f, id="x1", background="absent.csv"), "background", "absent.csv"),
    (lambda f: reload("absent.csv"), "source", "absent.csv"),
    (lambda f: itemfair.dif(reload(f), method="anova"), "method", "anova"),
    (lambda f: itemfair.dif(reload(f), method="mh", link="robust"), "link", "robust"),
    (lambda f: itemfair.dif(reload(f), min_anchors=99), "min_anchors", 99),
    (lambda f: itemfair.analyze(reload(f), alpha=5), "alpha", 5),
    (lambda f: itemfair.analyze(reload(f), cut_score=99), "cut_score", 99),
    (lambda f: itemfair.analyze(reload(f), balance="overlap", caliper=0.1), "caliper", 0.1),
    (lambda f: itemfair.match(reload(f), max_focal=0), "max_focal", 0),
    (lambda f: itemfair.calibrate(reload(f), "4pl"), "model", "4pl"),
    (lambda f: itemfair.simulate(guessing=2), "guessing", 2),
    (lambda f: itemfair.plan(1, power=80), "power", 80),
]


@pytest.mark.parametrize(("call", "option", "value"), WRONG)
def test_an_error_carries_its_option_value_and_remedy(frame, call, option, value):
    with pytest.raises(InputError) as caught:
        call(frame)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.option, error.value) == (option, value)
    assert error.remedy
    assert str(error) == str(caught.value) == f"{error.problem} {error.remedy}"
    assert str(error).isprintable()


def test_each_interface_words_an_error_its_own_way_and_leaves_names_alone(frame, tmp_path, capsys):
    frame.write_csv(path := tmp_path / "a.csv")
    with pytest.raises(InputError) as caught:
        reload(path, covariates="alpha=2")
    roles = ["--items", "Q*", "--group", "group", "--focal", "focal", "--covariates", "alpha=2"]
    assert main(["analyze", str(path), *roles]) == 2
    opening = "alpha=2 is blank for everyone. Leave it out of"
    assert str(caught.value) == f"{opening} covariates=."
    assert capsys.readouterr().err == f"itemfair: {opening} --covariates.\n"
    assert caught.value.words(fields.as_label) == f"{opening} \u201cCovariates\u201d."


def test_the_command_words_notices_its_own_way(frame, tmp_path, capsys):
    frame.write_csv(path := tmp_path / "a.csv")
    roles = ["--items", "Q*", "--group", "group", "--focal", "focal", "--method", "delta"]
    assert main(["dif", str(path), *roles]) == 0
    assert "default, --method latent." in " ".join(capsys.readouterr().out.split())
    assert "default, method='latent'." in itemfair.dif(reload(path), method="delta").remarks[0]


def test_notices_keep_their_items_and_numbers(frame):
    study = reload(frame, where="age < 997")
    result = itemfair.analyze(study)
    found = {notice.code: notice for notice in result.notices}
    kept = frame.filter(pl.col("age") < 997)
    assert found["left_out"].values == {"people": 20, "reason": "filter"}
    assert found["compared"].values["people"] == dict(kept["group"].value_counts().rows())
    assert found["covariate"].values["high"] == kept["x2"].max()
    assert found["constant_items"].items == found["untestable"].items == ("Q9",)
    loop = itemfair.dif(study, purify="iterative")
    purified = next(notice for notice in loop.notices if notice.code == "purified")
    assert (found["untestable"].severity, purified.severity) == ("warning", "info")
    assert purified.values["anchors"] == len(loop.anchors)
    only_dif = result.table.filter("dif", pl.col("verdict").is_in(["impact", "no_impact"]))
    assert list(found["dif_explained"].items) == only_dif["item"].to_list()
    assert study.check == tuple(map(str, study.notices))


def behaviour(frame):
    """All that the program decides from notices and errors, with none of their words."""
    result = itemfair.analyze(reload(frame))
    report = result.document(result.comparisons[0])
    fields_at_fault = []
    for call, *_ in WRONG:
        with pytest.raises(InputError) as caught:
            call(frame)
        fields_at_fault.append(fields.field_at_fault(caught.value, fields.FIELDS))
    with pytest.raises(InputError) as caught:
        read_spec({"format": 1, "files": ["a.csv"], "dif": {"by": "school"}})
    return (
        result.table.drop("note").rows(),
        [(each.code, each.severity, each.items, each.values) for each in result.notices],
        [sentence for item, sentence in result.sentences.items() if item != "Q9"],
        (len(report.alerts), len(report.answer), len(report.sections[-1].paragraphs[0])),
        fields_at_fault,
        len(str(caught.value)),
    ), [*map(str, result.notices), *result.table["note"]]


def test_rewording_changes_no_behaviour(frame, monkeypatch):
    def reworded(text, parse=messages.message):
        return tuple(codecs.encode(p, "rot13") if isinstance(p, str) else p for p in parse(text))

    decided, words = behaviour(frame)
    monkeypatch.setattr("itemfair.messages.message", reworded)
    monkeypatch.setattr("itemfair.errors.message", reworded)
    monkeypatch.setattr(verdicts, "_CONTRASTS", dict.fromkeys(verdicts._CONTRASTS, "other words"))
    decided_again, other_words = behaviour(frame)
    assert decided_again == decided
    assert set(words) & set(other_words) == {"", "everyone has the same score on it"}
