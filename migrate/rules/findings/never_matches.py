"""`never-matches`: no producer run has the target date of a sensor or of a `keep_dates(...)` input."""

from collections.abc import Iterator

from migrate.model import DatasetSchedule, TimeSchedule, Unscheduled
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.rules.delta_repairs import build_delta_repair
lazy from migrate.rules.input_matches import InputMatch
lazy from migrate.rules.match_messages import build_input_repair, describe_input_target, format_miss_examples
lazy from migrate.rules.sensor_matches import SensorMatch, lacks_logical_dates

DOCUMENTATION = RuleDocumentation(
    code="never-matches",
    level="error",
    summary="No run of the producer ever has the date that a sensor or a `keep_dates(...)` call seeks.",
    why=(
        "A sensor looks for exactly one logical date: its own run's, minus `execution_delta`. The producer's schedule "
        "never makes a run with that date, so every scheduled run waits until it times out. Airflow 2 dates a cron "
        "run at the start of its interval and Airflow 3 at its fire time, so the right delta can be negative. An "
        "`inputs` entry of `keep_dates(...)` selects runs in the same way, and stops matching when a cron moves."
    ),
    next_step=(
        "Use the suggested delta. For a sensor it names the latest producer run that has fired by the consumer's "
        "time and does not itself wait for the sensor, and `migrate check --fix` writes it where no other run could "
        "be meant. For an `inputs` entry it names the run nearest to the stated date. If the producer runs on "
        "datasets without `keep_dates(...)`, add that call to it, or schedule the consumer on a dataset too."
    ),
    example=build_example(
        {
            "report.py": """
                # orders runs three hours earlier, and the sensor has no execution_delta.
                with DAG("report", schedule="0 7 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)

_MIN_FIT_FRACTION = 0.9  # a delta is suggested if it fits at least this fraction of the runs


@RULE.register(hooks.SENSOR_MATCH)
def check_dataset_schedules(match: SensorMatch) -> Iterator[Finding]:
    consumer = match.consumer
    producer = match.link.producer
    if producer is None or match.sensor.custom or match.sensor.date_function:
        return
    if lacks_logical_dates(producer) and isinstance(consumer.schedule, TimeSchedule | DatasetSchedule):
        message = f"{producer.name} runs on datasets, so none of its runs has the logical date that the sensor seeks"
        repair = f"Schedule {consumer.name} on a dataset of {producer.name}."
        yield Finding.from_link(DOCUMENTATION, match.link, message, repair)
    elif (
        isinstance(consumer.schedule, DatasetSchedule)
        and not consumer.kept_dates
        and isinstance(producer.schedule, TimeSchedule)
    ):
        message = f"{consumer.name} runs on datasets, so its logical date never names a run of {producer.name}"
        repair = f"Add a dataset of {producer.name} to its schedule instead."
        yield Finding.from_link(DOCUMENTATION, match.link, message, repair)


@RULE.register(hooks.SENSOR_MATCH)
def check_pairing(match: SensorMatch) -> Iterator[Finding]:
    pairing = match.pairing
    if pairing is None or pairing.match_frequency != "never":
        return
    producer_id = match.link.producer_id
    examples = format_miss_examples(pairing, producer_id, match.now, max_count=1)
    message = f"no run of {producer_id} has the date that it seeks{examples}"
    repair = build_delta_repair(match, pairing, min_fraction=_MIN_FIT_FRACTION)
    yield Finding.from_link(
        DOCUMENTATION, match.link, message, repair.text, suggested_delta=repair.delta, fix=repair.fix
    )


@RULE.register(hooks.INPUT_MATCH)
def check_input_producer(match: InputMatch) -> Iterator[Finding]:
    producer = match.producer
    if lacks_logical_dates(producer):
        message = f"{producer.name} runs on datasets, so none of its runs has a date that {match.dataset} needs"
        yield Finding.from_input(DOCUMENTATION, match, message, f"Add a keep_dates call to {producer.name}.")
    elif isinstance(producer.schedule, Unscheduled) and match.rule is None:
        message = f"{match.dataset} needs a scheduled run of {producer.name}, which has no schedule"
        yield Finding.from_input(DOCUMENTATION, match, message, f"Give {producer.name} a cron.")


@RULE.register(hooks.INPUT_MATCH)
def check_input_pairing(match: InputMatch) -> Iterator[Finding]:
    pairing = match.pairing
    if pairing is None or pairing.match_frequency != "never":
        return
    examples = format_miss_examples(pairing, match.producer.name, match.now, max_count=1)
    message = f"no run of {match.producer.name} has {describe_input_target(match)}{examples}"
    repair = build_input_repair(match, min_fraction=_MIN_FIT_FRACTION)
    yield Finding.from_input(DOCUMENTATION, match, message, repair.text, suggested_delta=repair.delta)
