"""`long-wait`: the matched run is scheduled much later than the consumer's run."""

from collections.abc import Iterator

from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.rules.delta_repairs import build_delta_repair
lazy from migrate.rules.match_messages import format_match_example
lazy from migrate.rules.sensor_matches import SensorMatch, classify_timing
lazy from migrate.timing import describe_duration

DOCUMENTATION = RuleDocumentation(
    code="long-wait",
    level="warning",
    summary="The sensor matches a run that fires much later than the consumer.",
    why=(
        "Each run of the consumer stands still until then, although a more recent run of the producer may be what was "
        "meant. A negative delta that was right on Airflow 2 often does this on Airflow 3."
    ),
    next_step="Use the suggested delta, or move the consumer's schedule to after the producer's.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 7 * * *", start_date=START):
                    wait = ExternalTaskSensor(
                        task_id="wait",
                        external_dag_id="orders",
                        execution_delta=timedelta(hours=-21),  # tomorrow's run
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
    if pairing is None or pairing.match_frequency != "always" or classify_timing(pairing) != RULE.code:
        return
    delay = describe_duration(-pairing.min_advance)
    example = format_match_example(pairing, match.now)
    message = f"it waits for a run of {match.link.producer_id} that fires up to {delay} after it{example}"
    repair = build_delta_repair(match, pairing)
    repair_text = f"If the latest run is meant: {repair.text}"
    yield Finding.from_link(DOCUMENTATION, match.link, message, repair_text, suggested_delta=repair.delta)
