"""What the items say and what they cover, for a report."""

from collections.abc import Mapping, Sequence
from typing import Any

from itemfair.data.names import fold, listing
from itemfair.data.reading.codes import cell_text
from itemfair.data.reading.readers import read_table
from itemfair.errors import InputError, concerning, opt

ItemText = dict[str, dict[str, str]]
"""For each heading, such as "text" or "area", its entry for each item that has one."""


def read_item_text(source: Any, items: Sequence[str]) -> ItemText:
    """Read a dictionary of texts, or a file or frame with the column item and any others.

    It may come from an item bank, and so list other items too.
    """
    if source is None:
        return {}
    if isinstance(source, Mapping):
        columns: dict[str, list[Any]] = {"item": list(source), "text": list(source.values())}
    else:
        with concerning("item_text", source):
            table = read_table(source, ["item"])
        columns = {name: table.series(name).to_list() for name in table.columns}
    heading = next((name for name in columns if fold(name) == "item"), None)
    if heading is None or len(columns) < 2:
        raise InputError(
            f"{opt('item_text')} has the columns {listing(columns)}.",
            "It needs the column item, and one or more such as text or area.",
        )
    names = [cell_text(cell).strip() for cell in columns.pop(heading)]
    known = {fold(item): item for item in items}
    rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if (item := name if name in items else known.get(fold(name))) is None:
            continue
        if item in rows:
            raise InputError(f"{opt('item_text')} lists {item} twice.", "Keep one row for it.")
        rows[item] = row
    if not rows:
        raise InputError(
            f"{opt('item_text')} lists {listing(names, 5)}, and none of the items "
            f"({listing(items, 5)}).",
            "Use the names of the item columns.",
        )
    return {
        name: {item: text for item, row in rows.items() if (text := cell_text(cells[row]).strip())}
        for name, cells in columns.items()
    }
