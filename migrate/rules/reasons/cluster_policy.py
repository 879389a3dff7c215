"""`cluster-policy`: a cluster policy may reject what the conversion adds."""

from collections.abc import Iterable, Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext, added_tasks
lazy from migrate.links.emitter_checks import Defect
lazy from migrate.rules.subjects import DateRequirement, PlannedEmitter

DOCUMENTATION = RuleDocumentation(
    code="cluster-policy",
    level="ask",
    summary="A cluster policy may reject a task or a DAG that the conversion adds.",
    why=(
        "A rejected task makes its whole file fail to import. An added task and a dispatcher take their arguments "
        "from `default_args`, so they lack one that each task passes itself. They also have ids and classes of "
        "their own, which a policy may check."
    ),
    next_step="Move the argument to `default_args`. Or accept it if `migrate verify` passes with the policy installed.",
    example=build_example(
        {
            "airflow_local_settings.py": """
                def task_policy(task):
                    if not task.execution_timeout:
                        raise ValueError("Each task needs an execution_timeout")
            """,
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    limit = timedelta(hours=1)
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders", execution_timeout=limit)
                    wait >> BashOperator(task_id="build", bash_command="report {{ ds }}", execution_timeout=limit)
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_schedule(context: ConsumerContext) -> Iterator[Reason]:
    if not context.dag.kept_dates:
        yield from _build_reasons(added_tasks.find_schedule_violations(context.project, context.dag))


@RULE.register(hooks.EMITTER)
def check_empty_tasks(planned: PlannedEmitter) -> Iterator[Reason]:
    for dag in planned.extended_dags:
        yield from _build_reasons(added_tasks.find_empty_task_violations(planned.context.project, dag))


@RULE.register(hooks.KEPT_DATES)
def check_dispatcher(requirement: DateRequirement) -> Iterator[Reason]:
    context = requirement.context
    if not context.dag.kept_dates:
        yield from _build_reasons(added_tasks.find_dispatcher_violations(context.project, context.dag))


def _build_reasons(violations: Iterable[Defect]) -> list[Reason]:
    return [Reason(RULE.code, violation.message, violation.location) for violation in violations]
