"""The form: a field for each option that the library declares, and a few of its own."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from itemfair import analyze, dif, load, match
from itemfair import options as topics
from itemfair.api.results.saving import Saving
from itemfair.detection.methods import DEFAULT_METHOD, METHODS, find_method
from itemfair.errors import InputError
from itemfair.matching.options import METHODS as BALANCINGS
from itemfair.messages import Mention, as_typed, in_python
from itemfair.options import Option, described, options_of

PRESETS = {"timss": "TIMSS or PIRLS", "pisa": "PISA"}

_DECLARED = described(load, match, dif, analyze, Saving.save)
_VERBS = {
    "analyze": "Which items are biased, once the groups' backgrounds are balanced",
    "dif": "Only which items show DIF (needs no covariates)",
}
_DESIGNS = {
    "": "None: everyone counts once", **PRESETS,
    "clusters": "Weights, strata or clusters", "replicates": "Other replicate weights",
}  # fmt: skip
_FORMATS = {"docx": "Word tables in APA style", "svg": "SVG figures", "png": "PNG figures"}


def _field(name: str, **changes: Any) -> Option:
    """A field is an option with the control that suits a page.."""
    option = replace(_DECLARED.get(name, Option(name=name, topic="")), **changes)
    if option.kind != "choice":
        return replace(option, kind="columns" if option.kind == "items" else option.kind)
    unset = {"": "As the method does"} if option.default is None else {}
    return replace(option, choices={**unset, **option.choices}, default=option.default or "")


# fmt: off
FILE = _field("file", label="Response file", kind="file",
              help="SPSS, Excel, CSV, Stata, SAS, R or Parquet, with one row for each person.")
VERB = _field("verb", label="What do you want to know?", kind="radio", choices=_VERBS,
              default="analyze")
ITEMS = _field("items", kind="ticks", help="Hold Shift to tick many at once.", topic="")
PATTERN = _field("pattern", label="Or type a range or pattern", kind="text",
                 help="Such as Q1:Q25, or M0*, M1*")
DESIGN = _field("design", label="Survey design", kind="choice", choices=_DESIGNS)
METHOD = _field("method", kind="ticks", topic="", default=[DEFAULT_METHOD],
                help="If in doubt, keep the first. Tick several to compare them.",
                choices={name: find_method(name).title for name in METHODS})
FORMATS = _field("formats", label="Besides the report and the Excel workbook, make", kind="ticks",
                 help="", choices=_FORMATS, default=["docx"])
# fmt: on
_OWN = (FILE, VERB, ITEMS, PATTERN, DESIGN, METHOD, FORMATS)
_KINDS = {"sheet": "column", "reference": "column", "focal": "ticks"}

FIELDS = {
    name: _field(name, kind=_KINDS.get(name, option.kind))
    for name, option in _DECLARED.items()
    if name != "report"
} | {field.name: field for field in _OWN}
ITEM_TEXT = FIELDS["item_text"]


def _about(topic: str) -> list[Option]:
    return [field for field in FIELDS.values() if field.topic == topic]


READING, GROUPS, SCORING = map(_about, (topics.FILES, topics.ROLES, topics.SCORING))
SAMPLING, BALANCING, TESTING = map(_about, (topics.DESIGN, topics.BALANCING, topics.TESTING))
AMONG = {name: "items" for name, option in _DECLARED.items() if option.kind == "items"}
AMONG["categorical"] = "covariates"
"""The fields that choose among the columns chosen in another."""

_BY_VERB = {"analyze": options_of(analyze), "dif": options_of(dif)}
_TAKERS: dict[str, Any] = {
    "balance": {name: taken for name, (_, taken) in BALANCINGS.items()},
    "method": {name: find_method(name).options for name in METHODS},
    "verb": {**_BY_VERB, "analyze": [*_BY_VERB["analyze"], "covariates", "categorical"]},
    "design": {
        "clusters": ("weights", "strata", "cluster"),
        "replicates": ("weights", "replicates", "replicate_method"),
    },
    "replicate_method": {"brr": ("fay",)},
}


def shown_when(name: str) -> tuple[str, list[str]] | None:
    """Another field, and those of its values with which this one shows and counts."""
    if all(name in taken for taken in _BY_VERB.values()):
        return None
    for other, choices in _TAKERS.items():
        if values := [value for value, taken in choices.items() if name in taken]:
            return other, values
    return None


def as_label(mention: Mention) -> str:
    """missing={"AGE": [997]} is the field's label and what to type there."""
    if (field := FIELDS.get(mention.option)) is None:
        return in_python(mention)
    label, typed = f"\u201c{field.label}\u201d", as_typed(mention.value)
    return label if mention.value is None else f"{label} set to {field.choices.get(typed, typed)}"


def field_at_fault(error: Exception, shown: Collection[str]) -> str | None:
    named = [error.option, *error.mentioned] if isinstance(error, InputError) else []
    return next((name for name in named if name in shown), None)
