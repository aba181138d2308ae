"""What the options of `load` say about scoring."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from itemfair.data.names import fold
from itemfair.data.reading.codes import BLANK, Code, Declared

NOT_GIVEN, BLANK_CELL, MISSING_CODE, OMITTED, NOT_REACHED = range(-1, -6, -1)
"""Why a cell has no score of its own. `unanswered.settle` turns each into `MISSING` or 0."""

REASONS = {"omitted": OMITTED, "not_reached": NOT_REACHED, "missing": MISSING_CODE}
MAX_SCORE = 100

Key = Mapping[str, Mapping[str | None, Sequence[str]]]
"""Each item's right answers by the version of the test, which is None for all versions."""


@dataclass(frozen=True)
class Rules:
    """`declared` holds the options missing, omitted and not_reached, by name.

    No check stops for a column that is `as_is`. People who omitted every item are absent, unless
    `omitting_is_taking_part`.
    """

    declared: Mapping[str, Declared]
    order: Declared
    key: Key
    reverse: Sequence[str]
    as_is: Set[str]
    omitting_is_taking_part: bool = False

    def blank_means(self, item: str) -> int:
        for option in ("omitted", "not_reached"):
            if BLANK in self.declared[option].codes(item, is_item=True):
                return REASONS[option]
        return BLANK_CELL

    def codes(self, item: str) -> list[Code]:
        """All that are declared to be no answer."""
        return [code for each in self.declared.values() for code in each.codes(item, is_item=True)]

    def order_of(self, item: str) -> list[object]:
        return self.order.by_column.get(item, self.order.bare)

    def has_real_values(self, column: str) -> bool:
        return column in self.as_is or self.declared["missing"].by_column.get(column) == []

    @property
    def trailing_is_not_reached(self) -> bool:
        return "trailing" in map(fold, self.declared["not_reached"].bare)
