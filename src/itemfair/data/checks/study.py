"""Whether each column of a scored study fits its role. Causes are looked for before their signs."""

from collections.abc import Callable, Set

import polars as pl

from itemfair.data.checks.measures import refuse_id
from itemfair.data.checks.sample import check_copies, check_group_sizes, check_weights
from itemfair.data.checks.suspects import check_items, refuse_shifted_coding
from itemfair.data.checks.totals import refuse_total_as_covariate, refuse_totals_as_items
from itemfair.data.checks.traits import refuse_several_traits
from itemfair.data.checks.versions import refuse_other_keys
from itemfair.data.names import fold
from itemfair.data.reading.column import Column
from itemfair.data.scoring.key import VERSION_HEADINGS
from itemfair.data.study import Study
from itemfair.messages import Notice
from itemfair.threads import one_thread


@one_thread()
def check_study(
    study: Study,
    read: Callable[..., Column],
    booklet: str | None,
    weights: str | None,
    as_is: Set[str],
    is_file: bool,
) -> list[Notice]:
    """`read` gives a column of the source for the study's people."""
    notices = check_copies(study, is_file, as_is)
    check_group_sizes(study, as_is)
    if weights is not None and weights not in as_is:
        check_weights(study, weights)
    if study.group not in as_is:
        refuse_shifted_coding(study.responses, study.groups, study.labels, study.group_columns)
    refuse_totals_as_items(study.responses, study.items, as_is)
    if study.answers is not None:
        partitions = {}
        for name in _possible_versions(study, booklet):
            column = read(name, as_labels=True)
            tally = column.tally()
            partitions[name] = tally.index, column.labels(tally.values)
        refuse_other_keys(study, partitions | {study.group: (study.groups, study.labels)}, as_is)
    if not study.scales:
        refuse_several_traits(study)
    for part in study.by_scale():
        notices += check_items(part.responses, part.items, part.groups, part.pretest, as_is)
    for covariate in study.covariates:
        if covariate.name not in as_is and not (column := read(covariate.name)).is_word.any():
            refuse_total_as_covariate(study, covariate.name, column.numbers)
            if covariate.levels is None:
                refuse_id(covariate.name, covariate.values)
    return notices


def _possible_versions(study: Study, booklet: str | None) -> list[str]:
    return [
        column.name
        for column in study.source.columns
        if column.name == booklet
        or (
            any(word in fold(column.name) for word in (*VERSION_HEADINGS, "idbook", "bookid"))
            and (column.dtype.is_integer() or column.dtype == pl.String)
        )
    ]
