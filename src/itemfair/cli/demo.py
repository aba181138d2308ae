"""`itemfair demo`."""

from pathlib import Path

RESPONSES, TRUTH = "simulated_responses.csv", "simulated_truth.csv"


def demo(
    *, out: Path = Path("itemfair-demo"), procedure: str = "latent", formats: str | None = None
) -> None:
    """Write a simulated example file with its truth, and analyse it.

    Args:
        out: A folder for the example and its results.
        procedure: latent, or wu2017 for the equations of Wu et al. (2017).
        formats: Any of html, xlsx, docx, svg and png, or all; html,xlsx by default.
    """
    import tempfile
    from dataclasses import replace

    import polars as pl

    from itemfair.api.analyze import analyze
    from itemfair.data.load import load
    from itemfair.simulation.demo import COVARIATES, GROUP, LABELS, demo_study
    from itemfair.storage.files import csv_writer
    from itemfair.storage.folder import write_folder

    simulated = demo_study()
    write_responses = csv_writer(simulated.to_frame().cast({pl.Float64: pl.Int8}))
    with tempfile.TemporaryDirectory() as scratch:
        write_responses(path := Path(scratch, RESPONSES))
        study = load(
            path, items="Q1:Q25", group=GROUP, focal=LABELS[1], covariates=list(COVARIATES)
        )
    label = "These data are simulated. No real person took this test."
    result = analyze(replace(study, check=(label, *study.check)), procedure=procedure)
    files = {
        RESPONSES: write_responses,
        TRUTH: csv_writer(simulated.truth),
        **result.writers(formats=formats),
    }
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
