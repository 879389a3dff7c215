"""`changes-on-upgrade`: a sensor or an input that is correct on Airflow 2 would select a distant run on 3."""

from collections.abc import Iterator
from dataclasses import replace

from migrate.model import Dag, LatestRun, TimeSchedule
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.rules.delta_repairs import build_delta_repair
lazy from migrate.rules.input_matches import InputMatch, pair_input_runs
lazy from migrate.rules.match_messages import build_input_repair, format_match_example
lazy from migrate.rules.sensor_matches import SensorMatch, classify_timing, pair_sensor_runs
lazy from migrate.timing import Pairing

DOCUMENTATION = RuleDocumentation(
    code="changes-on-upgrade",
    level="warning",
    summary="A sensor or a `keep_dates(...)` call works on Airflow 2, but will seek another run on Airflow 3.",
    why=(
        "Airflow 3 dates a cron run at its fire time, not at the start of its interval. When the two DAGs have "
        "different intervals their dates move by different amounts, and the same delta names another run, or none."
    ),
    next_step=(
        "Change the delta when you upgrade, or keep today's dates with `CronDataIntervalTimetable` or `[scheduler] "
        "create_cron_data_intervals = True`."
    ),
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * 1", start_date=START):
                    wait = ExternalTaskSensor(
                        task_id="wait",
                        external_dag_id="orders",
                        execution_delta=timedelta(days=-6),  # the last day of the week that the run covers
                    )
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.SENSOR_MATCH, before="short-timeout")
def check_pairing(match: SensorMatch) -> Iterator[Finding]:
    if match.pairing is None or match.pairing.match_frequency != "always" or classify_timing(match.pairing):
        return
    upgraded_pairing = _pair_on_airflow_3(match)
    if upgraded_pairing is None:
        return
    if upgraded_code := classify_timing(upgraded_pairing):
        message = (
            f"Airflow 3 dates a cron run at its fire time, so this sensor on {match.link.producer_id} "
            f"will be a {upgraded_code}{format_match_example(upgraded_pairing, match.now)}"
        )
        delta_repair = build_delta_repair(match, upgraded_pairing)
        repair = f"When you upgrade, turn on create_cron_data_intervals, or: {delta_repair.text}"
        yield Finding.from_link(DOCUMENTATION, match.link, message, repair)


@RULE.register(hooks.INPUT_MATCH)
def check_input_pairing(match: InputMatch) -> Iterator[Finding]:
    if match.consumer.airflow.major != 2 or isinstance(match.rule, LatestRun):
        return
    if match.pairing is None or match.pairing.match_frequency != "always" or classify_timing(match.pairing):
        return
    consumer = _upgrade_schedule(match.consumer)
    upgraded_pairing = pair_input_runs(match.analyzer, match.rule, consumer, _upgrade_schedule(match.producer))
    if upgraded_pairing and classify_timing(upgraded_pairing):
        message = (
            f"Airflow 3 dates a cron run at its fire time, so its keep_dates call will select another run of "
            f"{match.producer.name}{format_match_example(upgraded_pairing, match.now)}"
        )
        latest_run_match = match._replace(rule=None, pairing=upgraded_pairing)
        entry_repair = build_input_repair(latest_run_match, min_fraction=1)
        repair = f"When you upgrade, turn on create_cron_data_intervals, or: {entry_repair.text}"
        yield Finding.from_input(DOCUMENTATION, match, message, repair)


def _pair_on_airflow_3(match: SensorMatch) -> Pairing | None:
    consumer = match.consumer
    producer = match.link.producer
    if consumer.airflow.major != 2 or producer is None or producer is consumer:
        return None
    return pair_sensor_runs(match.analyzer, match.sensor, _upgrade_schedule(consumer), _upgrade_schedule(producer))


def _upgrade_schedule(dag: Dag) -> Dag:
    """Return `dag` as Airflow 3 interprets it: a cron that is not a timetable object has no data intervals."""
    source = dag.kept_dates or dag
    schedule = source.schedule
    if not isinstance(schedule, TimeSchedule) or schedule.timetable or not isinstance(schedule.every, str):
        return dag
    upgraded_schedule = replace(schedule, intervals=False)
    if dag.kept_dates:
        return replace(dag, kept_dates=replace(dag.kept_dates, schedule=upgraded_schedule))
    return replace(dag, schedule=upgraded_schedule)
