"""`delta-and-function`: a sensor has two mutually exclusive arguments."""

from collections.abc import Iterator
from datetime import timedelta

from migrate.model import DateFunction
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import SensorLink

DOCUMENTATION = RuleDocumentation(
    code="delta-and-function",
    level="error",
    summary="A sensor has both `execution_delta` and `execution_date_fn`.",
    why="Airflow raises a ValueError when the file is imported, and loads none of the DAGs in it.",
    next_step="Remove one of the two arguments.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 7 * * *", start_date=START):
                    wait = ExternalTaskSensor(
                        task_id="wait",
                        external_dag_id="orders",
                        execution_delta=timedelta(hours=3),
                        execution_date_fn=lambda date: date.replace(hour=4),
                    )
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.SENSOR)
def check_sensor(sensor_link: SensorLink) -> Iterator[Finding]:
    sensor = sensor_link.sensor
    if isinstance(sensor.delta, timedelta) and isinstance(sensor.date_function, DateFunction):
        message = "it has both execution_delta and execution_date_fn, so Airflow refuses to load the file"
        yield Finding.from_link(DOCUMENTATION, sensor_link.link, message, "Remove one of them.")
