"""Which columns are the items, and by what rules they are scored."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from itemfair.data.names import fold, listing, select
from itemfair.data.reading.codes import Declared
from itemfair.data.reading.strings import split_strings, string_length
from itemfair.data.reading.table import Table
from itemfair.data.scoring.iea import iea_items, iea_rules
from itemfair.data.scoring.key import KeyEntry, join_key, key_entries
from itemfair.data.scoring.rules import REASONS, Rules
from itemfair.errors import InputError, choose, concerning
from itemfair.messages import Notice, info, opt

_MOST_STRINGS = 12


class ScoringPlan(NamedTuple):
    """The `table` has a column for each of the `items`, which include the `pretest` ones."""

    table: Table
    items: list[str]
    pretest: list[str]
    rules: Rules
    notices: list[Notice]


def plan_scoring(
    table: Table, long_items: list[str], booklet: str | None, options: Mapping[str, Any]
) -> ScoringPlan:
    passed_over: list[str] = []
    names = long_items
    if options["items"] is not None:
        names = select("items", options["items"], table.columns, passed_over)
    given, parts = options["key"], dict[str, list[str]]()
    # Ahead of its columns, the option is read for this one word.
    may_end_early = "trailing" in fold(options["not_reached"])
    lengths = {} if long_items else _strings(table, names, options, may_end_early)
    n_items, entries = sum(lengths.values()) or len(names), list[KeyEntry]()
    if given is not None:
        with concerning("key", given):
            entries = key_entries(given, table.columns, n_items, booklet, options["encoding"])
    if lengths and not _keys_whole_cells(entries, names):
        keyed = [*dict.fromkeys(entry.item for entry in entries if isinstance(entry.item, str))]
        table, parts = split_strings(
            table, lengths, keyed if len(keyed) == n_items else None, may_end_early
        )
        names = [item for own in parts.values() for item in own]
    with concerning("key", given):
        key = {} if given is None else join_key(entries, table.columns, names)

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
    return ScoringPlan(
        table, items, pretest, rules, other_case("items", passed_over, items) + notices
    )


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
