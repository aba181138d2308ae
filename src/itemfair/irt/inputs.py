"""Check the arrays and frames that users hand to a calibration."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.checks.strays import stray_scores
from itemfair.data.names import listing, tidy
from itemfair.data.study import MISSING
from itemfair.errors import InputError, opt

MAX_SCORE = 50
MAX_ITEMS_FOR_FEW_PEOPLE = 200
BLANK_IT = "If it is a code for a missing answer, replace it with NaN or use itemfair.load."


def read_scores(source: Any) -> tuple[tuple[str, ...], Ints, int]:
    """Item names, scores from 0 with `MISSING` for blanks, and the code that stood for score 0."""
    items, values = _named_numbers(source)
    if len(items) > max(MAX_ITEMS_FOR_FEW_PEOPLE, 2 * len(values)):
        raise InputError(
            f"{opt('responses')} has {len(items):,} columns and only {len(values):,} rows.",
            "Give a row a person and a column an item.",
        )
    blank = np.isnan(values) if values.dtype.kind == "f" else None
    if blank is not None and blank.all():
        raise InputError("Every answer is missing.", "Give scores.")
    lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if lowest < 0 or highest > MAX_SCORE:
        wrong = (values < 0) | (values > MAX_SCORE)
        raise value_error(items, values, wrong, f"Scores run from 0 to {MAX_SCORE}. {BLANK_IT}")
    with np.errstate(invalid="ignore"):
        scores = values.astype(np.int8, order="C")
    if blank is not None and (wrong := (scores != values) & ~blank).any():
        raise value_error(items, values, wrong, "Scores must be whole numbers.")
    if highest > 2:
        _refuse_strays(items, values)
    scores -= int(lowest)
    if blank is not None:
        scores[blank] = MISSING
    return items, scores, int(lowest)


def value_error(
    items: Sequence[str], values: Floats | Ints, wrong: Mask, remedy: str
) -> InputError:
    row, column = divmod(int(wrong.argmax()), wrong.shape[1])
    value = float(values[row, column])
    return InputError(f"{items[column]} has the value {value:g} in row {row + 1:,}.", remedy, value)


def read_groups(source: Any, n_people: int) -> tuple[tuple[str, ...], Ints]:
    """The labels in sorted order, and each person's index among them."""
    values = _one_each("groups", source, n_people)
    if values.dtype.kind == "O":
        values = np.array([tidy(value) for value in values.tolist()])
    found, groups = np.unique(values, return_inverse=True)
    labels = tuple(str(label) for label in found)
    for index, label in enumerate(labels):
        if label.strip() in ("", "nan", "None", "<NA>"):
            row = np.argmax(groups == index) + 1
            raise InputError(
                f"{opt('groups')} is blank in row {row:,}.", "Leave out people with no group."
            )
    if 2 * len(labels) > n_people:
        raise InputError(
            f"{opt('groups')} has {len(labels):,} labels for {n_people:,} people.", "Merge some."
        )
    return labels, groups


def read_weights(source: Any, n_people: int) -> Floats:
    values = _one_each("weights", source, n_people)
    try:
        weights = values.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{opt('weights')} must be numbers: {error}.", "Give 0 or more."
        ) from error
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        raise value_error(["weights"], weights[:, None], wrong[:, None], "Give 0 or more.")
    return weights


def _one_each(option: str, source: Any, n_people: int) -> Any:
    values = np.asarray(source)
    if values.shape != (n_people,):
        given = repr(source) if values.ndim == 0 else f"an array of shape {values.shape}"
        raise InputError(
            f"{opt(option)} takes one value for each of {n_people:,} people, not {given}.",
            "Give one for each row.",
        )
    return values


def _named_numbers(source: Any) -> tuple[tuple[str, ...], Any]:
    try:
        frame = nw.from_native(source, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(str(error), "Give each item its own name.") from error
    if isinstance(frame, nw.DataFrame):
        if 0 in frame.shape:
            raise InputError("The frame is empty.", "Give a row a person and a column an item.")
        columns = [_numbers(column) for column in frame.iter_columns()]
        return tuple(tidy(name) for name in frame.columns), np.array(columns).T
    try:
        values = np.ma.filled(source.astype(float), np.nan) if np.ma.isMA(source) else source
        values = np.asarray(values)
        if values.ndim == 2 and values.dtype.kind not in "biuf":
            values = values.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{opt('responses')} must be a table of numbers: {error}.", "Give scores."
        ) from error
    if values.ndim != 2 or not values.size:
        raise InputError(
            f"{opt('responses')} must be an array or a frame with a row a person and a column an "
            "item, or a study.",
            "Read a file with itemfair.load.",
        )
    return tuple(f"item{j + 1}" for j in range(values.shape[1])), values


def _numbers(column: nw.Series[Any]) -> Any:
    if column.dtype.is_numeric() or column.dtype == nw.Boolean:
        values = column.to_numpy()
        if values.dtype.kind in "biuf":
            return values
    cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
    try:
        return np.array([np.nan if is_blank else float(cell) for cell, is_blank in cells])
    except (TypeError, ValueError) as error:
        found = listing(map(repr, dict.fromkeys(map(str, column.drop_nulls().to_list()))), 6)
        raise InputError(
            f"{column.name} holds {found}, which are not all scores.",
            "Leave out columns that are not items, and score raw answers with itemfair.load.",
        ) from error


def _refuse_strays(items: Sequence[str], values: Floats) -> None:
    counts = [np.bincount(column[column >= 0].astype(int)) for column in values.T]
    used = [np.flatnonzero(count).tolist() for count in counts]
    for j, strays in enumerate(stray_scores(used, [int(count.sum()) for count in counts])):
        if strays:
            remedy = f"That stands apart from its other scores. {BLANK_IT}"
            raise value_error([items[j]], values[:, [j]], values[:, [j]] == strays[0], remedy)
