"""`dates-lost`: a dataset-scheduled DAG reads a run date that nothing restores."""

from collections.abc import Iterator

from migrate.model import Dag, DateRead, Task
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex

DOCUMENTATION = RuleDocumentation(
    code="dates-lost",
    level="warning",
    summary="A dataset-scheduled DAG reads run dates, and has no `keep_dates(...)` call.",
    why=(
        "On Airflow 2 such a run is dated at the moment of its event, so `ds` is usually a day later than in the "
        "producer. On Airflow 3 it has no logical date and no data interval at all."
    ),
    next_step=(
        "Take the date from the run that sent the event, through `triggering_dataset_events` or "
        "`triggering_asset_events`. Or add a `keep_dates(...)` call, which gives each run the dates of a cron."
    ),
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    BashOperator(task_id="load", bash_command="load-orders {{ ds }}", outlets=[Dataset("orders")])
            """,
            "report.py": """
                with DAG("report", schedule=[Dataset("orders")], start_date=START):
                    BashOperator(task_id="build", bash_command="build-report {{ ds }}")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)

_LOST_KINDS = ("context", "stored", "lost")  # values of `DateRead.kind`


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for dag in project_index.dataset_schedules:
        if dag.kept_dates:
            continue
        for task, read in _find_lost_reads(project_index, dag):
            has_no_date = dag.airflow.major > 2 or read.kind == "lost"
            consequence = "has no such date" if has_no_date else "is dated by its event"
            message = f"{task.id} reads {read.name}, and a run that a dataset starts {consequence}"
            repair = "Take the date from the triggering event, or keep the old dates with `keep_dates`."
            yield Finding(DOCUMENTATION, dag, None, task.location, message, repair)
            break  # one finding for each DAG


def _find_lost_reads(project_index: ProjectIndex, dag: Dag) -> Iterator[tuple[Task, DateRead]]:
    for task in dag.tasks.values():
        if task.marker:
            continue
        for read in project_index.analyzer.get_date_reads(task):
            if read.kind in _LOST_KINDS:
                yield task, read
