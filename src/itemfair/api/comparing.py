"""What the verbs that compare groups share."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import itemfair
from itemfair.data.names import Bundles, Names
from itemfair.errors import InputError
from itemfair.options import TESTING, Option

if TYPE_CHECKING:
    from itemfair.results.comparison import Comparison

T = TypeVar("T")
C = TypeVar("C", bound="Comparison")

_ADJUSTMENTS = {"bh": "Benjamini-Hochberg", "holm": "Holm", "none": "Not at all"}
Anchors = Annotated[Names | None, Option(TESTING, kind="items")]
_ADJUST = Option(TESTING, "Adjust for many items", choices=_ADJUSTMENTS)
Adjust = Annotated[Literal["bh", "holm", "none"] | None, _ADJUST]
ItemBundles = Annotated[Bundles | None, Option(TESTING, "Bundles of items", "lines")]
Negligible = Annotated[float | None, Option(TESTING, "Negligible size in logits")]
LEVEL = Option(TESTING, "Significance level")


def check_study(verb: str, study: object) -> None:
    if not isinstance(study, itemfair.Study):
        raise InputError(
            f"{verb} takes a study, not a {type(study).__name__}.",
            "Make one with itemfair.load(data, items=..., group=..., focal=...).",
        )


def in_order(comparisons: Iterable[C], study: "itemfair.Study") -> tuple[C, ...]:
    """By scale first, and otherwise as they are."""
    places = {name: place for place, name in enumerate(study.scales)}
    return tuple(sorted(comparisons, key=lambda each: places.get(each.scale or "", 0)))


def for_each_focal_group(
    study: "itemfair.Study", compare: Callable[["itemfair.Study"], T]
) -> list[T]:
    found = []
    for label in study.labels[1:]:
        try:
            found.append(compare(study.comparison(label)))
        except InputError as error:
            several = len(study.labels) > 2
            raise error.within(f"Comparing {label} with {study.reference}: " * several) from None
    return found
