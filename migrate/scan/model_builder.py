"""Converts the interpreter's DAG and task nodes to the frozen model."""

from collections import Counter
from functools import partial

from migrate.interpreter import Class, ConditionalValue, containers, implies, unwrap_enum
from migrate.libraries.airflow import names
from migrate.libraries.airflow.graph import DagNode, Node, TaskNode
from migrate.libraries.airflow.schedules import get_dataset_names
from migrate.model import (
    UNKNOWN_SUBSTRING,
    Airflow,
    Dag,
    DagKey,
    Marker,
    SourceRange,
    Task,
    TaskKey,
    Trigger,
    Unknown,
    format_id,
)
from migrate.scan.alerts import read_alert_arguments, read_sensor_argument
from migrate.scan.arguments import (
    get_unknown_cause,
    read_flag,
    read_id,
    read_optional_string,
    strip_dataset_names,
    strip_unknown,
)
from migrate.scan.comments import IgnoreComments
from migrate.scan.dag_constraints import (
    find_incomplete_groups,
    find_library_call,
    find_required_param,
    read_allowed_run_types,
    read_common_arguments,
    read_fail_fast,
)
from migrate.scan.schedules import ScheduleReader, read_task_date_limits
from migrate.scan.sensors import read_sensor

_PLAIN_TRIGGER_ARGUMENTS = {
    "task_id",
    "trigger_dag_id",
    "dag",
    "task_group",
    "doc",
    "doc_md",
    "retries",
    "poke_interval",
}
_INHERITED_TRIGGER_ARGUMENTS = ("conf", "wait_for_completion", "trigger_run_id")


class ModelBuilder:
    """Assigns the keys of one evaluation, and remembers the node behind each key."""

    def __init__(self, airflow: Airflow, ignore_comments: IgnoreComments) -> None:
        self._airflow = airflow
        self._ignore_comments = ignore_comments
        self._dag_counts: Counter[tuple[str, str]] = Counter()
        self._sensor_without_dag_counts: Counter[str] = Counter()
        self.dag_nodes: dict[DagKey, DagNode] = {}
        self.task_nodes: dict[TaskKey, TaskNode] = {}

    def build_dag(self, dag: DagNode) -> Dag:
        dag_id = read_id(dag.get_argument("dag_id"))
        name = format_id(dag_id)
        self._dag_counts[dag.entry_file, name] += 1
        key = DagKey(dag.entry_file, f"{name}#{self._dag_counts[dag.entry_file, name]}")
        self.dag_nodes[key] = dag
        tasks = {task.id: self._build_task(task, TaskKey(*key, task.id)) for task in dag.tasks.values()}
        groups = {name: frozenset(task.id for task in group.tasks) for name, group in dag.groups.items()}
        catchup = dag.get_argument("catchup")
        reader = ScheduleReader(dag, self._airflow)
        return Dag(
            key=key,
            id=dag_id,
            location=_get_dag_location(dag),
            schedule=reader.read_schedule(),
            tasks=frozendict(tasks),
            airflow=self._airflow,
            groups=frozendict(groups),
            start_date=reader.read_date("start_date"),
            end_date=reader.read_date("end_date"),
            catchup=None if catchup is None else read_flag(catchup),
            owner=read_optional_string(containers.look_up_key(dag.default_args, "owner", None)),
            description=read_optional_string(dag.get_argument("description")),
            default_args=_read_default_arg_names(dag),
            default_alert_arguments=read_alert_arguments(partial(containers.look_up_key, dag.default_args)),
            has_failure_callback=bool(read_sensor_argument(dag.get_argument("on_failure_callback"))),
            incomplete=dag.incomplete,
            incomplete_groups=find_incomplete_groups(dag),
            has_library_call=find_library_call(dag.external_calls) is not None,
            has_positional_read=dag.has_positional_read,
            fails_fast=read_fail_fast(dag),
            allowed_run_types=read_allowed_run_types(dag),
            required_param=find_required_param(dag),
            common_arguments=read_common_arguments(dag),
            conditional=strip_unknown(dag.condition.cause) if dag.condition else None,
            sometimes_unscheduled=reader.is_sometimes_unscheduled(),
            schedule_branch=reader.find_scheduled_branch(),
            starts_paused=dag.get_argument("is_paused_upon_creation") is True,
            moving_start=reader.read_moving_start(),
            may_start_later=reader.may_start_later(),
            schedule_read=dag.schedule_read,
            kept_dates=reader.read_kept_dates(key),
            ignored=self._is_ignored(dag),
            constructor_call=dag.constructor_call,
            assigned_attributes=frozenset(dag.assigned_attributes),
            insertion_points=tuple(dag.insertion_points),
        )

    def build_sensor_without_dag(self, task: TaskNode, entry_file: str) -> Task:
        self._sensor_without_dag_counts[entry_file] += 1
        unique_id = f"{task.id}#{self._sensor_without_dag_counts[entry_file]}"
        return self._build_task(task, TaskKey(entry_file, None, unique_id))

    def _build_task(self, task: TaskNode, key: TaskKey) -> Task:
        self.task_nodes[key] = task
        kind = task.kind
        if kind == "empty" and task.instance:  # a subclass of EmptyOperator can define `execute`
            kind = "work"
        class_names = f"{task.operator} {task.class_name}".lower()
        return Task(
            key=key,
            id=task.id,
            operator=task.class_name,
            kind=kind,
            location=task.location,
            upstream=frozenset(parent.id for parent in task.upstream),
            conditional_upstream=frozenset(parent.id for parent, is_certain in task.upstream.items() if not is_certain),
            trigger_rule=_read_trigger_rule(task),
            depends_on_past=_read_depends_on_past(task),
            date_limits=read_task_date_limits(task, self._airflow),
            soft_fail="sensor" in task.operator.lower() and read_flag(task.get_argument("soft_fail", False)),
            is_any_sensor=kind == "sensor" or (kind != "marker" and "sensor" in class_names),
            mapped=task.is_mapped,
            may_map_to_nothing=task.may_map_to_nothing,
            setup=task.role == "setup",
            teardown=task.is_ignored_teardown,
            waits_for_downstream=bool(task.get_explicit_argument("wait_for_downstream")),
            skips_children_only=task.get_explicit_argument("ignore_downstream_trigger_rules") is False,
            is_external=_is_external(task),
            conditional=_read_condition(task),
            outlets=strip_dataset_names(get_dataset_names(task.get_argument("outlets"))),
            takes_outlets=_accepts_outlets(task),
            callbacks=frozenset(filter(task.get_explicit_argument, names.CALLBACK_ARGUMENTS)),
            assigned_attributes=frozenset(task.assigned_attributes),
            sensor=read_sensor(task, key, self._airflow) if kind == "sensor" else None,
            marker=_read_marker(task) if kind == "marker" else None,
            trigger=_read_trigger(task) if kind == "trigger" else None,
            ignored=task.is_link and self._is_ignored(task),
            in_context=task.in_context,
            dag_argument=task.arguments.get("dag") is not None,
            used_as_value=task.used_as_value,
            constructor_call=task.constructor_call,
            call_stack=task.call_stack,
            decorated_call=task.decorated_call,
        )

    def _is_ignored(self, node: Node) -> bool:
        return any(self._ignore_comments.covers(call.location) for call in node.call_stack)


def _get_dag_location(dag: DagNode) -> SourceRange:
    """Return the constructor call, or the call in the entry file if a helper module calls the constructor."""
    if dag.call_stack[0].location.file == dag.entry_file:
        return dag.call_stack[0].location
    return dag.call_stack[-1].location


def _read_default_arg_names(dag: DagNode) -> frozenset[str] | Unknown:
    for name in dag.default_args:
        if type(name) is ConditionalValue:
            return strip_unknown(name)
    return frozenset(name for name in dag.default_args if type(name) is str)


def _read_trigger_rule(task: TaskNode) -> str | Unknown:
    rule = unwrap_enum(task.get_argument("trigger_rule", "all_success"))
    if isinstance(rule, str):
        return str(rule)
    return get_unknown_cause(rule, "a trigger rule")


def _read_depends_on_past(task: TaskNode) -> bool | Unknown:
    depends_on_past = read_flag(task.get_argument("depends_on_past", False))
    waits_for_downstream = read_flag(task.get_argument("wait_for_downstream", False))
    if waits_for_downstream is True:
        return True
    return depends_on_past or waits_for_downstream


def _read_condition(task: TaskNode) -> Unknown | None:
    """Return the condition under which `task` exists, unless its DAG exists only under that condition too."""
    dag_condition = task.dag.condition if task.dag else None
    if task.condition is None or implies(dag_condition, task.condition):
        return None
    return strip_unknown(task.condition.cause)


def _is_external(task: TaskNode) -> bool:
    """Return whether a function outside the scan, and not an operator class, creates `task`."""
    if task.is_placeholder:
        return True
    looks_like_class = names.get_unqualified_name(task.operator)[0].isupper()
    return not (task.instance or looks_like_class or names.is_airflow(task.operator))


def _accepts_outlets(task: TaskNode) -> bool:
    """Only Airflow's own operators qualify: some other libraries overwrite `outlets`, and a subclass can."""
    if not names.is_airflow(task.operator) or task.is_mapped or UNKNOWN_SUBSTRING in task.id:
        return False
    if "outlets" in task.assigned_attributes or "outlets" in task.defaults or task.get_argument("end_from_trigger"):
        return False
    if any(type(name) is ConditionalValue for name in task.arguments):
        return False
    if task.instance is None:
        return True
    return not any(isinstance(base, Class) and base.references_attribute("outlets") for base in task.instance.cls.mro)


def _read_marker(task: TaskNode) -> Marker:
    return Marker(read_id(task.get_argument("external_dag_id")), read_id(task.get_argument("external_task_id")))


def _read_trigger(task: TaskNode) -> Trigger:
    has_options = any(value for name, value in task.arguments.items() if name not in _PLAIN_TRIGGER_ARGUMENTS)
    inherits_options = any(task.defaults.get(name) for name in _INHERITED_TRIGGER_ARGUMENTS)
    is_plain = not (has_options or inherits_options or task.instance or task.is_mapped)
    return Trigger(read_id(task.get_argument("trigger_dag_id")), is_plain)
