"""`airflow-rejects`: an argument of a DAG makes Airflow refuse its new schedule, its runs or an added task."""

from collections.abc import Iterator

from migrate.model import Dag, Unknown, Unscheduled, format_id
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
from migrate.runtime.limits import supports_dispatcher
lazy from migrate.links import ConsumerContext
lazy from migrate.links.emitter_checks import find_setup_parent
lazy from migrate.rules.subjects import DateRequirement, PlannedEmitter

DOCUMENTATION = RuleDocumentation(
    code="airflow-rejects",
    level="keep",
    summary="Airflow would refuse the converted DAG, or its runs.",
    why=(
        "A DAG with a schedule needs a default for each param, and a `start_date` on Airflow 2 or with `catchup`. "
        "`allowed_run_types` must include `asset_triggered`, and for a dated consumer also the type of the runs that "
        "its dispatcher creates. A setup task accepts only children with the trigger rule `all_success`. Airflow "
        "3.0.0 to 3.0.4 lack a request that the dispatcher sends."
    ),
    next_step=(
        "Add what the message names, make the sensor wait for one task, or upgrade Airflow, and run `migrate` again."
    ),
    example=build_example(
        {
            "report.py": """
                from airflow.models.param import Param

                with DAG("report", schedule=None, start_date=START, params={"region": Param(type="string")}):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)

_OPTIONAL_START_DATE_VERSION = (2, 8)  # before it, every task needs a start date; from it, every scheduled DAG


@RULE.register(hooks.CONSUMER)
def check_schedule(context: ConsumerContext) -> Iterator[Reason]:
    dag = context.dag
    yield from _check_run_type(dag, "asset_triggered")
    if not isinstance(dag.schedule, Unscheduled):
        return
    if dag.required_param:
        yield Reason(RULE.code, f"its param {dag.required_param} has no default, which a schedule needs", dag.location)
    if dag.start_date is None and _needs_start_date(dag):
        yield Reason(RULE.code, "it has no start_date, which a schedule needs", dag.location)


@RULE.register(hooks.EMITTER)
def check_empty_tasks(planned: PlannedEmitter) -> Iterator[Reason]:
    for dag in planned.extended_dags:
        if dag.start_date is None and dag.airflow.version < _OPTIONAL_START_DATE_VERSION:
            yield Reason(RULE.code, f"{dag.name} has no start_date, which a task added to it needs", dag.location)


@RULE.register(hooks.EMITTER)
def check_emitter(planned: PlannedEmitter) -> Iterator[Reason]:
    if setup := find_setup_parent(planned.graph, planned.emitter):
        message = f"no task can report the end of the run after the setup {format_id(setup.id)}"
        yield Reason(RULE.code, message, setup.location)


@RULE.register(hooks.KEPT_DATES)
def check_dispatched_runs(requirement: DateRequirement) -> Iterator[Reason]:
    dag = requirement.context.dag
    if not supports_dispatcher(dag.airflow.version, dag.airflow.patch):
        message = f"{requirement.cause}, and the dispatcher cannot run on Airflow 3.0.0 to 3.0.4 ({dag.airflow.origin})"
        yield Reason(RULE.code, message, dag.location)
    yield from _check_run_type(dag, "manual" if dag.airflow.version < (3, 3) else "operator_triggered")


def _needs_start_date(dag: Dag) -> bool:
    if dag.airflow.major == 2:
        return dag.airflow.version >= _OPTIONAL_START_DATE_VERSION
    return bool(dag.effective_catchup)


def _check_run_type(dag: Dag, run_type: str) -> Iterator[Reason]:
    run_types = dag.allowed_run_types
    if isinstance(run_types, Unknown):
        yield Reason(RULE.code, f"its allowed_run_types may lack {run_type}: {run_types.cause}", dag.location)
    elif run_types is not None and run_type not in run_types:
        yield Reason(RULE.code, f"its allowed_run_types lacks {run_type}", dag.location)
