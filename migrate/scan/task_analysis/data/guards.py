"""Determines whether code runs only under a condition, or only after an error."""

import re
from collections.abc import Iterable

from migrate.interpreter import EXCEPT_CLAUSE_CAUSE, EXCEPTION_CAUSE, ConditionalValue, Interpreter, UnionValue, Value
from migrate.model import Guard, Unknown

_QUOTED_TEXT = re.compile(r""""[^"]*"|'[^']*'""")
_SHELL_ERROR_HANDLER = re.compile(r"\|\|(?!\s*(?:exit|true|echo|:))|(?:^|[;\n])[ \t]*trap\s")
_SHELL_CONDITION = re.compile(r"(?:^|[;\n])[ \t]*(?:if|case)\s|\]\s*&&|\{%-?\s*if\s")


def find_python_guard(interpreter: Interpreter) -> Guard | None:
    """Return the guard of the statement that `interpreter` is evaluating."""
    causes = []
    condition = interpreter.condition
    while condition and condition.outer:  # the outermost condition is that the task runs
        causes.append(condition.cause)
        condition = condition.outer
    if any(cause.cause == EXCEPT_CLAUSE_CAUSE for cause in causes):
        return "failure"
    if any(cause.cause != EXCEPTION_CAUSE and not _is_loop_over_data(cause) for cause in causes):
        return "condition"
    return None


def find_argument_guard(arguments: Iterable[Value]) -> Guard | None:
    """Return "condition" if one of `arguments` is one of several strings, such as table names or queries."""
    for argument in arguments:
        if isinstance(argument, UnionValue) and any(isinstance(option, str) for option in argument.options):
            return "condition"
    return None


def find_shell_guard(code: str) -> Guard | None:
    """Return a guard for all commands of `code`, if any of them has one."""
    unquoted_code = _QUOTED_TEXT.sub(" ", code)
    if _SHELL_ERROR_HANDLER.search(unquoted_code):
        return "failure"
    if _SHELL_CONDITION.search(unquoted_code):
        return "condition"
    return None


def _is_loop_over_data(cause: Unknown) -> bool:
    """A known string is a `ConditionalValue` only if code adds it to the iterable under a condition."""
    return isinstance(cause, ConditionalValue) and not isinstance(cause.value, str)
