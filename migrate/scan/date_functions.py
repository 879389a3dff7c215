"""Evaluates the `execution_date_fn` of a sensor, and finds an expression that can replace it in generated code."""

import ast
import builtins
from datetime import datetime

lazy import pendulum

from migrate.interpreter import (
    CallResult,
    Frame,
    Function,
    Interpreter,
    Invocation,
    Library,
    Modules,
    Scope,
    StepLimitExceededError,
    Value,
    copy_unknown,
    make_unknown_elements,
)
from migrate.libraries.airflow import names
from migrate.libraries.airflow.graph import TaskNode
from migrate.model import Unknown
from migrate.scan.arguments import get_unknown_cause

_MAX_STEPS = 5_000
_LOGICAL_DATE_KEYS = ("logical_date", "execution_date", "data_interval_start")
_CONTEXT_KEYS = ("ds", "logical_date", "execution_date", "dag", "dag_run", "ti", "task", "params", "data_interval_end")


class _SideEffectRecorder(Library):
    """Records a call that a date function makes for its side effect, other than logging."""

    side_effect: Unknown | None = None

    def on_result_discarded(self, interpreter: Interpreter, result: CallResult) -> None:
        if names.get_unqualified_name(getattr(result.callee, "name", "")) not in names.INERT_CALLABLES:
            self.side_effect = copy_unknown(result)


def evaluate_date_function(function: Value, modules: Modules, logical_date: datetime) -> tuple[datetime, ...] | Unknown:
    """Return the dates that `function` returns for `logical_date`, or why they are unknown."""
    library = _SideEffectRecorder()
    interpreter = Interpreter(library, modules, _MAX_STEPS)
    argument = pendulum.instance(logical_date)
    context = {}
    if isinstance(function, Function):
        interpreter.frame = Frame(function.scope.file, Scope(function.scope.file))
        context = _build_context(function, argument)
    call = Invocation(interpreter.make_placeholder_node(), interpreter.frame, [argument], context)
    with modules.restore_state_on_exit():
        try:
            result = interpreter.call(function, call)
        except StepLimitExceededError, RecursionError:
            return Unknown("`execution_date_fn` is past the evaluation budget")
        dates = list(result) if isinstance(result, (list, tuple)) else [result]
    if library.side_effect:
        return library.side_effect
    if not dates or not all(isinstance(date, datetime) and date.tzinfo for date in dates):
        return get_unknown_cause(dates, "`execution_date_fn` gives no dates")
    return tuple(datetime.fromtimestamp(date.timestamp(), logical_date.tzinfo) for date in dates)


def _build_context(function: Function, logical_date: datetime) -> dict[Value, Value]:
    """Return the context keys that `function` accepts. Only the aliases of the logical date have known values."""
    unknown = Unknown("the rest of the context")
    context: dict[Value, Value] = dict.fromkeys(_CONTEXT_KEYS, unknown)
    context.update(dict.fromkeys(_LOGICAL_DATE_KEYS, logical_date))
    named_parameters = function.parameters[1:]
    if not function.node.args.kwarg:
        return {name: context[name] for name in named_parameters if name in context}
    for name in function.parameters[:1]:
        context.pop(name, None)
    defaults = {name: function.defaults[name] for name in named_parameters if name in function.defaults}
    return {**defaults, **context, make_unknown_elements(unknown): unknown}


def find_portable_source(function: Value, task: TaskNode) -> str | None:
    """Return an expression for `function` that is valid at the DAG's insertion point and needs only a date."""
    if not isinstance(function, Function) or not task.dag or not task.dag.insertion_points:
        return None
    if _uses_context(function):
        return None
    target_file = task.dag.insertion_points[0].statement.location.file
    if isinstance(function.node, ast.Lambda):
        if _is_portable_lambda(function, target_file):
            return ast.unparse(function.node)
        return None
    if function.scope is not function.scope.module:
        return None
    for source in task.constructor_call.arguments.get("execution_date_fn", ()):
        if source.value.file == target_file:
            is_passed_by_name = source.value.end_column - source.value.column == len(function.name.encode())
            return function.name if is_passed_by_name else None
    return None


def _uses_context(function: Function) -> bool:
    if any(name not in function.defaults for name in function.parameters[1:]):
        return True
    if any(name in _CONTEXT_KEYS for name in function.defaults):
        return True
    kwargs = function.node.args.kwarg
    if kwargs is None:
        return False
    return any(isinstance(node, ast.Name) and node.id == kwargs.arg for node in ast.walk(function.node))


def _is_portable_lambda(function: Function, target_file: str) -> bool:
    """Return whether every free variable is a module constant of `target_file`."""
    free_names = _find_free_names(function.node)
    scope = function.scope
    while scope.outer:
        if free_names & scope.variables.keys():
            return False
        scope = scope.outer
    if free_names and scope.file != target_file:
        return False
    return free_names.isdisjoint(scope.loop_assigned_names)


def _find_free_names(function: ast.AST) -> set[str]:
    used_names = set()
    bound_names = set(dir(builtins))
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            bound_names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound_names.add(node.id)
        elif isinstance(node, ast.Name):
            used_names.add(node.id)
    return used_names - bound_names
