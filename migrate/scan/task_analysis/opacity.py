"""Whether a task may read data although its analysis lists no read."""

import re
from collections.abc import Iterable

from migrate.model import PROCEDURE, UNKNOWN_SUBSTRING, Access
from migrate.scan.task_analysis.dates.functions import FunctionSummary
from migrate.scan.task_analysis.definition import TaskDefinition

_NOTIFICATION_OPERATORS = ("EmailOperator", "SlackWebhookOperator", "SlackAPIPostOperator")
_PYTHON_OPERATORS = ("PythonOperator", "BranchPythonOperator", "ShortCircuitOperator")
_COMMAND_SEPARATOR = re.compile(r"[;&|\n]+")
_COMMAND_WITHOUT_INPUT = re.compile(r"\s*(?:(?:true|false|:|echo|printf|sleep|date|exit)(?:\s[^`<(]*)?)?")
# The last components of library names through which no data is read.
_NAMES_WITHOUT_INPUT = {
    *("getLogger", "debug", "info", "warning", "error", "exception", "sleep", "get_current_context", "dumps"),
    *("datetime", "date", "timedelta", "now", "utcnow", "today", "AirflowSkipException", "AirflowException"),
}


def is_opaque(definition: TaskDefinition, accesses: Iterable[Access], functions: Iterable[FunctionSummary]) -> bool:
    """`accesses` are those of the task, and `functions` are all the user's functions that it can reach."""
    has_read = False
    for access in accesses:
        if access.name == PROCEDURE:
            return True
        has_read = has_read or not access.writes
    if has_read:
        return False
    if definition.instance or definition.is_bash_function:
        return True
    if definition.is_decorated or definition.operator_name in _PYTHON_OPERATORS:
        return any(not function.external_names <= _NAMES_WITHOUT_INPUT for function in functions)
    if definition.operator_name == "BashOperator":
        return not _is_command_without_input(definition.arguments.get("bash_command"))
    query = definition.arguments.get("sql")
    return not isinstance(query, str) and definition.operator_name not in _NOTIFICATION_OPERATORS


def _is_command_without_input(command: object) -> bool:
    if not isinstance(command, str) or UNKNOWN_SUBSTRING in command:
        return False
    return all(_COMMAND_WITHOUT_INPUT.fullmatch(part) for part in _COMMAND_SEPARATOR.split(command))
