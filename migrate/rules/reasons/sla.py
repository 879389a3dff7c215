"""`sla`: Airflow 2 would stop checking the SLAs of the consumer."""

from collections.abc import Iterator

from migrate.model import TimeSchedule
from migrate.model.analysis import POLICY_SLA
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.formatting import format_task_ids
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="sla",
    level="ask",
    summary="An SLA of the consumer would stop being checked.",
    why="Airflow 2 checks SLAs only for a DAG that its scheduler starts by the clock. Airflow 3 has no SLAs.",
    next_step="Replace the SLA with a `timeout` and an `on_failure_callback` on the sensor, or accept its loss.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report", sla=timedelta(hours=2))
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    airflow = context.project.airflow
    if airflow.major > 2 or not isinstance(context.dag.schedule, TimeSchedule):
        return
    if tasks := [task for task in context.dag.tasks.values() if "sla" in task.callbacks]:
        task_ids = format_task_ids([task.id for task in tasks])
        message = f"Airflow {airflow.label} would stop checking the SLA of {task_ids}"
        yield Reason(RULE.code, message, tasks[0].location)
    for read in context.analyzer.policy_dates.reads:
        if read.name == POLICY_SLA:
            yield Reason(RULE.code, f"Airflow {airflow.label} would stop checking {POLICY_SLA}", read.location)
