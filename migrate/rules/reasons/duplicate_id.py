"""`duplicate-id`: the id of the consumer or of a producer is not unique."""

from collections.abc import Iterator

from migrate.model import DISPATCHER_SUFFIX
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext
lazy from migrate.rules.subjects import DateRequirement

DOCUMENTATION = RuleDocumentation(
    code="duplicate-id",
    level="keep",
    summary="Two DAGs have the id of the producer, the consumer or its dispatcher.",
    why="Airflow runs whichever it read last, so it is not known which one to edit.",
    next_step="Delete or rename the copy, or list it in `.airflowignore`.",
    example=build_example(
        {
            "orders_old.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    BashOperator(task_id="load", bash_command="load-orders --legacy")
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


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    producer_ids = [link.producer_id for link in context.links]
    for dag_id in dict.fromkeys([context.dag.id, *producer_ids]):
        if not isinstance(dag_id, str):
            continue
        dags = context.project.dags_by_id.get(dag_id, ())
        if len(dags) > 1:
            yield Reason(RULE.code, f"{len(dags)} DAGs have the id {dag_id}", dags[-1].location)


@RULE.register(hooks.KEPT_DATES)
def check_dispatcher_id(requirement: DateRequirement) -> Iterator[Reason]:
    context = requirement.context
    for dag in context.project.dags_by_id.get(context.dag.name + DISPATCHER_SUFFIX, ()):
        yield Reason(RULE.code, f"its dispatcher would have the id of the DAG {dag.name}", dag.location)
