"""From a file or a frame to a checked `Study`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from itemfair.data.checks.roles import check_roles
from itemfair.data.checks.suspects import check_items, refuse_shifted_coding
from itemfair.data.names import entries, fold, listing, people, select, select_one
from itemfair.data.people.covariates import read_covariate
from itemfair.data.people.design import build_design, count_units, find_design, number_units
from itemfair.data.people.groups import left_out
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
from itemfair.errors import concerning
from itemfair.messages import info


def load_study(source: Any, options: Mapping[str, Any]) -> Study:
    """`options` holds every option of `itemfair.load`, with None for one that is not given."""
    given = SimpleNamespace(**options)
    files = {"source": as_path(source), "background": as_path(given.background)}
    paths = {name: path for name, path in (files | {"key": key_file(given.key)}).items() if path}
    table, id, long_items = read_people(source, paths, options)

    columns = table.columns
    group = select_one("group", given.group, columns)
    names = long_items if given.items is None else select("items", given.items, columns)
    with concerning("key", given.key):
        right = {} if given.key is None else read_key(given.key, columns, names, given.encoding)
    pretest, reverse, covariates, categorical = (
        select(option, options[option], columns)
        for option in ("pretest", "reverse", "covariates", "categorical")
    )
    names = list(dict.fromkeys([*(names or right), *pretest]))
    reasons = ("missing", "omitted", "not_reached")
    declared = {option: Declared.parse(option, options[option], columns) for option in reasons}
    rules = Rules(declared, Declared.parse("order", given.order, columns), right, reverse)
    booklet = None if given.booklet is None else select_one("booklet", given.booklet, columns)
    design_columns = find_design(columns, options)
    roles: Any = {"group": [group], "id": [id], "covariates": covariates, "booklet": [booklet]}
    check_roles(names, pretest, roles, categorical, rules, design_columns)

    units = (booklet, design_columns.strata, design_columns.cluster)

    @cache
    def read(name: str) -> Column:
        # A group may be called NA.
        keep = map(fold, entries(given.focal) + entries(given.reference)) if name == group else ()
        column = table.column(name, keep).without(declared["missing"].codes(name, is_item=False))
        return as_labels(table, column) if name in units else column

    rows, groups = choose_people(table, read, options, id, design_columns.weights, group)
    check = [info("read", f"Read {people(table.n_rows)} from {table.name}.", rows=table.n_rows)]
    check += [*table.notices, *groups.notices]
    scores = score_items(table, names, rows, rules)
    booklets = None if booklet is None else number_units(read(booklet).take(rows))
    responses, unanswered = settle(scores.cells, names, groups.index, booklets, rules)
    members, answers = groups.index, scores.answers
    if responses.min() < 0 and not (answered := responses.max(axis=1) >= 0).all():
        check.append(left_out("no_answer", (~answered).sum(), "with no score on any item"))
        rows, responses, members = rows[answered], responses[answered], members[answered]
        booklets = None if booklet is None else number_units(read(booklet).take(rows))
        answers = answers and replace(answers, codes=answers.codes[answered])
    check += [group_sizes(group, groups.labels, members), *scores.notices, *unanswered]
    if booklets is not None:
        check.append(count_units(str(booklet), booklets, "booklet", "booklets"))
    if pretest:
        text = f"Tested, but out of the score as pretest items: {listing(pretest, 50)}."
        check.append(info("pretest", text, pretest))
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
    design, design_notices = build_design(design_columns, lambda name: read(name).take(rows))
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
            options={k: as_json(paths.get(k, v)) for k, v in options.items() if v is not None},
            other_sha256=hashes,
        ),
        covariates=tuple(covariate for covariate, _ in treated),
        design=design,
        notices=(*check, *(notice for _, notice in treated), *design_notices),
        pretest=tuple(pretest),
        booklets=booklets,
        answers=answers,
        id=id,
    )
    if given.distractors:
        study = with_distractors(study)
    if "source" in paths:
        return study
    return replace(study, source=replace(study.source, sha256=content_hash(study)))
