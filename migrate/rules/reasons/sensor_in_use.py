"""`sensor-in-use`: removing the sensor or trigger would break other code."""

from collections.abc import Iterator

from migrate.model import SourceRange, Task
from migrate.model.links import Link, Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="sensor-in-use",
    level="keep",
    summary="Other code uses the sensor or its task id.",
    why="Taking the sensor out would break that code, or drop a callback that runs when it passes.",
    next_step="Remove that use, and run `migrate` again.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="echo {{ ti.xcom_pull(task_ids='wait') }}")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)

_SIDE_EFFECT_ARGUMENTS = ("on_success_callback", "on_execute_callback", "pre_execute", "post_execute", "outlets")


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    for link in context.links:
        if link.task is None:
            continue
        yield from _check_task(link.task)
        if link.kind == "sensor":
            yield from _check_sensor_references(context, link.task)
        else:
            yield from _check_trigger_references(context, link, link.task)


def build_used_as_value_reason(task: Task, location: SourceRange) -> Reason:
    return Reason(RULE.code, f"code uses {task.id} as a value", location)


def _check_task(task: Task) -> Iterator[Reason]:
    if task.used_as_value:
        yield build_used_as_value_reason(task, task.used_as_value)
    for argument in _SIDE_EFFECT_ARGUMENTS:
        if argument in task.constructor_call.arguments:
            yield Reason(RULE.code, f"{task.id} has its own {argument}", task.location)
            break


def _check_sensor_references(context: ConsumerContext, sensor_task: Task) -> Iterator[Reason]:
    for task in context.dag.tasks.values():
        if task.kind in ("sensor", "empty", "marker"):
            continue
        if location := context.analyzer.find_task_id_reference(task, sensor_task.id):
            yield Reason(RULE.code, f"another task names {sensor_task.id}", location)
            break
    for link in context.outgoing_links:
        if sensor_task.id in link.task_ids:
            yield _build_awaited_reason(sensor_task, link.location)
            break


def _check_trigger_references(context: ConsumerContext, trigger_link: Link, trigger_task: Task) -> Iterator[Reason]:
    producer_links = context.project_index.links_from[trigger_link.producer_id]
    if any(link.kind == "sensor" and trigger_task.id in link.task_ids for link in producer_links):
        yield _build_awaited_reason(trigger_task, trigger_task.location)


def _build_awaited_reason(task: Task, location: SourceRange) -> Reason:
    return Reason(RULE.code, f"another DAG waits for {task.id} itself", location)
