"""What a call to code outside the scan may do to DAGs, tasks and functions."""

import ast
from collections.abc import Iterable

from migrate.interpreter import (
    SEQUENCES,
    CallResult,
    ExternalName,
    Function,
    Interpreter,
    Invocation,
    UnknownAttribute,
    Value,
)
from migrate.libraries.airflow import names, wiring
from migrate.libraries.airflow.graph import DagNode, GroupNode, TaskNode, unwrap_instance
from migrate.libraries.airflow.state import EvaluationState
from migrate.model import Unknown
from migrate.trees import cache_on_node, get_location, map_parents

# The depth and the cost of the search for DAGs, tasks and functions in the arguments of a call.
_MAX_SEQUENCE_DEPTH = 2
_SEARCHED_ELEMENTS_PER_STEP = 50


def record_escaped_arguments(
    state: EvaluationState, interpreter: Interpreter, callee_name: str, call: Invocation, result: Unknown
) -> None:
    """Record that the callee may call each function, read each task, and modify each DAG that `call` passes to it."""
    modification_cause = None if names.is_inert(callee_name) else result
    arguments = [*call.args, *call.kwargs.values()]
    _record_escaped_values(state, interpreter, arguments, modification_cause, _MAX_SEQUENCE_DEPTH)


def record_external_call(
    state: EvaluationState, interpreter: Interpreter, callee: Value, call: Invocation, result: Unknown
) -> None:
    """Record the package of `callee` in the open DAG and groups, to which it may add tasks that nothing wires."""
    dag = state.current_dag
    if dag is None and not state.open_groups:
        return
    while isinstance(callee, (UnknownAttribute, CallResult)):
        callee = callee.owner if isinstance(callee, UnknownAttribute) else callee.callee
    if not isinstance(callee, ExternalName) or names.is_inert(callee.name) or names.is_airflow(callee.name):
        return
    if interpreter.statement and call.node in _find_keyword_calls(interpreter.statement):
        return
    package = names.get_package(callee.name)
    if dag:
        dag.external_calls.setdefault(package, result)
    for group in state.open_groups:
        group.external_calls.setdefault(package, result)


@cache_on_node
def _find_keyword_calls(statement: ast.stmt) -> set[ast.AST]:
    """Return the calls in `statement` that compute a keyword argument, and so a value and not a task."""
    keywords = [node for node in map_parents([statement]) if isinstance(node, ast.keyword)]
    return {node for node in map_parents(keywords) if isinstance(node, ast.Call)}


def record_side_effect(state: EvaluationState, interpreter: Interpreter, result: CallResult) -> None:
    """A call whose `result` is discarded is made for a side effect, which may be a change to the current DAG."""
    callee = result.callee
    if isinstance(callee, UnknownAttribute) and callee.name in wiring.DEPENDENCY_METHODS and result.args:
        if isinstance(callee.owner, SEQUENCES):
            state.errors.append(interpreter.make_unknown(f"a list has no `{callee.name}`"))
        wiring.apply_dependency_method(state, interpreter, callee.owner, callee.name, result.args[0])
        return
    if names.is_inert(getattr(callee, "name", "")) or _is_logger_method(callee):
        return
    for group in state.open_groups:
        group.mark_incomplete(result)
    if dag := state.current_dag:
        dag.mark_incomplete(result)
        dag.mark_modified(interpreter)


def _record_escaped_values(
    state: EvaluationState,
    interpreter: Interpreter,
    values: Iterable[Value],
    modification_cause: Unknown | None,
    depth: int,
) -> None:
    for value in values:
        if isinstance(value, (str, Unknown)):  # the most frequent cases
            continue
        value = unwrap_instance(value)
        if isinstance(value, Function):
            state.escaped_functions.add(get_location(value.node, value.scope.file))
        elif isinstance(value, TaskNode):
            value.mark_used_as_value(interpreter)
            if value.dag and modification_cause:
                value.dag.mark_incomplete(modification_cause)
        elif isinstance(value, DagNode) and modification_cause:
            value.mark_incomplete(modification_cause)
            value.mark_modified(interpreter)
        elif isinstance(value, GroupNode) and modification_cause:
            value.mark_incomplete(modification_cause)
            if value.dag:
                value.dag.mark_incomplete(modification_cause)
                value.dag.mark_modified(interpreter)
        elif depth and isinstance(value, SEQUENCES):
            interpreter.consume_steps(len(value) // _SEARCHED_ELEMENTS_PER_STEP)
            _record_escaped_values(state, interpreter, value, modification_cause, depth - 1)


def _is_logger_method(callee: Value) -> bool:
    """Return whether `callee` is a method of an object that a function of `logging` returned."""
    if not isinstance(callee, UnknownAttribute) or not isinstance(callee.owner, CallResult):
        return False
    return getattr(callee.owner.callee, "name", "").startswith("logging.")
