"""`no-existence-check`: a sensor on Airflow 2 does not set `check_existence`."""

from collections.abc import Iterator

from migrate.model import Unknown
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import ArgumentFix, Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex, SensorLink
lazy from migrate.rules.sensor_failures import describe_early_failure_effect, ignores_failure_arguments

DOCUMENTATION = RuleDocumentation(
    code="no-existence-check",
    level="hint",
    summary="A mistyped or renamed id would make the sensor wait in silence.",
    why=(
        "With `check_existence=True` Airflow 2 fails the sensor at once if the DAG or the task does not exist. "
        "Airflow 3, deferrable sensors and those with `silent_fail` ignore the argument."
    ),
    next_step=(
        "Set `check_existence=True`, as `migrate check --fix` does where the target always exists, and failing sooner "
        "cannot start or skip other tasks."
    ),
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders", external_task_id="load")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for sensor_link in project_index.sensor_links:
        link, consumer, _, sensor = sensor_link
        if sensor.custom or sensor.check_existence is not False or consumer.airflow.major != 2:
            continue
        if ignores_failure_arguments(sensor_link):
            continue
        fix = None
        if _has_certain_target(sensor_link) and not describe_early_failure_effect(project_index, sensor_link):
            fix = ArgumentFix("check_existence", value=True)
        message = "with a wrong DAG or task id it would wait until its timeout"
        yield Finding.from_link(DOCUMENTATION, link, message, "Set check_existence=True.", fix=fix)


def _has_certain_target(sensor_link: SensorLink) -> bool:
    """The check imports the producer's file in the worker, so the target must be scanned and unconditional."""
    link, _, _, sensor = sensor_link
    producer = link.producer
    if producer is None or producer.conditional:
        return False
    if isinstance(sensor.task_ids, Unknown) or isinstance(sensor.group_id, Unknown):
        return False
    return all(
        task_id in producer.tasks and not producer.tasks[task_id].is_partially_known for task_id in link.task_ids
    )
