"""`bare-fan-in`: a DAG requires datasets from several DAGs and does not pair them by date."""

from collections.abc import Iterator

from migrate.model import Dag, DatasetSchedule, Unknown
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex

DOCUMENTATION = RuleDocumentation(
    code="bare-fan-in",
    level="warning",
    summary="A DAG waits for datasets from several DAGs, and nothing keeps their runs in step.",
    why=(
        "Airflow starts it when each dataset has had some event, whatever day that was for. After one producer fails "
        "and is repaired, or is re-run, the consumer pairs different days from then on, with green runs."
    ),
    next_step=(
        "Have the consumer check that its inputs are for the same day, or chain the producers so that one dataset "
        "stands for all of them."
    ),
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    BashOperator(task_id="load", bash_command="load-orders", outlets=[Dataset("orders")])
            """,
            "rates.py": """
                with DAG("rates", schedule="0 5 * * *", start_date=START):
                    BashOperator(task_id="fetch", bash_command="fetch-rates", outlets=[Dataset("rates")])
            """,
            "report.py": """
                with DAG("report", schedule=[Dataset("orders"), Dataset("rates")], start_date=START):
                    BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for dag, schedule in project_index.dataset_schedules.items():
        if schedule.needs_all and not dag.kept_dates and _count_sources(project_index, schedule) > 1:
            message = "after one failed or repeated producer run, its inputs are of different days from then on"
            repair = "Pair the inputs by date with `keep_dates`, or schedule it on the last producer of a chain."
            yield Finding(DOCUMENTATION, dag, None, dag.location, message, repair)


def _count_sources(project_index: ProjectIndex, schedule: DatasetSchedule) -> int:
    """Count the distinct sets of emitting DAGs. A dataset without a known emitter counts as a source of its own."""
    sources: set[frozenset[Dag] | str | Unknown] = set()
    for name in schedule.names:
        if isinstance(name, str) and (emitters := project_index.emitters.get(name)):
            sources.add(frozenset(emitter.dag for emitter in emitters))
        else:
            sources.add(name)
    return len(sources)
