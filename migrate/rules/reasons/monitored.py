"""`monitored`: a task reads the stored schedule or next run time of the consumer, which the conversion clears."""

from collections.abc import Iterator

from migrate.model import TimeSchedule
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="monitored",
    level="ask",
    summary="A task reads when DAGs are due, and would no longer cover the consumer.",
    why=(
        "Airflow stores no `next_dagrun` and no cron for a converted consumer. A monitor that uses them to report or "
        "repair overdue and blocked DAGs skips it without an error. It sees only the dispatcher, whose runs succeed "
        "even while those of the consumer are blocked."
    ),
    next_step="Make that task check the consumer's runs, or accept it if the consumer does not need the monitor.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
            "monitor.py": """
                with DAG("monitor", schedule="@hourly", start_date=START):
                    query = "SELECT dag_id FROM dag WHERE next_dagrun_create_after < now()"
                    BashOperator(task_id="find_overdue", bash_command=f"psql -c '{query}' | send-alert")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    if not isinstance(context.dag.schedule, TimeSchedule):
        return
    for lookup in context.project_index.lookups_by_dag_id.get(context.dag.name, ()):
        if lookup.kind == "schedule":
            message = "a task reads its stored schedule or next run time, which would be cleared"
            yield Reason(RULE.code, message, lookup.location)
