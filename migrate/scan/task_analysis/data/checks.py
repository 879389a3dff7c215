"""Whether a task reads data only to test it, as a monitor or a quality check does."""

import ast
import re
from collections.abc import Iterator

from migrate.interpreter import Function
from migrate.model import AccessAnalysis
from migrate.scan.task_analysis.definition import TaskDefinition
lazy from migrate.scan.task_analysis.data.sql_parser import parse_query

_CHECK_OPERATOR = re.compile(
    r"Check|Sensor|Branch|ShortCircuit|Expectations|Soda|task\.(?:sensor|branch|short_circuit)"
)
_WORD_IN_ID = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_CHECK_WORDS = {
    *("alert", "alerting", "check", "checker", "dq", "freshness", "healthcheck", "monitor", "monitoring", "quality"),
    *("alerts", "checks", "monitors", "validations"),
    *("reconcile", "reconciliation", "sla", "validate", "validation", "verify", "watchdog"),
}


def looks_like_check_name(identifier: str) -> bool:
    return any(word.lower() in _CHECK_WORDS for word in _WORD_IN_ID.findall(identifier))


def is_data_check(definition: TaskDefinition, analysis: AccessAnalysis) -> bool:
    """`analysis` is the result of `analyze_accesses(definition)`."""
    if _CHECK_OPERATOR.search(definition.operator):
        return True
    task_id = definition.arguments.get("task_id")
    if isinstance(task_id, str) and looks_like_check_name(task_id):
        return True
    if any(access.writes and not access.guard for access in analysis.accesses):
        return False
    if analysis.queries and all(parse_query(executed.query).is_probe for executed in analysis.queries):
        return True
    function = definition.arguments.get("python_callable")
    return isinstance(function, Function) and any(_find_assertions(function.node))


def _find_assertions(node: ast.AST) -> Iterator[ast.stmt]:
    """Yield each `raise` and `assert` in `node`, except those that pass on an exception."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.Raise, ast.Assert)):
            yield child
        elif isinstance(child, (ast.stmt, ast.match_case)):
            yield from _find_assertions(child)
