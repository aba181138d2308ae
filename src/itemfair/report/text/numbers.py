"""Numbers as they stand in a sentence or a cell."""

import math
from collections.abc import Mapping
from typing import Any

import polars as pl

from itemfair.report.blocks import Grid
from itemfair.stats.pvalues import ADJUSTMENTS


def format_number(value: float | None, spec: str = "z.2f") -> str:
    return "" if value is None or math.isnan(value) else format(value, spec)


def frame_grid(frame: pl.DataFrame) -> Grid:
    rows = [
        [format_number(v, ".3f") if isinstance(v, float) else str(v or "") for v in row]
        for row in frame.iter_rows()
    ]
    return Grid(frame.columns, rows, [each.name for each in frame if each.dtype.is_numeric()])


def format_p(p: float | None) -> str:
    return "<.001" if p is not None and p < 0.001 else format_number(p, ".3f").removeprefix("0")


def describe_size(settings: Mapping[str, Any]) -> str:
    """A sentence to follow the one on the level, if size counts too."""
    least = settings.get("negligible")
    return f" A difference of less than {least:g} logits is negligible." if least else ""


def state_p(settings: Mapping[str, Any], p: float) -> str:
    name = "p" if settings["adjust"] == "none" else "adjusted p"
    return f"{name} < .001" if p < 0.001 else f"{name} = {format_p(p)}"


def describe_level(settings: Mapping[str, Any]) -> str:
    level = f"{settings['alpha']:g}".removeprefix("0")
    return f"{ADJUSTMENTS[settings['adjust']]} p < {level}"
