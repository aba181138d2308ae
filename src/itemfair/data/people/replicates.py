"""Replicate weights, held against the scheme and the full weight that they are said to go with."""

from collections.abc import Callable, Sequence

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.names import listing
from itemfair.data.reading.column import Column
from itemfair.errors import InputError, opt, or_as_is

FACTORS: dict[str, Callable[[int, float], float]] = {
    "jk1": lambda n, fay: (n - 1) / n,
    "jk2": lambda n, fay: 1.0,
    "brr": lambda n, fay: 1 / (n * (1 - fay) ** 2),
    "bootstrap": lambda n, fay: 1 / (n - 1),
    "sdr": lambda n, fay: 4 / n,
}
"""What multiplies the sum of squared deviations of n replicates, as in R's survey::svrepdesign."""
_FITTING = (0.7, 1.4)
_FAY_TOLERANCE, _MOST_CERTAIN = 0.1, 0.25
_SAMPLE_PEOPLE = 20_000


def read_replicates(names: Sequence[str], read: Callable[[str], Column]) -> Floats:
    """People x replicates. Calibration and some schemes make a few of them negative."""
    replicates = np.empty((len(read(names[0]).numbers), len(names)))
    for k, name in enumerate(names):
        replicates[:, k] = read(name).only_numbers("Correct it: a weight is a number.")
    totals = replicates.sum(axis=0)
    if blank := [name for name, total in zip(names, totals, strict=True) if np.isnan(total)]:
        raise InputError(
            f"Replicate weights are blank for some people: {listing(blank)}.",
            "Fill them in.",
            blank,
            "replicates",
        )
    return replicates


def relative_changes(replicates: Floats, weights: Floats) -> Floats:
    """What each replicate adds to a weight, as a share of it, for enough of the people."""
    step = 1 + len(weights) // _SAMPLE_PEOPLE
    return replicates[::step] / weights[::step, None] - 1


def has_two_a_zone(changes: Floats) -> bool:
    """Whether each person's weight is doubled in one replicate and dropped in another."""
    ends = np.sort(changes, axis=1)[:, [0, 1, -2, -1]]
    return bool(np.median(np.abs(ends - [-1, 0, 0, 1]).max(axis=1)) < 0.3)


def check_scheme(changes: Floats, factor: float, method: str, fay: float, weights: str) -> None:
    """Under every scheme a person's changes centre on 0, and their squares sum to 1 / `factor`.

    For that is how one person's share in a total gets its own square as its variance.
    """
    n = changes.shape[1]
    # A few units may have been taken with certainty, and have the same weight throughout.
    if (varies := np.abs(changes).max(axis=1) > 1e-4).mean() < 1 - _MOST_CERTAIN:
        raise InputError(
            f"For {1 - varies.mean():.0%} of the people, every replicate weight equals {weights}.",
            f"Name all the columns in {opt('replicates=')}. {or_as_is(weights)}",
        )
    changes = changes[varies]
    squares, offsets = (changes**2).sum(axis=1), changes.mean(axis=1)
    # By design or by chance, the offset makes up about 1 / n of the squares.
    if np.median(n * offsets**2 / squares) > 1.5 / n + 0.005:
        raise InputError(
            f"A person's replicate weights are typically {np.median(np.abs(offsets)):.0%} off "
            f"{weights}, so they are not replicates of it.",
            "Name all of them and their own full weight, and give weights, not multipliers. "
            + or_as_is(weights),
            weights,
            "weights",
        )
    typical = float(np.minimum(squares, 4 * np.median(squares)).mean())
    own_fay = max(1 - np.sqrt(typical / n), 0)
    is_half_sample = np.median(np.abs(changes).std(axis=1) / np.sqrt(squares / n)) < 0.3
    is_fay_off = method == "brr" and is_half_sample and abs(own_fay - fay) > _FAY_TOLERANCE
    if _FITTING[0] < factor * typical < _FITTING[1] and not is_fay_off:
        return
    fitting = [
        name for name, of in FACTORS.items() if _FITTING[0] < of(n, 0) * typical < _FITTING[1]
    ]
    fitting = ["jk2"] if has_two_a_zone(changes) else fitting
    hints = [opt("replicate_method", name) for name in fitting]
    hints = [opt("fay", round(float(own_fay), 2))] if is_half_sample else hints
    declared = opt("fay", fay) if fay else opt("replicate_method", method)
    raise InputError(
        f"The replicate weights contradict {declared}: "
        f"errors would be about {np.sqrt(factor * typical):.2g} times what they should be.",
        (f"They fit {' or '.join(hints)}. " if hints else "Check that all of them are named. ")
        + or_as_is(weights),
    )
