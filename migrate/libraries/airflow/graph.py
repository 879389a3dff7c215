"""The mutable data of DAGs, tasks and task groups. Subclasses in later modules add Airflow's methods."""

from dataclasses import InitVar, dataclass, field
from typing import Literal

from migrate.interpreter import ConditionalValue, Instance, Interpreter, Invocation, Object, Scope, Value, containers
from migrate.libraries.airflow import names
from migrate.model import UNKNOWN_SUBSTRING, Call, ConstructorCall, InsertionPoint, SourceRange, TaskKind, Unknown

type Arguments = dict[Value, Value]  # a key is a `ConditionalValue` if it comes from an unknown `**kwargs`


def unwrap_instance(value: Value) -> Value:
    """Return the Airflow object behind an instance of a user's subclass, or else `value`."""
    if type(value) is Instance and value.library_object:
        return value.library_object
    return value


def _has_certain_element(value: Value) -> bool:
    return isinstance(value, (list, tuple, dict)) and any(type(element) is not ConditionalValue for element in value)


@dataclass(eq=False, repr=False, kw_only=True)
class Node(Object):
    """A DAG or a task: its arguments, where it was created, and the variables that it was assigned to."""

    interpreter: InitVar[Interpreter]
    arguments: Arguments
    call_stack: tuple[Call, ...]  # the calls that led to its creation, innermost first
    constructor_call: ConstructorCall
    bindings: list[tuple[Scope, str]] = field(default_factory=list)
    assigned_attributes: set[str] = field(default_factory=set)  # those that code sets after the constructor

    def __post_init__(self, interpreter: Interpreter) -> None:
        self.condition = interpreter.condition  # under which it exists
        loading_files = interpreter.modules.import_stack
        self.entry_file = loading_files[-1] if loading_files else interpreter.frame.file

    def on_bound(self, interpreter: Interpreter, scope: Scope, name: str) -> None:
        self.bindings.append((scope, name))

    def is_represented_by(self, value: Value) -> bool:
        return unwrap_instance(value) is self

    def find_variable_name(self, scope: Scope) -> str | None:
        """Return a variable of `scope` that still refers to this node."""
        for binding_scope, name in self.bindings:
            if binding_scope is scope and name != "_" and self.is_represented_by(scope.variables.get(name)):
                return name
        return None


@dataclass(eq=False, repr=False, kw_only=True)
class TaskNode(Node):
    operator: str  # the qualified name of an external class, or `task.<flavor>` for a decorated function
    kind: TaskKind
    instance: Instance | None  # if its class is a user's subclass of `operator`
    defaults: Arguments  # the `default_args` that apply to it
    written_id: str  # as Airflow would assign it
    id: str  # `written_id`, with a suffix if another task of its DAG has or may have the same one
    location: SourceRange  # after `release_invocations`, the outermost call that creates only this task
    invocations: list[Invocation]  # those of `call_stack`
    in_context: bool  # it joins its DAG through `with` or `@dag`
    dag: DagNode | None = None
    upstream: dict[TaskNode, bool] = field(default_factory=dict)  # each with whether the edge is certain
    downstream: set[TaskNode] = field(default_factory=set)
    role: Literal["setup", "teardown"] | None = None
    is_ignored_teardown: bool = False  # a teardown whose state does not affect that of the DAG run
    is_mapped: bool = False
    may_map_to_nothing: bool = False
    is_placeholder: bool = False  # it represents an unknown value that is used in a dependency
    used_as_value: SourceRange | None = None  # the first use of the object, other than to set dependencies
    decorated_call: Call | None = None  # for TaskFlow, the `f` of `f(...)`

    @property
    def class_name(self) -> str:
        if self.instance:
            return self.instance.cls.name
        return names.get_unqualified_name(self.operator)

    @property
    def is_link(self) -> bool:
        return self.kind in names.LINK_KINDS

    def get_argument(self, name: str, default: Value = None) -> Value:
        """Return the value of `name` from the call or from `default_args`; an `Unknown` if `**kwargs` may set it."""
        return containers.look_up_key(self.arguments, name, containers.look_up_key(self.defaults, name, default))

    def get_explicit_argument(self, name: str) -> Value:
        """Like `get_argument`, but return None if only an unknown `**kwargs` may set `name`."""
        return self.arguments.get(name, self.defaults.get(name))

    def mark_used_as_value(self, interpreter: Interpreter) -> None:
        if self.used_as_value is None:
            self.used_as_value = interpreter.get_location()

    def mark_mapped(self, expand_call: Invocation) -> None:
        self.is_mapped = True
        if not all(map(_has_certain_element, [*expand_call.args, *expand_call.kwargs.values()])):
            self.may_map_to_nothing = True

    def mark_teardown(self, options: Arguments) -> None:
        self.role = "teardown"
        self.arguments["trigger_rule"] = "all_done_setup_success"
        self.is_ignored_teardown = not options.get("on_failure_fail_dagrun")

    def release_invocations(self) -> None:
        """Set `location` and drop the syntax nodes. Call it after the import, when each call's objects are known."""
        for invocation, call in zip(self.invocations, self.call_stack, strict=False):
            if len(invocation.created_objects) > 1:
                break
            self.location = call.location
        self.invocations = []


@dataclass(eq=False, repr=False, kw_only=True)
class DagNode(Node):
    default_args: Arguments
    initial_start_dates: tuple[Value, Value]  # the constructor's argument and that in its `default_args`
    tasks: dict[str, TaskNode] = field(default_factory=dict)
    groups: dict[str, GroupNode] = field(default_factory=dict)
    incomplete: Unknown | None = None  # the first reason why it may have other tasks or edges
    keep_dates_call: Invocation | None = None
    schedule_read: SourceRange | None = None  # where code reads its schedule attribute
    has_positional_read: bool = False  # code depends on the position or the number of its tasks
    external_calls: dict[str, Unknown] = field(default_factory=dict)  # by package, a call made while it was open
    insertion_points: list[InsertionPoint] = field(default_factory=list)
    _last_suffixed_ids: dict[str, str] = field(default_factory=dict, init=False)  # by `written_id`

    def get_argument(self, name: str, default: Value = None) -> Value:
        return containers.look_up_key(self.arguments, name, default)

    def insert_task(self, task: TaskNode) -> None:
        """Add `task`. If its id is in use, append `UNKNOWN_SUBSTRING`, which also matches the empty string."""
        if task.id in self.tasks:
            # Resume after the previous duplicate, since a DAG can have thousands of tasks with an unknown id.
            task.id = self._last_suffixed_ids.get(task.written_id, task.id)
            while task.id in self.tasks:
                task.id += UNKNOWN_SUBSTRING
            self._last_suffixed_ids[task.written_id] = task.id
        task.dag = self
        self.tasks[task.id] = task

    def mark_incomplete(self, cause: Unknown) -> None:
        if self.incomplete is None:
            self.incomplete = Unknown(cause.cause, cause.location)

    def mark_modified(self, interpreter: Interpreter) -> None:
        """Invalidate `insertion_points`, since the DAG is not complete before the current statement ends."""
        raise NotImplementedError


@dataclass(eq=False, repr=False, kw_only=True)
class GroupNode(Object):
    dag: DagNode | None
    parent: GroupNode | None
    id: str
    prefixes_ids: bool
    default_args: Arguments
    tasks: list[TaskNode] = field(default_factory=list)  # including those of nested groups
    incomplete: Unknown | None = None  # why it may have other tasks
    external_calls: dict[str, Unknown] = field(default_factory=dict)  # by package, a call made while it was open

    def mark_incomplete(self, cause: Unknown) -> None:
        self.incomplete = self.incomplete or cause
        if self.parent:
            self.parent.mark_incomplete(cause)

    def get_child_id(self, label: str) -> str:
        if self.prefixes_ids:
            return f"{self.id}.{label}"
        return label

    def add_task(self, task: TaskNode) -> None:
        self.tasks.append(task)
        if self.parent:
            self.parent.add_task(task)
