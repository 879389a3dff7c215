"""Reads what limits the schedule, the runs or the new tasks that Airflow accepts for a DAG."""

from migrate.interpreter import SEQUENCES, CallResult, UnknownAttribute, Value, containers, unwrap_enum
from migrate.libraries.airflow import names
from migrate.libraries.airflow.graph import DagNode
from migrate.model import Unknown
from migrate.scan.arguments import get_unknown_cause, strip_unknown
lazy from migrate.scan.task_analysis.dates.libraries import is_known_package


def read_fail_fast(dag: DagNode) -> bool:
    return any(dag.arguments.get(name) for name in ("fail_stop", "fail_fast"))


def read_allowed_run_types(dag: DagNode) -> frozenset[str] | Unknown | None:
    value = dag.arguments.get("allowed_run_types")
    if not value:
        return None
    run_types = set()
    for element in value if isinstance(value, SEQUENCES) else [value]:
        run_type = unwrap_enum(element)
        if not isinstance(run_type, str):
            return get_unknown_cause(run_type, "a value that is no run type")
        run_types.add(str(run_type))
    return frozenset(run_types)


def find_required_param(dag: DagNode) -> str | None:
    """Return the name of a param that has no valid default."""
    for params in (dag.arguments.get("params"), containers.look_up_key(dag.default_args, "params", None)):
        if isinstance(params, CallResult) and params.args:  # `ParamsDict({...})`
            params = params.args[0]
        if isinstance(params, dict):
            for name, value in params.items():
                if _is_required_param(value):
                    return str(name)
    return None


def read_common_arguments(dag: DagNode) -> frozenset[str]:
    """Return the arguments that every task sets to a value other than None, directly or through `default_args`."""
    first_task = next(iter(dag.tasks.values()), None)
    if first_task is None:
        return frozenset()
    candidates = [name for name in first_task.arguments | first_task.defaults if type(name) is str]
    return frozenset(
        name for name in candidates if all(task.get_explicit_argument(name) is not None for task in dag.tasks.values())
    )


def find_incomplete_groups(dag: DagNode) -> frozendict[str, Unknown]:
    """Return why each group may contain tasks that the scan does not see."""
    causes = {}
    for group_id, group in dag.groups.items():
        if cause := group.incomplete or find_library_call(group.external_calls):
            causes[group_id] = strip_unknown(cause)
    return frozendict(causes)


def find_library_call(external_calls: dict[str, Unknown]) -> Unknown | None:
    """Return the result of a call to a package that may create tasks."""
    for package, result in external_calls.items():
        if not is_known_package(package):
            return result
    return None


def _is_required_param(value: Value) -> bool:
    if not isinstance(value, CallResult) or isinstance(value.callee, UnknownAttribute):
        return False
    if names.get_unqualified_name(getattr(value.callee, "name", "")) != "Param":
        return False
    if not value.args and "default" not in value.kwargs:
        return True
    default = value.args[0] if value.args else value.kwargs["default"]
    types = value.kwargs.get("type", "null")
    return default is None and isinstance(types, (str, list)) and "null" not in types
