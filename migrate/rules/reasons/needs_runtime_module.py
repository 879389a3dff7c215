"""`needs-runtime-module`: the consumer needs `keep_dates`, and `--no-runtime-module` is set."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.rules.subjects import DateRequirement

DOCUMENTATION = RuleDocumentation(
    code="needs-runtime-module",
    level="ask",
    summary="The consumer needs the generated module, and `--no-runtime-module` was given.",
    why="A plain dataset schedule would change its dates, its runs or its alerts. Only the module keeps them.",
    next_step="Accept it to allow the module for this DAG, or remove the cause that the message names.",
    example=build_example(
        {
            "report.py": """
                # With --no-runtime-module
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report --day {{ ds }}")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.KEPT_DATES)
def check_requirement(requirement: DateRequirement) -> Iterator[Reason]:
    context = requirement.context
    if context.settings.no_runtime_module and not context.dag.kept_dates:
        yield Reason(RULE.code, f"{requirement.cause}, so it needs the runtime module", context.dag.location)
