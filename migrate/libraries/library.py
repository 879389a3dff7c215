"""The `Library` that a DAG file is evaluated against. It dispatches the interpreter's hooks to the model."""

import ast
from contextlib import AbstractContextManager

from migrate.interpreter import (
    MISSING,
    CallResult,
    Class,
    ExternalName,
    Function,
    Instance,
    Interpreter,
    Invocation,
    Library,
    NativeFunction,
    UnionValue,
    UnknownAttribute,
    Value,
)
from migrate.libraries import registry
from migrate.libraries.airflow import callables, external_calls, names, subclasses, wiring
from migrate.libraries.airflow.graph import unwrap_instance
from migrate.libraries.airflow.groups import GroupObject
from migrate.libraries.airflow.state import EvaluationState
from migrate.libraries.airflow.tasks import PartialOperator, TaskObject, create_placeholder_task, create_task
from migrate.model import Unknown

_DEPRECATED_TASK_DECORATOR = "airflow.operators.python.task"
# What `airflow.utils.timezone` and `airflow.sdk.timezone` export.
_TIMEZONE_ALIASES = {"datetime": "pendulum.datetime", "utc": "pendulum.UTC"}


class EnumMember(str):
    """A member of one of Airflow's string enums."""

    @property
    def value(self) -> str:
        return str(self)


class AirflowLibrary(Library):
    """Collects the DAGs and tasks of `scanned_file` in `state`. Each scanned file needs its own instance."""

    watched_types = frozenset({list, tuple, set, dict, TaskObject, GroupObject, Instance, UnionValue})

    def __init__(self, scanned_file: str) -> None:
        self.state = EvaluationState(scanned_file, create_placeholder_task)
        self._resolved_names: dict[str, Value] = {}

    def resolve(self, name: str) -> Value:
        value = self._resolved_names.get(name, MISSING)
        if value is MISSING:
            value = self._resolved_names[name] = self._resolve_uncached(name)
        return value

    def resolve_inherited(self, cls: Class, name: str) -> Value:
        if name == "partial" and cls.external_bases:
            return NativeFunction(lambda _, call: PartialOperator(self.state, cls.external_bases[0], cls, call))
        return MISSING

    def call(self, interpreter: Interpreter, callee: ExternalName, call: Invocation) -> Value:
        if handler := registry.find_handler(callee.name):
            return handler(self.state, interpreter, call)
        if not names.is_standard_library(callee.name):
            owner, _, name = callee.name.rpartition(".")
            if name == "partial" and "task_id" in call.kwargs:
                return PartialOperator(self.state, owner, None, call)
            if names.looks_like_operator_call(name, call):
                return create_task(self.state, interpreter, callee.name, call, dict(call.kwargs))
        return super().call(interpreter, callee, call)

    def call_unknown(self, interpreter: Interpreter, callee: Value, call: Invocation) -> Value:
        name = callee.name if isinstance(callee, (ExternalName, UnknownAttribute)) else ""
        # `call` has already decided that an `ExternalName` is not an operator.
        if not isinstance(callee, ExternalName) and names.looks_like_operator_call(name, call):
            return create_task(self.state, interpreter, name or names.UNKNOWN_OPERATOR, call, dict(call.kwargs))
        result = super().call_unknown(interpreter, callee, call)
        external_calls.record_escaped_arguments(self.state, interpreter, name, call, result)
        external_calls.record_external_call(self.state, interpreter, callee, call, result)
        return result

    def on_result_discarded(self, interpreter: Interpreter, result: CallResult) -> None:
        external_calls.record_side_effect(self.state, interpreter, result)

    def apply_operator(
        self, interpreter: Interpreter, operator: type[ast.operator], left: Value, right: Value
    ) -> Value:
        if operator not in (ast.RShift, ast.LShift) or isinstance(left, int) or isinstance(right, int):
            return NotImplemented
        return wiring.apply_shift(self.state, interpreter, operator, left, right)

    def is_instance(self, interpreter: Interpreter, value: Value, kind: Value) -> bool | Unknown:
        value = unwrap_instance(value)
        if isinstance(value, TaskObject) and isinstance(kind, ExternalName):
            value.mark_used_as_value(interpreter)
            if names.get_unqualified_name(kind.name) in ("BaseOperator", names.get_unqualified_name(value.operator)):
                return True
        return super().is_instance(interpreter, value, kind)

    def on_before_init(self, interpreter: Interpreter, instance: Instance, init: Function, call: Invocation) -> None:
        subclasses.apply_default_args(self.state, interpreter, instance, init, call)

    def init_external(self, interpreter: Interpreter, instance: Instance, base: Value, call: Invocation) -> None:
        subclasses.initialize_base(self.state, interpreter, instance, base, call)

    def record_error(self, cause: Unknown) -> None:
        self.state.errors.append(cause)

    def record_skipped_code(self, interpreter: Interpreter, cause: Unknown) -> None:
        self.state.record_skipped_code(cause)

    def enter_import(self, interpreter: Interpreter) -> AbstractContextManager[None]:
        return self.state.suspend_open_contexts()

    def _resolve_uncached(self, qualified_name: str) -> Value:
        if not names.is_airflow(qualified_name):
            return super().resolve(qualified_name)
        module, _, name = qualified_name.rpartition(".")
        if names.get_unqualified_name(module) in names.ENUMS and name.isupper():
            return EnumMember(name.lower())
        is_decorator = module.startswith(names.DECORATOR_MODULES) or qualified_name == _DEPRECATED_TASK_DECORATOR
        if name in callables.DECORATORS and is_decorator:
            return callables.DECORATORS[name](self.state)
        if name in _TIMEZONE_ALIASES and module.endswith(".timezone"):
            return super().resolve(_TIMEZONE_ALIASES[name])
        return ExternalName(qualified_name)
