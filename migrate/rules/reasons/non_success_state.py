"""`non-success-state`: `allowed_states` contains a state other than success."""

from collections.abc import Iterator

from migrate.model import Unknown
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="non-success-state",
    level="keep",
    summary="The sensor passes on states other than success.",
    why="Only a task that succeeds emits an event.",
    next_step=(
        'Give the producer a last task with `trigger_rule="all_done"`, wait for its success, and run `migrate` again.'
    ),
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders", allowed_states=["failed"])
                    wait >> BashOperator(task_id="notify", bash_command="notify-support")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    for task, sensor in context.sensors:
        if isinstance(sensor.allowed_states, Unknown):
            continue
        if other_states := sorted(sensor.allowed_states - {"success"}):
            yield Reason(RULE.code, f"{task.id} passes on {', '.join(other_states)}", task.location)
