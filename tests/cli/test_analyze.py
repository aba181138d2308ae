import gzip
import hashlib
import json
import re
import shlex
import subprocess
import sys

import polars as pl
import pytest
from helpers import assert_same_numbers, reload

import itemfair
from itemfair.cli import main
from itemfair.cli.flags import as_flag
from itemfair.messages import Mention, opt

ROLES = ["--items", "Q*", "--group", "group", "--focal", "focal", "--covariates", "x*"]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "answers.csv"
    itemfair.simulate(900, 10, biased=2, bias=1.2, covariates=3, seed=1).to_frame().write_csv(path)
    return path


@pytest.mark.parametrize(
    "options",
    [
        {"procedure": "wu2017", "max_reference": 6, "max_focal": 3},
        {"balance": "strata", "n_strata": 6, "adjust": "holm", "cut_score": 5},
        {"anchors": "Q1:Q4", "caliper": 0.1, "alpha": 0.01},
    ],
)
def test_the_command_saves_what_the_library_finds(file, tmp_path, capsys, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert main(["analyze", str(file), *ROLES, *flags, "--no-report", "--out", str(tmp_path)]) == 0
    expected = itemfair.analyze(reload(file), **options)
    assert str(expected) in capsys.readouterr().out
    saved = pl.read_csv(tmp_path / "items.csv", schema=expected.table.schema)
    assert_same_numbers(saved.drop("note"), expected.table.drop("note"))
    people = pl.read_csv(tmp_path / "matching.csv")
    assert people["set"].fill_null(-1).to_list() == expected.matching.sets.tolist()

    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["format_version"], results["itemfair_version"]) == (2, itemfair.__version__)
    assert results["input"]["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert all(results["settings"][name] == options[name] for name in options.keys() - {"anchors"})
    assert [row["verdict"] for row in results["items"]] == expected.table["verdict"].to_list()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-reference", "1"], "feasible range"),
        (["--procedure", "wu"], "Choose from: latent, wu2017"),
        (["--alpha", "five"], "five"),
        (["--colour"], "--colour"),
    ],
)
def test_wrong_input_exits_with_2_and_writes_nothing(file, tmp_path, capsys, flags, message):
    assert main(["analyze", str(file), *ROLES, *flags, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_demo_writes_its_data_truth_and_report_and_can_run_again(tmp_path, capsys):
    for _ in range(2):
        assert main(["demo", "--out", str(tmp_path)]) == 0
    assert "simulated" in capsys.readouterr().out
    assert pl.read_csv(tmp_path / "simulated_responses.csv").width == 1 + 9 + 25
    truth, found = (pl.read_csv(tmp_path / name) for name in ("simulated_truth.csv", "items.csv"))
    assert found.filter(truth["biased"])["verdict"].is_in(["biased", "hidden_bias"]).all()
    assert "simulated" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_validate_prints_and_saves_the_grid(tmp_path, capsys):
    flags = ["--cells", "822-null", "--replications", "3", "--workers", "1", "--out", str(tmp_path)]
    assert main(["validate", *flags]) == 0
    assert "Clean items flagged" in capsys.readouterr().out
    assert pl.read_csv(tmp_path / "validation.csv")["method"].n_unique() == 5


@pytest.mark.parametrize("arguments", [["--help"], ["analyze", "--help"], ["dif", "--help"]])
def test_help_imports_no_numeric_library(arguments):
    code = (
        f"import sys; from itemfair.cli import main; main({arguments}); "
        "sys.exit(len({'numpy', 'polars', 'numba', 'scipy', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


REAL_DATA = {
    "mathexam14w": "--items quad:lagrange --group group --focal 2 --procedure wu2017 "
    "--covariates tests,gender,study,semester,attempt --categorical study",
    "timss2023_nzl_g8_scored": "--items ME*,MQ* --group ITSEX --focal 1 --replicates timss "
    "--booklet IDBOOK --missing BSDGEDUP=6 "
    "--covariates BSBG04,BSDGEDUP,BSBG05A,BSBM30A,BSBGSLM,BSBGSVM,BSBGSCM,BSBG16B",
    "nhanes2017_phq9": "--items DPQ010:DPQ090 --group MIALANG --focal 2 --missing 7,9 "
    "--missing DMDEDUC2=7,9 --covariates RIDAGEYR,RIAGENDR,DMDEDUC2,INDFMPIR,RIDRETH1 "
    "--categorical RIDRETH1,DMDEDUC2 --weights WTMEC2YR --strata SDMVSTRA --cluster SDMVPSU",
    "pisa2000_deu_read": "--items R* --group female --focal 1 --covariates HISEI,AGE "
    "--missing HISEI=97,99 --missing AGE=997,998,999 --replicates pisa",
    "hci_full": "--items QR* --group EnglishF --focal no --covariates major,yearc5,typeS,typeSCH",
    "verbal": "--items S* --group Gender --focal 1 --covariates Anger",
    "verbal_poly": "--items S* --group gender --focal male --covariates anger",
    "promis_anxiety": "--items R1:R29 --group gender --focal 1 --covariates age,education",
}


@pytest.mark.parametrize("name", REAL_DATA)
def test_real_data_get_verdicts_from_one_command(shared, tmp_path, name):
    path, flags = shared / "data" / f"{name}.csv", REAL_DATA[name].split()
    assert main(["analyze", str(path), *flags, "--no-report", "--out", str(tmp_path)]) == 0
    assert (
        not pl.read_csv(tmp_path / "items.csv")["verdict"].is_in(["untestable", "unbalanced"]).any()
    )


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        (f"Use {opt('missing', {'age': [997, 999]})}.", "Use --missing age=997,999."),
        (f"Say so with {opt('omitted', 'blank')}.", "Say so with --omitted blank."),
        (
            f"Name it with {opt('id=')}, or {opt('max_focal', 2)}.",
            "Name it with --id, or --max-focal 2.",
        ),
        (f"Try {opt('where', 'school != blank')}.", 'Try --where "school != blank".'),
        ("Item key=1 and alpha='2'.", "Item key=1 and alpha='2'."),
    ],
)
def test_remedies_are_spelled_for_the_command_line(message, typed):
    assert itemfair.InputError(message, "").words(as_flag) == typed


@pytest.mark.parametrize("remedy", [0, 1])
def test_each_remedy_for_a_stray_code_works_as_printed(file, tmp_path, capsys, remedy):
    coded = pl.when(pl.int_range(pl.len()) < 5).then(999).otherwise((5 * pl.col("x1") + 40).round())
    pl.read_csv(file).with_columns(x1=coded).write_csv(path := tmp_path / "coded.csv")
    assert main(["analyze", str(path), *ROLES]) == 2
    flags = re.findall(r"(--missing|--as-is) (x1(?:=\d+)?)", capsys.readouterr().err)[remedy]
    assert main(["analyze", str(path), *ROLES, *flags]) == 0


def test_the_newer_options_of_load_work_as_flags(file, tmp_path, capsys):
    frame = pl.read_csv(file).with_columns(pl.col("Q1").replace_strict({0: "no, never", 1: "yes"}))
    frame = frame.with_columns(
        Qsum=pl.sum_horizontal(pl.col("^Q[2-9]$")), home=pl.int_range(900) % 4
    )
    frame.write_csv(path := tmp_path / "a.csv")
    (packed := tmp_path / "a.csv.gz").write_bytes(gzip.compress(path.read_bytes()))
    order = shlex.split(as_flag(Mention("order", True, ["no, never", "yes"])))
    command = [
        "dif",
        str(packed),
        "--items",
        "Q*",
        "--group",
        "home",
        "--reference",
        "0|1",
        "--focal",
        "2|3",
        "--method",
        "mh",
        *order,
    ]
    assert main(command) == 2
    assert "--as-is Qsum" in capsys.readouterr().err
    assert main([*command, "--as-is", "Qsum"]) == 0
    assert "reference 0|1 (450), focal 2|3 (450)" in capsys.readouterr().out
