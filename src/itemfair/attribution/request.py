"""The options of `itemfair.analyze` that concern the tests, once checked."""

from collections.abc import Mapping
from dataclasses import dataclass

from itemfair.data.names import Names


@dataclass(frozen=True, kw_only=True)
class Request:
    anchors: Names | None
    alpha: float
    cut_score: float | None
    bundles: Mapping[str, list[str]] | None

    @property
    def selected_at(self) -> float | None:
        """The level at which purification chooses the anchors, unless they are given."""
        return self.alpha if self.anchors is None else None
