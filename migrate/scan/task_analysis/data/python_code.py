"""Evaluates the Python code of a task in the interpreter, so that `CallRecorder` sees its calls."""

from collections.abc import Callable

from migrate.interpreter import (
    MAX_STEPS,
    MISSING,
    Frame,
    Function,
    Interpreter,
    Invocation,
    Method,
    Partial,
    Scope,
    StepLimitExceededError,
    Value,
)
from migrate.model import SourceRange, Unknown
from migrate.scan.task_analysis.data.calls import CallRecorder
from migrate.scan.task_analysis.data.collector import AccessCollector
from migrate.scan.task_analysis.data.run_dates import DATE_CONTEXT
from migrate.scan.task_analysis.definition import TaskDefinition

MAX_TASK_STEPS = 20_000

_CONTEXT_ARGUMENTS = ("params", "templates_dict")


def evaluate_callable(collector: AccessCollector) -> Value:
    """Evaluate the task's `python_callable`, or `execute` of a user-defined operator, and return its result or None."""
    definition = collector.definition
    function = definition.arguments.get("python_callable")
    args = definition.arguments.get("op_args")
    kwargs = definition.arguments.get("op_kwargs")
    if not isinstance(args, (list, tuple)):
        args = []
    if not isinstance(kwargs, dict):
        kwargs = {}
    if function is None and definition.instance:
        function = definition.instance.cls.find_attribute("execute")
        args = [definition.instance, dict(DATE_CONTEXT)]
    if isinstance(function, Function):
        kwargs = _build_context(definition, function, len(args)) | kwargs
    elif not isinstance(function, (Method, Partial)):
        if function is not None and function is not MISSING:
            collector.record_limit("the task's callable is not a function in the scanned code")
        return None

    def call_function(interpreter: Interpreter) -> Value:
        call = Invocation(interpreter.make_placeholder_node(), interpreter.frame, list(args), kwargs)
        return interpreter.call(function, call)

    return _evaluate_code(collector, Scope(definition.location.file), call_function)


def evaluate_callback(collector: AccessCollector, callback: Function | Method | Partial) -> None:
    def call_callback(interpreter: Interpreter) -> Value:
        return interpreter.call_implicitly(callback, dict(DATE_CONTEXT))

    _evaluate_code(collector, Scope(collector.definition.location.file), call_callback)


def evaluate_script(collector: AccessCollector, path: str) -> None:
    tree = collector.definition.modules.files.get_tree(path)
    if tree is None:
        collector.limits.record("a script cannot be parsed", SourceRange(path, 1))
        return
    scope = Scope(path, variables={"__file__": path, "__name__": "__main__"})
    _evaluate_code(collector, scope, lambda interpreter: interpreter.run(tree.body))


def _build_context(definition: TaskDefinition, function: Function, positional_count: int) -> dict[Value, Value]:
    """Return the known context values that `function` accepts after `positional_count` positional arguments."""
    context: dict[Value, Value] = dict(DATE_CONTEXT)
    context.update({name: definition.arguments[name] for name in _CONTEXT_ARGUMENTS if name in definition.arguments})
    bound_parameters = function.positional[:positional_count]
    return {
        name: value
        for name, value in context.items()
        if name not in bound_parameters and (function.node.args.kwarg or name in function.parameters)
    }


def _evaluate_code(collector: AccessCollector, scope: Scope, action: Callable[[Interpreter], Value]) -> Value:
    """Return the result of `action`, or None after a limit. The accesses recorded before the limit are kept."""
    modules = collector.definition.modules
    interpreter = Interpreter(CallRecorder(collector), modules, MAX_TASK_STEPS)
    interpreter.frame = Frame(scope.file, scope)
    if modules.import_interpreter:
        modules.import_interpreter.remaining_steps = MAX_STEPS  # for the modules that only task code imports
    try:
        return interpreter.run_conditionally(Unknown("what a task does"), action, interpreter)
    except StepLimitExceededError:
        collector.record_limit(f"evaluating the task takes more than {MAX_TASK_STEPS:,} steps")
    except RecursionError:
        collector.record_limit("evaluating the task exceeds the recursion limit")
    return None
