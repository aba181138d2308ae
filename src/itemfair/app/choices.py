"""Keeping each field's choices in step with the open file and with the other fields."""

from collections.abc import Callable
from typing import Any

from shiny import reactive, ui

from itemfair.app import views
from itemfair.app.fields import AMONG, as_label
from itemfair.app.form import Form, choose, of_kind, offer
from itemfair.app.jobs import Opened, Values
from itemfair.data.names import people, select
from itemfair.errors import InputError

_OWN_CHOICES = ("sheet", "id", "group", "reference")


def fill_choices(form: Form, opened: Opened, preset: Values, *, is_plain: bool) -> None:
    """Offer the columns of a file. The ID is among those of the file as it is, or `is_plain`."""
    columns = opened.preview.columns
    form.columns.set(list(columns))

    def fill(name: str, choices: dict[str, Any]) -> None:
        offer(name, choices, preset.get(name, form.inputs[name]()))

    names = {name: views.column_name(name, column) for name, column in columns.items()}
    fill("sheet", {name: name for name in opened.sheets})
    if is_plain:
        fill("id", names)
    fill("items", {name: views.column_row(name, column) for name, column in columns.items()})
    fill("group", {name: names[name] for name in names if len(columns[name].counts) > 1})
    for name in of_kind("column", "columns"):
        if name not in _OWN_CHOICES and name not in AMONG:
            fill(name, names)


def link_choices(
    form: Form, opened: Callable[[], Opened | None], fault: Callable[[str, str], None]
) -> None:
    inputs = form.inputs

    @reactive.calc
    def counts() -> dict[str, int]:
        column = (found := opened()) and found.preview.columns.get(inputs.group())
        return column.counts if column else {}

    def labelled(groups: dict[str, int]) -> dict[str, str]:
        return {label: f"{label} ({people(count)})" for label, count in groups.items()}

    @reactive.effect
    @reactive.event(counts)
    def _offer_reference() -> None:
        if opened() is not None:
            groups, chosen = counts(), inputs.reference()
            largest = max(groups, key=groups.__getitem__, default=None)
            offer("reference", labelled(groups), chosen if chosen in groups else largest)

    @reactive.effect
    @reactive.event(counts, inputs.reference, ignore_none=False)
    def _offer_focal() -> None:
        if opened() is not None:
            others = {label: n for label, n in counts().items() if label != inputs.reference()}
            is_settled = inputs.reference() in counts() and len(others) == 1
            offer("focal", labelled(others), list(others) if is_settled else inputs.focal())

    @reactive.effect
    @reactive.event(inputs.pattern)
    def _tick_pattern() -> None:
        fault("pattern", "")
        if inputs.pattern().strip():
            try:
                choose("items", select("items", inputs.pattern(), form.columns()))
            except InputError as error:
                choose("items", [])
                fault("pattern", error.words(as_label))

    @reactive.effect
    @reactive.event(inputs.ticked_by_hand)
    def _forget_pattern() -> None:
        ui.update_text("pattern", value="")

    def follow(name: str, among: str) -> None:
        @reactive.effect
        @reactive.event(inputs[among], ignore_none=False)
        def _offer() -> None:
            offer(name, {each: each for each in inputs[among]() or ()}, inputs[name]())

    for name, among in AMONG.items():
        follow(name, among)
