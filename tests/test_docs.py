"""The manual's examples run, its links lead somewhere, and its reference leaves nothing out.

A fence of `python` or `sh` is run, in the order of the page. One of `text` quotes the output of the
example before it. One that names a file, as in `toml forms.toml`, is written to that file.
"""

import inspect
import json
import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import polars as pl
import pyreadstat
import pytest
from cyclopts import CycloptsError

import itemfair
from itemfair.batch.spec import COMMANDS, FORMAT, read_spec
from itemfair.cli import app, main
from itemfair.detection.methods import METHODS, find_method

ROOT = Path(__file__).resolve().parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
README = ROOT / "README.md"
RELEASE = "54bbb3a"
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
FENCE = re.compile(r"^ *```(.*?)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SERVES_OR_TAKES_MINUTES = {"app", "--scheduler", "replicate", "simulate", "validate"}
# The docstring of dif is the reference for these.
OWN_OPTIONS = {option for name in METHODS for option in find_method(name).options}
COMMAND_NAMES = [name for name in app if not name.startswith("-")]


@pytest.fixture(scope="module")
def simulated_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    study = itemfair.simulate(1000, biased=1, bias=1.5, covariates=3, seed=1)
    rng = np.random.default_rng(1)
    frame = study.to_frame().select(
        "^Q.*$",
        language=pl.col("group").replace({"reference": "English", "focal": "French"}),
        books="x1",
        parent_education="x2",
        age="x3",
        sex=pl.Series(rng.choice(["F", "M"], study.n_people)),
        country=pl.Series(rng.choice(["CAN", "NZL"], study.n_people)),
    )
    frame.write_csv(folder / "answers.csv")
    (folder / "forms").mkdir()
    frame.write_csv(folder / "forms" / "a.csv")
    chosen = frame.with_columns(pl.col(study.items).replace_strict({1: "A", 0: "B"}))
    pyreadstat.write_sav(chosen, str(folder / "pilot.sav"))
    pl.DataFrame({"item": study.items, "key": "A"}).write_csv(folder / "pilot_key.csv")
    return folder


@pytest.fixture
def follow(simulated_files, tmp_path, monkeypatch, capsys):
    """Carry out the examples of a page, in a folder that holds the files which they name."""
    monkeypatch.chdir(shutil.copytree(simulated_files, tmp_path / "work"))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")

    def carry_out(page):
        names, output = {}, ""
        for label, body in FENCE.findall(page):
            kind, *file = label.split() or ["sh"]
            if file:
                Path(file[0]).write_text(body, encoding="utf-8")
            if kind == "toml":
                read_spec(tomllib.loads(body))
            elif kind == "text":
                for line in body.splitlines():
                    assert " ".join(line.split()) in " ".join(output.split())
            elif kind == "python":
                exec(body, names)
            elif kind == "sh":
                for line in body.replace("\\\n", " ").splitlines():
                    if words := shlex.split(line, comments=True):
                        type_command(words)
            else:
                assert file, f"a fence of {kind} is neither run nor written"
            if kind in ("python", "sh"):
                output = capsys.readouterr().out

    return carry_out


def type_command(words):
    """Run a command, or only parse it if it installs, serves or takes minutes."""
    match words:
        case ["itemfair", *arguments] if SERVES_OR_TAKES_MINUTES.isdisjoint(arguments):
            assert main(arguments) == 0, words
        case ["itemfair", *arguments]:
            _, bound, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
            assert all(path.exists() for path in bound.args if isinstance(path, Path))
        case ["pip", "install", wanted] | ["python", "-m", "pip", "install", wanted]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
            extras = re.fullmatch(r"(?:\.|itemfair)\[(.+)\]", wanted)[1].split(",")
            assert set(extras) <= set(project["project"]["optional-dependencies"])
        case ["dask", name, *arguments]:
            command = pytest.importorskip(f"distributed.cli.dask_{name}").main
            command.make_context(name, arguments)
        case ["python", script, *_] if script.startswith("benchmarks/"):
            assert (ROOT / script).is_file()
        case _:
            pytest.fail(f"there is no check for {words}")


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_examples_run(page, follow):
    follow(page.read_text(encoding="utf-8"))


def test_the_examples_of_the_released_manual_still_run(follow):
    """Those that today's manual still has are run above."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, encoding="utf-8")

    if not shutil.which("git") or not (
        names := git("ls-tree", "--name-only", RELEASE, "docs/").stdout
    ):
        pytest.skip("the release is not in this checkout's history")
    for name in names.split():
        if name.endswith(".md"):
            released = git("show", f"{RELEASE}:{name}").stdout
            today = (ROOT / name).read_text(encoding="utf-8") if (ROOT / name).exists() else ""
            if not set(FENCE.findall(released)) <= set(FENCE.findall(today)):
                follow("\n".join(each[0] for each in FENCE.finditer(released) if each[1] != "text"))


def test_the_python_of_the_readme_runs(follow):
    """CI runs the README's shell commands, which install."""
    fences = FENCE.finditer(README.read_text(encoding="utf-8"))
    examples = "\n".join(fence[0] for fence in fences if fence[1] == "python")
    if not examples:
        pytest.skip("the README has no Python example")
    follow("```sh\nitemfair demo\n```\n" * ("itemfair-demo" in examples) + examples)


@pytest.mark.parametrize(
    ("page", "error"),
    [
        ("```python\nimport itemfair\nitemfair.simulate(people=9)\n```", TypeError),
        ("```sh\nitemfair dif answers.csv --items Q* --group none\n```", AssertionError),
        ("```sh\nitemfair validate --no-such-option\n```", CycloptsError),
        ("```sh\nitemfair simulate absent.toml\n```", AssertionError),
        ('```sh\npip install ".[absent]"\n```', AssertionError),
        ("```sh\nitemfiar demo\n```", pytest.fail.Exception),
        ("```toml\nformat = 1\nfile = 'a.csv'\n```", itemfair.InputError),
        ("```python\nprint(1)\n```\n```text\n2\n```", AssertionError),
        ("```pyhton\nprint(1)\n```", AssertionError),
    ],
)
def test_a_broken_example_fails(follow, page, error):
    with pytest.raises(error):
        follow(page)


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """GitHub's names for the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *MANUAL], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    broken = []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{file}#{anchor}")
    scripts = re.findall(r"\b(?:benchmarks|tests)/[\w/]+\.(?:py|R)\b", prose(page))
    assert broken + [script for script in scripts if not (ROOT / script).is_file()] == []


def section(name):
    """The part of the reference under a heading."""
    found = re.search(rf"^### `?{name}`?\n(.*?)^##", REFERENCE, re.MULTILINE | re.DOTALL)
    assert found, f"the reference has no section on {name}"
    return found[1]


def documented(name):
    """The names in a section and in those whose options it shares, with any defaults."""
    own = section(name)
    shared = re.findall(r"\]\(#(load|match|save|execution)\)", own)
    text = "".join([*(section(each.replace("exe", "Exe")) for each in shared), own])
    return dict(re.findall(r"`([\w-]+)(?:=([^`]+))?`", text))


def test_the_reference_has_every_public_name_and_command():
    wanted = [f"`{name}`" for name in itemfair.__all__]
    wanted += [f"`itemfair {name}" for name in COMMAND_NAMES]
    assert [name for name in wanted if name not in REFERENCE] == []


@pytest.mark.parametrize(
    "function",
    [
        *filter(inspect.isfunction, (getattr(itemfair, name) for name in itemfair.__all__)),
        itemfair.DifResult.save,
    ],
    ids=lambda function: function.__name__,
)
def test_the_reference_has_every_option_of_a_function(function):
    listed = documented(function.__name__)
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            for keywords in get_args(parameter.annotation):
                assert set(get_type_hints(keywords)) <= set(listed)
        elif name != "self" and not (function is itemfair.dif and name in OWN_OPTIONS):
            assert name in listed
            assert listed[name] in ("", repr(parameter.default).replace("'", '"'))


@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_the_reference_has_every_option_of_a_command(name, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert main([name, "--help"]) == 0
    flags = set(re.findall(r"^│[ *]+(?:[A-Z]+ )?(--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert flags
    own = {"--" + option.replace("_", "-") for option in OWN_OPTIONS if name == "dif"}
    assert flags - own <= set(documented(name))


def test_the_reference_has_every_code_of_a_notice():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    codes = set(re.findall(r'\b(?:info|warning)\(\s*"(\w+)"', source))
    listed = set(re.findall(r"`(\w+)`", section("Notices").split("| From |")[1]))
    assert codes - listed == set()
    assert [code for code in listed if f'"{code}"' not in source] == []


def test_every_method_has_a_row():
    page = prose(ROOT / "docs" / "dif.md")
    assert [name for name in METHODS if f'`"{name}"`' not in page] == []


@pytest.mark.parametrize("verb", ["analyze", "dif"])
def test_the_reference_has_the_keys_of_results_json(verb, tmp_path):
    result = getattr(itemfair, verb)(itemfair.simulate(400, 6, covariates=2, seed=1))
    saved = result.save(tmp_path / "out", report=False) / "results.json"
    content = json.loads(saved.read_text(encoding="utf-8"))
    common, kinds = section("results.json").split("| `kind` | Further keys |")
    own = re.search(rf"^\| `{verb}` \|.*", kinds, re.MULTILINE)[0]
    assert [key for key in [*content, *content["input"]] if f"`{key}`" not in common + own] == []
    assert f'`"{content["format"]}"` and {content["format_version"]} ' in common


def test_the_reference_has_the_keys_of_specifications():
    text = section("Specifications")
    assert f"`format = {FORMAT}`" in text
    for command, model in COMMANDS.items():
        assert f'`"{command}"`' in text
        assert [key for key in model.model_fields if f"`{key}" not in text] == []
