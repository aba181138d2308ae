"""`itemfair analyze`."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from itemfair.cli.output_options import OutputOptions
from itemfair.cli.recording import recording_analysis
from itemfair.cli.study_options import StudyOptions

_BALANCE = Parameter(group=Group.create_ordered("Balancing"))


@Parameter(name="*", negative="")
@dataclass(frozen=True, kw_only=True)
class BalanceFlags:
    """The options of `itemfair.match`, as they are typed on a command line."""

    balance: Annotated[str, _BALANCE] = "full"
    """full, pair, mahalanobis, strata, overlap (weights) or adjustment."""
    max_reference: Annotated[int | None, _BALANCE] = None
    """The most reference people in a set of a full matching."""
    max_focal: Annotated[int | None, _BALANCE] = None
    """The most focal people in such a set."""
    caliper: Annotated[float | None, _BALANCE] = None
    """The farthest that partners may be apart, in SDs of the propensity score."""
    exact: Annotated[str | None, _BALANCE] = None
    """Columns on which partners must agree."""
    n_strata: Annotated[int | None, _BALANCE] = None
    """The number of propensity strata; 10 by default."""
    squares: Annotated[bool, _BALANCE] = False
    """Add the squares of numeric covariates to the propensity model."""
    interactions: Annotated[bool, _BALANCE] = False
    """Add all products of two covariates."""
    sets: Annotated[str | None, _BALANCE] = None
    """A column of ready matched sets."""


def analyze(
    file: Path,
    /,
    *,
    study: StudyOptions,
    output: OutputOptions | None = None,
    procedure: str = "latent",
    anchors: str | None = None,
    adjust: str | None = None,
    alpha: float = 0.05,
    cut_score: float | None = None,
    bundles: list[str] | None = None,
    balancing: BalanceFlags | None = None,
    save_spec: Path | None = None,
) -> None:
    """Give every item a verdict: biased, impact, or neither.

    Args:
        file: The response file.
        procedure: latent, or wu2017 for the equations of Wu et al. (2017).
        anchors: Items known to be fair.
        adjust: bh (Benjamini-Hochberg), holm or none; bh for latent and none for wu2017.
        alpha: The significance level.
        cut_score: The lowest passing total, for pass rates with and without the biased items.
        bundles: A group of items to give a verdict on as well, such as algebra=Q1:Q5. Repeatable.
        save_spec: A TOML file to write, with which itemfair run repeats this.
    """
    from itemfair.api import analyze as api

    analysis = partial(
        api.analyze,
        procedure=procedure,
        anchors=anchors,
        adjust=adjust,
        alpha=alpha,
        cut_score=cut_score,
        bundles=bundles,
        **asdict(balancing or BalanceFlags()),
    )
    with recording_analysis(save_spec, "analyze", file, study, analysis.keywords, output):
        (output or OutputOptions()).run(file, study, api.FILES, analysis)
