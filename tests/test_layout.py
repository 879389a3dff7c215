"""The import structure of the package."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from tests.conftest import ROOT

STAGES = [
    {"__init__", "errors", "model", "redaction", "trees", "workers", "runtime"},
    {"settings", "timing", "interpreter", "transform", "writer"},
    {"libraries"},
    {"scan"},
    {"links"},
    {"rules"},
    {"plan"},
    {"placement", "confirm"},
    {"pipeline"},
    {"verify"},
    {"output"},
    {"cli", "__main__"},
]
RANKS = {name: rank for rank, names in enumerate(STAGES) for name in names}


FILES = {".".join(file.relative_to(ROOT).with_suffix("").parts): file for file in (ROOT / "migrate").rglob("*.py")}


def find_imported_names(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_relative_imports_are_resolved():
    source = "from .. import cli\nfrom ..plan.links import find_links\nimport migrate.output"
    expected = ["migrate.cli", "migrate.plan.links.find_links", "migrate.output"]
    assert list(find_imported_names(source, "migrate.scan")) == expected


def find_imported_modules(module):
    """Yield the keys of FILES that `module` imports, even lazily or only for type checking."""
    for name in find_imported_names(FILES[module].read_bytes(), module.rpartition(".")[0]):
        parent = name.rpartition(".")[0]
        for candidate in (name, f"{name}.__init__", parent, f"{parent}.__init__"):
            if candidate in FILES:
                yield candidate
                break


def get_rank(module):
    return RANKS[module.split(".")[1]]


def test_no_stage_imports_a_later_one():
    imports = [(module, imported) for module in FILES for imported in find_imported_modules(module)]
    assert ("migrate.pipeline", "migrate.scan.__init__") in imports
    assert [(module, imported) for module, imported in imports if get_rank(imported) > get_rank(module)] == []


def test_there_is_no_import_cycle():
    graph = {module: set(find_imported_modules(module)) for module in FILES}
    assert set(TopologicalSorter(graph).static_order()) == set(FILES)  # `static_order` raises on a cycle


def test_the_plan_has_no_syntax():
    for module in FILES:
        if module.startswith("migrate.plan."):
            names = list(find_imported_names(FILES[module].read_bytes(), "migrate.plan"))
            assert not [name for name in names if name.startswith(("ast", "libcst", "migrate.model.edits"))], module
