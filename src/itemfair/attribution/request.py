"""The options of `itemfair.analyze` that concern the tests, once checked."""

from dataclasses import dataclass

from itemfair.data.names import Names


@dataclass(frozen=True, kw_only=True)
class Request:
    anchors: Names | None
    alpha: float
    cut_score: float | None
