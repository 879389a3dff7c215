"""`sometimes-misses`: for some consumer runs, no producer run has the target date of a sensor or an input."""

from collections.abc import Iterator

from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import flow
lazy from migrate.rules.delta_repairs import build_delta_repair
lazy from migrate.rules.input_matches import InputMatch
lazy from migrate.rules.match_messages import build_input_repair, describe_input_target, format_miss_examples
lazy from migrate.rules.sensor_matches import SensorMatch

DOCUMENTATION = RuleDocumentation(
    code="sometimes-misses",
    level="error",
    summary="On some days the producer has no run with the date that a sensor or a `keep_dates(...)` call seeks.",
    why=(
        "A delta is subtracted in UTC, while a cron follows its DAG's time zone and may leave days out. Clock "
        "changes, two time zones, weekday schedules and uneven steps all give runs that wait until they time out. A "
        "dataset without an `inputs` entry needs a producer run on each day on which the consumer runs."
    ),
    next_step=(
        "Give both DAGs the same zone and days, or pick the run with an `execution_date_fn`, or in `inputs` with "
        "`LatestRun`. Where a single delta fits every run, the finding suggests it."
    ),
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * 1-5", start_date=START):  # weekdays only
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

_MAX_EXAMPLE_COUNT = 4


@RULE.register(hooks.SENSOR_MATCH)
def check_pairing(match: SensorMatch) -> Iterator[Finding]:
    pairing = match.pairing
    if pairing is None or pairing.match_frequency != "sometimes" or _may_be_skipped(match):
        return
    producer_id = match.link.producer_id
    examples = format_miss_examples(pairing, producer_id, match.now, max_count=_MAX_EXAMPLE_COUNT)
    message = f"on some days no run of {producer_id} has the date that it seeks{examples}"
    repair = build_delta_repair(match, pairing, min_fraction=1)
    yield Finding.from_link(
        DOCUMENTATION, match.link, message, repair.text, suggested_delta=repair.delta, fix=repair.fix
    )


@RULE.register(hooks.INPUT_MATCH)
def check_input_pairing(match: InputMatch) -> Iterator[Finding]:
    pairing = match.pairing
    if pairing is None or pairing.match_frequency != "sometimes":
        return
    examples = format_miss_examples(pairing, match.producer.name, match.now, max_count=_MAX_EXAMPLE_COUNT)
    message = f"on some days no run of {match.producer.name} has {describe_input_target(match)}{examples}"
    repair = build_input_repair(match, min_fraction=1)
    yield Finding.from_input(DOCUMENTATION, match, message, repair.text, suggested_delta=repair.delta)


def _may_be_skipped(match: SensorMatch) -> bool:
    """Return whether an upstream task can skip the sensor, which it may do in exactly the runs that would miss."""
    return any(
        match.consumer.tasks[parent_id].kind in ("branch", "short-circuit")
        or flow.find_skipping_task(match.analyzer, match.consumer, parent_id)
        for parent_id in match.task.upstream
    )
