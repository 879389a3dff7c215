"""`holds-worker`: a sensor is in poke mode and is not deferrable."""

from collections.abc import Iterator
from datetime import timedelta

from migrate.model import ALERT_DEFAULTS, Project, Sensor
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import ArgumentFix, Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex, SensorLink

DOCUMENTATION = RuleDocumentation(
    code="holds-worker",
    level="hint",
    summary="The sensor holds a worker slot for as long as it waits.",
    why=(
        "It is neither rescheduled nor deferrable. Enough waiting sensors can take every slot, and keep their own "
        "producers from running."
    ),
    next_step=(
        'Set `mode="reschedule"` or `deferrable=True`. A rescheduled sensor starts anew for each poke, so '
        "`execution_timeout` no longer limits its wait, and `on_execute_callback` and `pre_execute` run every time. "
        "`migrate check --fix` sets the mode where that changes nothing, and no cluster policy can set those."
    ),
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders", mode="poke")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for sensor_link in project_index.sensor_links:
        sensor = sensor_link.sensor
        if sensor.custom or sensor.mode != "poke" or sensor.deferrable is not False:
            continue
        message = "it holds a worker slot while it waits"
        if prerequisite := _describe_prerequisite(project_index.project, sensor_link):
            repair = f'{prerequisite}, then set mode="reschedule".'
            yield Finding.from_link(DOCUMENTATION, sensor_link.link, message, repair)
        else:
            fix = ArgumentFix("mode", "reschedule")
            yield Finding.from_link(DOCUMENTATION, sensor_link.link, message, 'Set mode="reschedule".', fix=fix)


def _describe_prerequisite(project: Project, sensor_link: SensorLink) -> str | None:
    """Return the step without which reschedule mode would change how long the sensor waits, or what it calls."""
    if _may_reach_execution_timeout(sensor_link.sensor):
        return "Replace execution_timeout, which would limit only one poke, with timeout"
    if project.airflow.may_have_default_execution_timeout:
        return "Set a timeout, since default_task_execution_timeout would limit only one poke"
    for callback in ("on_execute_callback", "pre_execute"):
        if callback in sensor_link.task.callbacks:
            return f"Check that its {callback} may run before every poke"
    if project.get_policies("task_policy", "dag_policy"):
        return "Check that the cluster policy gives it no execution_timeout or on_execute_callback"
    return None


def _may_reach_execution_timeout(sensor: Sensor) -> bool:
    """Return whether `execution_timeout` can expire before the first poke after `timeout`."""
    arguments = {**ALERT_DEFAULTS, **sensor.alert_arguments}
    execution_timeout = arguments["execution_timeout"]
    if execution_timeout is None:
        return False
    total_seconds = 0.0
    for duration in (arguments["timeout"], arguments["poke_interval"]):
        if isinstance(duration, timedelta):
            total_seconds += duration.total_seconds()
        elif isinstance(duration, (int, float)):
            total_seconds += duration
        else:
            return True
    return not isinstance(execution_timeout, timedelta) or execution_timeout.total_seconds() <= total_seconds
