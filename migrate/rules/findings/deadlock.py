"""`deadlock`: sensors form a cycle whose deltas add up to zero."""

from collections.abc import Iterator
from datetime import timedelta

from migrate.model import Unknown
from migrate.model.links import Link
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex
lazy from migrate.rules.sensor_cycles import WaitGraph

DOCUMENTATION = RuleDocumentation(
    code="deadlock",
    level="error",
    summary="Sensors wait for each other in the same runs.",
    why=(
        "Each sensor waits for work that cannot start until the next one has passed, and the last waits for the "
        "first. All of them time out."
    ),
    next_step="Make one of them wait for an earlier run, or for a task that does not come after a sensor of the ring.",
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="report")
                    wait >> BashOperator(task_id="load", bash_command="load-orders")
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
    deltas = _get_constant_deltas(project_index)
    wait_graph = WaitGraph(project_index)
    for link in deltas:
        if wait_graph.is_deadlocked(link, deltas):
            message = f"it waits for a run of {link.producer_id} that cannot get that far until this sensor has passed"
            yield Finding.from_link(DOCUMENTATION, link, message, "Make one of the sensors wait for the previous run.")


def _get_constant_deltas(project_index: ProjectIndex) -> dict[Link, timedelta]:
    """Return the `execution_delta` of each sensor that is known to exist and has no date function."""
    deltas: dict[Link, timedelta] = {}
    for link, _, task, sensor in project_index.sensor_links:
        if not sensor.date_function and not task.conditional and not isinstance(sensor.delta, Unknown):
            deltas[link] = sensor.delta or timedelta()
    return deltas
