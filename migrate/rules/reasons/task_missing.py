"""`task-missing`: the producer does not define the awaited task or group."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import describe_missing_tasks
lazy from migrate.rules.subjects import MappedLink

DOCUMENTATION = RuleDocumentation(
    code="task-missing",
    level="keep",
    summary="The producer has no task or group with that id.",
    why="The sensor can never pass today, and which task was meant is not known.",
    next_step="Correct the id. `migrate check` suggests the nearest one.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders", external_task_id="laod")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.LINK)
def check_link(mapped_link: MappedLink) -> Iterator[Reason]:
    if missing_tasks := describe_missing_tasks(mapped_link.link):
        message = missing_tasks.description
        if missing_tasks.suggestion:
            message += f". {missing_tasks.suggestion}"
        yield Reason(RULE.code, message.removesuffix("."), mapped_link.link.location)
