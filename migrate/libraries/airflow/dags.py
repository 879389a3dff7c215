"""`DAG` and `@dag`."""

from dataclasses import dataclass

from migrate.interpreter import MISSING, Interpreter, Invocation, NativeFunction, Object, Value, containers
from migrate.libraries.airflow.call_recorder import record_created_object
from migrate.libraries.airflow.decorators import (
    Decorator,
    GroupDecorator,
    TaskDecorator,
    call_in_context,
    get_function_name,
)
from migrate.libraries.airflow.graph import Arguments, DagNode, TaskNode, unwrap_instance
from migrate.libraries.airflow.insertion_points import InsertionPointRecorder
from migrate.libraries.airflow.names import SCHEDULE_ARGUMENTS
from migrate.libraries.airflow.state import EvaluationState
from migrate.libraries.airflow.task_lists import DAG_TASK_LISTS, record_list_read
from migrate.libraries.airflow.wiring import connect
from migrate.model import UNKNOWN_SUBSTRING, ConstructorCall

_UNCERTAIN_TASK_CAUSE = "a task that may or may not exist"
# `keep_dates` copies these to the dispatcher, so its call must follow their assignment.
_DISPATCHER_ATTRIBUTES = frozenset(
    {"access_control", "dagrun_timeout", "on_failure_callback", "params", "template_searchpath"}
    | {"user_defined_macros", "user_defined_filters"}
)


@dataclass(eq=False, repr=False, kw_only=True)
class DagObject(DagNode):
    state: EvaluationState

    def __post_init__(self, interpreter: Interpreter) -> None:
        super().__post_init__(interpreter)
        self._insertion_point_recorder = InsertionPointRecorder(self.state, interpreter, self)

    def mark_modified(self, interpreter: Interpreter) -> None:
        self._insertion_point_recorder.restart(interpreter)

    def enter_context(self, interpreter: Interpreter) -> Value:
        self.state.open_dags.append(self)
        self._insertion_point_recorder.entry_block = interpreter.block
        return self

    def exit_context(self, interpreter: Interpreter) -> None:
        if self in self.state.open_dags:
            self.state.open_dags.remove(self)

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name in DAG_TASK_LISTS:
            record_list_read(interpreter, self, name)
        match name:
            case "get_task":
                return NativeFunction(lambda caller, call: self._get_task(caller, call.get_argument(0, "task_id")))
            case "has_task":
                return NativeFunction(lambda caller, call: self._has_task(caller, call.get_argument(0, "task_id")))
            case "add_task" | "add_tasks":
                return NativeFunction(self._add_tasks)
            case "set_dependency":
                return NativeFunction(self._set_dependency)
            case "tasks":
                return list(self.tasks.values())
            case "task_ids":
                return list(self.tasks)
            case "task_dict":
                return dict(self.tasks)
            case "roots":
                return [task for task in self.tasks.values() if not task.upstream]
            case "leaves":
                return [task for task in self.tasks.values() if not task.downstream]
            case "task":
                return TaskDecorator(self.state)
            case "task_group":
                return GroupDecorator(self.state)
            case "default_args":
                return self.default_args
        if name in SCHEDULE_ARGUMENTS:
            self.schedule_read = interpreter.get_location()
        return self.get_argument(name, MISSING)

    def set_attribute(self, interpreter: Interpreter, name: str, value: Value) -> None:
        if name in SCHEDULE_ARGUMENTS:
            value = interpreter.make_unknown(f"`.{name}` is set after the DAG is made")
        elif name == "default_args":
            self.default_args = _copy_default_args(interpreter, value)
        elif name in _DISPATCHER_ATTRIBUTES:
            self.mark_modified(interpreter)
        self.arguments[name] = value
        self.assigned_attributes.add(name)

    def _get_task(self, interpreter: Interpreter, task_id: Value) -> Value:
        if isinstance(task_id, str) and task_id in self.tasks:
            return self.tasks[task_id]
        if not self._is_certainly_absent(task_id):
            return interpreter.make_unknown(_UNCERTAIN_TASK_CAUSE)
        error = interpreter.make_unknown(f"there is no task {task_id!r}")
        self.state.errors.append(error)
        return error

    def _has_task(self, interpreter: Interpreter, task_id: Value) -> Value:
        if self._is_certainly_absent(task_id):
            return False
        if isinstance(task_id, str) and task_id in self.tasks and self.tasks[task_id].condition is self.condition:
            return True
        return interpreter.make_unknown(_UNCERTAIN_TASK_CAUSE)

    def _is_certainly_absent(self, task_id: Value) -> bool:
        if not isinstance(task_id, str) or task_id in self.tasks or self.incomplete:
            return False
        return not any(UNKNOWN_SUBSTRING in existing_id for existing_id in self.tasks)

    def _add_tasks(self, interpreter: Interpreter, call: Invocation) -> None:
        tasks = call.args
        if tasks and isinstance(tasks[0], list):
            tasks = containers.get_elements(interpreter, tasks[0])
        for task in map(unwrap_instance, tasks):
            if isinstance(task, TaskNode) and task.dag is None:
                self.state.add_task_to_dag(interpreter, task, self)

    def _set_dependency(self, interpreter: Interpreter, call: Invocation) -> None:
        upstream = self._get_task(interpreter, call.get_argument(0, "upstream_task_id"))
        downstream = self._get_task(interpreter, call.get_argument(1, "downstream_task_id"))
        connect(self.state, interpreter, upstream, downstream)


class DagDecorator(Decorator):
    def decorate_function(self, function: Value, options_call: Invocation) -> Value:
        return DagFunction(self.state, function, options_call)


@dataclass(eq=False, repr=False)
class DagFunction(Object):
    """A function under `@dag`. Each call creates a DAG and runs the function inside it."""

    state: EvaluationState
    function: Value
    options_call: Invocation

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if isinstance(self.function, Object):
            return self.function.get_attribute(interpreter, name)
        return MISSING

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        options_call = self.options_call
        arguments = dict(options_call.kwargs)
        arguments["dag_id"] = options_call.get_argument(0, "dag_id") or get_function_name(interpreter, self.function)
        dag = create_dag(self.state, interpreter, call, arguments)
        # The arguments are written at the decorator, not at `call`.
        dag.constructor_call = _record_constructor_call(self.state, options_call, arguments)
        dag.call_stack = (self.state.calls.record_execution(options_call.location, options_call.frame), *dag.call_stack)
        call_in_context(interpreter, self.function, call, dag)
        return dag


def create_dag(state: EvaluationState, interpreter: Interpreter, call: Invocation, arguments: Arguments) -> DagObject:
    default_args = _copy_default_args(interpreter, containers.look_up_key(arguments, "default_args", None))
    dag = DagObject(
        interpreter=interpreter,
        state=state,
        arguments=arguments,
        call_stack=state.calls.record_stack(call),
        constructor_call=_record_constructor_call(state, call, arguments),
        default_args=default_args,
        initial_start_dates=(
            containers.look_up_key(arguments, "start_date", None),
            containers.look_up_key(default_args, "start_date", None),
        ),
    )
    record_created_object(call, dag)
    state.dags.append(dag)
    dag.mark_modified(interpreter)
    return dag


def _record_constructor_call(state: EvaluationState, call: Invocation, arguments: Arguments) -> ConstructorCall:
    return state.calls.record_constructor_call(call, [name for name in SCHEDULE_ARGUMENTS if name in arguments])


def _copy_default_args(interpreter: Interpreter, value: Value) -> Arguments:
    default_args: Arguments = interpreter.register_container({})
    containers.update_mapping(interpreter, default_args, value)
    return default_args
