"""`gates-nothing`: no task that performs work is downstream of the sensor."""

from collections.abc import Iterator

from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex, flow

DOCUMENTATION = RuleDocumentation(
    code="gates-nothing",
    level="warning",
    summary="No task waits for the sensor.",
    why="The DAG's work starts at its scheduled time, whether or not the producer has finished.",
    next_step="Put the sensor upstream of the tasks that need the data, or remove it.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for link, dag, task, _ in project_index.sensor_links:
        if dag.incomplete or task.used_as_value:
            continue
        gated_ids = {task.id, *dag.get_descendants([task.id])}
        work_ids = {other.id for other in dag.tasks.values() if flow.performs_work(other)}
        if not work_ids or work_ids & gated_ids:
            continue
        outgoing_links = project_index.links_from.get(dag.name, ())
        if any(gated_ids.intersection(outgoing_link.task_ids) for outgoing_link in outgoing_links):
            continue  # it gates another DAG
        awaited_name = link.producer_id or "its input"
        message = f"no task waits for it, so the work of {dag.name} does not wait for {awaited_name}"
        repair = f"Wire it before the tasks that need the data: {task.id} >> ..."
        yield Finding.from_link(DOCUMENTATION, link, message, repair)
