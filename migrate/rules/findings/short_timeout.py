"""`short-timeout`: the sensor's `timeout` expires before the matched run is scheduled."""

from collections.abc import Iterator

from migrate.model import Unknown
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.rules.match_messages import format_match_example
lazy from migrate.rules.sensor_matches import SensorMatch
lazy from migrate.timing import describe_duration

DOCUMENTATION = RuleDocumentation(
    code="short-timeout",
    level="warning",
    summary="The sensor gives up before the run that it waits for is due.",
    why=(
        "The producer's run fires later than the sensor's `timeout` allows, so the sensor fails although nothing is "
        "wrong upstream. A sensor is not retried after a timeout."
    ),
    next_step="Raise `timeout` above the wait plus the producer's running time, or schedule the consumer later.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 3 * * *", start_date=START):
                    wait = ExternalTaskSensor(
                        task_id="wait",
                        external_dag_id="orders",
                        execution_delta=timedelta(hours=-1),
                        timeout=600,
                    )
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.SENSOR_MATCH)
def check_pairing(match: SensorMatch) -> Iterator[Finding]:
    pairing = match.pairing
    if pairing is None or pairing.match_frequency != "always":
        return
    timeout = match.sensor.timeout
    if isinstance(timeout, Unknown) or timeout >= -pairing.min_advance or not _starts_immediately(match):
        return
    producer_id = match.link.producer_id
    delay = describe_duration(-pairing.min_advance)
    example = format_match_example(pairing, match.now)
    message = f"it gives up after {describe_duration(timeout)}, and {producer_id} is due only after {delay}{example}"
    repair = f"Raise `timeout` above {delay} plus the time that {producer_id} takes, or wait for an earlier run."
    yield Finding.from_link(DOCUMENTATION, match.link, message, repair)


def _starts_immediately(match: SensorMatch) -> bool:
    ancestor_ids = match.consumer.get_ancestors([match.task.id])
    return all(match.consumer.tasks[task_id].kind == "empty" for task_id in ancestor_ids)
