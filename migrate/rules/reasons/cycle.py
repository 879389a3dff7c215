"""`cycle`: the consumer is transitively upstream of itself."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="cycle",
    level="keep",
    summary="The DAG would trigger itself, directly or through others.",
    why="A sensor can wait for an earlier run. An event would start the next run at once, without end.",
    next_step="Use `depends_on_past` or `wait_for_downstream` in the place of a sensor on the DAG's own last run.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(
                        task_id="wait",
                        external_dag_id="report",
                        execution_delta=timedelta(days=1),
                    )
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        },
        include_producer=False,
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    for link, producer in context.producers:
        if producer is context.dag:
            yield Reason(RULE.code, "it waits for its own earlier run", link.location)
        elif context.project_index.is_cyclic_edge(producer, context.dag):
            yield Reason(RULE.code, f"it waits for {link.producer_id}, which leads back to it", link.location)
