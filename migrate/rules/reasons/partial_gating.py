"""`partial-gating`: a task of the consumer is not downstream of every sensor."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.formatting import format_task_ids
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="partial-gating",
    level="ask",
    summary="A task that does not wait for every sensor today would wait from now on.",
    why=(
        "A sensor holds back only the tasks after it, while a dataset schedule holds back the whole run. Such a task "
        "would start later, and not at all on a day when a producer fails. Empty start tasks do not count."
    ),
    next_step="Accept it if the task can wait. If it cannot, move it to a DAG of its own first.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    fetch_rates = BashOperator(task_id="fetch_rates", bash_command="fetch-rates")
                    [wait, fetch_rates] >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    if tasks := context.ungated_tasks:
        message = f"{format_task_ids([task.id for task in tasks])} would wait for every input, unlike today"
        yield Reason(RULE.code, message, tasks[0].location)
    elif context.sensors and (unknown := context.dag.incomplete):
        yield Reason(RULE.code, f"it may have tasks that do not wait today: {unknown.cause}", unknown.location)
