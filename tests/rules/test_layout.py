"""Each rule is one module, and no other module reports its code."""

import ast
import subprocess
import sys
from importlib import import_module

import pytest

from migrate.rules import FINDINGS, REASONS
from tests.conftest import ROOT

SOURCE_FILES = sorted((ROOT / "migrate").rglob("*.py"))
REASONS_DIRECTORY = ROOT / "migrate/rules/reasons"
FINDINGS_DIRECTORY = ROOT / "migrate/rules/findings"
RULE_FILES = [
    file
    for file in SOURCE_FILES
    if file.parent in (REASONS_DIRECTORY, FINDINGS_DIRECTORY) and file.name != "__init__.py"
]


def find_constructor_calls(file, class_name):
    """Yield the calls in `file` of `class_name` and of its class methods, whether or not it is qualified."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Call):
            callee = node.func
            names = [getattr(callee, "id", None), getattr(callee, "attr", None)]
            if isinstance(callee, ast.Attribute):
                names += [getattr(callee.value, "id", None), getattr(callee.value, "attr", None)]
            if class_name in names:
                yield node


def test_every_module_is_registered_under_the_code_that_it_is_named_for():
    for package, documentation_by_code in [("reasons", REASONS), ("findings", FINDINGS)]:
        modules = {
            file.stem.replace("_", "-"): import_module(f"migrate.rules.{package}.{file.stem}")
            for file in RULE_FILES
            if file.parent.name == package
        }
        assert {code: module.DOCUMENTATION for code, module in modules.items()} == documentation_by_code


@pytest.mark.parametrize(
    ("class_name", "rule_directory", "expected_argument", "codes"),
    [("Reason", REASONS_DIRECTORY, "RULE.code", REASONS), ("Finding", FINDINGS_DIRECTORY, "DOCUMENTATION", FINDINGS)],
    ids=["reasons", "findings"],
)
def test_a_code_is_reported_only_by_its_own_module(class_name, rule_directory, expected_argument, codes):
    first_arguments_by_file = {}
    for file in SOURCE_FILES:
        for call in find_constructor_calls(file, class_name):
            first_argument = ast.unparse(call.args[0]) if call.args else None
            first_arguments_by_file.setdefault(file, set()).add(first_argument)
    expected = {rule_directory / f"{code.replace('-', '_')}.py": {expected_argument} for code in codes}
    assert first_arguments_by_file == expected


def test_no_rule_imports_another():
    violations = []
    for file in RULE_FILES:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                statement = ast.unparse(node)
                if any(text in statement for text in ("from .", "rules.reasons", "rules.findings")):
                    violations.append((file.name, statement))
    assert violations == []


def test_reading_the_documentation_loads_no_analysis():
    script = "import sys\nfrom migrate.rules import FINDINGS, REASONS\nprint(*FINDINGS, *REASONS, *sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).split())
    assert "migrate.rules.reasons.cycle" in words
    assert words & {"migrate.links", "migrate.scan", "migrate.timing", "libcst", "sqlglot", "jinja2"} == set()
