"""The size classes of effects: A is negligible, B moderate and C large."""

import numpy as np

from itemfair.arrays import Floats

DELTA_PER_LOGIT = 2.35
DELTA_CUTS = (1.0, 1.5)
"""Where B and C begin on the ETS delta scale."""
LARGE_LOGITS = DELTA_CUTS[1] / DELTA_PER_LOGIT
ORDINAL_CUTS = (0.17, 0.25)
KEEP_LEVEL = 0.05
"""An item is kept by a 95% interval, whatever the level at which items are flagged."""


def size_classes(
    size: Floats, cuts: tuple[float, float] = DELTA_CUTS, *, signs: Floats | None = None
) -> list[str]:
    """The class of each absolute `size`. With `signs`, B and C end in + or -."""
    classes = np.digitize(size, cuts)
    ends = "" if signs is None else np.where(classes == 0, "", np.where(signs > 0, "+", "-"))
    return np.char.add(np.array(["A", "B", "C"])[classes], ends).tolist()


def signed_classes(effect: Floats, cuts: tuple[float, float] = DELTA_CUTS) -> list[str]:
    """By the rules under which an effect must exceed a cut, not merely reach it."""
    return size_classes(np.nextafter(np.abs(effect), 0), cuts, signs=effect)


def ets_sizes(delta: Floats, se: Floats) -> list[str]:
    """The signed ETS class of significant items: C also needs (|delta| - 1) / SE > 1.645."""
    size, least = np.nan_to_num(np.abs(delta)), DELTA_CUTS[0]
    is_clear = size - least > 1.645 * se
    return size_classes(np.where(is_clear, size, np.minimum(size, least)), signs=delta)


def ordinal_sizes(standardised_difference: Floats) -> list[str]:
    """The signed class of significant ordinal items: BB above .17 item SDs, and CC above .25."""
    return [size[0] + size for size in signed_classes(standardised_difference, ORDINAL_CUTS)]
