"""`producer-stops`: the producer's `start_date` or `end_date` suppresses runs that the sensor waits for."""

from collections.abc import Iterator
from datetime import datetime

from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import SensorLink
lazy from migrate.timing import start_date_outruns_schedule

DOCUMENTATION = RuleDocumentation(
    code="producer-stops",
    level="warning",
    summary="The producer ends or leaves out runs, and the sensor goes on waiting for them.",
    why=(
        "Only the producer has an `end_date`. Or its `start_date` is one such as `datetime.now()`, which has moved "
        "past each run's date by the time that the run is due."
    ),
    next_step="End both DAGs or neither, and give the producer a fixed `start_date`.",
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START, end_date=datetime(2025, 6, 30)):
                    BashOperator(task_id="load", bash_command="load-orders")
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


@RULE.register(hooks.SENSOR)
def check_sensor(sensor_link: SensorLink) -> Iterator[Finding]:
    link = sensor_link.link
    consumer = sensor_link.consumer
    producer = link.producer
    if producer is None or start_date_outruns_schedule(consumer):
        return
    has_known_lag = producer.moving_start is not None and producer.moving_start.min_lag is not None
    if has_known_lag and start_date_outruns_schedule(producer):
        message = f"the start_date of {producer.name} moves with the clock, and can keep runs from falling due"
        yield Finding.from_link(DOCUMENTATION, link, message, "Give it a fixed start_date.")
    elif isinstance(producer.end_date, datetime) and consumer.end_date is None:
        message = (
            f"{producer.name} has no runs after {producer.end_date:%Y-%m-%d}, "
            f"and {consumer.name} goes on waiting for them"
        )
        yield Finding.from_link(DOCUMENTATION, link, message, "Give both an end_date, or neither.")
