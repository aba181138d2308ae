import shutil
import tomllib

import polars as pl
import pytest
from batch.batch_cases import LOAD, people, write_spec
from helpers import assert_same_numbers

import itemfair
from itemfair.cli import main

STUDY = {"files": None, "load": None, "save": None}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"format": None}, "format is missing"),
        ({"format": 3}, "format is 3.*Upgrade"),
        ({"command": "walk"}, "command cannot be 'walk'"),
        ({"bye": "country"}, "no key 'bye'. Did you mean by"),
        ({"by": 3}, "by cannot be 3"),
        ({"files": None}, "files is missing"),
        ({"files": []}, "files cannot be"),
        ({"files": "none*.csv"}, "no file matches"),
        ({"files": ["a.csv", "./a.csv"]}, "2 files are called 'a.csv'"),
        ({"files": [{"key": "A,B"}]}, r"files\[1\], path is missing"),
        ({"load": LOAD | {"covariate": "x1"}}, "in load, there is no key 'covariate'. Did you"),
        ({"load": LOAD | {"by": "country"}}, "by belongs above the first table"),
        ({"load": {"items": "Q*"}}, "group is missing"),
        ({"comparisons": [{"sheet": "1"}]}, "sheet says how to read a file"),
        ({"comparisons": [{}, {"where": "x1 > 0"}]}, "2 comparisons are called"),
        (
            {"files": [{"path": "a.csv", "focal": "F"}], "comparisons": [{"focal": "M"}]},
            "Both the file a.csv and a comparison set focal",
        ),
        ({"dif": None}, "Say what to run"),
        ({"dif": [{}, {"alpha": "0.05"}]}, r"dif\[2\], alpha cannot be '0.05'. Give a number"),
        ({"dif": [{}, {}]}, "2 analyses are called 'dif'"),
        ({"analyze": {"squares": 1}}, "squares cannot be 1. Give true or false"),
        ({"save": {"formats": "pdf"}}, "formats cannot be 'pdf'"),
        ({"by": "x1"}, "by: x1 has 1,200 values"),
        (STUDY | {"design": {"n_item": 5}}, "no key 'n_item'. Did you mean n_items"),
        (STUDY | {"design": {"n_people": [500, 0.5]}}, "n_people cannot be 0.5"),
        (STUDY | {"design": {"bias": []}}, "List one or more levels"),
        (STUDY | {"design": {"guessing": [0, 2]}}, "With guessing = 2: guessing is 2"),
        (STUDY | {"design": {"bias": 1}, "conditions": [{"bias": 2}]}, "Both .design. and"),
        (STUDY | {"design": {"covariates": 0}, "analyze": {}}, "^analyze: .*covariates"),
        (STUDY | {"replications": 1}, "replications cannot be 1"),
        (STUDY | {"dif": None, "command": "plan"}, "options: bias is missing"),
    ],
)
def test_a_wrong_specification_is_refused_by_its_key(tmp_path, content, message):
    people(n=1200).write_csv(tmp_path / "a.csv")
    with pytest.raises(itemfair.InputError, match=message):
        itemfair.run(write_spec(tmp_path, **content), workers=1)
    assert not (tmp_path / "spec-results").exists()


def test_a_file_that_is_not_toml_is_refused_with_its_line(tmp_path):
    (tmp_path / "spec.toml").write_text("\ufeffformat = 1\nby = country\n", encoding="utf-8")
    with pytest.raises(itemfair.InputError, match="line 2"):
        itemfair.run(tmp_path / "spec.toml")


@pytest.mark.parametrize(
    "command",
    [
        "dif --method logistic --purify two-stage --alpha 0.2",
        "analyze --covariates x1,x2 --procedure wu2017 --squares --where x1>-2",
    ],
)
def test_a_command_saves_a_specification_that_runs_after_a_move(tmp_path, monkeypatch, command):
    home = tmp_path / "before"
    (home / "data").mkdir(parents=True)
    people().write_csv(home / "data/a.csv")
    pl.DataFrame({"item": [f"Q{k}" for k in range(1, 9)], "key": 0}).write_csv(home / "key.csv")
    monkeypatch.chdir(home)
    reading = "data/a.csv --group group --focal focal --key key.csv --missing 7,9"
    saving = "--out direct --no-report --save-spec specs/a.toml"
    assert main(f"{command} {reading} {saving}".split()) == 0
    monkeypatch.chdir(tmp_path)
    moved = shutil.move(home, tmp_path / "after")
    result = itemfair.run(f"{moved}/specs/a.toml", workers=1)
    repeated = result.folder / result.analyses["folder"].item()
    for name in ("items.csv", "results.json"):
        assert (repeated / name).read_bytes() == (tmp_path / "after/direct" / name).read_bytes()
    assert not (repeated / "report.html").exists()


def test_validate_saves_a_specification_that_gives_the_same_grid(tmp_path):
    spec, out = tmp_path / "grid.toml", tmp_path / "direct"
    options = ["--cells", "822-null", "--replications", "2", "--seed", "5", "--workers", "1"]
    assert main(["validate", *options, "--out", str(out), "--save-spec", str(spec)]) == 0
    assert main(["run", str(spec), "--workers", "1"]) == 0
    grid = (out / "validation.csv").read_text()
    assert "clean_flagged" in grid
    assert grid == (tmp_path / "grid-results/validation.csv").read_text()


def test_a_result_of_several_methods_saves_its_specification(tmp_path):
    people().write_csv(tmp_path / "a.csv")
    study = itemfair.load(tmp_path / "a.csv", **LOAD, missing={"x1": [None, 99]})
    direct = itemfair.dif(study, method=["mh", "logistic"], anchors="Q1:Q4")
    spec = itemfair.save_spec(direct, tmp_path / "a.toml", report=False)
    assert tomllib.loads(spec.read_text())["files"] == ["a.csv"]
    table = itemfair.run(spec, workers=1).table
    for method in ("mh", "logistic"):
        assert_same_numbers(direct[method].table, table.filter(method=method))


def test_a_specification_is_never_written_over_an_edited_one_or_for_a_frame(tmp_path):
    content, path = {"format": 1, "replications": 5, "dif": {}}, tmp_path / "a.toml"
    itemfair.save_spec(content, path)
    itemfair.save_spec(content | {"seed": 2}, path)
    path.write_text(edited := path.read_text().replace("seed = 2", "seed = 3"))
    with pytest.raises(itemfair.InputError, match="edited since"):
        itemfair.save_spec(content, path)
    assert path.read_text() == edited
    result = itemfair.dif(itemfair.load(people(), **LOAD), method="mh")
    with pytest.raises(itemfair.InputError, match="came from the data frame"):
        itemfair.save_spec(result, tmp_path / "b.toml")
