"""What `itemfair.analyze` asks of a procedure."""

from collections.abc import Mapping
from dataclasses import dataclass

from itemfair.data.names import Names


@dataclass(frozen=True)
class Request:
    """`bundles` holds each bundle's items."""

    procedure: str = "latent"
    anchors: Names | None = None
    adjust: str | None = None
    alpha: float = 0.05
    cut_score: float | None = None
    bundles: Mapping[str, list[str]] | None = None
    negligible: float | None = None
