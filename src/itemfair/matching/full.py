"""Optimal full matching on arrays, with its options checked."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from itemfair.arrays import Ints
from itemfair.errors import InputError, opt, wrong_value
from itemfair.matching.line import Line, full_sets, lay_out, least_limit
from itemfair.options import public


@public
def full_match(
    scores: ArrayLike,
    is_focal: ArrayLike,
    max_reference: int | None = None,
    max_focal: int | None = None,
    *,
    caliper: float | None = None,
    exact: ArrayLike | None = None,
) -> Ints:
    """Return a set number for each person, so that the total distance within sets is least.

    Parameters
    ----------
    scores : array_like
        The number to match on, such as a propensity score.
    is_focal : array_like of bool
        Each person's group.
    max_reference, max_focal : int, optional
        A set holds one focal person and up to `max_reference` reference people, or one reference
        person and up to `max_focal` focal people.
    caliper : float, optional
        The farthest that partners may be apart, in the units of `scores`.
    exact : array_like, optional
        Labels that partners must share.

    Returns
    -------
    numpy.ndarray
        A person with no possible partner gets -1. Tied people of one group are interchangeable and
        fill their sets in input order.

    Examples
    --------
    >>> import itemfair
    >>> itemfair.full_match([0.1, 0.2, 0.6, 0.7, 0.9], [True, False, True, False, False]).tolist()
    [0, 0, 1, 1, 1]
    """
    try:
        values = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{opt('scores')} must be numbers: {error}.", "Correct them.") from error
    focal = np.asarray(is_focal)
    labels = None if exact is None else np.asarray(exact)
    for name, array in (("scores", values), ("is_focal", focal), ("exact", labels)):
        if array is not None and array.shape != (values.size,):
            raise InputError(
                f"{name} has shape {array.shape}.",
                "Give one value for each person.",
                array.shape,
                name,
            )
    if not np.isfinite(values).all():
        row = np.flatnonzero(~np.isfinite(values))[0]
        raise InputError(f"{opt('scores')}[{row}] is {values[row]}.", "Give finite scores.")
    if not (known := np.isin(focal, (0, 1))).all():
        raise InputError(f"{opt('is_focal')} holds {focal[~known][0]}.", "Give True or False.")
    focal = focal.astype(bool)
    if focal.all() or not focal.any():
        raise InputError(f"{opt('is_focal')} holds one group only.", "Give people of both.")
    blocks = None
    if labels is not None:
        comparable = labels.astype(str) if labels.dtype == object else labels
        blocks = np.unique(comparable, return_inverse=True)[1]
    line = lay_out(values, focal, blocks, check_caliper(caliper))
    return full_sets(line, *checked_limits(line, max_reference, max_focal))


def check_caliper(caliper: float | None) -> float | None:
    if caliper is not None and not (isinstance(caliper, Real) and caliper >= 0):
        raise wrong_value("caliper", caliper, "Give a distance of 0 or more.")
    return caliper


def checked_limits(
    line: Line, max_reference: int | None, max_focal: int | None, *, swapped: bool = False
) -> tuple[int, int]:
    """The limits for `full_sets`. `swapped` says that the line calls the reference group focal."""
    limits: list[int] = []
    for group, limit in (("reference", max_reference), ("focal", max_focal)):
        of_focal = (group == "focal") != swapped
        size = max(int((line.is_focal == of_focal).sum()), 1)
        if limit is None or limit == math.inf:
            limit = size
        if not (isinstance(limit, Real) and limit >= 1 and float(limit).is_integer()):
            raise wrong_value(f"max_{group}", limit, "Give a whole number of 1 or more.")
        limit = min(int(limit), size)
        least = least_limit(line, of_focal=of_focal, at_least=limit)
        if least > limit:
            raise InputError(
                f"{opt(f'max_{group}', limit)} is infeasible: it leaves {group} people without a "
                f"set. The feasible range is {least} to {size}.",
                f"Give at least {least}, or no limit.",
            )
        limits.append(limit)
    return (limits[1], limits[0]) if swapped else (limits[0], limits[1])
