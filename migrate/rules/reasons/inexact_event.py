"""`inexact-event`: the event for a whole DAG can precede the end of its run."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links.emitter_checks import find_early_event
lazy from migrate.rules.subjects import PlannedEmitter

DOCUMENTATION = RuleDocumentation(
    code="inexact-event",
    level="ask",
    summary="No task can be shown to succeed only at the end of a successful producer run.",
    why=(
        "The consumer waits for a whole run, and an event comes from a task. That task must follow every other one, "
        "and fail whenever the run does. Tasks that a library adds cannot be checked: after a teardown or a short "
        "circuit among them, an added task could start the consumer early, or hide a failure."
    ),
    next_step="Make the sensor wait for the task whose result it needs. Or accept it if the run ends with its leaves.",
    example=build_example(
        {
            "orders.py": """
                from company_airflow import add_loading_tasks

                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    add_loading_tasks("orders")
            """,
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.EMITTER)
def check_emitter(planned: PlannedEmitter) -> Iterator[Reason]:
    if planned.awaits_whole_dag and (defect := find_early_event(planned.graph, planned.emitter)):
        yield Reason(RULE.code, defect.message, defect.location)
