"""`stored-date`: the consumer needs a date that the runtime module cannot restore."""

from collections.abc import Iterator

from migrate.model import FOREIGN_XCOM, TASK_START, DateRead
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext
lazy from migrate.rules.subjects import DateRequirement
lazy from migrate.runtime import limits
lazy from migrate.timing import Timetable

DOCUMENTATION = RuleDocumentation(
    code="stored-date",
    level="keep",
    summary="The consumer reads a date or a property of its run that cannot be kept on this Airflow.",
    why=(
        "A dated consumer keeps its logical date and the dates in its tasks' context on every version. Airflow 3 "
        "does not give it the run type `scheduled`. Airflow 3.0 to 3.2 also store another run id and data interval, "
        "and 3.3 an interval of zero length. No version keeps the DAG's `schedule_interval` or `timetable`. Where one "
        "side has no clock, there are no old dates to keep. A zone that is assigned to `dag.timezone` has no effect on "
        "the cron today, but would move the runs of a dated consumer: delete that assignment."
    ),
    next_step=(
        "Read `ds`, `logical_date`, `data_interval_start` or `data_interval_end` from the context instead. Where a "
        "side has no clock, give it one, or convert by hand once you know that no task needs a date."
    ),
    example=build_example(
        {
            "requirements.txt": "apache-airflow==3.4.0",
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report {{ dag_run.run_type }}")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_date_reads(context: ConsumerContext) -> Iterator[Reason]:
    airflow = context.project.airflow
    timetable = context.timetable
    intervals = isinstance(timetable, Timetable) and timetable.schedule.intervals
    lost_reads = [read for read in context.date_reads if not _is_kept(read, airflow.version, intervals=intervals)]
    if not limits.keeps_stored_interval(airflow.version, intervals=intervals):
        lost_reads += filter(_is_interval, context.analyzer.get_callback_date_reads(context.dag))
    first_reads = {read.name: read for read in reversed(lost_reads)}
    for name, read in first_reads.items():
        message = f"it reads {name}, which cannot be kept on Airflow {airflow.label}"
        yield Reason(RULE.code, message, read.location)


@RULE.register(hooks.KEPT_DATES, before="dynamic")
def check_moving_start_date(requirement: DateRequirement) -> Iterator[Reason]:
    if not requirement.context.dag.moving_start:
        return
    for read in requirement.context.date_reads:
        if read.name == TASK_START:
            message = f"it reads {TASK_START}, which moves with the clock and cannot be kept"
            yield Reason(RULE.code, message, read.location)
            return


@RULE.register(hooks.KEPT_DATES)
def check_assigned_timezone(requirement: DateRequirement) -> Iterator[Reason]:
    """`keep_dates` reads `dag.timezone`, whereas the old timetable has the zone that the constructor chose."""
    dag = requirement.context.dag
    if "timezone" in dag.assigned_attributes:
        message = f"{requirement.cause}, and it assigns dag.timezone, which its cron ignores and keep_dates would use"
        yield Reason(RULE.code, message, dag.location)


@RULE.register(hooks.KEPT_DATES)
def check_pairings(requirement: DateRequirement) -> Iterator[Reason]:
    for link, run_mapping in requirement.context.run_mappings.items():
        if run_mapping.pairing is None:
            message = f"{requirement.cause}, and with no clock on both sides its runs cannot be dated"
            yield Reason(RULE.code, message, link.location)
            return


def _is_kept(read: DateRead, version: tuple[int, int], *, intervals: bool) -> bool:
    """Return whether `read` has its old value in the runs of a dated consumer."""
    name = read.name
    if name.endswith(".run_type"):
        return limits.keeps_run_type(version)
    if read.kind == "identity" or name == FOREIGN_XCOM:
        return limits.keeps_run_id(version)
    if name.startswith("prev_") and name.endswith("_success"):
        return limits.keeps_previous_success_dates(version, intervals=intervals)
    if read.kind == "lost":
        return name.startswith(("prev_", "next_")) and limits.keeps_adjacent_dates(version)
    if name.endswith(".run_after") or (read.kind == "stored" and _is_interval(read)):
        return limits.keeps_stored_interval(version, intervals=intervals)
    return True


def _is_interval(read: DateRead) -> bool:
    return "data_interval" in read.name.lower()
