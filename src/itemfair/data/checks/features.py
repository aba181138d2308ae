"""What a study may hold that a method has to honour, or else refuse."""

from collections.abc import Iterator
from enum import Flag, auto

from itemfair.data.study import MISSING, Study
from itemfair.errors import InputError, opt


class Feature(Flag):
    MISSING_ANSWERS = auto()
    ORDINAL_ITEMS = auto()
    PRETEST_ITEMS = auto()
    SURVEY_DESIGNS = auto()
    SEVERAL_FOCAL_GROUPS = auto()
    ANY_ANSWERS = MISSING_ANSWERS | ORDINAL_ITEMS | PRETEST_ITEMS
    ANY_PAIR = ANY_ANSWERS | SURVEY_DESIGNS
    """All that a study of two groups can hold."""


def require(study: Study, method: str, supports: Feature) -> None:
    """Refuse `study` if it has a feature that is not among those that `method` supports."""
    for problem, remedy in _found(study, ~supports):
        raise InputError(f"{method} cannot use {problem}.", f"{remedy}, or use another method.")


def _found(study: Study, sought: Feature) -> Iterator[tuple[str, str]]:
    def declared(feature: str, *options: str) -> tuple[str, str]:
        given = study.source.options
        named = " and ".join(opt(name, given[name]) for name in options if given.get(name))
        return f"{feature}: the study has {named or 'them'}", "Load it without"

    design, top = study.design, study.max_scores.argmax()
    if Feature.MISSING_ANSWERS in sought and study.responses.min() == MISSING:
        blanks = (study.responses == MISSING).sum(axis=0)
        yield (
            f"missing answers: {blanks.sum():,} answers are missing, {blanks.max():,} of them on "
            f"{study.items[blanks.argmax()]}",
            f"If a blank is a wrong answer, say so with {opt('omitted', 'blank')}",
        )
    if Feature.ORDINAL_ITEMS in sought and study.max_scores[top] > 1:
        yield (
            f"ordinal items: {study.items[top]} has {study.max_scores[top] + 1} scores, and "
            f"{(study.max_scores > 1).sum()} of {len(study.items)} items have more than two scores",
            f"Leave them out of {opt('items=')}",
        )
    if Feature.SURVEY_DESIGNS in sought:
        if design.weights is not None:
            yield declared("weights", "weights", "replicates")
        if study.persons is not None and not study.source.options.get("cluster"):
            yield declared("people who are in several groups", "id")
        if design.clusters is not None or design.strata is not None:
            yield declared("clusters", "cluster", "strata")
        if design.replicate_weights is not None:
            yield declared("replicate weights", "replicates")
    if Feature.SEVERAL_FOCAL_GROUPS in sought and len(study.labels) > 2:
        found = f"several focal groups: {study.group} has {', '.join(study.labels[1:])}"
        yield found, f"Name one of them with {opt('focal=')}"
    if Feature.PRETEST_ITEMS in sought and study.pretest:
        yield declared("pretest items", "pretest")
