"""Handlers for simple statements, `if`, `try` and `with`."""

import ast
from functools import partial

from migrate.interpreter.classes import Instance
from migrate.interpreter.containers import add_elements, get_elements, invalidate_elements, pop_key, update_mapping
from migrate.interpreter.core import Interpreter, Object
from migrate.interpreter.expressions import evaluate_optional
from migrate.interpreter.frames import Exit
from migrate.interpreter.names import assign_target
from migrate.interpreter.operators import apply_binary_operator, get_truth_value
from migrate.interpreter.values import MISSING, CallResult, FrozenDict, Value
from migrate.model import Unknown

EXCEPTION_CAUSE = "an exception that may be raised"
EXCEPT_CLAUSE_CAUSE = "an exception that may be caught"


def execute_expression(interpreter: Interpreter, node: ast.Expr) -> None:
    value = interpreter.evaluate(node.value)
    if type(value) is CallResult and type(node.value) in (ast.Call, ast.Await):
        interpreter.library.on_result_discarded(interpreter, value)


def execute_assignment(interpreter: Interpreter, node: ast.Assign) -> None:
    value = interpreter.evaluate(node.value)
    for target in node.targets:
        assign_target(interpreter, target, value)


def execute_annotated_assignment(interpreter: Interpreter, node: ast.AnnAssign) -> None:
    if node.value:
        assign_target(interpreter, node.target, interpreter.evaluate(node.value))


def execute_augmented_assignment(interpreter: Interpreter, node: ast.AugAssign) -> None:
    left = interpreter.evaluate(node.target)
    right = interpreter.evaluate(node.value)
    match left, node.op:
        case (list(), ast.Add()) | (set(), ast.BitOr()):
            add_elements(interpreter, left, get_elements(interpreter, right))
        case dict(), ast.BitOr() if not isinstance(left, FrozenDict):
            update_mapping(interpreter, left, right)
        case _:
            assign_target(interpreter, node.target, apply_binary_operator(interpreter, type(node.op), left, right))


def execute_delete(interpreter: Interpreter, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Name):
            interpreter.evaluate(target)  # records the reference, since `del` needs the name to be defined
            interpreter.frame.scope.variables.pop(target.id, None)
        elif isinstance(target, ast.Subscript):
            container = interpreter.evaluate(target.value)
            if isinstance(container, dict):
                pop_key(interpreter, container, interpreter.evaluate(target.slice))
            elif isinstance(container, list):
                invalidate_elements(interpreter, container)


def execute_return(interpreter: Interpreter, node: ast.Return) -> Exit:
    interpreter.frame.return_values.append(evaluate_optional(interpreter, node.value))
    return Exit.RETURN


def execute_assert(interpreter: Interpreter, node: ast.Assert) -> None:
    """Evaluate both operands. Execution continues after a false test, as it does under `python -O`."""
    if get_truth_value(interpreter.evaluate(node.test)) is not True:
        interpreter.possible_error_count += 1
    if node.msg:
        cause = Unknown(EXCEPTION_CAUSE, interpreter.get_location())
        interpreter.run_conditionally(cause, interpreter.evaluate, node.msg)


def execute_declaration(interpreter: Interpreter, node: ast.Global | ast.Nonlocal) -> None:
    scope = interpreter.frame.scope
    for name in node.names:
        declaring_scope = scope.module if isinstance(node, ast.Global) else scope.outer
        while declaring_scope and declaring_scope.outer and name not in declaring_scope.variables:
            declaring_scope = declaring_scope.outer
        if declaring_scope and declaring_scope is not scope:
            scope.declaring_scopes[name] = declaring_scope


def execute_if(interpreter: Interpreter, node: ast.If) -> Exit | None:
    truth_value = get_truth_value(interpreter.evaluate(node.test))
    if isinstance(truth_value, Unknown):
        run_body = partial(interpreter.run, node.body)
        run_else = partial(interpreter.run, node.orelse)
        return interpreter.run_branches(truth_value, run_body, run_else)
    return interpreter.run(node.body if truth_value else node.orelse)


def execute_try(interpreter: Interpreter, node: ast.Try | ast.TryStar) -> Exit | None:
    """Run the body, and every `except` clause as a possible branch if an operation in the body may have raised."""
    initial_error_count = interpreter.possible_error_count
    body_exit = interpreter.run(node.body)

    def run_without_exception() -> Exit | None:
        return body_exit or interpreter.run(node.orelse)

    cause = Unknown(EXCEPTION_CAUSE, interpreter.get_location(node))
    handlers = [partial(_run_except_clause, interpreter, handler, cause) for handler in node.handlers]
    if handlers and body_exit is Exit.RAISE:
        exit_kind = interpreter.run_branches(cause, *handlers)
    elif handlers and interpreter.possible_error_count != initial_error_count:
        exit_kind = interpreter.run_branches(cause, run_without_exception, *handlers)
    else:
        exit_kind = run_without_exception()
    return interpreter.run(node.finalbody) or exit_kind


def _run_except_clause(interpreter: Interpreter, handler: ast.ExceptHandler, exception: Unknown) -> Exit | None:
    if handler.name:
        interpreter.assign_variable(handler.name, exception)
    cause = Unknown(EXCEPT_CLAUSE_CAUSE, exception.location)
    exit_kind: Exit | None = interpreter.run_conditionally(cause, interpreter.run, handler.body)
    return exit_kind


def execute_with(interpreter: Interpreter, node: ast.With | ast.AsyncWith) -> Exit | None:
    entered_managers: list[Object] = []
    try:
        for item in node.items:
            value = interpreter.evaluate(item.context_expr)
            if isinstance(value, Object):
                manager = value
                if isinstance(node, ast.AsyncWith) and isinstance(value, Instance):
                    manager = _AsyncContextManager(value)
                value = manager.enter_context(interpreter)
                entered_managers.append(manager)
            if item.optional_vars:
                assign_target(interpreter, item.optional_vars, value)
        return interpreter.run(node.body)
    finally:
        for manager in reversed(entered_managers):
            manager.exit_context(interpreter)


class _AsyncContextManager(Object):
    """Adapts `__aenter__` and `__aexit__` of `instance` to the context methods of `Object`."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance

    def enter_context(self, interpreter: Interpreter) -> Value:
        result = self._instance.call_special_method(interpreter, "__aenter__")
        return self._instance if result is MISSING else result

    def exit_context(self, interpreter: Interpreter) -> None:
        self._instance.call_special_method(interpreter, "__aexit__", None, None, None)
