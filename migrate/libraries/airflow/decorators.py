"""TaskFlow's `@task`, `@setup`, `@teardown` and `@task_group`, and the functions that they return."""

import ast
from dataclasses import dataclass, field, replace
from functools import partial

from migrate.interpreter import (
    MISSING,
    ExternalName,
    Function,
    Interpreter,
    Invocation,
    Method,
    NativeFunction,
    Object,
    Partial,
    Value,
    derive_unknown,
)
from migrate.libraries.airflow import names
from migrate.libraries.airflow.graph import Arguments
from migrate.libraries.airflow.groups import GroupObject, create_group
from migrate.libraries.airflow.state import EvaluationState
from migrate.libraries.airflow.tasks import EXPAND_METHODS, TaskOutput, build_mapped_arguments, create_task
from migrate.model import Call, ConstructorCall
from migrate.trees import get_location

_CALLABLE_TYPES = (Function, Method, Partial, ExternalName)


@dataclass(eq=False, repr=False)
class Decorator(Object):
    """A decorator that can be written with or without a call, as in `@task` and `@task(retries=1)`."""

    state: EvaluationState
    options_call: Invocation | None = None

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        function = call.get_argument(0, "python_callable")
        if function is None or (self.options_call is None and self.is_option(function)):
            return replace(self, options_call=call)
        return self.decorate_function(function, self.options_call or replace(call, args=[]))

    def is_option(self, first_argument: Value) -> bool:
        """Return whether `first_argument` is an option, such as an id, and not the decorated function."""
        return not isinstance(first_argument, _CALLABLE_TYPES)

    def decorate_function(self, function: Value, options_call: Invocation) -> Value:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class TaskDecorator(Decorator):
    name: str = "task"  # or `task.<flavor>`, `setup` or `teardown`

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if self.name != "task":
            return MISSING
        if name in ("skip_if", "run_if"):
            return NativeFunction(_create_skip_decorator)
        return replace(self, name=names.TASKFLOW_PREFIX + name)

    def is_option(self, first_argument: Value) -> bool:
        return False

    def decorate_function(self, function: Value, options_call: Invocation) -> Value:
        role_arguments: Arguments = {}
        if self.name in ("setup", "teardown"):
            role_arguments = {f"is_{self.name}": True, **options_call.kwargs}
        if isinstance(function, TaskFunction):
            return replace(function, arguments=function.arguments | role_arguments)
        operator = self.name if self.name.startswith(names.TASKFLOW_PREFIX) else "task.python"
        return TaskFunction(self.state, function, options_call.kwargs | role_arguments, operator, options_call)


class GroupDecorator(Decorator):
    def decorate_function(self, function: Value, options_call: Invocation) -> Value:
        arguments = dict(options_call.kwargs)
        if options_call.args:
            arguments["group_id"] = options_call.args[0]
        return GroupFunction(self.state, function, arguments)


@dataclass(eq=False, repr=False)
class _MappableFunction(Object):
    """A decorated function with the methods `override`, `partial`, `expand` and `expand_kwargs`."""

    state: EvaluationState
    function: Value
    arguments: Arguments  # of the operator or the group
    partial_arguments: Arguments = field(default_factory=dict, kw_only=True)  # of `function`
    override_call: Invocation | None = field(default=None, kw_only=True)

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name == "override":
            return NativeFunction(self._override_arguments)
        if name == "partial":
            return NativeFunction(self._bind_arguments)
        if name in EXPAND_METHODS:
            return NativeFunction(self._call_mapped)
        return MISSING

    def _override_arguments(self, interpreter: Interpreter, call: Invocation) -> Value:
        return replace(self, arguments=self.arguments | call.kwargs, override_call=call)

    def _bind_arguments(self, interpreter: Interpreter, call: Invocation) -> Value:
        return replace(self, partial_arguments=self.partial_arguments | call.kwargs)

    def _call_mapped(self, interpreter: Interpreter, call: Invocation) -> Value:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class TaskFunction(_MappableFunction):
    """A function under `@task`. Each call creates a task."""

    operator: str
    options_call: Invocation

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name in ("function", "__wrapped__"):
            return self.function
        if name == "__name__":
            return get_function_name(interpreter, self.function)
        return super().get_attribute(interpreter, name)

    def call(self, interpreter: Interpreter, call: Invocation) -> TaskOutput:
        arguments = {
            "task_id": get_function_name(interpreter, self.function),
            **self.arguments,
            "python_callable": self.function,
            "op_args": call.args,
            "op_kwargs": self.partial_arguments | call.kwargs,
        }
        constructor_call = self._record_constructor_call()
        task = create_task(self.state, interpreter, self.operator, call, arguments, constructor_call=constructor_call)
        if self.arguments.get("is_teardown"):
            task.mark_teardown(self.arguments)
        elif self.arguments.get("is_setup"):
            task.role = "setup"
        if isinstance(call.node, ast.Call):
            task.decorated_call = Call(get_location(call.node.func, call.frame.file), task.call_stack[0].execution)
        return TaskOutput(self.state, task)

    def _record_constructor_call(self) -> ConstructorCall:
        argument_names = self.arguments.keys() & {"outlets"}
        traced_call = self.state.calls.record_constructor_call(self._get_outlets_call(), argument_names)
        return ConstructorCall(traced_call.open_calls[:1], traced_call.arguments)

    def _get_outlets_call(self) -> Invocation:
        """Return the call that has `outlets=`, or else the best one to add it to.

        That is `f.override(...)`, which returns a new function each time, while all calls of `f` share its decorator.
        """
        if self.override_call is None:
            return self.options_call
        if "outlets" in self.options_call.kwargs and "outlets" not in self.override_call.kwargs:
            return self.options_call
        return self.override_call

    def _call_mapped(self, interpreter: Interpreter, call: Invocation) -> Value:
        output = self.call(interpreter, replace(call, args=[], kwargs=build_mapped_arguments(call)))
        output.task.mark_mapped(call)
        return output


class GroupFunction(_MappableFunction):
    """A function under `@task_group`. Each call creates a group and runs the function inside it."""

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        return self._call_in_group(interpreter, call, self._create_group(interpreter))

    def _call_mapped(self, interpreter: Interpreter, call: Invocation) -> Value:
        mapped_call = replace(call, args=[], kwargs=self.partial_arguments | build_mapped_arguments(call))
        group = self._create_group(interpreter)
        result = self._call_in_group(interpreter, mapped_call, group)
        for task in group.tasks:
            task.mark_mapped(call)
        return result

    def _create_group(self, interpreter: Interpreter) -> GroupObject:
        defaults = {"group_id": get_function_name(interpreter, self.function), "add_suffix_on_collision": True}
        return create_group(self.state, interpreter, defaults | self.arguments)

    def _call_in_group(self, interpreter: Interpreter, call: Invocation, group: GroupObject) -> Value:
        """Return the result of the function, or `group` if that is None."""
        result = call_in_context(interpreter, self.function, call, group)
        if result is None:
            return group
        return result


def call_in_context(interpreter: Interpreter, function: Value, call: Invocation, context: Object) -> Value:
    """Call `function` as if inside `with context:`."""
    context.enter_context(interpreter)
    try:
        return interpreter.call(function, call)
    finally:
        context.exit_context(interpreter)


def get_function_name(interpreter: Interpreter, function: Value) -> Value:
    if isinstance(function, ExternalName):
        return function.name.rpartition(".")[2]
    if isinstance(function, (Function, Method)):
        name = function.get_attribute(interpreter, "__name__")
        if name is not MISSING:
            return name
    return interpreter.make_unknown("the name of a function that is not known")


def _create_skip_decorator(interpreter: Interpreter, call: Invocation) -> Value:
    """Evaluate `task.skip_if(condition)` or `task.run_if(condition)`."""
    return NativeFunction(partial(_add_skip_condition, call.get_argument(0, "condition")))


def _add_skip_condition(condition: Value, interpreter: Interpreter, call: Invocation) -> Value:
    function = call.get_argument(0, "task")
    if not isinstance(function, TaskFunction):
        return function
    pre_execute = derive_unknown(interpreter.make_unknown("a condition for skipping"), condition)
    return replace(function, arguments=function.arguments | {"pre_execute": pre_execute})
