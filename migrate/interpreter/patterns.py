"""The `match` statement. Literal, value, capture and `|` patterns are decided; any other pattern may match."""

import ast
from functools import partial

from migrate.interpreter.comparisons import compare_values
from migrate.interpreter.core import Interpreter
from migrate.interpreter.frames import Exit
from migrate.interpreter.operators import compute_all, compute_any, get_truth_value
from migrate.interpreter.values import Value
from migrate.model import Unknown


def execute_match(interpreter: Interpreter, node: ast.Match) -> Exit | None:
    subject = interpreter.evaluate(node.subject)
    branches = []
    unknown_cause: Unknown | None = None  # set once an earlier case may have matched
    for case in node.cases:
        captures: dict[str, Value] = {}
        is_match = _match_pattern(interpreter, case.pattern, subject, captures)
        if is_match is False:
            continue
        if isinstance(is_match, Unknown):
            unknown_cause = is_match
        if case.guard:
            _assign_captures(interpreter, captures)
            is_match = compute_all([is_match, _evaluate_guard(interpreter, case.guard, unknown_cause)])
            if is_match is False:
                continue
        branches.append(partial(_run_case, interpreter, case.body, captures))
        if not isinstance(is_match, Unknown):
            break
        unknown_cause = is_match
    else:
        branches.append(partial(interpreter.run, []))
    if len(branches) == 1:
        return branches[0]()
    return interpreter.run_branches(interpreter.make_unknown("a `match` on an unknown value"), *branches)


def _evaluate_guard(interpreter: Interpreter, guard: ast.expr, unknown_cause: Unknown | None) -> bool | Unknown:
    if unknown_cause:
        return get_truth_value(interpreter.run_conditionally(unknown_cause, interpreter.evaluate, guard))
    return get_truth_value(interpreter.evaluate(guard))


def _run_case(interpreter: Interpreter, body: list[ast.stmt], captures: dict[str, Value]) -> Exit | None:
    _assign_captures(interpreter, captures)
    return interpreter.run(body)


def _assign_captures(interpreter: Interpreter, captures: dict[str, Value]) -> None:
    for name, value in captures.items():
        interpreter.assign_variable(name, value)


def _match_pattern(
    interpreter: Interpreter, pattern: ast.pattern, subject: Value, captures: dict[str, Value]
) -> bool | Unknown:
    """Return whether `subject` matches `pattern`, and add the names that it binds to `captures`."""
    match pattern:
        case ast.MatchValue(value=node):
            return compare_values(interpreter, ast.Eq, subject, interpreter.evaluate(node))
        case ast.MatchSingleton(value=constant):
            return compare_values(interpreter, ast.Eq, subject, constant)
        case ast.MatchOr(patterns=alternatives):
            return compute_any([_match_pattern(interpreter, option, subject, captures) for option in alternatives])
        case ast.MatchAs(pattern=inner_pattern, name=name):
            if name:
                captures[name] = subject
            return inner_pattern is None or _match_pattern(interpreter, inner_pattern, subject, captures)
    unknown = interpreter.make_unknown("a pattern")
    for child in ast.walk(pattern):
        match child:
            case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
                captures[name] = unknown
    return unknown
