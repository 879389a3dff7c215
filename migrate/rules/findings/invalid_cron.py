"""`invalid-cron`: Airflow rejects a cron expression."""

from collections.abc import Iterator

from migrate.model import TimeSchedule
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex
lazy from migrate.timing import find_cron_error

DOCUMENTATION = RuleDocumentation(
    code="invalid-cron",
    level="error",
    summary="Airflow rejects the DAG's cron expression.",
    why="The DAG is reported as an import error and is never scheduled.",
    next_step=(
        "Correct the expression. Its five fields are minute, hour, day of month, month and day of week. For no "
        "schedule write `None`, without quotes."
    ),
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="7 30 * * *", start_date=START):  # minute and hour are swapped
                    BashOperator(task_id="build", bash_command="build-report")
            """,
        },
        include_producer=False,
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for dag in project_index.project.dags:
        source = dag.kept_dates or dag
        if isinstance(source.schedule, TimeSchedule) and (error := find_cron_error(source.schedule)):
            message = f"Airflow refuses to load it, because of the cron {source.schedule.every!r}: {error}"
            yield Finding(DOCUMENTATION, dag, None, source.location, message, "Correct the expression.")
