"""`dynamic`: a value that determines the link is known only at run time."""

from collections.abc import Iterator

from migrate.model import Dag, DatasetSchedule, SourceRange, Unknown, format_id
from migrate.model.links import Link, Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext
lazy from migrate.rules.subjects import DateRequirement, MappedLink, PlannedEmitter
lazy from migrate.timing import get_timetable

DOCUMENTATION = RuleDocumentation(
    code="dynamic",
    level="keep",
    summary="Something that decides the link is known only at run time.",
    why=(
        "The code is read and never run, so a Variable, an environment variable or a query has no known value. A "
        "default is not a value."
    ),
    next_step="Write the id, schedule or delta as a constant, in any module, and run `migrate` again.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule=Variable.get("report_cron"), start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.LINK, before="custom-sensor")
def check_awaited_tasks(mapped_link: MappedLink) -> Iterator[Reason]:
    link = mapped_link.link
    producer = link.producer
    if producer is None or any(map(producer.is_known_to_lack, link.task_ids)):
        return  # reported by producer-unseen, duplicate-id or task-missing
    for task_id in link.task_ids:
        if task_id not in producer.tasks or producer.tasks[task_id].is_partially_known:
            message = f"which task {format_id(task_id)} is in {producer.name} is known only at run time"
            yield Reason(RULE.code, message, link.location)


@RULE.register(hooks.LINK, before="custom-sensor")
def check_awaited_group(mapped_link: MappedLink) -> Iterator[Reason]:
    link = mapped_link.link
    group_id = link.sensor.group_id if link.sensor else None
    if link.producer and isinstance(group_id, str) and group_id in link.producer.incomplete_groups:
        description = f"the content of the group {format_id(group_id)}"
        yield _build_unknown_value_reason(description, link.producer.incomplete_groups[group_id], link.location)


@RULE.register(hooks.CONSUMER)
def check_sensors(context: ConsumerContext) -> Iterator[Reason]:
    for task, sensor in context.sensors:
        values_by_description = {
            "the DAG that it waits for": sensor.dag_id,
            "the task that it waits for": sensor.task_ids,
            "the group that it waits for": sensor.group_id,
            "its execution_delta": sensor.delta,
            "its execution_date_fn": sensor.date_function,
            "its allowed_states": sensor.allowed_states,
            "whether the sensor exists": task.conditional,
        }
        for description, value in values_by_description.items():
            if isinstance(value, Unknown):
                yield _build_unknown_value_reason(description, value, task.location)
        if task.mapped:
            yield Reason(RULE.code, "the sensor is mapped", task.location)
        if sensor.delta is not None and sensor.date_function is not None:
            message = "it has both execution_delta and execution_date_fn, which Airflow refuses"
            yield Reason(RULE.code, message, task.location)


@RULE.register(hooks.CONSUMER)
def check_dags(context: ConsumerContext) -> Iterator[Reason]:
    consumer = context.dag
    if isinstance(consumer.id, Unknown):
        yield _build_unknown_value_reason("its own id", consumer.id, consumer.location)
    if isinstance(consumer.schedule, DatasetSchedule):
        if not consumer.kept_dates:
            yield Reason(RULE.code, "it runs on datasets already, so only events tell when", consumer.location)
        elif context.sensors:
            yield Reason(RULE.code, "it is converted already, and this sensor stayed in it", context.links[0].location)
    if consumer.schedule_read and not consumer.kept_dates:
        yield Reason(RULE.code, "code reads its schedule back from the DAG", consumer.schedule_read)
    for dag in context.linked_dags:
        timetable = get_timetable(dag)
        if isinstance(timetable, Unknown):
            yield _build_unknown_value_reason(f"the schedule of {dag.name}", timetable, dag.location)


@RULE.register(hooks.CONSUMER)
def check_conditional_producers(context: ConsumerContext) -> Iterator[Reason]:
    for link, producer in context.producers:
        if link.kind == "stagger" and _depends_on_environment(producer) and not _depends_on_environment(context.dag):
            yield Reason(RULE.code, f"{producer.name} does not run in every environment", producer.location)
        if link.kind == "trigger" and link.task and link.task.conditional:
            message = f"whether the trigger exists is not known: {link.task.conditional.cause}"
            yield Reason(RULE.code, message, link.location)


@RULE.register(hooks.LINK, before="partial-gating")
def check_target_dates(mapped_link: MappedLink) -> Iterator[Reason]:
    if unknown := mapped_link.run_mapping.unknown_target:
        yield Reason(RULE.code, f"the run it waits for is not known: {unknown.cause}", mapped_link.link.location)


@RULE.register(hooks.EMITTER)
def check_emitter(planned: PlannedEmitter) -> Iterator[Reason]:
    emitter = planned.emitter
    producer = emitter.producer
    follows_unknown_leaves = emitter.kind == "added" and not emitter.upstream_ids
    if follows_unknown_leaves and any(task.teardown for task in producer.tasks.values()):
        yield Reason(RULE.code, f"which tasks end {producer.name} is known only at run time", producer.location)


@RULE.register(hooks.KEPT_DATES)
def check_date_rules(requirement: DateRequirement) -> Iterator[Reason]:
    for link, run_mapping in requirement.context.run_mappings.items():
        if run_mapping.pairing is None:
            return  # reported by stored-date
        if run_mapping.target_rule is None and not requirement.context.has_default_pairing(link):
            message = f"{requirement.cause}, and the way it picks a run of {link.producer_id} cannot be carried over"
            yield Reason(RULE.code, message, link.location)


def build_unknown_dag_reason(link: Link) -> Reason:
    """Return the reason for a sensor `link` that has no consumer."""
    return Reason(RULE.code, "which DAG this sensor belongs to is known only at run time", link.location)


def _build_unknown_value_reason(description: str, value: Unknown, default_location: SourceRange) -> Reason:
    return Reason(RULE.code, f"{description} is not known: {value.cause}", value.location or default_location)


def _depends_on_environment(dag: Dag) -> bool:
    return dag.sometimes_unscheduled or bool(dag.conditional)
