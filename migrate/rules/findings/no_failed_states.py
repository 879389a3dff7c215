"""`no-failed-states`: a sensor keeps waiting after its producer has failed."""

from collections.abc import Iterator

from migrate.model import Sensor, Unknown
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import ArgumentFix, Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex
lazy from migrate.rules.sensor_failures import describe_early_failure_effect, ignores_failure_arguments

DOCUMENTATION = RuleDocumentation(
    code="no-failed-states",
    level="hint",
    summary="The sensor notices a failed producer only at its timeout.",
    why=(
        "Without `failed_states` it goes on waiting, by default for seven days. With them it fails at once, and has "
        "to be cleared after the producer is repaired. They have no effect with `silent_fail`, or on a deferrable "
        "sensor of Airflow 2."
    ),
    next_step=(
        "Set `failed_states`, as `migrate check --fix` does where failing sooner cannot start or skip other tasks."
    ),
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders", mode="reschedule")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for sensor_link in project_index.sensor_links:
        states = _get_missing_states(sensor_link.sensor)
        if "failed" not in states or ignores_failure_arguments(sensor_link):
            continue
        message = "a failed producer is noticed only at the timeout"
        repair = f"Set failed_states={states}"
        if effect := describe_early_failure_effect(project_index, sensor_link):
            yield Finding.from_link(
                DOCUMENTATION, sensor_link.link, message, f"{repair} only if you accept that {effect}."
            )
        else:
            fix = ArgumentFix("failed_states", tuple(states))
            yield Finding.from_link(DOCUMENTATION, sensor_link.link, message, f"{repair}.", fix=fix)


def _get_missing_states(sensor: Sensor) -> list[str]:
    """Return the terminal states in which `sensor` waits until its timeout, if it has no `failed_states`."""
    if sensor.custom or sensor.failed_states or sensor.allowed_states != frozenset({"success"}):
        return []
    if isinstance(sensor.skipped_states, Unknown):
        return []
    states = ["failed"]
    # Airflow rejects these states for a DAG run, and an unknown task id or group id may be None.
    if any(target and not isinstance(target, Unknown) for target in (sensor.task_ids, sensor.group_id)):
        states += ["upstream_failed", "skipped"]
    return [state for state in states if state not in sensor.skipped_states]
