"""Reading and filling the form of one session."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from shiny import Inputs, reactive, ui

from itemfair.app import fields as f
from itemfair.app.fields import FIELDS, shown_when
from itemfair.app.jobs import Reading, Setup, Submission, Values
from itemfair.app.suggest import as_ranges
from itemfair.app.uploads import discard
from itemfair.data.names import entries
from itemfair.data.reading.codes import as_number
from itemfair.options import Option
from itemfair.report.formats.writers import DEFAULT_FORMATS


class Gap(str):
    """The message of a field that must be filled."""


class Form:
    """`files` holds the file of each upload field, and `columns` those of the open file."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.files = {name: reactive.Value[Path | None](None) for name in of_kind("file")}
        self.columns = reactive.Value[list[str]]([])
        self.is_demo = reactive.Value(False)

    def shows(self, name: str) -> bool:
        when = shown_when(name)
        return when is None or any(value in when[1] for value in entries(self.value(when[0])))

    def value(self, name: str) -> Any:
        """What the library is given for a field: None if it is empty or not on show."""
        kind = FIELDS[name].kind
        if not self.shows(name):
            return None
        if kind == "file":
            return self.files[name]()
        value = self.inputs[name]()
        if kind == "lines":
            return [line.strip() for line in value.splitlines() if line.strip()] or None
        if kind == "number":
            return _number(value.strip())
        if isinstance(value, tuple):
            return list(value) or None
        return (value.strip() if kind == "text" else value) or None

    def options(self, *fields: Option) -> Values:
        values = {each.name: self.value(each.name) for each in fields}
        return {name: value for name, value in values.items() if value is not None}

    def reading(self) -> Reading | None:
        file = self.value("file")
        return None if file is None else Reading(file, self.is_demo(), self.options(*f.READING))

    def setup(self) -> Setup | None:
        if (reading := self.reading()) is None:
            return None
        roles = self.options(f.ITEMS, *f.GROUPS, *f.SCORING, *f.SAMPLING)
        if "items" in roles:
            roles["items"] = as_ranges(roles["items"], self.columns())
        if (design := self.value("design")) in f.PRESETS:
            roles["replicates"] = design
        return Setup(reading, roles, self.value("verb"), self.options(*f.BALANCING))

    def request(self) -> Submission | None:
        if (setup := self.setup()) is None:
            return None
        saving = self.options(f.ITEM_TEXT)
        if formats := self.value("formats"):
            saving["formats"] = [*DEFAULT_FORMATS, *formats]
        return Submission(setup, self.options(f.METHOD, *f.TESTING), saving)

    def first_gap(self, *names: str) -> tuple[str, str] | None:
        """A field among `names` that must be filled and is not, with what to say."""
        gaps = (name for name in names if self.shows(name) and self.value(name) is None)
        return next(((name, Gap(_NEEDED[name])) for name in gaps), None)

    def has_filled(self, name: str, message: str) -> bool:
        """Whether `message` told of a gap that is filled by now."""
        return isinstance(message, Gap) and self.value(name) is not None

    def mistyped(self, *fields: Option) -> tuple[str, str] | None:
        for name, value in self.options(*fields).items():
            if FIELDS[name].kind == "number" and isinstance(value, str):
                return name, f"{value!r} is not a number. Type only digits and a decimal mark."
        return None

    def drop_file(self, name: str) -> None:
        if (path := self.files[name]()) is not None:
            self.files[name].set(None)
            discard(path)

    def clear(self) -> None:
        """Nothing that was chosen for one file may linger, folded away, for the next."""
        for name, field in FIELDS.items():
            if field.kind == "file":
                self.drop_file(name)
            elif field.kind in ("text", "lines", "number"):
                ui.update_text(name, value="")
            elif field.kind == "flag":
                ui.update_checkbox(name, value=False)
            elif field.choices:
                choose(name, field.default)
            else:
                offer(name, {}, None)


_NEEDED = {
    "items": "Tick the columns that hold the answers to the items.",
    "group": "Choose the column that holds the groups.",
    "focal": "Tick the group to compare with the reference group.",
    "covariates": "Telling bias from impact needs background columns. Choose some, or ask above "
    "only which items show DIF.",
    "weights": "Choose the column of sampling weights.",
    "replicates": "Name the columns of replicate weights.",
    "method": "Tick a method.",
}


def of_kind(*kinds: str) -> list[str]:
    return [name for name, field in FIELDS.items() if field.kind in kinds]


def choose(name: str, selected: Any) -> None:
    update: Any = _UPDATES[FIELDS[name].kind]
    update(name, selected=selected)


def offer(name: str, choices: Mapping[str, Any], selected: Iterable[str] | str | None) -> None:
    """Replace a field's choices, and keep as much of the `selected` as is among them."""
    kept = [each for each in entries(selected) if each in choices]
    update: Any = _UPDATES[FIELDS[name].kind]
    if FIELDS[name].kind == "column":
        update(name, choices={"": "", **choices}, selected=kept or "")
    else:
        update(name, choices=dict(choices), selected=kept)


_UPDATES = {
    "choice": ui.update_select,
    "column": ui.update_select,
    "columns": ui.update_selectize,
    "radio": ui.update_radio_buttons,
    "ticks": ui.update_checkbox_group,
}


def _number(text: str) -> float | str | None:
    """Text that is no number stays text, for `Form.mistyped` to find."""
    if math.isnan(number := as_number(text.replace(",", "."))):
        return text or None
    return int(number) if number.is_integer() else number
