"""`producer-unseen`: no scanned file defines the producer."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="producer-unseen",
    level="keep",
    summary="The producer is not in the scanned code.",
    why="A dataset needs an outlet in the producer, so both DAGs must be edited together.",
    next_step="Run `migrate` on a folder that holds both. If the producer has been deleted, so should the sensor be.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="erp_export")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        },
        include_producer=False,
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    for link in context.links:
        if link.producer_id and link.producer_id not in context.project.dags_by_id:
            yield Reason(RULE.code, f"no scanned file makes the DAG {link.producer_id}", link.location)
