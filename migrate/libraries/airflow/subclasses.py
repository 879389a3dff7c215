"""The construction of the user's subclasses of Airflow's classes."""

from migrate.interpreter import Class, ExternalName, Function, Instance, Interpreter, Invocation, Value
from migrate.libraries.airflow import names
from migrate.libraries.airflow.callables import HANDLERS
from migrate.libraries.airflow.graph import Arguments
from migrate.libraries.airflow.state import EvaluationState
from migrate.libraries.airflow.tasks import create_task, merge_default_args

_NON_OPERATOR_BASES = ("DAG", "TaskGroup", "Dataset", "Asset")


def apply_default_args(
    state: EvaluationState, interpreter: Interpreter, instance: Instance, init: Function, call: Invocation
) -> None:
    """Fill the unset parameters of an operator's `init` from `default_args`, as Airflow's metaclass does."""
    if not state.open_dags and "dag" not in call.kwargs:
        return
    if not any(base.endswith(names.OPERATOR_SUFFIXES) for base in instance.cls.external_bases):
        return
    parents = state.resolve_parents(call.kwargs.get("dag"), call.kwargs.get("task_group"))
    defaults = merge_default_args(interpreter, parents, call.kwargs)
    remaining_parameters = init.parameters[len(call.args) + 1 :]  # after `self` and the positional arguments
    call.kwargs = {name: defaults[name] for name in remaining_parameters if name in defaults} | call.kwargs


def initialize_base(
    state: EvaluationState, interpreter: Interpreter, instance: Instance, base: Value, call: Invocation
) -> None:
    """Evaluate the `__init__` of the external class `base`, and store the Airflow object in `library_object`."""
    qualified_name = base.name if isinstance(base, ExternalName) else names.UNKNOWN_OPERATOR
    name = names.get_unqualified_name(qualified_name)
    if names.is_airflow(qualified_name) and name in _NON_OPERATOR_BASES:
        instance.library_object = HANDLERS[name](state, interpreter, call)
    elif names.looks_like_operator_call(name, call) or name.endswith(names.OPERATOR_SUFFIXES):
        operator = _find_special_operator(instance.cls) or qualified_name
        arguments = _collect_subclass_arguments(interpreter, instance) | call.kwargs
        instance.library_object = create_task(state, interpreter, operator, call, arguments, instance)


def _find_special_operator(cls: Class) -> str | None:
    """Return the first external base whose kind is not `work`. A mixin can precede it among the bases."""
    for base in sorted(cls.external_bases, key=lambda name: name.endswith("Mixin")):
        if names.get_task_kind(base) != "work":
            return base
    return None


def _collect_subclass_arguments(interpreter: Interpreter, instance: Instance) -> Arguments:
    """Return the attributes that the subclass has set so far, and the `external_dag_id` that it was called with."""
    arguments: Arguments = {
        name: value for name, value in instance.attributes.items() if name not in ("task_id", "dag")
    }
    init_call = interpreter.frame.invocation
    if isinstance(interpreter.frame.owner, Class) and init_call and "external_dag_id" in init_call.kwargs:
        arguments["external_dag_id"] = init_call.kwargs["external_dag_id"]
    return arguments
