"""`failure-handling`: the conversion changes which tasks run, or how a run ends, after a failure."""

from collections.abc import Iterator

from migrate.model import Task, Unknown
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.formatting import format_task_ids
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext, flow
lazy from migrate.links.emitter_checks import find_run_changes
lazy from migrate.rules.subjects import PlannedEmitter
lazy from migrate.rules.watchers import Watcher, WatcherQuery

DOCUMENTATION = RuleDocumentation(
    code="failure-handling",
    level="ask",
    summary="What happens after a failure would change.",
    why=(
        "When a producer fails, no consumer run starts. So `soft_fail` and `skipped_states` make no skipped run, and "
        "a task whose trigger rule runs it when the sensor fails does not run. Nor does a sensor in another DAG "
        "find the failed run that it accepts, or on which its `failed_states` raise the alert, unless that DAG "
        "converts too. In a producer, an added task fails with the task before it, even where a later task used to "
        "absorb that failure. And if a short circuit or `fail_fast` skips it, it hides the failure of the task "
        "before it."
    ),
    next_step="Move the alert or the clean-up to the producer, then accept it.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    build = BashOperator(task_id="build", bash_command="build-report")
                    wait >> build >> BashOperator(task_id="alert", bash_command="page", trigger_rule="one_failed")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    has_other_trigger_rules = any(task.trigger_rule != "all_success" for task in context.dag.tasks.values())
    for task, sensor in context.sensors:
        if sensor.soft_fail or sensor.skipped_states:
            argument = "soft_fail" if sensor.soft_fail else "skipped_states"
            message = f"{task.id} has {argument}: a run that is skipped today would not start"
            yield Reason(RULE.code, message, task.location)
        if sensor.never_fail and (sensor.failed_states or sensor.deferrable):
            message = f"{task.id} has never_fail: a run that is skipped today would not start"
            yield Reason(RULE.code, message, task.location)
        if has_other_trigger_rules and (handler_ids := _find_failure_handlers(context, task)):
            message = f"{format_task_ids(handler_ids)} can run when {task.id} fails, and no run would start then"
            yield Reason(RULE.code, message, context.dag.tasks[handler_ids[0]].location)


@RULE.register(hooks.CONSUMER)
def check_waiting_sensors(context: ConsumerContext) -> Iterator[Reason]:
    """After a producer fails, the consumer has no run, and so none in a state that another DAG's sensor accepts."""
    for link in context.outgoing_links:
        if link.sensor is None or link.consumer is context.dag:
            continue
        unaffected_states = {"success", "skipped"}
        if link.sensor.task_ids or link.sensor.group_id:
            unaffected_states.add("failed")  # a task after a failed sensor has the state "upstream_failed"
        for states in (link.sensor.allowed_states, link.sensor.skipped_states):
            if isinstance(states, Unknown) or states - unaffected_states:
                message = "a sensor may accept a run of it that did not succeed, and no such run would start"
                yield Reason(RULE.code, message, link.location)
                break


@RULE.register(hooks.WATCHERS)
def check_remaining_sensors(query: WatcherQuery) -> Iterator[Watcher]:
    """A converted follower counts the consumer's failed dispatcher, but a sensor that stays does not."""
    context = query.context
    if not context.sensors:
        return
    for link in context.outgoing_links:
        if link.sensor is None or link.consumer is context.dag or link in query.converting_links:
            continue
        state = "upstream_failed" if link.sensor.task_ids or link.sensor.group_id else "failed"
        if isinstance(link.sensor.failed_states, Unknown) or state in link.sensor.failed_states:
            message = "a sensor that stays fails as soon as its input is missing, and would wait until its own timeout"
            yield Watcher(Reason(RULE.code, message, link.location), "failure")


@RULE.register(hooks.EMITTER)
def check_emitter(planned: PlannedEmitter) -> Iterator[Reason]:
    if planned.context.is_triggered:
        return  # an added task has the parents and the trigger rule of the trigger that it replaces
    for change in find_run_changes(planned.graph, planned.emitter):
        yield Reason(RULE.code, change.message, change.location)


def _find_failure_handlers(context: ConsumerContext, sensor_task: Task) -> list[str]:
    """Return the descendants that run when `sensor_task` fails, and that perform work or are awaited by another DAG."""
    dag = context.dag
    running_ids = dag.get_descendants([sensor_task.id]) - flow.find_stopped_by_failure(dag, sensor_task.id)
    awaited_ids = {task_id for link in context.outgoing_links for task_id in link.task_ids}
    return sorted(
        task_id for task_id in running_ids if flow.performs_work(dag.tasks[task_id]) or task_id in awaited_ids
    )
