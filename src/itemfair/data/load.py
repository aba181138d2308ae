"""From a file or a frame to a checked `Study`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.checks.codes import unused_codes
from itemfair.data.checks.roles import check_roles
from itemfair.data.checks.study import check_study
from itemfair.data.counts import count_groups, count_missing_codes, count_units
from itemfair.data.names import entries, fold, listing, people, select, select_one
from itemfair.data.people.covariates import read_covariate
from itemfair.data.people.crossing import JOINT, crossed
from itemfair.data.people.design import build_design, find_design, number_units, with_persons
from itemfair.data.people.groups import left_out
from itemfair.data.people.sample import choose_people, number_persons, refuse_empty_group
from itemfair.data.reading.column import Column
from itemfair.data.reading.layout import identities, read_people
from itemfair.data.reading.readers import as_path
from itemfair.data.reading.table import Table
from itemfair.data.scoring.distractors import with_distractors
from itemfair.data.scoring.item import Item, collect
from itemfair.data.scoring.items import score_items
from itemfair.data.scoring.key import key_file, takers_by_version
from itemfair.data.scoring.plan import other_case, plan_scoring
from itemfair.data.scoring.rules import Rules
from itemfair.data.scoring.sets import sets_file
from itemfair.data.scoring.unanswered import check_link, find_absent, settle
from itemfair.data.source import as_json, content_hash, file_hash, other_columns
from itemfair.data.study import Source, Study
from itemfair.messages import Notice, info


def load_study(source: Any, options: Mapping[str, Any]) -> Study:
    """`options` holds every option of `itemfair.load`, with None for one that is not given."""
    given = SimpleNamespace(**options)
    files = {"source": as_path(source), "background": as_path(given.background)}
    files |= {"key": key_file(given.key), "scales": sets_file(given.scales)}
    paths = {name: path for name, path in files.items() if path}
    table, id, long_items = read_people(source, paths, options)

    grouping = select("group", given.group, table.columns) or [
        select_one("group", "", table.columns)
    ]
    group = JOINT.join(grouping)
    booklet = None if given.booklet is None else select_one("booklet", given.booklet, table.columns)
    table, names, pretest, rules, scales, bundles, planned = plan_scoring(
        table, long_items, booklet, options
    )
    passed_over: list[str] = []
    covariates = select("covariates", given.covariates, table.columns, passed_over)
    categorical = select("categorical", given.categorical, table.columns)
    design_columns = find_design(table.columns, options)
    roles: Any = {"group": grouping, "id": [id], "covariates": covariates, "booklet": [booklet]}
    check_roles(names, pretest, roles, categorical, rules, design_columns)

    labels = [*grouping, booklet, design_columns.strata, design_columns.cluster]
    # A group may be called NA.
    typed = [fold(each) for each in entries(given.focal) + entries(given.reference)]
    named = dict.fromkeys(
        grouping, (*typed, *(part for each in typed for part in re.split("[,|/]", each) if part))
    )
    read = _reader(table, rules, labels, named, grouping)
    rows, groups = choose_people(table, read, options, id, design_columns.weights, group)
    check = [info("read", f"Read {people(table.n_rows)} from {table.name}.", rows=table.n_rows)]
    check += [*table.notices, *groups.notices]
    items, members = [collect(table, name, rows, rules) for name in names], groups.index
    if (absent := find_absent(items, rules)).any():
        check.append(left_out("no_answer", absent.sum(), "who answered no item, as absent"))
        rows, members = rows[~absent], members[~absent]
        refuse_empty_group(group, groups.labels, members)
        for item in items:
            item.leave_out(absent)

    def read_rows(name: str, as_labels: bool = False) -> Column:
        return read(name, as_labels).take(rows)

    forms = None if booklet is None else read_rows(booklet)
    booklets = None if forms is None else number_units(forms)
    scores = score_items(items, rules, takers_by_version(rules.key, forms), scales.values())
    responses, unanswered = settle(scores.cells, names, members, booklets, rules)
    persons = None if id is None else number_persons(identities(table, id).gather(rows))
    check += [count_groups(group, groups.labels, members, persons), *planned, *scores.notices]
    check += [*_missing_codes(items, members), *unanswered, *unused_codes(table, items, rules)]
    if booklets is not None:
        check.append(count_units("booklets", str(booklet), booklets))
    if pretest:
        text = f"Tested, but out of the score as pretest items: {listing(pretest, 50)}."
        check.append(info("pretest", text, pretest))
    check += check_link(responses, names, members, groups.labels)

    treated = [
        read_covariate(
            read_rows, name, categorical=name in categorical, is_real=rules.has_real_values(name)
        )
        for name in covariates
    ]
    read_whole = (
        read if table.whole is None else _reader(table.whole, rules, labels, named, grouping)
    )
    design, about_design = build_design(design_columns, read_rows, read_whole, rules.as_is)
    if persons is not None:
        design = with_persons(design, persons, str(id), design_columns)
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
        pretest=tuple(pretest),
        booklets=booklets,
        answers=scores.answers,
        id=id,
        own_points=scores.points,
        scale_tops=scores.tops,
        scales={name: tuple(own) for name, own in scales.items()},
        bundles={name: tuple(own) for name, own in bundles.items()},
        persons=persons,
        notices=tuple(check),
    )
    as_is = {*rules.as_is, *[group] * (set(grouping) <= rules.as_is)}
    check += check_study(study, read_rows, booklet, design_columns.weights, as_is, table.is_file)
    check += [notice for _, own in treated for notice in own]
    check += other_case("covariates", passed_over, covariates)
    study = replace(study, notices=(*check, *about_design))
    if given.distractors:
        study = with_distractors(study)
    if "source" in paths:
        return study
    return replace(study, source=replace(study.source, sha256=content_hash(study)))


def _reader(
    table: Table,
    rules: Rules,
    labels: Sequence[str | None],
    named: Mapping[str, Sequence[str]],
    grouping: Sequence[str],
) -> Callable[..., Column]:
    """Reads a column that is no item, once, with its missing codes as blanks."""

    @cache
    def read_once(name: str, as_labels: bool) -> Column:
        if len(grouping) > 1 and name == JOINT.join(grouping):
            return crossed(grouping, lambda part: read_once(part, True))
        column = table.column(name, named.get(name, ()), as_labels=as_labels)
        return column.without(rules.declared["missing"].codes(name, is_item=False))

    return lambda name, as_labels=False: read_once(name, as_labels or name in labels)


def _missing_codes(items: Sequence[Item], members: Ints) -> list[Notice]:
    by_group: dict[str, Any] = {}
    for code, holders in (pair for item in items for pair in item.coded.items()):
        counts = np.bincount(members[holders], minlength=int(members.max()) + 1)
        by_group[code] = by_group.get(code, 0) + counts
    return count_missing_codes(by_group)
