"""Finds the links into each consumer: sensors, staggered crons and triggers."""

from collections import Counter
from collections.abc import Iterator

from migrate.errors import MigrateError, suggest_nearest
from migrate.links import flow
from migrate.links.missing_tasks import GROUP_SUFFIX
from migrate.links.project_index import ProjectIndex
from migrate.links.staggers import StaggerEvidence, find_staggers
from migrate.model import Dag, DatasetSchedule, Project, Task, Unscheduled
from migrate.model.links import Evidence, Link
from migrate.scan import Analyzer
from migrate.settings import Settings, StatedLink


def build_project_index(project: Project, analyzer: Analyzer, settings: Settings) -> ProjectIndex:
    """Index the links of every kind. The result reuses the evidence that was collected to find the staggers."""
    evidence = StaggerEvidence(project, analyzer)
    links = _find_all_links(project, settings, evidence)
    return ProjectIndex(project, analyzer, settings, links, evidence)


def build_sensor_index(project: Project, analyzer: Analyzer, settings: Settings) -> ProjectIndex:
    """Index only the sensors that belong to a DAG, which requires no task analysis."""
    return ProjectIndex(project, analyzer, settings, _find_sensor_links(project))


def get_unique_dag(project: Project, dag_id: object) -> Dag | None:
    """Return None unless `dag_id` is a string that exactly one DAG has as its id."""
    if not isinstance(dag_id, str):
        return None
    dags = project.dags_by_id.get(dag_id, ())
    return dags[0] if len(dags) == 1 else None


def require_dag(project: Project, dag_id: str, origin: str) -> list[Dag]:
    """Return the DAGs with `dag_id`, or raise a `MigrateError` that names `origin`, such as a flag."""
    if dag_id not in project.dags_by_id:
        suggestion = suggest_nearest(dag_id, project.dags_by_id)
        raise MigrateError(f"{origin} names the DAG {dag_id!r}, which was not found.{suggestion}")
    return list(project.dags_by_id[dag_id])


def build_sensor_link(project: Project, consumer: Dag | None, task: Task) -> Link:
    sensor = task.sensor
    assert sensor
    producer = get_unique_dag(project, sensor.dag_id)
    producer_id = sensor.dag_id if isinstance(sensor.dag_id, str) else None
    task_ids: tuple[str, ...] = ()
    if producer and isinstance(sensor.group_id, str):
        task_ids = _get_group_task_ids(producer, sensor.group_id) or (sensor.group_id + GROUP_SUFFIX,)
    elif isinstance(sensor.task_ids, tuple):
        task_ids = sensor.task_ids
    return Link("sensor", producer_id, producer, consumer, task.location, task_ids, task)


def _find_all_links(project: Project, settings: Settings, evidence: StaggerEvidence) -> list[Link]:
    sensor_links = _find_sensor_links(project)
    links_without_consumer = [build_sensor_link(project, None, task) for task in project.sensors_without_dag]
    stated_links: list[Link] = []
    for stated_link in dict.fromkeys(settings.links):
        stated_links += _resolve_stated_link(project, stated_link)
    staggers = find_staggers(evidence, [*sensor_links, *stated_links])
    return [*sensor_links, *links_without_consumer, *stated_links, *staggers, *_find_trigger_links(project)]


def _find_sensor_links(project: Project) -> list[Link]:
    return [build_sensor_link(project, dag, task) for dag in project.dags for task in dag.sensors]


def _get_group_task_ids(dag: Dag, group_id: str) -> tuple[str, ...]:
    return tuple(sorted(dag.groups.get(group_id, ())))


def _resolve_stated_link(project: Project, stated_link: StatedLink) -> Iterator[Link]:
    producer = require_dag(project, stated_link.producer, "A link")[0]
    task_ids: tuple[str, ...] = ()
    if stated_link.task:
        task_ids = _get_group_task_ids(producer, stated_link.task) or (stated_link.task,)
        if task_ids[0] not in producer.tasks:
            suggestion = suggest_nearest(stated_link.task, [*producer.tasks, *producer.groups])
            raise MigrateError(
                f"A link names the task {stated_link.task!r}, which {producer.name} does not have.{suggestion}"
            )
    for consumer in require_dag(project, stated_link.consumer, "A link"):
        if _is_scheduled_after(consumer, producer, task_ids):
            continue  # an earlier run has converted this link
        yield Link(
            kind="stagger",
            producer_id=stated_link.producer,
            producer=get_unique_dag(project, stated_link.producer),
            consumer=consumer,
            location=consumer.location,
            task_ids=task_ids,
            evidence=(Evidence("you stated this link", producer.location, consumer.location),),
        )


def _is_scheduled_after(consumer: Dag, producer: Dag, task_ids: tuple[str, ...]) -> bool:
    """Return whether a dataset of `consumer` is emitted after `task_ids`, or after the whole run if that is empty."""
    if not isinstance(consumer.schedule, DatasetSchedule):
        return False
    names = set(consumer.schedule.names)
    emitter_ids = [task.id for task in producer.tasks.values() if not names.isdisjoint(task.outlets)]
    if not emitter_ids:
        return False
    kept_dates = consumer.kept_dates
    if kept_dates and any(kept_dates.watched.get(name, (name,)) == (producer.name,) for name in names):
        return True  # its dispatcher waits for the whole run
    # A task that only emits another consumer's dataset does no work that this one would miss.
    work_ids = [
        task.id for task in producer.tasks.values() if task.kind not in ("empty", "marker") and not task.teardown
    ]
    return all(flow.is_completed_by(producer, task_id, emitter_ids) for task_id in task_ids or work_ids)


def _find_trigger_links(project: Project) -> Iterator[Link]:
    """Yield a link for each plain trigger that is the only way in which its target DAG starts.

    Several triggers of one DAG each start a run, whereas a list of datasets would wait for all of them.
    """
    triggers = [(dag, task, task.trigger) for dag in project.dags for task in dag.tasks.values() if task.trigger]
    trigger_counts = Counter(trigger.dag_id for _, _, trigger in triggers)
    for dag, task, trigger in triggers:
        if not trigger.plain or trigger_counts[trigger.dag_id] > 1 or not isinstance(dag.id, str):
            continue
        consumer = get_unique_dag(project, trigger.dag_id)
        if consumer and isinstance(consumer.schedule, Unscheduled) and not consumer.sensors:
            yield Link("trigger", dag.id, get_unique_dag(project, dag.id), consumer, task.location, (task.id,), task)
