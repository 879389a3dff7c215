"""`trigger`: the link is a `TriggerDagRunOperator`, which already works."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="trigger",
    level="ask",
    summary="A `TriggerDagRunOperator` could be a dataset.",
    why=(
        "It passes no configuration or date and waits for nothing. As a dataset, the link shows in Airflow's lineage "
        "and the producer no longer names its consumer. A paused consumer then misses the event, where it used to get "
        "a queued run."
    ),
    next_step="Accept it if you want the link as a dataset. The trigger works as it is.",
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    load = BashOperator(task_id="load", bash_command="load-orders")
                    load >> TriggerDagRunOperator(task_id="start_report", trigger_dag_id="report")
            """,
            "report.py": """
                with DAG("report", schedule=None, start_date=START):
                    BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    for link in context.links:
        if link.kind == "trigger":
            yield Reason(RULE.code, f"{link.producer_id} starts it with a TriggerDagRunOperator", link.location)
