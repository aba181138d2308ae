import shlex
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from report.report_cases import Page, analysed, frame_of, study_of

import itemfair
from itemfair.api.results.item_result import describe_run
from itemfair.cli import main
from itemfair.options import Option
from itemfair.storage.rerun import Run, command_line, python_code

AWKWARD = ["a b", "it's", 'say "x"', "$(echo 1)", "`echo 1`", "Q*", "a;b", "!1", "back\\", "-1", ""]


def raw_frame():
    """Q1 and Q2 hold letters, Q3 and x hold missing codes, and the labels need quotes."""
    every = pl.int_range(pl.len())
    return frame_of(n_items=8).with_columns(
        pl.col("Q1", "Q2").replace_strict({1: "B", 0: "C"}),
        Q3=pl.when(every % 50 == 0).then(-9).otherwise("Q3"),
        x=pl.when(every % 40 == 0).then(999).otherwise("x"),
        group=pl.col("group").replace({"focal": "it's $HOME, really"}),
        form=every % 3,
    )


@pytest.mark.parametrize(
    ("verb", "settings"),
    [
        ("analyze", {"squares": True, "exact": ["form"], "alpha": 0.1, "anchors": "Q4:Q8"}),
        ("analyze", {"procedure": "wu2017", "max_reference": 50}),
        ("dif", {"adjust": "holm", "purify": "stepwise", "min_anchors": 4}),
    ],
)
def test_the_reports_command_and_python_give_the_same_items(verb, settings, tmp_path, monkeypatch):
    raw_frame().write_csv(tmp_path / "my data.csv")
    (tmp_path / "key.csv").write_text("item,key\nQ1,B\nQ2,B\n")
    (tmp_path / "text.csv").write_text("item,text\nQ1,Why?\n")
    study = study_of(
        tmp_path / "my data.csv",
        focal="it's $HOME, really",
        key=str(tmp_path / "key.csv"),
        missing={"Q3": [-9], "x": [999, 998]},
        where={"form": [0, 1]},
    )
    result = getattr(itemfair, verb)(study, **settings)
    first = result.save(tmp_path / "first", formats=["html"], item_text=tmp_path / "text.csv")
    page, expected = Page(first), (first / "items.csv").read_text()
    assert str(tmp_path) not in page.source + (first / "results.json").read_text()

    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(page.by_id["command"])[1:]) == 0
    assert (tmp_path / "results/items.csv").read_text() == expected
    assert "Why?" in Page(tmp_path / "results").text
    shutil.rmtree(tmp_path / "results")
    exec(page.by_id["python"].replace("result.save(", "dict(folder="), scope := {})
    assert scope["result"].table.equals(result.table)


def run_on(file, options):
    study = replace(analysed().data, name=file, is_file=True, options=options)
    return Run("dif", study, {}, {}, {name: Option(name=name, kind="text") for name in options})


@pytest.mark.skipif(shutil.which("sh") is None, reason="there is no POSIX shell")
def test_a_shell_reads_every_value_as_it_stands():
    options = {f"o{k}": text for k, text in enumerate(AWKWARD)}
    command = command_line(run_on("-my file.csv", options))
    echo = command.replace("itemfair", r"printf '%s\n'", 1)
    words = subprocess.run(["sh", "-c", echo], capture_output=True, text=True).stdout.splitlines()
    typed = [
        word
        for name, text in options.items()
        for word in ([f"--{name}={text}"] if text == "-1" else [f"--{name}", text])
    ]
    assert words == ["dif", "./-my file.csv", *typed, "--out", "results"]


def test_what_cannot_be_typed_has_only_python():
    frame = frame_of()
    sets = np.arange(frame.height) // 50
    result = itemfair.analyze(study_of(frame), sets=sets)
    run = describe_run("analyze", result.data, result.call(result.comparisons[0]), {})
    assert command_line(run) is None
    code = python_code(run).replace("result.save", "print")
    exec(code, scope := {"data": frame, "sets": sets})
    assert scope["result"].table.equals(result.table)
    assert command_line(run_on("a.csv", {"items": ["a,b", "c"]})) is None
