"""`triggered`: a scanned DAG starts runs of the consumer, in which only the sensor waits for the producer."""

from collections.abc import Iterator

from migrate.model import format_id
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="triggered",
    level="ask",
    summary="Another DAG triggers the consumer, and that run would no longer wait.",
    why="The sensor waits in every run. A dataset schedule decides only when the scheduled runs start.",
    next_step="Accept it if the inputs are always done when the trigger runs.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
            "rerun.py": """
                with DAG("rerun", schedule=None, start_date=START):
                    for name in ["orders", "report"]:
                        TriggerDagRunOperator(task_id=name, trigger_dag_id=name, logical_date="{{ ts }}")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    if not context.sensors:
        return
    for dag, task in context.project_index.find_triggers(context.dag):
        verb = "triggers" if task.trigger and task.trigger.dag_id == context.dag.id else "may trigger"
        message = f"{format_id(task.id)} in {dag.name} {verb} it, and that run would no longer wait"
        yield Reason(RULE.code, message, task.location)
    for lookup in context.project_index.lookups_by_dag_id.get(context.dag.name, ()):
        if lookup.kind == "trigger":
            yield Reason(RULE.code, "code triggers it, and that run would no longer wait", lookup.location)
