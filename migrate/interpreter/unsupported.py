"""The default handlers, for syntax that the interpreter does not model. Their operands escape."""

import ast
from collections.abc import Iterator

from migrate.interpreter.core import Interpreter
from migrate.interpreter.frames import Invocation
from migrate.interpreter.values import Value, derive_unknown
from migrate.model import Unknown


def evaluate_unsupported_expression(interpreter: Interpreter, node: ast.expr) -> Unknown:
    cause = interpreter.make_unknown(f"a {type(node).__name__} expression", node)
    operands = _evaluate_operands(interpreter, node, cause)
    escape_values(interpreter, cause, operands, node)
    return derive_unknown(cause, *operands)


def execute_unsupported_statement(interpreter: Interpreter, node: ast.stmt) -> None:
    """Evaluate the operands of `node`, and report it as skipped code. Nested statements are not executed."""
    cause = interpreter.skip_code(f"a {type(node).__name__} statement")
    operands = _evaluate_operands(interpreter, node, cause)
    escape_values(interpreter, cause, operands, interpreter.make_placeholder_node())


def escape_values(interpreter: Interpreter, callee: Value, values: list[Value], node: ast.expr) -> None:
    """Report to the library that `values` are passed to `callee`, which is not evaluated."""
    interpreter.library.call_unknown(interpreter, callee, Invocation(node, interpreter.frame, values, {}))


def _evaluate_operands(interpreter: Interpreter, node: ast.AST, cause: Unknown) -> list[Value]:
    """Return the values of the operands of `node`, and assign `cause` to the names that it binds."""
    values = []
    for operand in _iterate_operands(node):
        if isinstance(operand, ast.Name) and isinstance(operand.ctx, ast.Store):
            interpreter.assign_variable(operand.id, cause)
        else:  # `node` may not evaluate every operand
            values.append(interpreter.run_conditionally(cause, interpreter.evaluate, operand))
    return values


def _iterate_operands(node: ast.AST) -> Iterator[ast.expr]:
    """Yield the outermost expressions below `node` that are outside nested statements."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            yield child
        elif not isinstance(child, ast.stmt):
            yield from _iterate_operands(child)
