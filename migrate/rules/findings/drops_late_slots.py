"""`drops-late-slots`: a DAG calls `keep_dates` and has a `start_date` that is relative to the current time."""

from collections.abc import Iterator

from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex

DOCUMENTATION = RuleDocumentation(
    code="drops-late-slots",
    level="warning",
    summary="A DAG that keeps its dates has a `start_date` that moves with the clock.",
    why=(
        "With `days_ago(1)`, a logical date lies before the start date from the next midnight on. If its inputs "
        "arrive after that, it gets no run."
    ),
    next_step="Add `moving_start=True` to the `keep_dates(...)` call, or give the DAG a fixed `start_date`.",
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    BashOperator(task_id="load", bash_command="load-orders", outlets=[Dataset("orders/load")])
            """,
            "report.py": """
                from airflow.utils.dates import days_ago
                from dataset_dates import keep_dates

                with DAG("report", schedule=[Dataset("orders/load")], start_date=days_ago(1)):
                    BashOperator(task_id="build", bash_command="build-report {{ ds }}")
                    keep_dates("0 7 * * *")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for dag in project_index.project.dags:
        if dag.moving_start and dag.kept_dates and not dag.kept_dates.allows_moving_start:
            message = "its start_date moves with the clock, and can pass a logical date whose inputs are late"
            repair = "Add moving_start=True to keep_dates(...), or give it a fixed start_date."
            yield Finding(DOCUMENTATION, dag, None, dag.kept_dates.location, message, repair)
