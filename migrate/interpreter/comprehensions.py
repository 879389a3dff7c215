"""Handlers for comprehensions. A generator expression is evaluated at once, to a list."""

import ast
from collections.abc import Callable

from migrate.interpreter.containers import add_elements, set_item, update_mapping
from migrate.interpreter.core import Interpreter
from migrate.interpreter.expressions import evaluate_elements
from migrate.interpreter.frames import Scope
from migrate.interpreter.loops import run_loop
from migrate.interpreter.names import assign_target
from migrate.interpreter.operators import get_truth_value
from migrate.interpreter.values import Value
from migrate.model import Unknown

type _Clause = ast.comprehension | ast.expr  # a `for` clause, or the test of an `if` clause


def evaluate_comprehension(interpreter: Interpreter, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Value:
    container = interpreter.register_container(set() if isinstance(node, ast.SetComp) else [])

    def add_result() -> None:
        add_elements(interpreter, container, evaluate_elements(interpreter, [node.elt]))

    _run_comprehension(interpreter, node.generators, add_result)
    return container


def evaluate_dict_comprehension(interpreter: Interpreter, node: ast.DictComp) -> Value:
    mapping = interpreter.register_container({})

    def add_result() -> None:
        if node.value is None:  # `{**mapping for ...}`
            update_mapping(interpreter, mapping, interpreter.evaluate(node.key))
        else:
            set_item(interpreter, mapping, interpreter.evaluate(node.key), interpreter.evaluate(node.value))

    _run_comprehension(interpreter, node.generators, add_result)
    return mapping


def _run_comprehension(
    interpreter: Interpreter, generators: list[ast.comprehension], add_result: Callable[[], None]
) -> None:
    clauses: list[_Clause] = []
    for generator in generators:
        clauses += [generator, *generator.ifs]
    outer_scope = interpreter.frame.scope
    interpreter.frame.scope = Scope(outer_scope.file, outer_scope)
    try:
        _run_clauses(interpreter, clauses, add_result)
    finally:
        interpreter.frame.scope = outer_scope


def _run_clauses(interpreter: Interpreter, clauses: list[_Clause], add_result: Callable[[], None]) -> None:
    if not clauses:
        add_result()
        return
    clause, *inner_clauses = clauses
    if isinstance(clause, ast.comprehension):

        def run_iteration(element: Value) -> None:
            assign_target(interpreter, clause.target, element)
            _run_clauses(interpreter, inner_clauses, add_result)

        run_loop(interpreter, interpreter.evaluate(clause.iter), run_iteration)
        return
    truth_value = get_truth_value(interpreter.evaluate(clause))
    if isinstance(truth_value, Unknown):
        interpreter.run_conditionally(truth_value, _run_clauses, interpreter, inner_clauses, add_result)
    elif truth_value:
        _run_clauses(interpreter, inner_clauses, add_result)
