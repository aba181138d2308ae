"""`itemfair.dif`: which items work differently for people of equal ability."""

from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from typing import Any

import polars as pl

from itemfair.api.saving import Reported
from itemfair.api.several import AgreementResult, GroupsResult, for_each_focal_group
from itemfair.data.names import Bundles, Names, entries
from itemfair.data.study import Study, check_study
from itemfair.detection.detect import Detection, detect
from itemfair.detection.method import Options
from itemfair.detection.methods import DEFAULT_METHOD, METHODS, find_method
from itemfair.errors import InputError, choose
from itemfair.report.blocks import as_html
from itemfair.report.document import Report
from itemfair.report.formats.terminal import as_text
from itemfair.report.text import dif as words
from itemfair.storage.files import csv_writer, optional_csv, results_writer
from itemfair.storage.folder import Writer

FILES = ("items.csv", "history.csv", "results.json")


class DifResult(Detection, Reported):
    """The outcome of `dif`: `.table`, `.history`, `.anchors`, `.remarks` and `.settings`."""

    @property
    def sentences(self) -> dict[str, str]:
        """One sentence for each item."""
        return words.item_sentences(self)

    def document(self) -> Report:
        from itemfair.report.dif_report import dif_report

        return dif_report(self)

    def call(self) -> tuple[str, dict[str, Any]]:
        # The latent test reports the model that it chose, and does not take it as an option.
        taken = set(signature(dif).parameters) - ({"model"} - set(self.method.options))
        return "dif", {name: value for name, value in self.settings.items() if name in taken}

    def data_files(self) -> dict[str, Writer]:
        content = {
            "summary": words.headline(self),
            "remarks": self.remarks,
            "anchors": self.anchors,
            "anchors_in_doubt": self.anchors_in_doubt,
            "unstable": self.unstable,
            "items": self.table,
            "bundles": self.bundles,
            "history": self.history,
        }
        writers = (
            csv_writer(self.table),
            csv_writer(self.history),
            results_writer("dif", self.study, self.settings, content),
        )
        return dict(zip(FILES, writers, strict=True)) | optional_csv("bundles.csv", self.bundles)

    def __repr__(self) -> str:
        return as_text(words.blocks(self))

    def _repr_html_(self) -> str:
        return as_html(words.blocks(self))


@dataclass(frozen=True, eq=False, repr=False)
class JointResult(GroupsResult):
    """Several focal groups by a method whose omnibus is its own `joint` test of them all."""

    joint: Detection

    @cached_property
    def omnibus(self) -> pl.DataFrame:
        return self.joint.table.drop("favours")


def dif(
    study: Study,
    *,
    method: Names = DEFAULT_METHOD,
    purify: str | None = None,
    anchors: Names | None = None,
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
    bundles: Bundles | None = None,
) -> Any:
    """Test every item for differential item functioning. A positive effect favours the focal group.

    Args:
        study: What `itemfair.load` or `itemfair.simulate` returned.
        method: "latent"; on observed scores "mh" (Mantel-Haenszel), "logistic", "std",
            "breslow-day", "gmh", "sibtest", "crossing-sibtest" or "delta"; on item curves "areas",
            "lord", "raju", "irt-lr" or "rmsd".
        purify: "none", "two-stage", "iterative" (the default, but "two-stage" for areas),
            "stepwise", or one of the method's named schemes.
        anchors: Items known to be fair. They fix the scale, with no purification.
        min_anchors: The fewest anchors that purification may leave.
        max_rounds: The most rounds of an iterative purification.
        adjust: "bh" (Benjamini-Hochberg, the default), "holm" or "none".
        alpha: The level for adjusted p-values, and for unadjusted ones in purification; 0.05.
        score: A column to match on in place of the total score.
        test: For logistic, the test that flags: "joint" (the default), "uniform" or "nonuniform".
        index: For areas, the index that flags: "sa", "ua", "ssos", "usos", "wssos" or "wusos".
            For raju, "ua" (the default) or "sa".
        criterion: For areas, "replication" (the default) or the paper's "baseline".
        link: For areas, "mean-sigma", "mean-mean", "haebara", "stocking-lord" or "robust".
        model: For lord, raju, irt-lr, rmsd and areas: "rasch", "2pl", "3pl", "graded" or "gpcm".
            The default is "2pl", or "graded" if an item is ordinal.
        seed: For areas, the seed of the simulated cut-offs.
        bundles: For latent, groups of items to test as well: {"algebra": "Q1:Q5"}.

    Returns:
        A `DifResult`. With several focal groups it is a `GroupsResult`, and with a list of methods
        an `AgreementResult`; each method then gets those of the options that it takes.

    An option that the method cannot honour raises `InputError`.
    """
    check_study("dif", study)
    options = Options(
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
    typed = ",".join(map(str, entries(method))).split(",")
    names = list(dict.fromkeys(choose("method", name, METHODS) for name in typed))
    if len(names) > 1:
        return _agreement(study, names, options)

    def compare(groups: Study) -> DifResult:
        return DifResult(**vars(detect(groups, names[0], options)))

    if len(study.labels) == 2:
        return compare(study)
    if str(criterion).strip().lower() == "baseline" and names == ["areas"]:
        raise InputError(
            "criterion='baseline' gives no p-values to combine over several focal groups. Name one "
            "focal group, or use criterion='replication'."
        )
    pairs = for_each_focal_group(study, compare)
    if "several focal groups" not in find_method(names[0]).supports:
        return pairs
    return JointResult(study, pairs.results, detect(study, names[0], options))


def _agreement(study: Study, names: list[str], options: Options) -> AgreementResult:
    if len(study.labels) > 2:
        raise InputError(
            f"Several methods compare two groups, and {study.group} has {len(study.labels)}. "
            "Name one focal group, or one method."
        )
    methods = {name: find_method(name) for name in names}
    for name, method in methods.items():
        study.require(f"method={name!r}", supports=method.supports)
    # An option that no method takes stays in, so that it is refused.
    taken = {option for method in methods.values() for option in method.options}
    results = {}
    for name, method in methods.items():
        own = replace(options, **dict.fromkeys(taken - set(method.options)))
        results[name] = DifResult(**vars(detect(study, name, own)))
    return AgreementResult(study, results)
