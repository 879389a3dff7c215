"""`dangling-marker`: the target DAG of an `ExternalTaskMarker` does not define the target task."""

from collections.abc import Iterator

from migrate.errors import suggest_nearest
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex, get_unique_dag

DOCUMENTATION = RuleDocumentation(
    code="dangling-marker",
    level="error",
    summary="An ExternalTaskMarker names a task that its DAG does not have.",
    why=(
        "Clearing the marker is meant to clear that task as well. It clears nothing, so after a re-run the other DAG "
        "keeps results that were computed from the old data."
    ),
    next_step="Name the sensor that waits for this DAG, or remove the marker.",
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    done = ExternalTaskMarker(task_id="done", external_dag_id="report", external_task_id="sensor")
                    BashOperator(task_id="load", bash_command="load-orders") >> done
            """,
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for (dag_id, task_id), markers in project_index.markers.items():
        target_dag = get_unique_dag(project_index.project, dag_id)
        if target_dag is None or not isinstance(task_id, str) or not target_dag.is_known_to_lack(task_id):
            continue
        message = f"{target_dag.name} has no task {task_id}, so clearing the marker clears nothing there"
        sensor_ids = [task.id for task in target_dag.sensors]
        suggestion = suggest_nearest(task_id, sensor_ids or target_dag.tasks).strip()
        for dag, task in markers:
            yield Finding(DOCUMENTATION, dag, task, task.location, message, suggestion or "Remove the marker.")
