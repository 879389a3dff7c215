"""`stale-match`: the matched run is more than one run older than the producer's latest."""

from collections.abc import Iterator

from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.rules.delta_repairs import build_delta_repair
lazy from migrate.rules.match_messages import format_match_example
lazy from migrate.rules.sensor_matches import SensorMatch, classify_timing, measure_staleness
lazy from migrate.timing import describe_duration

DOCUMENTATION = RuleDocumentation(
    code="stale-match",
    level="warning",
    summary="The sensor matches a run that is much older than the producer's latest.",
    why=(
        "It passes at once on old data, and nothing waits for the newer runs. The usual cause is a delta worked out "
        "from the times of day for a weekly or monthly consumer on Airflow 2, whose logical date lies a whole period "
        "back."
    ),
    next_step="Use the suggested delta. If the older run is meant, add `# migrate: ignore[stale-match]`.",
    example=build_example(
        {
            "report.py": """
                # Its logical date is the previous Monday, so the sensor matches a run that is six days old.
                with DAG("report", schedule="0 4 * * 1", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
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
    if match.is_look_back or classify_timing(pairing) != RULE.code:
        return
    staleness = describe_duration(measure_staleness(pairing))
    example = format_match_example(pairing, match.now)
    message = f"it waits for a run of {match.link.producer_id} that is up to {staleness} older than the latest{example}"
    repair = build_delta_repair(match, pairing)
    repair_text = f"If the latest run is meant: {repair.text}"
    yield Finding.from_link(DOCUMENTATION, match.link, message, repair_text, suggested_delta=repair.delta)
