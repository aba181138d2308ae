"""From a file or a frame to a checked `Study`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from itemfair.data.checks.roles import check_roles
from itemfair.data.checks.suspects import check_items, refuse_shifted_coding
from itemfair.data.names import Names, counted, entries, fold, listing, people, select, select_one
from itemfair.data.people.covariates import read_covariate
from itemfair.data.people.design import (
    build_design,
    find_design,
    number_units,
)
from itemfair.data.people.sample import choose_people, group_sizes
from itemfair.data.reading.codes import Declared
from itemfair.data.reading.column import Column
from itemfair.data.reading.layout import as_labels, read_people
from itemfair.data.reading.readers import as_path
from itemfair.data.scoring.distractors import with_distractors
from itemfair.data.scoring.items import Rules, score_items
from itemfair.data.scoring.key import key_file, read_key
from itemfair.data.scoring.unanswered import check_link, settle
from itemfair.data.source import as_json, content_hash, file_hash, other_columns
from itemfair.data.study import Source, Study


def load(
    source: Any,
    *,
    items: Names | None = None,
    group: str,
    focal: Any = None,
    reference: Any = None,
    covariates: Names | None = None,
    categorical: Names | None = None,
    where: str | Mapping[str, Any] | None = None,
    key: Any = None,
    order: Any = None,
    reverse: Names | None = None,
    missing: Any = None,
    omitted: Any = None,
    not_reached: Any = None,
    pretest: Names | None = None,
    distractors: bool | None = None,
    booklet: str | None = None,
    id: str | None = None,
    background: Any = None,
    long: Names | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    weights: str | None = None,
    strata: str | None = None,
    cluster: str | None = None,
    replicates: Names | None = None,
    replicate_method: str | None = None,
    fay: float | None = None,
) -> Study:
    """Read, score and check the answers of two or more groups. Print the study to see how.

    Args:
        source: A CSV, TSV, Excel, SPSS, Stata, SAS or Parquet file, or a pandas or polars frame.
        items: Names, a pattern such as "M0*", or a range "Q1:Q25". By default, the items of the key
            or of a long file.
        group: The column that holds the groups.
        focal: The focal group's label or code, or a list of several.
        reference: The reference group. With two labels, either this or `focal` is enough.
        covariates: Background columns. Text and labelled columns are categorical.
        categorical: Covariates whose numbers stand for categories.
        where: A row filter: "grade = 8 and age >= 13", or {"grade": [7, 8]}.
        key: A file or frame with the columns item and key, a dictionary, or answers in item order.
        order: Answers from lowest to highest, as a list or as a dictionary by item.
        reverse: Items whose scale runs the other way.
        missing: Codes that get no score: a list for the items, or a dictionary by column.
        omitted: Codes that score 0, in the same forms. "blank" stands for empty cells.
        not_reached: Codes for items not reached, or "trailing" for all after the last answer.
        pretest: Items that are tested but stay out of the score.
        distractors: Also test each wrong option of the items that have a key.
        booklet: The column that says which form a person took.
        id: The column that tells people apart.
        background: A second file or frame, joined on `id`.
        long: For a file with a row an answer, the item column and the answer column.
        sheet: The Excel sheet, where several hold data.
        encoding: The text encoding, where it is not UTF-8.
        decimal: The decimal mark, where the file leaves it in doubt.
        weights: The column of sampling weights.
        strata: The column of sampling strata.
        cluster: The column of primary sampling units.
        replicates: "timss", "pisa", or the columns of replicate weights.
        replicate_method: How those columns were made: jk1, jk2, brr, bootstrap or sdr.
        fay: Fay's factor of balanced repeated replicates.

    Raises:
        InputError: If the data or an option is wrong or in doubt. The message gives the remedy.
    """
    options = {name: value for name, value in locals().items() if value is not None}
    files = {"source": as_path(source), "background": as_path(background), "key": key_file(key)}
    paths = {option: path for option, path in files.items() if path}
    table, id, long_items = read_people(
        source, background, paths, group, id, long, sheet, encoding, decimal
    )
    columns = table.columns

    group = select_one("group", group, columns)
    names = select("items", items, columns) if items is not None else long_items
    right = {} if key is None else read_key(key, columns, names, encoding)
    pretest = select("pretest", pretest, columns)
    names = list(dict.fromkeys([*(names or right), *pretest]))
    declared = {
        option: Declared.parse(option, given, columns)
        for option, given in (
            ("missing", missing),
            ("omitted", omitted),
            ("not_reached", not_reached),
        )
    }
    rules = Rules(
        declared,
        Declared.parse("order", order, columns),
        right,
        select("reverse", reverse, columns),
    )
    covariates = select("covariates", covariates, columns)
    categorical = select("categorical", categorical, columns)
    booklet = None if booklet is None else select_one("booklet", booklet, columns)
    design_columns = find_design(
        columns,
        weights=weights,
        strata=strata,
        cluster=cluster,
        replicates=replicates,
        method=replicate_method,
        fay=fay,
    )
    roles: dict[str, Sequence[str | None]] = {
        "group": [group],
        "id": [id],
        "covariates": covariates,
        "booklet": [booklet],
    }
    check_roles(names, pretest, roles, categorical, rules, design_columns)

    units = (booklet, design_columns.strata, design_columns.cluster)

    @cache
    def read(name: str) -> Column:
        # A group may be called NA.
        keep = map(fold, [*entries(focal), *entries(reference)]) if name == group else ()
        column = table.column(name, keep).without(declared["missing"].codes(name, is_item=False))
        return as_labels(table, column) if name in units else column

    rows, groups = choose_people(
        table, read, where, id, design_columns.weights, group, focal, reference
    )
    check = [f"Read {people(table.n_rows)} from {table.name}.", *table.notes, *groups.notes]
    scores = score_items(table, names, rows, rules)
    booklets = None if booklet is None else number_units(read(booklet).take(rows))
    responses, unanswered = settle(scores.cells, names, groups.index, booklets, rules)
    members, answers = groups.index, scores.answers
    if responses.min() < 0 and not (answered := responses.max(axis=1) >= 0).all():
        check.append(f"Left out {people((~answered).sum())} with no score on any item.")
        rows, responses, members = rows[answered], responses[answered], members[answered]
        booklets = None if booklet is None else number_units(read(booklet).take(rows))
        answers = answers and replace(answers, codes=answers.codes[answered])
    check += [group_sizes(group, groups.labels, members), *scores.notes, *unanswered]
    if booklets is not None:
        check.append(f"{booklet} gives {counted(booklets.max() + 1, 'booklet')}.")
    if pretest:
        check.append(f"Tested, but out of the score as pretest items: {listing(pretest, 50)}.")
    check += check_link(responses, names, members, groups.labels)
    refuse_shifted_coding(responses, members, groups.labels)
    check += check_items(responses, names, members, pretest)

    treated = [
        read_covariate(
            read(name).take(rows),
            categorical=name in categorical,
            has_no_codes=declared["missing"].by_column.get(name) == [],
        )
        for name in covariates
    ]
    design, design_notes = build_design(design_columns, lambda name: read(name).take(rows))
    hashes = {option: file_hash(path) for option, path in paths.items()}
    study = Study(
        items=tuple(names),
        responses=responses,
        max_scores=np.maximum(responses.max(axis=0), 1).astype(np.int64),
        group=group,
        labels=groups.labels,
        groups=members,
        rows=rows,
        source=Source(
            name=table.name,
            sha256=hashes.pop("source", ""),
            n_rows=table.n_rows,
            columns=other_columns(table, names, id, read, covariates),
            paths=tuple(str(path.resolve()) for path in paths.values()),
            options={
                name: as_json(paths.get(name, value))
                for name, value in options.items()
                if name != "source"
            },
            other_sha256=hashes,
        ),
        covariates=tuple(covariate for covariate, _ in treated),
        design=design,
        check=(*check, *(sentence for _, sentence in treated), *design_notes),
        pretest=tuple(pretest),
        booklets=booklets,
        answers=answers,
        id=id,
    )
    if distractors:
        study = with_distractors(study)
    return (
        study
        if "source" in paths
        else replace(study, source=replace(study.source, sha256=content_hash(study)))
    )
