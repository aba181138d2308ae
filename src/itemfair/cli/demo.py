"""`itemfair demo`."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from itemfair.api.analyze import analyze
from itemfair.api.load import load
from itemfair.api.results.analysis import AnalysisResult
from itemfair.cli.flags import with_flags
from itemfair.options import described
from itemfair.simulation.demo import COVARIATES, GROUP, LABELS, SIMULATED, demo_study
from itemfair.storage.files import csv_writer
from itemfair.storage.folder import write_folder

RESPONSES, TRUTH = "simulated_responses.csv", "simulated_truth.csv"
_OPTIONS = described(analyze, AnalysisResult.save)


@with_flags({name: _OPTIONS[name] for name in ("procedure", "formats")})
def demo(*, out: Path = Path("itemfair-demo"), **given: Any) -> None:
    """
    Parameters
    ----------
    out
        A folder for the simulated example, its truth and its results.
    """
    simulated = demo_study()
    write_responses = csv_writer(simulated.to_frame().cast({pl.Float64: pl.Int8}))
    with tempfile.TemporaryDirectory() as scratch:
        write_responses(path := Path(scratch, RESPONSES))
        study = load(
            path, items="Q1:Q25", group=GROUP, focal=LABELS[1], covariates=list(COVARIATES)
        )
    study = replace(study, notices=(SIMULATED, *study.notices))
    result = analyze(study, procedure=given["procedure"])
    data, reports = result.writers(formats=given["formats"])
    files = {RESPONSES: write_responses, TRUTH: csv_writer(simulated.truth), **data, **reports}
    saved = write_folder(out, files)

    print(result)
    planted = simulated.truth.filter(pl.col("planted") != "impact only")
    by_kind = planted.group_by("planted", maintain_order=True).agg("item").rows()
    print(
        "\nPlanted: " + "; ".join(f"{kind} in {', '.join(items)}" for kind, items in by_kind) + "."
    )
    print(f"The example is {saved / RESPONSES}, and its truth is {saved / TRUTH}.")
    if "report.html" in files:
        print(f"The report is {saved / 'report.html'}")
