"""Named sets of items, such as scales and bundles, from an option or from a column of a file."""

from collections.abc import Mapping, Sequence
from typing import Any

from itemfair.data.names import entries, fold, listing, select, tidy
from itemfair.data.reading.codes import cell_text
from itemfair.data.reading.readers import read_table
from itemfair.data.reading.table import Table
from itemfair.data.scoring.key import ITEM_HEADINGS, key_file
from itemfair.errors import InputError, concerning, opt

ItemSets = dict[str, list[str]]


def sets_file(given: object) -> Any:
    """The path that an option names in place of sets, also as the one entry of a list."""
    only = given[0] if isinstance(given, list) and len(given) == 1 else given
    return None if isinstance(only, str) and "=" in only else key_file(only)


def open_item_file(given: Any, encoding: str | None) -> Table | None:
    """The table that `scales` names, if it names a file or is a frame."""
    if not ((path := sets_file(given)) or hasattr(given, "columns")):
        return None
    with concerning("scales", given):
        table = read_table(path or given, [*ITEM_HEADINGS, "scale"], encoding=encoding)
    headings = set(map(fold, table.columns))
    if "scale" not in headings or headings.isdisjoint(ITEM_HEADINGS):
        raise InputError(
            f"{opt('scales')}: {table.name} has the columns {listing(table.columns)}.",
            "It needs the columns item and scale.",
        )
    return table


def read_sets(option: str, given: Any, items: Sequence[str]) -> ItemSets:
    """From a dictionary, or from texts such as algebra=Q1:Q5."""
    named: list[tuple[object, object]] = []
    if isinstance(given, Mapping):
        named += given.items()
    else:
        named += [str(entry).partition("=")[::2] for entry in entries(given)]
    members: ItemSets = {}
    for name, own in named:
        chosen = select(option, own or None, items)
        if not tidy(name) or not chosen or tidy(name) in members:
            raise InputError(
                f"{opt(option)}: {name!r} needs a name of its own and items.",
                "Write algebra=Q1:Q5.",
                name,
            )
        members[tidy(name)] = chosen
    if not members:
        raise InputError(
            f"{opt(option)} names no {option.removesuffix('s')}.", "Name some, or leave it out."
        )
    return members


def sets_in_table(table: Table, heading: str, items: Sequence[str]) -> ItemSets:
    """By the column of that `heading`. The table may list other items too, as a bank does."""
    named = {fold(name): name for name in table.columns}
    of_items = next((named[each] for each in ITEM_HEADINGS if each in named), None)
    if of_items is None or heading not in named:
        return {}
    known, spellings = {fold(item): item for item in items}, dict[str, str]()
    sets: dict[str, dict[str, None]] = {}
    for cells in zip(table.series(of_items), table.series(named[heading]), strict=True):
        name, label = (tidy(cell_text(cell)) for cell in cells)
        if label and (item := name if name in items else known.get(fold(name))):
            sets.setdefault(spellings.setdefault(fold(label), label), {})[item] = None
    return {label: list(own) for label, own in sets.items()}


def check_scales(scales: ItemSets, items: Sequence[str], pretest: Sequence[str]) -> ItemSets:
    """The scales among the `items`, each of which must be in exactly one."""
    scales = {name: [item for item in items if item in own] for name, own in scales.items()}
    homes = {item: [name for name, own in scales.items() if item in own] for item in items}
    if loose := [item for item, own in homes.items() if not own]:
        raise InputError(
            f"{opt('scales')} has no scale for {listing(loose)}.",
            f"Give each item one, or leave those out of {opt('items=')}.",
            loose,
        )
    for item, own in homes.items():
        if len(own) > 1:
            raise InputError(
                f"{opt('scales')} puts {item} in {' and '.join(own)}.", "Keep one.", item
            )
    if idle := [name for name, own in scales.items() if own and set(own) <= set(pretest)]:
        raise InputError(
            f"{opt('scales')}: {listing(idle)} has only pretest items.",
            "Add items that count.",
            idle,
        )
    return {name: own for name, own in scales.items() if own}
