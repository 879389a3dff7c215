"""`import-path`: the consumer needs `keep_dates`, and the project does not show how the module can be imported."""

import os
from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.rules.subjects import DateRequirement

DOCUMENTATION = RuleDocumentation(
    code="import-path",
    level="ask",
    summary="The consumer needs the generated module, and it is not known where Airflow would find it.",
    why=(
        "Airflow imports from its DAG directory. Neither the names of the directories nor the imports of the DAG "
        "files show which one that is, and with the module in another the DAG would stop loading."
    ),
    next_step=(
        "Set `dags-folder` in `[tool.migrate]`, or `runtime-module` if the checkout is deployed as a package. Accept "
        "it if the import that the message names works."
    ),
    example=build_example(
        {
            "finance/dags/report.py": """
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
    if context.dag.kept_dates:
        return
    producers = [producer for _, producer in context.producers]
    module, _, unknown_cause = context.project_index.module_locator.locate_module(context.dag, producers)
    if unknown_cause:
        file = os.path.relpath(module.file, context.settings.boundary)
        message = f"`import {module.import_name}` may not find {file}: {unknown_cause}"
        yield Reason(RULE.code, message, context.dag.location)
