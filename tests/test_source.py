"""The habits of the source: examples that run, names with one meaning, and no import circles."""

import ast
import doctest
import inspect
from collections import Counter
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest
from docstring_parser import numpydoc

import itemfair

ROOT = Path(itemfair.__file__).parent
SOURCES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): (
        path.read_text(encoding="utf-8")
    )
    for path in sorted(ROOT.rglob("*.py"))
}
METHODS = [getattr(itemfair.DifResult, name) for name in ("save", "plot", "to_pandas")]
METHODS += [itemfair.Study.column, itemfair.Study.comparison]
PUBLIC = [getattr(itemfair, name) for name in itemfair.__all__] + METHODS


@pytest.mark.parametrize("public", PUBLIC, ids=lambda each: each.__qualname__)
def test_a_public_name_describes_its_parameters_and_has_an_example(public):
    docstring = numpydoc.parse(public.__doc__)
    assert any(example.snippet for example in docstring.examples)
    if inspect.isfunction(public):
        named = {name.strip(" *") for each in docstring.params for name in each.arg_name.split(",")}
        parameters = set(inspect.signature(public).parameters) - {"self", "options"}
        assert parameters <= named
        assert docstring.returns


@pytest.mark.parametrize("module", [name for name, text in SOURCES.items() if ">>> " in text])
def test_the_examples_in_docstrings_give_what_they_show(module):
    outcome = doctest.testmod(import_module(module))
    assert (outcome.failed, outcome.attempted) == (0, SOURCES[module].count(">>> "))


def nodes(text, kind):
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, kind)]


def test_a_class_name_has_one_meaning():
    names = Counter(node.name for text in SOURCES.values() for node in nodes(text, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_imports_go_round_in_a_circle():
    def imported(text):
        for node in nodes(text, ast.ImportFrom):
            for each in node.names:
                whole = f"{node.module}.{each.name}"
                yield whole if whole in SOURCES else node.module

    graph = {name: set(imported(text)) for name, text in SOURCES.items() if name != "itemfair"}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("itemfair.errors") < order.index("itemfair.api.dif")
