"""`itemfair dif`."""

from functools import partial
from pathlib import Path

from itemfair.cli.output_options import OutputOptions
from itemfair.cli.recording import recording_analysis
from itemfair.cli.study_options import StudyOptions


def dif(
    file: Path,
    /,
    *,
    study: StudyOptions,
    output: OutputOptions | None = None,
    method: str | None = None,
    purify: str | None = None,
    anchors: str | None = None,
    min_anchors: int | None = None,
    max_rounds: int | None = None,
    adjust: str | None = None,
    alpha: float | None = None,
    score: str | None = None,
    test: str | None = None,
    index: str | None = None,
    criterion: str | None = None,
    link: str | None = None,
    model: str | None = None,
    seed: int | None = None,
    bundles: list[str] | None = None,
    save_spec: Path | None = None,
) -> None:
    """Test every item for differential item functioning.

    Args:
        file: The response file.
        method: latent (the default). On observed scores: mh (Mantel-Haenszel), logistic, std,
            breslow-day, gmh, sibtest, crossing-sibtest or delta. On item curves: areas, lord, raju,
            irt-lr or rmsd.
        purify: none, two-stage, iterative or stepwise. For logistic also iterative-logit. For
            areas also lord, candell-drasgow or park-lautenschlager.
        anchors: Items known to be fair. They fix the scale, with no purification.
        min_anchors: The fewest anchors that purification may leave.
        max_rounds: The most rounds of an iterative purification.
        adjust: bh (Benjamini-Hochberg, the default), holm or none.
        alpha: The significance level; 0.05 by default.
        score: A column to match on in place of the total score.
        test: For logistic, the test that flags: joint (the default), uniform or nonuniform.
        index: For areas, the index that flags: sa, ua, ssos, usos, wssos or wusos (the default).
            For raju, ua (the default) or sa.
        criterion: For areas, replication (the default) or the paper's baseline.
        link: For areas, mean-sigma, mean-mean, haebara, stocking-lord or robust.
        model: For lord, raju, irt-lr, rmsd and areas: rasch, 2pl, 3pl, graded or gpcm.
        seed: For areas, the seed of the simulated cut-offs.
        bundles: For latent, a group of items to test as well, such as algebra=Q1:Q5. Repeatable.
        save_spec: A TOML file to write, with which itemfair run repeats this.
    """
    from itemfair.api import dif as api

    analysis = partial(
        api.dif,
        method=api.DEFAULT_METHOD if method is None else method,
        purify=purify,
        anchors=anchors,
        min_anchors=min_anchors,
        max_rounds=max_rounds,
        adjust=adjust,
        alpha=alpha,
        score=score,
        test=test,
        index=index,
        criterion=criterion,
        link=link,
        model=model,
        seed=seed,
        bundles=bundles,
    )
    with recording_analysis(save_spec, "dif", file, study, analysis.keywords, output):
        (output or OutputOptions()).run(file, study, api.FILES, analysis)
