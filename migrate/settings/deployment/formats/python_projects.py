"""Reads the dependencies in `pyproject.toml`, `Pipfile`, `setup.cfg`, `setup.py` and conda's `environment.yml`."""

import ast
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from migrate.settings.deployment.evidence import VersionEvidence
from migrate.settings.deployment.formats.airflow_cfg import parse_ini
from migrate.settings.deployment.formats.documents import get_list, get_mapping, get_string
from migrate.settings.deployment.formats.requirements import (
    build_specifier_evidence,
    is_airflow_package,
    read_requirement_strings,
    read_requirements,
)
from migrate.settings.files import SettingsFiles
lazy from migrate.settings.deployment.formats.yaml_documents import parse_yaml

_POETRY_CLAUSE = re.compile(r"([\^~<>=!]*)\s*(\d[\w.*+]*)")
_CONDA_REQUIREMENT = re.compile(r"(?:[\w-]+::)?(?:apache-)?airflow\s*([<>=!][^=]*|[<>=!]=[^=]*)(?:=.*)?")


def read_pyproject_dependencies(file: Path, text: str, _files: SettingsFiles) -> Iterator[VersionEvidence]:
    document = tomllib.loads(text)
    requirement_lists = [
        get_list(document, "project", "dependencies"),
        *get_mapping(document, "project", "optional-dependencies").values(),
        *get_mapping(document, "dependency-groups").values(),
        *get_mapping(document, "tool", "pdm", "dev-dependencies").values(),
        get_list(document, "tool", "uv", "dev-dependencies"),
        get_list(document, "tool", "uv", "constraint-dependencies"),
        get_list(document, "tool", "uv", "override-dependencies"),
    ]
    for requirements in requirement_lists:
        yield from read_requirement_strings(get_list(requirements), file)

    poetry = get_mapping(document, "tool", "poetry")
    for group in (poetry, *get_mapping(poetry, "group").values()):
        yield from _read_dependency_table(get_mapping(group, "dependencies"), file)
    yield from _read_dependency_table(get_mapping(poetry, "dev-dependencies"), file)


def read_pipfile(file: Path, text: str, _files: SettingsFiles) -> Iterator[VersionEvidence]:
    for category in tomllib.loads(text).values():
        yield from _read_dependency_table(get_mapping(category), file)


def read_setup_cfg(file: Path, text: str, files: SettingsFiles) -> Iterator[VersionEvidence]:
    config = parse_ini(text)
    requirement_texts = [config.get("options", "install_requires", fallback="")]
    if config.has_section("options.extras_require"):
        requirement_texts += config["options.extras_require"].values()
    return read_requirements(file, "\n".join(filter(None, requirement_texts)), files)


def read_setup_py(file: Path, text: str, _files: SettingsFiles) -> Iterator[VersionEvidence]:
    """Read every string literal that is a requirement, since the lists are often built from variables."""
    try:
        module = ast.parse(text)
    except SyntaxError as error:
        raise ValueError("invalid Python") from error
    return read_requirement_strings([node.value for node in ast.walk(module) if isinstance(node, ast.Constant)], file)


def read_conda_environment(file: Path, text: str, files: SettingsFiles) -> Iterator[VersionEvidence]:
    for document in parse_yaml(text):
        for dependency in get_list(document, "dependencies"):
            pip_lines = [get_string(line) for line in get_list(dependency, "pip")]
            yield from read_requirements(file, "\n".join(pip_lines), files)
            if match := _CONDA_REQUIREMENT.fullmatch(get_string(dependency)):
                yield build_specifier_evidence([_convert_constraint(match[1])], file)


def _read_dependency_table(table: dict[str, object], file: Path) -> Iterator[VersionEvidence]:
    """Read a table of Poetry or Pipenv, whose values are constraints, tables with a `version`, or lists of tables."""
    for name, dependency in table.items():
        if not is_airflow_package(name.partition("[")[0]):
            continue
        for variant in get_list(dependency):
            constraint = get_string(variant) or get_string(variant, "version")
            if constraint not in ("", "*"):
                yield build_specifier_evidence(map(_convert_constraint, re.split(r"\|\|?", constraint)), file)


def _convert_constraint(constraint: str) -> SpecifierSet:
    """Convert Poetry's `^2.7`, `~2.7` and `2.7.3`, and conda's `=2.7`, to PEP 440."""
    clauses = []
    for operator, version in _POETRY_CLAUSE.findall(constraint):
        match operator:
            case "^":
                clauses.append(f">={version},=={Version(version).major}.*")
            case "~":
                prefix = ".".join(version.split(".")[:2])
                clauses.append(f">={version},=={prefix}.*")
            case "" | "=":
                clauses.append(f"=={version}")
            case _:
                clauses.append(operator + version)
    return SpecifierSet(",".join(clauses))
