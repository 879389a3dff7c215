"""`manual`: the consumer or a producer has no timetable."""

from collections.abc import Iterator

from migrate.model import Unscheduled
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext
lazy from migrate.timing import get_timetable

DOCUMENTATION = RuleDocumentation(
    code="manual",
    level="ask",
    summary="One side of the link has no clock schedule.",
    why=(
        "Today a person or another system starts that side. With a dataset, every successful run of the producer "
        "starts the consumer."
    ),
    next_step="Accept it if the consumer should always follow the producer.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule=None, start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    if context.is_triggered:
        return
    for dag in context.linked_dags:
        if get_timetable(dag) is not None:
            continue
        if dag is not context.dag:
            yield Reason(RULE.code, f"{dag.name} has no clock schedule, and would start it on every run", dag.location)
        elif isinstance(dag.schedule, Unscheduled):
            yield Reason(RULE.code, f"{dag.name} has no clock schedule, and would start by itself", dag.location)
