"""What else changes if a sensor fails sooner, or by an exception instead of its timeout."""

from migrate.links import ProjectIndex, SensorLink, flow
from migrate.model import Dag, Sensor, Task, Unknown, find_reachable, format_id


def ignores_failure_arguments(sensor_link: SensorLink) -> bool:
    """Return whether `failed_states` and `check_existence` may have no effect on the sensor."""
    sensor = sensor_link.sensor
    return bool(sensor.silent_fail) or (bool(sensor.deferrable) and sensor_link.consumer.airflow.major == 2)


def describe_early_failure_effect(project_index: ProjectIndex, sensor_link: SensorLink) -> str | None:
    """Return a clause that says why the sensor must keep waiting until its timeout, or None if it need not."""

    def find_watchers(watched: SensorLink) -> list[SensorLink]:
        return [
            SensorLink(link, link.consumer, link.task, link.sensor)
            for link in project_index.links_from.get(watched.consumer.name, ())
            if link.consumer
            and link.task
            and link.sensor
            and (link.sensor.failed_states or _accepts_failure(link.sensor))
        ]

    if effect := _describe_own_effect(sensor_link.consumer, sensor_link.task, sensor_link.sensor):
        return effect
    for _, dag, task, sensor in sorted(
        find_reachable([sensor_link], find_watchers), key=lambda item: item.link.location
    ):
        if _accepts_failure(sensor) or _describe_own_effect(dag, task, sensor):
            return f"{dag.name} reacts to the failed run, before the producer is repaired"
    return None


def _describe_own_effect(dag: Dag, task: Task, sensor: Sensor) -> str | None:
    if sensor.soft_fail or sensor.never_fail:
        argument = "soft_fail" if sensor.soft_fail else "never_fail"
        return f"with {argument} it is skipped at once, and the run succeeds without its input"
    if dag.fails_fast:
        return f"its failure stops the other tasks of {dag.name}"
    descendant_ids = dag.get_descendants([task.id])
    if handler_ids := descendant_ids - flow.find_stopped_by_failure(dag, task.id):
        return f"{format_id(min(handler_ids))} can run when it fails, before the producer is repaired"
    if dag.incomplete or any(dag.tasks[task_id].is_external for task_id in descendant_ids):
        return "a task that the scan cannot see may run when it fails, before the producer is repaired"
    return None


def _accepts_failure(sensor: Sensor) -> bool:
    return any(
        isinstance(states, Unknown) or states & {"failed", "upstream_failed"}
        for states in (sensor.allowed_states, sensor.skipped_states)
    )
