"""Saved results come back whole, in every format, and give their reports without the data."""

import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from report.report_cases import Page, frame_of, hostile_study, study_of

import itemfair
from itemfair import InputError
from itemfair.cli import main
from itemfair.storage.folder import write_folder

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"
OF_ITEMS = ["analyze", "unbalanced", "dif", "groups", "methods"]
OF_TASKS = ["simulate", "plan", "validate", "replication"]
DENOMINATOR = "in the groups' pooled SD before balancing"


def content(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def with_key(frame):
    chosen = pl.col("^Q.*$").replace_strict({1: "A", 0: "B"})
    return study_of(frame.with_columns(chosen), key="A" * 10)


def three_groups(frame):
    third = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.lit("inf")).otherwise("group")
    return study_of(frame.with_columns(group=third), reference="reference", focal="focal,inf")


CASES = {
    "latent": lambda f: itemfair.analyze(with_key(f), cut_score=5, bundles={"a": "Q1:Q3"}),
    "wu2017": lambda f: itemfair.analyze(study_of(f), procedure="wu2017", caliper=float("inf")),
    "unbalanced": lambda f: itemfair.analyze(study_of(f.with_columns(x=f["group"] == "focal"))),
    "no terms": lambda f: itemfair.analyze(
        study_of(f, covariates=None), sets=np.arange(1500) // 50
    ),
    "separated": lambda f: itemfair.dif(
        study_of(f.with_columns(Q1=f["group"] == "focal", Q2=1)), method="mh", anchors="Q3:Q9"
    ),
    "hostile": lambda f: itemfair.dif(hostile_study(), method="lord"),
    "groups": lambda f: itemfair.analyze(three_groups(f)),
    "crossed": lambda f: itemfair.dif(three_groups(f), method="gmh,std"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_result_comes_back_whole_from_its_json_alone(case, tmp_path):
    result = CASES[case](frame_of())
    first = result.save(tmp_path / "first", formats="html")
    (alone := tmp_path / "alone").mkdir()
    shutil.copy(first / "results.json", alone)
    again = pickle.loads(pickle.dumps(itemfair.read(alone)))

    assert type(again) is type(result)
    for name in result.TABLES:
        one, other = getattr(result, name), getattr(again, name)
        assert one is other is None or (one.equals(other) and one.schema == other.schema), name
    assert (again.notices, str(again)) == (result.notices, str(result))
    for one, other in zip(result.comparisons, again.comparisons, strict=True):
        assert one.settings == other.settings
    written = content(again.save(tmp_path / "second", formats="html"))
    lost = [name for name, data in content(first).items() if written.get(name) != data]
    assert {name.name.split("-")[-1] for name in lost} <= {"matching.csv", ".itemfair.json"}


def test_a_result_that_was_read_back_has_its_balance_and_no_people(tmp_path):
    result = itemfair.analyze(study_of(frame_of()), cut_score=5)
    again = itemfair.read(result.save(tmp_path, report=False) / "results.json")
    assert again.test_level == result.test_level
    assert again.matching.overlap == result.matching.overlap
    assert again.matching.to_pandas().equals(result.matching.to_pandas())
    assert len(again.matching.plot("propensity").axes) == 2
    with pytest.raises(InputError, match="nothing about people"):
        _ = again.matching.weights
    with pytest.raises(InputError, match="came from a saved folder"):
        itemfair.save_spec(again, tmp_path / "again.toml")


def test_results_json_holds_nothing_that_grows_with_the_people(tmp_path):
    def size(n_people):
        folder = itemfair.analyze(study_of(frame_of(n_people, bias=0.6))).save(
            tmp_path, report=False
        )
        return (folder / "results.json").stat().st_size

    assert size(6_000) < 1.1 * size(1_500)


@pytest.fixture
def saved(tmp_path):
    frame_of().write_csv(data := tmp_path / "answers.csv")
    result = itemfair.analyze(study_of(data))
    folder = result.save(tmp_path / "out", item_text={"Q1": "A secure text"})
    data.unlink()
    return folder


def test_the_command_adds_formats_and_loses_nothing(saved):
    (saved / "review.xlsx").write_bytes(b"the panel's decisions")
    before = content(saved)
    assert main(["report", str(saved), "--formats", "docx,png"]) == 0
    after = content(saved)
    assert {Path("tables.docx"), Path("figure-propensity.png")} <= after.keys() - before.keys()
    assert [name for name in before if after[name] != before[name]] == [Path(".itemfair.json")]
    assert main(["report", str(saved)]) == 2
    assert content(saved) == after


def test_a_new_report_keeps_the_item_texts_which_stay_out_of_results_json(saved, tmp_path):
    assert main(["report", str(saved), "--out", str(tmp_path / "copy")]) == 0
    assert (tmp_path / "copy/report.html").read_bytes() == (saved / "report.html").read_bytes()
    assert "A secure text" in Page(tmp_path / "copy").text
    assert "A secure text" not in (saved / "results.json").read_text()


def test_a_later_analysis_still_owns_the_files_that_a_report_kept_and_added(saved):
    itemfair.read(saved).save(saved, formats="svg")
    assert (saved / "matching.csv").exists()
    itemfair.dif(study_of(frame_of()), method="mh").save(saved, report=False)
    assert {path.name for path in saved.glob("[!.]*")} == set(itemfair.DifResult.FILES)


def test_a_folder_is_known_by_its_results_and_not_by_its_name(saved, tmp_path):
    result = itemfair.read(saved)
    moved = saved.rename(tmp_path / "moved")
    assert (result.save(moved, formats="svg") / "matching.csv").exists()
    itemfair.dif(study_of(frame_of(n_items=6)), method="mh").save(moved, report=False)
    assert itemfair.read(result.save(moved, formats="html")).table.equals(result.table)


def test_item_texts_go_only_where_a_report_shows_them(saved, tmp_path):
    assert main(["report", str(saved), "--out", str(tmp_path / "new"), "--formats", "svg"]) == 0
    assert not any(b"A secure text" in data for data in content(tmp_path / "new").values())


def test_a_part_is_not_saved_over_the_whole(tmp_path):
    itemfair.dif(study_of(frame_of()), method="mh,std").save(tmp_path, report=False)
    with pytest.raises(InputError, match="more than this part"):
        itemfair.read(tmp_path)["mh"].save(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "not as itemfair wrote it"),
        (lambda text: text.replace('"alpha"', '"level"'), "not as itemfair wrote it"),
        (lambda text: "[1]", "not as itemfair wrote it"),
        (lambda text: text.replace('"items"', '"rows"'), "not as itemfair wrote it"),
        (lambda text: text.replace("itemfair-results", "other"), "its format is 'other'"),
        (lambda text: text.replace('_version": 2', '_version": 3'), "Upgrade itemfair"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_in_one_message(saved, change, message, capsys):
    (path := saved / "results.json").write_text(change(path.read_text()))
    assert main(["report", str(saved)]) == 2
    assert message in capsys.readouterr().err


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(InputError, match="Name a folder that itemfair saved") as caught:
        itemfair.read(tmp_path)
    assert (caught.value.option, caught.value.value) == ("folder", tmp_path)


@pytest.mark.parametrize("name", [*OF_ITEMS, "run", *OF_TASKS])
def test_format_1_prints_as_it_did(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "110")
    printed = (FORMAT_1 / name / "printed.txt").read_text(encoding="utf-8")
    printed = re.sub(
        r"(?<=\d)\s+after\.", f" after, {DENOMINATOR}.", printed.replace("\u2500", "-")
    ).split()
    if name in ("analyze", "unbalanced"):
        # The number of matched sets was only ever in the rows of matching.csv.
        at = printed.index("Groups") + 6
        printed[at - 1 : at + 2] = [printed[at - 1] + "."]
    assert str(itemfair.read(FORMAT_1 / name)).split() == printed


@pytest.mark.parametrize("name", [*OF_ITEMS, "run", *OF_TASKS])
def test_format_1_gives_every_table_and_key_again(name, tmp_path):
    assert main(["report", str(FORMAT_1 / name), "--out", str(tmp_path)]) == 0
    old, new = content(FORMAT_1 / name), content(tmp_path)
    for path in (each for each in old if each.suffix == ".csv" and each.name != "matching.csv"):
        assert new[path] == old[path], path
    before, after = (json.loads(each[Path("results.json")]) for each in (old, new))
    assert after["format_version"] == 2
    assert before.pop("input", {}).items() <= after.get("input", {}).items()
    changed = {key for key in before if after[key] != before[key]} - {"itemfair_version"}
    assert changed == ({"format_version", "analyses"} if name == "run" else {"format_version"})
    assert str(itemfair.read(tmp_path)).split() == str(itemfair.read(FORMAT_1 / name)).split()


def test_format_1_says_which_figures_it_lacks_and_draws_the_rest(tmp_path, capsys):
    folder = shutil.copytree(FORMAT_1 / "analyze", tmp_path / "old")
    before = content(folder)
    assert main(["report", str(folder), "--formats", "all"]) == 0
    assert "holds no item curves" in capsys.readouterr().out
    assert [name for name in before if (folder / name).read_bytes() != before[name]] == [
        Path(".itemfair.json")
    ]
    drawn = {path.stem.removeprefix("figure-") for path in folder.glob("*.svg")}
    assert drawn == {"balance", "effects", "dif-bias", "gap"}
    text = Page(folder).text
    assert "holds no item curves" in text
    assert "Q9 could not be tested" in text
    assert "the survey's sampling weights and clusters" in text
    assert "itemfair analyze answers.csv" in text
    result = itemfair.read(folder)
    for draw in (lambda: result.plot("Q1"), lambda: result.plot("test")):
        with pytest.raises(InputError, match="format 1"):
            draw()
    with pytest.raises(InputError, match="format 1"):
        result.matching.plot("propensity")


def test_an_old_report_is_not_replaced_by_one_without_its_figures(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "dif", tmp_path / "old")
    write_folder(folder, {"report.html": lambda path: path.write_text("curves")}, keep=True)
    assert main(["report", str(folder)]) == 0
    assert (folder / "report.html").read_text() == "curves"
    assert (folder / "review.xlsx").exists()
    before = content(folder)
    with pytest.raises(InputError, match=r"item_text cannot be added to report\.html"):
        itemfair.read(folder).save(folder, item_text={"Q3": "A text"})
    assert content(folder) == before


def test_an_old_result_is_described_as_it_was_made(tmp_path, monkeypatch):
    monkeypatch.setattr(itemfair, "__version__", "99")
    text = Page(itemfair.read(FORMAT_1 / "dif").save(tmp_path)).text
    assert "The analysis was run with itemfair 0.1.0." in text
    assert "Mantel's (1963)" in text


def test_a_batch_gets_its_reports_afterwards(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    batch = itemfair.read(folder)
    assert [failure.task for failure in batch.failures] == ["absent.csv"]
    assert main(["report", str(folder)]) == 0
    page = f"{batch.analyses['folder'][0]}/report.html"
    assert (folder / page).is_file()
    assert page in (folder / "index.html").read_text(encoding="utf-8")


def test_a_simulation_has_no_formats(capsys):
    assert main(["report", str(FORMAT_1 / "plan"), "--formats", "docx"]) == 2
    assert "--formats is for the results of analyze and dif" in capsys.readouterr().err
