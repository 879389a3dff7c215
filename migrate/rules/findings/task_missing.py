"""`task-missing`: the producer does not define the awaited task or group."""

from collections.abc import Iterator

from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import SensorLink, describe_missing_tasks

DOCUMENTATION = RuleDocumentation(
    code="task-missing",
    level="error",
    summary="The producer has no task or group with the id that the sensor names.",
    why=(
        "Airflow does not compare the id with the producer's tasks, so the sensor waits until it times out. The id of "
        "a task in a group begins with the group's id and a dot."
    ),
    next_step="Correct the id. The finding names the nearest one.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders", external_task_id="laod")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.SENSOR)
def check_sensor(sensor_link: SensorLink) -> Iterator[Finding]:
    if not sensor_link.sensor.custom and (missing_tasks := describe_missing_tasks(sensor_link.link)):
        message = f"{missing_tasks.description}, so it times out"
        yield Finding.from_link(DOCUMENTATION, sensor_link.link, message, missing_tasks.suggestion or "Correct the id.")
