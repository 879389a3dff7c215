"""Generates the datasets and empty tasks of one Airflow version."""

from collections.abc import Collection

from migrate.model import Dag, InsertionPoint, Project, Unknown
from migrate.model.edits import Import
from migrate.placement.snippets import Snippet, build_call, build_list, build_string

# Arguments that a new task must not inherit from `default_args`, with the source of the value that disables each.
_NEUTRAL_ARGUMENTS = frozendict(
    depends_on_past="False",
    wait_for_downstream="False",
    on_success_callback="None",
    on_execute_callback="None",
    on_failure_callback="None",
    on_retry_callback="None",
    on_skipped_callback="None",
    pre_execute="None",
    post_execute="None",
    sla="None",
    outlets="[]",
)
# The keys that `default_args` is assumed to have when its value is unknown.
_ASSUMED_DEFAULT_ARGS = (
    "trigger_rule",
    "depends_on_past",
    "wait_for_downstream",
    "on_success_callback",
    "on_execute_callback",
    "on_failure_callback",
)


class CodeGenerator:
    def __init__(self, project: Project) -> None:
        airflow = project.airflow
        self._neutral_arguments = dict(_NEUTRAL_ARGUMENTS)
        if airflow.version < (2, 9):
            del self._neutral_arguments["on_skipped_callback"]  # ignored in `default_args`, and refused as a keyword
        if project.get_policies("task_policy", "dag_policy"):
            # A policy may require these, and they run only if the empty task itself fails.
            del self._neutral_arguments["on_failure_callback"], self._neutral_arguments["on_retry_callback"]
        if airflow.major == 2:
            self._dataset_class = Import("airflow.datasets", "Dataset", also_from=("airflow",))
            self._empty_operator = Import("airflow.operators.empty", "EmptyOperator")
        else:
            self._dataset_class = Import("airflow.sdk", "Asset", also_from=("airflow.sdk.definitions.asset",))
            self._empty_operator = Import(
                "airflow.providers.standard.operators.empty", "EmptyOperator", also_from=("airflow.operators.empty",)
            )

    def build_dataset(self, name: str) -> Snippet:
        return build_call(self._dataset_class, build_string(name))

    def build_empty_task(
        self, dag: Dag, task_id: str, *, trigger_rule: str, dag_argument: str | None, outlet: str | None
    ) -> Snippet:
        """Return an `EmptyOperator` call that overrides `dag.default_args`. `dag_argument` is source text."""
        inherited_keywords = _get_inherited_keywords(dag)
        keywords = {"task_id": build_string(task_id)}
        if outlet:
            keywords["outlets"] = build_list([self.build_dataset(outlet)])
        if trigger_rule != "all_success" or "trigger_rule" in inherited_keywords:
            keywords["trigger_rule"] = build_string(trigger_rule)
        for keyword, source in self._neutral_arguments.items():
            if keyword in inherited_keywords:
                keywords.setdefault(keyword, (source,))
        if dag_argument:
            keywords["dag"] = (dag_argument,)
        return build_call(self._empty_operator, **keywords)


def _get_inherited_keywords(dag: Dag) -> Collection[str]:
    if isinstance(dag.default_args, Unknown):
        return _ASSUMED_DEFAULT_ARGS
    return dag.default_args


def get_dag_argument(point: InsertionPoint) -> str | None:
    """Return the source of the `dag=` argument that a call at `point` needs, or None inside the DAG's context."""
    if point.in_context:
        return None
    return point.dag_name
