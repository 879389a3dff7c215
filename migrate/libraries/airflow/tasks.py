"""Operators, their outputs (`XComArg`), and mapped operators."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from migrate.interpreter import (
    MISSING,
    SEQUENCES,
    CallResult,
    Class,
    ConditionalValue,
    Instance,
    Interpreter,
    Invocation,
    NativeFunction,
    Object,
    Scope,
    UnionValue,
    UnknownAttribute,
    Value,
    containers,
    make_union,
)
from migrate.libraries.airflow import names
from migrate.libraries.airflow.call_recorder import iterate_call_stack, record_created_object
from migrate.libraries.airflow.graph import Arguments, DagNode, TaskNode, unwrap_instance
from migrate.libraries.airflow.ids import convert_id_to_value, convert_value_to_id, make_unique_id
from migrate.libraries.airflow.state import EvaluationState, Parents
from migrate.libraries.airflow.task_lists import NEIGHBOUR_LISTS, record_list_read
from migrate.libraries.airflow.wiring import Boundary, Wirable, connect
from migrate.model import UNKNOWN_SUBSTRING, ConstructorCall, Unknown

EXPAND_METHODS = ("expand", "expand_kwargs")
_MAX_CONTAINER_DEPTH = 4  # of the search for outputs in each argument of a task
_SCALAR_TYPES = frozenset({str, int, float, bool, type(None)})


@dataclass(eq=False, repr=False, kw_only=True)
class TaskObject(TaskNode, Wirable):
    state: EvaluationState
    _task_count_on_entry: int = field(default=0, init=False)

    def get_boundary_tasks(self, interpreter: Interpreter, boundary: Boundary) -> list[TaskNode]:
        return [self]

    def is_represented_by(self, value: Value) -> bool:
        if type(value) is TaskOutput:
            return value.task is self
        return super().is_represented_by(value)

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        match name:
            case "as_setup":
                return NativeFunction(self._convert_to_setup)
            case "as_teardown":
                return NativeFunction(self._convert_to_teardown)
            case "dag":
                return self.dag or MISSING
        dependency_method = super().get_attribute(interpreter, name)
        if dependency_method is not MISSING:
            return dependency_method
        if name in NEIGHBOUR_LISTS:
            record_list_read(interpreter, self.dag, name)
        if not self._is_in_own_method(interpreter):
            self.mark_used_as_value(interpreter)
        if name == "output":
            return TaskOutput(self.state, self)
        if name == "task_id":
            return convert_id_to_value(interpreter, self.id)
        return self.get_argument(name, MISSING)

    def set_attribute(self, interpreter: Interpreter, name: str, value: Value) -> None:
        if name == "dag" and isinstance(value, DagNode) and self.dag is None:
            self.state.add_task_to_dag(interpreter, self, value)
            return
        if interpreter.condition and interpreter.condition is not self.condition:
            value = make_union(interpreter.condition.cause, (self.arguments.get(name, MISSING), value))
        self.arguments[name] = value
        self.assigned_attributes.add(name)

    def enter_context(self, interpreter: Interpreter) -> Value:
        self._task_count_on_entry = len(self.state.tasks)
        return self

    def exit_context(self, interpreter: Interpreter) -> None:
        """`with teardown:` puts the tasks of the block between the teardown and its setups."""
        block_tasks = self.state.tasks[self._task_count_on_entry :]
        setups = [task for task in (self, *self.upstream) if task.role == "setup"]
        teardowns = [task for task in (self, *self.downstream) if task.role == "teardown"]
        if self.dag and not (block_tasks and setups and teardowns):
            self.dag.mark_incomplete(interpreter.make_unknown("tasks are wired by a setup and teardown block"))
        roots = [task for task in block_tasks if task.upstream.keys().isdisjoint(block_tasks)]
        leaves = [task for task in block_tasks if task.downstream.isdisjoint(block_tasks)]
        connect(self.state, interpreter, setups, roots)
        connect(self.state, interpreter, leaves, teardowns)

    def _is_in_own_method(self, interpreter: Interpreter) -> bool:
        owner = interpreter.frame.owner
        return self.instance is not None and isinstance(owner, Class) and owner in self.instance.cls.mro

    def _convert_to_setup(self, interpreter: Interpreter, call: Invocation) -> Value:
        self.role = "setup"
        return self.instance or self

    def _convert_to_teardown(self, interpreter: Interpreter, call: Invocation) -> Value:
        self.mark_teardown(call.kwargs)
        if setups := call.kwargs.get("setups"):
            connect(self.state, interpreter, setups, self)
            _mark_setups(interpreter, setups)
        return self.instance or self


@dataclass(eq=False, repr=False)
class TaskOutput(Wirable):
    """An `XComArg`. It represents `task` in dependencies, and a task that receives it depends on `task`."""

    state: EvaluationState
    task: TaskObject

    def __post_init__(self) -> None:
        self.state.has_outputs = True

    def get_boundary_tasks(self, interpreter: Interpreter, boundary: Boundary) -> list[TaskNode]:
        return [self.task]

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        match name:
            case "operator":
                return self.task
            case "map":
                return NativeFunction(lambda _, call: self)
            case "zip" | "concat":
                return NativeFunction(lambda _, call: [self, *call.args])
            case "as_setup" | "as_teardown":
                return self.task.get_attribute(interpreter, name)
        return super().get_attribute(interpreter, name)

    def get_item(self, interpreter: Interpreter, key: Value) -> Value:
        return self

    def enter_context(self, interpreter: Interpreter) -> Value:
        return self.task.enter_context(interpreter)

    def exit_context(self, interpreter: Interpreter) -> None:
        self.task.exit_context(interpreter)

    def on_bound(self, interpreter: Interpreter, scope: Scope, name: str) -> None:
        self.task.on_bound(interpreter, scope, name)


@dataclass(eq=False, repr=False)
class PartialOperator(Object):
    """The result of `Operator.partial(...)`, which creates a task when it is expanded."""

    state: EvaluationState
    operator: str
    subclass: Class | None
    partial_call: Invocation

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name in EXPAND_METHODS:
            return NativeFunction(self._expand_task)
        return MISSING

    def _expand_task(self, interpreter: Interpreter, call: Invocation) -> Value:
        instance = Instance(self.subclass, {}) if self.subclass else None
        arguments = self.partial_call.kwargs | build_mapped_arguments(call)
        task = create_task(self.state, interpreter, self.operator, call, arguments, instance)
        task.mark_mapped(call)
        return task


def create_task(
    state: EvaluationState,
    interpreter: Interpreter,
    operator: str,
    call: Invocation,
    arguments: Arguments,
    instance: Instance | None = None,
    constructor_call: ConstructorCall | None = None,
) -> TaskObject:
    """Create a task, add it to its DAG and groups, and connect the outputs in `arguments` to it.

    Pass `constructor_call` if the operator's arguments are written somewhere other than at `call`.
    """
    kind = names.get_task_kind(operator)
    if kind == "work" and "external_dag_id" in arguments:
        kind = "sensor"
    call_stack = state.calls.record_stack(call)
    if constructor_call is None:
        # An edit can change any argument of a link, but only `outlets` of another task.
        editable_arguments = arguments.keys() if kind in names.LINK_KINDS else arguments.keys() & {"outlets"}
        constructor_call = state.calls.record_constructor_call(call, editable_arguments)
    parents = state.resolve_parents(arguments.get("dag"), arguments.get("task_group"))
    task_id = _build_task_id(operator, arguments, parents)
    task = TaskObject(
        interpreter=interpreter,
        state=state,
        operator=operator,
        kind=kind,
        instance=instance,
        arguments=arguments,
        constructor_call=constructor_call,
        defaults=merge_default_args(interpreter, parents, arguments),
        written_id=task_id,
        id=task_id,
        call_stack=call_stack,
        location=call_stack[0].location,
        invocations=list(iterate_call_stack(call)),
        in_context=bool(state.open_dags) and arguments.get("dag") is None,
    )
    record_created_object(call, task)
    state.tasks.append(task)
    if parents.dag:
        state.add_task_to_dag(interpreter, task, parents.dag)
    if parents.group:
        parents.group.add_task(task)
    if state.has_outputs:
        _connect_outputs(interpreter, list(arguments.values()), task, _MAX_CONTAINER_DEPTH)
    return task


def create_placeholder_task(state: EvaluationState, interpreter: Interpreter, value: Value) -> TaskObject:
    """Create a task with an unknown id, which represents whatever tasks `value` is at run time."""
    arguments = _collect_chained_keywords(value)
    arguments["task_id"] = UNKNOWN_SUBSTRING
    call = Invocation(interpreter.make_placeholder_node(), interpreter.frame, [], {})
    task = create_task(state, interpreter, names.UNKNOWN_OPERATOR, call, arguments)
    task.is_placeholder = True
    return task


def _collect_chained_keywords(value: Value) -> Arguments:
    """Return the keywords of each call in a chain such as `task(retries=1)(load).override(pool="a")()`.

    A later call overrides an earlier one.
    """
    keywords: Arguments = {}
    while isinstance(value, CallResult | UnknownAttribute):
        if isinstance(value, UnknownAttribute):
            value = value.owner
        else:
            keywords = value.kwargs | keywords
            value = value.callee
    return keywords


def merge_default_args(interpreter: Interpreter, parents: Parents, arguments: Arguments) -> Arguments:
    """Return the `default_args` of the DAG, overridden by those of the group, and then by those in `arguments`."""
    merged = dict(parents.dag.default_args) if parents.dag else {}
    if parents.group and parents.group.default_args:
        containers.update_mapping(interpreter, interpreter.register_container(merged), parents.group.default_args)
    if own_default_args := arguments.get("default_args"):
        containers.update_mapping(interpreter, interpreter.register_container(merged), own_default_args)
    return merged


def build_mapped_arguments(call: Invocation) -> Arguments:
    """Return the arguments of an `expand` or `expand_kwargs` call, each as the union of its values."""
    cause = Unknown("a value that is mapped over", call.location)
    values_by_name = dict(call.kwargs)
    rows = call.args[0] if call.args else []
    if isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
        columns: dict[Value, list[Value]] = {}
        for row in rows:
            for name, value in row.items():
                columns.setdefault(name, []).append(value)
        values_by_name |= columns
    else:
        values_by_name[containers.make_unknown_elements(cause)] = rows
    return {
        name: UnionValue(cause.cause, cause.location, options=_convert_to_tuple(values))
        for name, values in values_by_name.items()
    }


def _convert_to_tuple(value: Value) -> tuple[Value, ...]:
    if isinstance(value, SEQUENCES):
        return tuple(value)
    return (value,)


def _build_task_id(operator: str, arguments: Arguments, parents: Parents) -> str:
    task_id = convert_value_to_id(arguments.get("task_id"))
    if parents.group:
        task_id = parents.group.get_child_id(task_id)
    if parents.dag and operator.startswith(names.TASKFLOW_PREFIX):
        return make_unique_id(task_id, parents.dag.tasks)
    return task_id


def _mark_setups(interpreter: Interpreter, setups: Value) -> None:
    for operand in map(unwrap_instance, _convert_to_tuple(setups)):
        if isinstance(operand, Wirable):
            for task in operand.get_boundary_tasks(interpreter, "leaves"):
                task.role = "setup"


def _connect_outputs(interpreter: Interpreter, values: Iterable[Value], consumer: TaskObject, depth: int) -> None:
    """Make `consumer` depend on each output in `values`, searching `depth` more levels of containers."""
    for value in values:
        if type(value) in _SCALAR_TYPES:  # the most frequent case
            continue
        if isinstance(value, TaskOutput):
            value.task.mark_used_as_value(interpreter)
            connect(consumer.state, interpreter, value, consumer)
        elif isinstance(value, ConditionalValue):
            _connect_outputs(interpreter, [value.value], consumer, depth)
        elif depth and (members := _get_members(value)):
            _connect_outputs(interpreter, members, consumer, depth - 1)


def _get_members(value: Value) -> Iterable[Value]:
    if isinstance(value, SEQUENCES):
        return value
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, UnionValue):
        return value.options
    return ()
