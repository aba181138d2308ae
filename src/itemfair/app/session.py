"""One browser tab: its files, its jobs, and which of their outcomes are still current."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from htmltools import TagChild
from shiny import Inputs, Outputs, Session, reactive, render
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response

from itemfair.app import fields as f
from itemfair.app import jobs, suggest, uploads, views
from itemfair.app.choices import fill_choices, link_choices
from itemfair.app.form import Form
from itemfair.app.jobs import Job
from itemfair.app.runner import Runner
from itemfair.errors import InputError, ItemfairError
from itemfair.options import Option

T = TypeVar("T")

_REPORT_POLICY = {"content-security-policy": "sandbox allow-scripts; frame-ancestors 'self'"}
_CHECKED_FIELDS = (f.ITEMS, *f.GROUPS, *f.SCORING, *f.SAMPLING, *f.BALANCING)


class Outcome(Generic[T]):
    """What a job gave. It is `current` only while the form asks for just what the job was asked."""

    def __init__(self, asked: Callable[[], Any]) -> None:
        self.asked = asked
        self.last = reactive.Value[tuple[Any, T] | None](None)
        # A value, unlike a calculation, wakes its readers only when it changes.
        self.current = reactive.Value[T | None](None)

        @reactive.effect(priority=1)
        def _compare() -> None:
            last = self.last()
            self.current.set(last[1] if last and last[0] == asked() else None)

    def is_old(self) -> bool:
        return self.last() is not None and self.current() is None


class Tab:
    def __init__(self, inputs: Inputs, session: Session) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.results = self.folder / "run"
        self.session, self.form, self.runner = session, Form(inputs), Runner(self.folder)
        self.opened = Outcome[jobs.Opened](self.to_preview)
        self.checked = Outcome[jobs.Checked](self.form.setup)
        self.finished = Outcome[jobs.Finished](self.form.request)
        self.faults = reactive.Value[dict[str, str]]({})
        self.preset: jobs.Values = {}
        self.file_name = ""
        self.previewing: jobs.Reading | None = None
        session.on_ended(self.close)

    def close(self) -> None:
        self.runner.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def fault(self, name: str, message: str) -> None:
        if not message and name not in self.faults():
            return
        others = {other: text for other, text in self.faults().items() if other != name}
        self.faults.set(others | ({name: message} if message else {}))

    def start(self, job: Job, done: Callable[[Any], object], *fields: Option, beside: str) -> None:
        """A failure appears at the one of `fields` that it names, or else `beside` this."""

        def failed(error: ItemfairError) -> None:
            shown = [field.name for field in fields if self.form.shows(field.name)]
            self.fault(f.field_at_fault(error, shown) or beside, error.words(f.as_label))

        self.faults.set({})
        self.runner.start(job, done, failed)

    def to_preview(self) -> jobs.Reading | None:
        """Until an ID is chosen, the file is shown as it is, so that one can be."""
        reading = self.form.reading()
        if reading is None or "id" in reading.options:
            return reading
        kept = {k: v for k, v in reading.options.items() if k not in ("background", "long")}
        return replace(reading, options=kept)

    def drop(self, name: str) -> None:
        self.runner.cancel()
        self.form.drop_file(name)
        self.fault(name, "")
        if self.opened.current() is None:
            self.previewing = None
        if name == "file":
            self.previewing, self.preset = None, {}
            for outcome in (self.opened, self.checked, self.finished):
                outcome.last.set(None)
            shutil.rmtree(self.results, ignore_errors=True)

    def take(self, name: str, path: Path, *, is_demo: bool = False) -> None:
        """A corrected file, which comes under the same name, keeps the choices made for it."""
        self.drop(name)
        if name == "file":
            if path.name != self.file_name or is_demo:
                self.form.clear()
            self.file_name = path.name
            self.form.is_demo.set(is_demo)
        self.form.files[name].set(path)

    def upload(self, name: str) -> None:
        sent = self.form.inputs[name]()[0]
        others = [path() for other, path in self.form.files.items() if name not in (other, "file")]
        try:
            path = uploads.keep(sent["datapath"], sent["name"], self.folder, filter(None, others))
        except InputError as error:
            self.fault(name, str(error))
        else:
            self.take(name, path)

    def open_demo(self) -> None:
        def done(preset: jobs.Values) -> None:
            self.take("file", path, is_demo=True)
            self.preset = preset

        self.drop("file")
        path = uploads.new_folder(self.folder) / jobs.DEMO_FILE
        self.start(partial(jobs.write_demo, path), done, beside="file")

    def preview(self, reading: jobs.Reading) -> None:
        def done(opened: jobs.Opened) -> None:
            self.opened.last.set((reading, opened))
            is_plain = not {"background", "long"} & set(reading.options)
            fill_choices(self.form, opened, self.preset, is_plain=is_plain)
            self.preset = {}

        self.previewing = reading
        self.opened.last.set(None)
        self.start(partial(jobs.open_file, reading), done, *f.READING, beside="file")

    def check(self) -> None:
        form = self.form
        needed = ["items", "group", "focal", "covariates"]
        needed += ["weights", "replicates"] * form.shows("replicates")
        if gap := form.first_gap(*needed) or form.mistyped(*_CHECKED_FIELDS):
            self.faults.set(dict([gap]))
        elif setup := form.setup():
            done = self._keeper(self.checked, setup)
            self.start(
                partial(jobs.check, setup), done, *f.READING, *_CHECKED_FIELDS, beside="check"
            )

    def run(self) -> None:
        if gap := self.form.first_gap("method") or self.form.mistyped(*f.TESTING):
            self.faults.set(dict([gap]))
        elif request := self.form.request():
            self.runner.cancel()
            shutil.rmtree(self.results, ignore_errors=True)
            self.results.mkdir()
            job = partial(jobs.run, request, uploads.new_folder(self.results))
            done = self._keeper(self.finished, request)
            self.start(job, done, f.METHOD, *f.TESTING, f.ITEM_TEXT, *_CHECKED_FIELDS, beside="run")

    def _keeper(self, outcome: Outcome[T], asked: object) -> Callable[[T], object]:
        outcome.last.set(None)
        return lambda found: outcome.last.set((asked, found))

    def send_file(self, request: Request) -> Response:
        with reactive.isolate():
            finished = self.finished.current()
        path = finished.files.get(request.query_params.get("name", "")) if finished else None
        if path is None:
            return PlainTextResponse("These results are no longer current.", 404)
        return FileResponse(path, headers=_REPORT_POLICY)

    def state(self) -> dict[str, Any]:
        """What the page's script shows and hides."""
        is_open = self.opened.current() is not None
        is_checked = is_open and self.checked.current() is not None
        return {
            "holds": {
                "opened": is_open,
                "checked": is_checked,
                "finished": is_checked and self.finished.current() is not None,
                "check_is_old": self.checked.is_old(),
                "run_is_old": self.finished.is_old(),
            },
            "doing": self.runner.doing(),
            "files": {
                name: (file := path()) and file.name for name, path in self.form.files.items()
            },
        }


def server(inputs: Inputs, outputs: Outputs, session: Session) -> None:
    tab = Tab(inputs, session)
    form = tab.form
    link_choices(form, tab.opened.current, tab.fault)
    route = session.dynamic_route("file", tab.send_file)

    def address(name: str) -> str:
        return f"{route}&{urlencode({'name': name})}"

    def on(name: str, action: Callable[[], object]) -> None:
        @reactive.effect
        @reactive.event(inputs[name])
        def _act() -> None:
            action()

    def stop() -> None:
        if tab.opened.current() is None:
            tab.drop("file")
        tab.runner.cancel()

    for name in form.files:
        on(name, partial(tab.upload, name))
    on("remove", lambda: tab.drop(inputs.remove()))
    on("demo", tab.open_demo)
    on("check", tab.check)
    on("run", tab.run)
    on("stop", stop)

    @reactive.effect
    def _preview() -> None:
        reading = tab.to_preview()
        if reading and reading != tab.previewing:
            with reactive.isolate():
                tab.preview(reading)

    @reactive.effect(priority=-1)
    def _send_state() -> None:
        state = tab.state()

        async def send() -> None:
            await session.send_custom_message("state", state)

        # After the outputs, so that a step appears with its content.
        session.on_flushed(send)

    @reactive.effect(priority=-1)
    async def _send_faults() -> None:
        faults = tab.faults().items()
        standing = {name: text for name, text in faults if not form.has_filled(name, text)}
        await session.send_custom_message("faults", dict[str, object](standing))

    def show(view: Callable[[], TagChild]) -> None:
        outputs(suspend_when_hidden=False)(render.ui(view))

    @show
    def preview() -> TagChild:
        last = tab.opened.last()
        return views.preview(last[0], last[1].preview) if last and tab.opened.current() else None

    @show
    def suggestions() -> TagChild:
        opened, n_ticked = tab.opened.current(), len(inputs["items"]() or ())
        sets = suggest.item_sets(opened.preview.columns) if opened else {}
        return views.suggestions(sets, n_ticked)

    @show
    def design_hint() -> TagChild:
        preset = None if form.value("design") else suggest.design_preset(form.columns())
        return preset and views.design_hint(preset)

    @show
    def checked() -> TagChild:
        found = tab.checked.current()
        return views.checked(found) if found else None

    @show
    def results() -> TagChild:
        found = tab.finished.current()
        return views.results(found, address) if found else None
