"""Which columns are the items, and by what rules they are scored."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from itemfair.data.names import fold, listing, select
from itemfair.data.reading.codes import Declared
from itemfair.data.reading.strings import split_strings, string_length
from itemfair.data.reading.table import Table
from itemfair.data.scoring.iea import iea_items, iea_rules
from itemfair.data.scoring.key import KeyEntry, join_key, key_entries, open_key
from itemfair.data.scoring.rules import REASONS, Rules
from itemfair.data.scoring.sets import (
    ItemSets,
    check_scales,
    open_item_file,
    read_sets,
    sets_in_table,
)
from itemfair.errors import InputError, choose, concerning
from itemfair.messages import Notice, info, opt

_MOST_STRINGS = 12


class ScoringPlan(NamedTuple):
    """The `table` has a column for each of the `items`, which include the `pretest` ones."""

    table: Table
    items: list[str]
    pretest: list[str]
    rules: Rules
    scales: ItemSets
    bundles: ItemSets
    notices: list[Notice]


def plan_scoring(
    table: Table, long_items: list[str], booklet: str | None, options: Mapping[str, Any]
) -> ScoringPlan:
    passed_over: list[str] = []
    names = long_items
    if options["items"] is not None:
        names = select("items", options["items"], table.columns, passed_over)
    with concerning("key", given := options["key"]):
        opened, parts = open_key(given, options["encoding"]), dict[str, list[str]]()

    item_file = open_item_file(options["scales"], options["encoding"])

    def sets(heading: str, among: Sequence[str]) -> ItemSets:
        if heading == "scale" and options["scales"] is not None and item_file is None:
            return read_sets("scales", options["scales"], among)
        files = (each for each in (item_file, opened) if isinstance(each, Table))
        return next(filter(None, (sets_in_table(each, heading, among) for each in files)), {})

    if not names:
        names = [*dict.fromkeys(i for own in sets("scale", table.columns).values() for i in own)]
    # Ahead of its columns, the option is read for this one word.
    may_end_early = "trailing" in fold(options["not_reached"])
    lengths = {} if long_items else _strings(table, names, options, may_end_early)
    n_items, entries = sum(lengths.values()) or len(names), list[KeyEntry]()
    if given is not None:
        with concerning("key", given):
            entries = key_entries(opened, table.columns, n_items, booklet)
    if lengths and not _keys_whole_cells(entries, names):
        keyed = [*dict.fromkeys(entry.item for entry in entries if isinstance(entry.item, str))]
        table, parts = split_strings(
            table, lengths, keyed if len(keyed) == n_items else None, may_end_early
        )
        names = [item for own in parts.values() for item in own]
    scales, bundles = sets("scale", table.columns), sets("bundle", table.columns)
    with concerning("key", given):
        # A file may list the items' scales or bundles, and no answers.
        listed = isinstance(opened, Table) and (scales or bundles)
        key = (
            join_key(entries, table.columns, names)
            if entries or not (given is None or listed)
            else {}
        )

    pretest, reverse, as_is = (
        select(k, options[k], table.columns) for k in ("pretest", "reverse", "as_is")
    )
    declared = {option: _declared(option, options, table, parts) for option in (*REASONS, "order")}
    order = declared.pop("order")
    rules = Rules(declared, order, key, reverse, frozenset(as_is))
    notices: list[Notice] = []
    if options["scoring"] is not None:
        choose("scoring", options["scoring"], ["iea"])
        names, notices = iea_items(table, names)
        rules = iea_rules(table, [*names, *pretest], rules)
    if options["distractors"] and any(None not in own for own in key.values()):
        raise InputError(
            f"{opt('distractors')} needs one key, as versions letter their options differently.",
            f"Take one version at a time with {opt('where=')}, and give its key alone.",
        )
    items = list(dict.fromkeys([*(names or key), *pretest]))
    scales = check_scales(scales, items, pretest) if scales or item_file else {}
    bundles = {
        name: kept for name, own in bundles.items() if (kept := [i for i in own if i in items])
    }
    notices = other_case("items", passed_over, items) + notices
    if len(scales) > 1:
        sizes = listing((f"{name} ({len(own)})" for name, own in scales.items()), 50)
        notices.append(
            info(
                "scales",
                f"The items form {len(scales)} scales, each with its own trait: {sizes}.",
                scales=scales,
            )
        )
    return ScoringPlan(table, items, pretest, rules, scales, bundles, notices)


def other_case(option: str, passed_over: Sequence[str], taken: Sequence[str]) -> list[Notice]:
    names = [name for name in dict.fromkeys(passed_over) if name not in taken]
    text = f"Not among the {option}, as the pattern has another letter case: {listing(names)}."
    return [info("other_case", text, option=option, columns=names)] * bool(names)


def _declared(
    option: str, options: Mapping[str, Any], table: Table, parts: Mapping[str, list[str]]
) -> Declared:
    """What is said of a column of strings holds for its `parts`."""
    return Declared.parse(option, options[option], [*table.columns, *parts], parts)


def _strings(
    table: Table, names: Sequence[str], options: Mapping[str, Any], may_end_early: bool
) -> dict[str, int]:
    """The length of each column's strings, if all of a few columns may be strings of answers."""
    lengths, has_key = {}, options["key"] is not None
    for name in names if len(names) <= _MOST_STRINGS and options["scoring"] is None else ():
        lengths[name] = string_length(table, name, has_key=has_key, may_end_early=may_end_early)
        if not lengths[name]:
            return {}
    return lengths


def _keys_whole_cells(entries: Sequence[KeyEntry], names: Sequence[str]) -> bool:
    keyed = {entry.item for entry in entries}
    return keyed == set(range(len(names))) or not set(map(fold, keyed)).isdisjoint(map(fold, names))
