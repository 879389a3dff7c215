"""The repository's files that a task refers to: template files, and scripts in its commands."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from migrate.interpreter import MISSING, SEQUENCES, ConditionalValue, Value, get_options
from migrate.model import UNKNOWN_SUBSTRING, SourceRange, Unknown
from migrate.scan.task_analysis.definition import TaskDefinition
from migrate.scan.task_analysis.file_index import TextFile
from migrate.scan.task_analysis.jinja_syntax import JINJA_EXPRESSION
from migrate.scan.task_analysis.limits import LimitRecorder

QUERY_SUFFIXES = (".sql", ".hql")
_SUPPORTED_SUFFIXES = (".sh", ".bash", ".ksh", ".zsh", ".py", *QUERY_SUFFIXES)
SCRIPT_SUFFIXES = (*_SUPPORTED_SUFFIXES, ".ipynb", ".pig", ".r", ".R", ".rb", ".pl", ".js", ".php", ".scala", ".jl")

_SUBSTITUTION = re.compile(rf"{JINJA_EXPRESSION}|\$\{{[^}}]{{0,500}}+\}}|\$\([^)]{{0,500}}+\)|\$\w+|~")
_WORD = re.compile(rf"[\w./{UNKNOWN_SUBSTRING}-]+")
_MODULE_OPTION = re.compile(r"(?:^|\s)-m\s+([A-Za-z_][\w.]*)")
_MAKE_COMMAND = re.compile(r"(?:^|[;&|(])[ \t]*make(?:\s|$)", re.MULTILINE)
_INTERPRETED_SCRIPT = re.compile(r"\b(?:python[\d.]*|bash|sh|source|spark-submit|Rscript)\s+(\S+)")
_UNKNOWN_MODULE = re.compile(rf"\bpython[\d.]*\s+-m\s+[\w.]*{UNKNOWN_SUBSTRING}")
_SHELL_SHEBANG = re.compile(r"#!.*\b(?:ba|da|k|z)?sh\b")


class _ScriptNames(NamedTuple):
    started: tuple[str, ...]  # the operands of an interpreter, and the file that `make` reads
    mentioned: tuple[str, ...]  # every word that may be a script
    has_unknown_name: bool


def find_template_file(definition: TaskDefinition, name: str) -> TextFile | None:
    """Search for the template `name` as Airflow does. Return None unless exactly one readable file matches."""
    file_index = definition.project_cache.file_index
    name = os.path.normpath(name).lstrip("/")
    known_component_count = name.rpartition(UNKNOWN_SUBSTRING)[2].count("/") + 1
    search_path = definition.dag_arguments.get("template_searchpath")
    for directory in (os.path.dirname(definition.dag_file), *_iterate_directories(search_path)):
        path = os.path.normpath(f"{directory}/{name}")
        if UNKNOWN_SUBSTRING not in path and os.path.isabs(path):
            if file := file_index.read_file(path):
                return file
            if file_index.files.list_directory(directory) is not None:
                continue
        # `directory` exists only in the deployment, or `path` is partially unknown.
        matches = file_index.find_best_matches(path, known_component_count)
        if len(matches) > 1:
            return None
        if matches:
            return file_index.read_file(matches[0])
    return None


def find_scripts(definition: TaskDefinition, command: str, limits: LimitRecorder) -> Iterator[TextFile]:
    """Yield each script that `command` may start, other than the DAG file.

    A script that is unreadable, or in a language that can only be searched as shell code, is recorded in `limits`.
    """
    file_index = definition.project_cache.file_index
    names = _parse_command(command)
    if names.has_unknown_name:
        limits.record("the name of a script is known only at run time", definition.location)
    started_paths = [path for name in names.started for path in file_index.find_best_matches(name)]
    paths = started_paths + [path for name in names.mentioned for path in file_index.find_best_matches(name)]
    for path in dict.fromkeys(paths):
        if path == definition.dag_file:
            continue
        script = file_index.read_file(path)
        has_script_suffix = path.endswith(SCRIPT_SUFFIXES)
        if script is None:
            has_shebang = (file_index.files.read_file(path) or b"").startswith(b"#!")  # if it cannot be decoded
            if has_script_suffix or has_shebang or path in started_paths:
                limits.record("a script is too large or unreadable", SourceRange(path, 1))
        elif has_script_suffix or script.text.startswith("#!"):
            if not path.endswith(_SUPPORTED_SUFFIXES) and not _SHELL_SHEBANG.match(script.text):
                limits.record("a script is in an unsupported language", SourceRange(path, 1))
            yield script
        elif path in started_paths and "." not in os.path.basename(path):
            yield script


@lru_cache(maxsize=4096)  # the strings of a helper are reached from every task that uses it
def _parse_command(command: str) -> _ScriptNames:
    command = _SUBSTITUTION.sub(UNKNOWN_SUBSTRING, command)
    started_names = _INTERPRETED_SCRIPT.findall(command)
    has_unknown_name = any(map(_has_unknown_stem, started_names)) or _UNKNOWN_MODULE.search(command) is not None
    if _MAKE_COMMAND.search(command):
        started_names.append("Makefile")
    return _ScriptNames(tuple(started_names), tuple(_find_script_names(command)), has_unknown_name)


def _has_unknown_stem(path: str) -> bool:
    stem, _extension = os.path.splitext(os.path.basename(path.strip("\"'")))
    return set(stem) == {UNKNOWN_SUBSTRING}


def _find_script_names(command: str) -> list[str]:
    names = [word for word in _WORD.findall(command) if word.endswith(SCRIPT_SUFFIXES) or "/" in word]
    for module in _MODULE_OPTION.findall(command):
        module_path = module.replace(".", "/")
        names += [f"{module_path}.py", f"{module_path}/__main__.py"]
    return list(dict.fromkeys(names))


def _iterate_directories(search_path: Value) -> Iterator[str]:
    for option in get_options(search_path):
        if isinstance(option, SEQUENCES):
            for element in option:
                yield from _iterate_directories(element)
        elif isinstance(option, ConditionalValue):
            yield from _iterate_directories(option.value)
        elif isinstance(option, (str, PurePath)):
            yield str(option)
        elif isinstance(option, Unknown):
            yield option.text
        elif option is not None and option is not MISSING:
            yield UNKNOWN_SUBSTRING
