"""Renders the parts of a Jinja template whose values are known before the task runs, without loading Jinja."""

import re
from collections import Counter
from collections.abc import Callable

from migrate.interpreter import UnionValue, Value
from migrate.model import UNKNOWN_SUBSTRING
from migrate.scan.task_analysis.data.values import iterate_strings
from migrate.scan.task_analysis.definition import TaskDefinition
from migrate.scan.task_analysis.limits import LimitRecorder
from migrate.scan.task_analysis.referenced_files import find_template_file

MAX_INCLUDE_COUNT = 100
MAX_ANALYZED_LENGTH = 2_000_000  # of all queries and commands of one task, after rendering

_KNOWN_VARIABLE = re.compile(
    r"\{\{\s*(?:"
    r"""params(?:\.(?P<attribute>\w+)|\[['"](?P<item>\w+)['"]\])"""
    r"|dag\.(?P<dag_id>dag_id)"
    r"|task\.task_id"
    r")\s*\}\}"
)
_INCLUDE_STATEMENT = re.compile(r"""\{%-?\s*include\s+["'](?P<name>[^"']+)["'][^%]*%\}""")
_SET_STATEMENT = re.compile(r"""\{%-?\s*set\s+(\w+)\s*=\s*["']([^"']*)["']\s*-?%\}""")
_ASSIGNED_NAME = re.compile(r"\bset\s+(\w+)")
_VARIABLE = re.compile(r"\{\{-?\s*(?P<name>\w+)\s*-?\}\}")


def render_known_variables(template: str, definition: TaskDefinition) -> str:
    """Substitute `params.*`, `dag.dag_id` and `task.task_id`."""

    def render_variable(variable: re.Match[str]) -> str:
        value = _get_variable_value(variable, definition)
        if isinstance(value, UnionValue):
            return UNKNOWN_SUBSTRING
        return next(iterate_strings(value), UNKNOWN_SUBSTRING)

    if "{{" not in template:
        return template
    return substitute_within_limit(_KNOWN_VARIABLE, render_variable, template)


def expand_statements(template: str, definition: TaskDefinition, limits: LimitRecorder) -> str:
    """Inline each included file, and each variable that is set exactly once, to a string literal."""
    if "{%" not in template:
        return template
    template = _inline_includes(template, definition, limits)
    assignment_counts = Counter(_ASSIGNED_NAME.findall(template))
    constants = {name: value for name, value in _SET_STATEMENT.findall(template) if assignment_counts[name] == 1}
    return substitute_within_limit(_VARIABLE, lambda variable: constants.get(variable["name"], variable[0]), template)


def substitute_within_limit(pattern: re.Pattern[str], render: Callable[[re.Match[str]], str], text: str) -> str:
    """Replace each match with `render(match)`, or with UNKNOWN_SUBSTRING once the result is too long to analyse."""
    rendered_length = 0

    def render_within_limit(match: re.Match[str]) -> str:
        nonlocal rendered_length
        if rendered_length > MAX_ANALYZED_LENGTH:
            return UNKNOWN_SUBSTRING
        replacement = render(match)
        rendered_length += len(replacement)
        return replacement

    return pattern.sub(render_within_limit, text)


def _get_variable_value(variable: re.Match[str], definition: TaskDefinition) -> Value:
    if key := variable["attribute"] or variable["item"]:
        for arguments in (definition.arguments, definition.defaults, definition.dag_arguments):
            params = arguments.get("params")
            if isinstance(params, dict) and key in params:
                return params[key]
        return None
    if variable["dag_id"]:
        return definition.dag_arguments.get("dag_id")
    return definition.arguments.get("task_id")


def _inline_includes(template: str, definition: TaskDefinition, limits: LimitRecorder) -> str:
    include_count = 0
    while include := _INCLUDE_STATEMENT.search(template):
        if include_count == MAX_INCLUDE_COUNT:
            limits.record(f"a query includes more than {MAX_INCLUDE_COUNT} files", definition.location)
            break
        if len(template) > MAX_ANALYZED_LENGTH:  # `AccessCollector` records this limit
            break
        include_count += 1
        included_text = ""
        if file := find_template_file(definition, include["name"]):
            included_text = file.text
        else:
            limits.record("a file that a query includes is missing, ambiguous or unreadable", definition.location)
        template = template[: include.start()] + included_text + template[include.end() :]
    return template
