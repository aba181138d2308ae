"""The page before anything is filled in."""

import json
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import ui

import itemfair
from itemfair.app import fields as f
from itemfair.app.fields import shown_when
from itemfair.app.uploads import MAX_BYTES, TOO_LARGE
from itemfair.options import BALANCING, DESIGN, FILES, SCORING, Option


def page() -> Tag:
    return ui.page_fluid(
        ui.head_content(
            tags.link(rel="icon", href="data:,"),
            tags.link(rel="stylesheet", href="static/app.css"),
            tags.script(src="static/app.js", defer=True),
        ),
        tags.header(
            tags.h1("itemfair"),
            tags.p(
                "Are the items of your test fair to each group? Your data stay on this computer, "
                "and the app's copy is deleted when you close this page."
            ),
        ),
        tags.main(_open_step(), _choose_step(), _check_step(), _results_step()),
        tags.footer(f"itemfair {itemfair.__version__}"),
        tags.div(
            tags.span(class_="spinner-border spinner-border-sm"),
            tags.span(id="doing", role="status"),
            tags.span(id="elapsed"),
            ui.input_action_button("stop", "Stop", class_="btn-sm btn-light"),
            id="progress",
            hidden=True,
        ),
        tags.div(
            "The app has ended, and its copy of your data is gone. Reload the page, or start "
            "itemfair app again.",
            id="ended",
            role="alert",
            hidden=True,
        ),
        title="itemfair",
        lang="en",
    )


def _open_step() -> Tag:
    return _step(
        "1. Open your data",
        None,
        _grid(
            _field(f.FILE),
            tags.div(ui.input_action_button("demo", "Try the simulated example"), class_="demo"),
        ),
        _fold(FILES, *f.READING),
        ui.output_ui("preview"),
    )


def _choose_step() -> Tag:
    return _step(
        "2. Choose items and groups",
        "opened",
        _field(f.VERB),
        _grid(
            tags.div(_field(f.ITEMS, ui.output_ui("suggestions")), _field(f.PATTERN)),
            tags.div(*map(_field, f.GROUPS)),
        ),
        ui.output_ui("design_hint"),
        _fold(SCORING, *f.SCORING),
        _fold(DESIGN, f.DESIGN, *f.SAMPLING),
        _when(f.FIELDS["balance"], _fold(BALANCING, *f.BALANCING)),
        _action("check", "Check the data"),
    )


def _check_step() -> Tag:
    return _step(
        "3. Read the check, then test the items",
        "checked",
        ui.output_ui("checked"),
        _field(f.METHOD),
        _field(f.FORMATS),
        _fold("Significance, anchors and item texts", *f.TESTING, f.ITEM_TEXT),
        _action("run", "Test the items"),
    )


def _results_step() -> Tag:
    return _step("4. Results", "finished", ui.output_ui("results"))


def _step(title: str, needs: str | None, *content: TagChild) -> Tag:
    """A step shows while the state that it `needs` holds."""
    return tags.section(tags.h2(title), *content, data_needs=needs, hidden=needs is not None)


def _grid(*content: TagChild) -> Tag:
    return tags.div(*content, class_="fields")


def _fold(title: str, *fields: Option) -> Tag:
    return tags.details(tags.summary(title), _grid(*map(_field, fields)))


def _fault(name: str) -> Tag:
    return tags.p(id=f"{name}-fault", class_="fault", role="alert")


def _action(name: str, label: str) -> Tag:
    return tags.div(
        ui.input_action_button(name, label, class_="btn-primary"),
        tags.span("Something has changed. Press again.", data_needs=f"{name}_is_old", hidden=True),
        _fault(name),
        class_="action",
    )


def _field(field: Option, extra: TagChild = None) -> Tag:
    hint = tags.p(field.help, class_="hint") if field.help else None
    parts = _control(field), extra, hint, _fault(field.name)
    return _when(field, tags.div(*parts, class_="field"))


def _when(field: Option, content: Tag) -> Tag:
    """The rule of `Form.shows`, for the browser."""
    conditions, other = [], field.name
    while when := shown_when(other):
        other, values = when
        conditions.append(f"[input.{other}].flat().some(v => {json.dumps(values)}.includes(v))")
    return ui.panel_conditional(" && ".join(conditions), content) if conditions else content


def _control(field: Option) -> Any:
    name, label, choices = field.name, field.label, dict(field.choices)
    match field.kind:
        case "file":
            return tags.div(
                ui.input_file(name, label, button_label="Choose\u2026", placeholder=""),
                tags.button("Remove", type="button", class_="btn btn-link", data_remove=name),
                class_="upload",
                data_limit=MAX_BYTES,
                data_too_large=TOO_LARGE,
            )
        case "text" | "number":
            # A half-typed layout must not start a reading of the file.
            return ui.input_text(name, label, update_on="blur" if field in f.READING else "change")
        case "lines":
            return ui.input_text_area(name, label, rows=2, spellcheck="false")
        case "flag":
            return ui.input_checkbox(name, label)
        case "choice" | "column":
            return ui.input_select(name, label, choices or [""], selected=field.default or "")
        case "columns":
            options: Any = {"placeholder": "Click, or type to search"}
            return ui.input_selectize(name, label, [], multiple=True, options=options)
        case "radio":
            return ui.input_radio_buttons(name, label, choices, selected=field.default)
        case "ticks":
            return ui.input_checkbox_group(name, label, choices, selected=field.default)
