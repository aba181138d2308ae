"""From the steps in which most methods count scores to the points of the user's own file."""

from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from itemfair.arrays import Floats
from itemfair.data.names import listing
from itemfair.data.study import Study
from itemfair.detection.method import Curves, Method
from itemfair.messages import Notice, opt, warning
from itemfair.results.figures import Profiles


def table_in_points(
    study: Study, method: Method, curves: Curves, table: pl.DataFrame
) -> pl.DataFrame:
    columns = [table[name] * study.steps for name in method.in_steps if name in table.columns]
    if "crossing_score" in table.columns and (axis := _axis(study, curves)):
        columns.append(table["crossing_score"] * axis[0] + axis[1])
    return table.with_columns(columns)


def profiles_in_points(study: Study, curves: Curves, profiles: Profiles) -> Profiles:
    lowest, steps = study.points[:, :1, None], study.steps[:, None, None]
    bands, dots = profiles.bands, profiles.dots
    profiles = replace(
        profiles,
        lines=lowest + steps * profiles.lines,
        bands=None if bands is None else lowest + steps * bands,
        dots=None if dots is None else np.array([dots[0], lowest + steps * dots[1]]),
    )
    if curves.summed is None:
        return profiles
    if (axis := _axis(study, curves)) is None:
        return replace(profiles, axis=f"steps in the {profiles.axis}")
    (step, starts), dots = axis, profiles.dots
    dots = None if dots is None else np.array([step * dots[0], dots[1]])
    return replace(profiles, points=step * profiles.points, dots=dots, starts=starts)


def uneven_steps(study: Study) -> list[Notice]:
    """For a method that takes an item's scores as evenly spaced."""
    rises = np.diff(study.points) - study.steps[:, None]
    used = np.arange(rises.shape[1]) < study.max_scores[:, None]
    items = list(compress(study.items, np.abs(rises * used).max(axis=1) > 1e-9))
    text = (
        f"The points of {listing(items)} are unevenly spaced, and this method takes every step as "
        f"their mean. {opt('method', 'latent')} uses the points themselves."
    )
    return [warning("uneven_points", text, items)] * bool(items)


def _axis(study: Study, curves: Curves) -> tuple[float, Floats] | None:
    """The points in a step of the matching score, and each item's lowest such score in points."""
    if curves.summed is None or np.ptp(study.steps) > 1e-9:
        return None
    lowest = study.points[:, 0]
    others = lowest @ curves.summed - lowest * curves.summed
    return float(study.steps[0]), others + lowest * curves.counts_the_item
