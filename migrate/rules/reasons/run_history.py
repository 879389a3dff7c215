"""`run-history`: the consumer depends on its previous runs, or either DAG on a start or end date."""

from collections.abc import Iterator

from migrate.model import format_id
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.formatting import format_task_ids
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext, find_dag_date_limits, find_history_dependencies, find_task_date_limits
lazy from migrate.runtime import limits
lazy from migrate.timing import start_date_outruns_schedule

DOCUMENTATION = RuleDocumentation(
    code="run-history",
    level="ask",
    summary="The consumer depends on its past runs, or on a first or last date, in a way that cannot be kept.",
    why=(
        "`LatestOnlyOperator` may stop skipping old runs. A `start_date` such as `datetime.now()` can keep a DAG from "
        "ever running: such a consumer would begin to run, and the consumer of such a producer would stop. So would "
        "a stagger's consumer outside its producer's dates. `catchup=True`, `depends_on_past`, `wait_for_downstream`, "
        "an `end_date` and a future `start_date` convert to the dated form. They ask only if one side has no clock, "
        "if only the sensor depends on its past, or on Airflow 3.0 to 3.2 if a task depends on its past and the DAG "
        "has `catchup=True`. A stagger's consumer also asks if a task depends on its past, since one failed producer "
        "run would block all later dates, and if it has catchup while its producer does not."
    ),
    next_step=(
        "Accept it if the order of runs is not needed for a right result, and the producer runs for as long as the "
        "consumer must."
    ),
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    latest = LatestOnlyOperator(task_id="latest")
                    wait >> latest >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_previous_runs(context: ConsumerContext) -> Iterator[Reason]:
    dag = context.dag
    if task_ids := [task.id for task in dag.tasks.values() if task.kind == "latest-only"]:
        message = f"{format_task_ids(task_ids)} may stop skipping old runs"
        yield Reason(RULE.code, message, dag.tasks[task_ids[0]].location)
    if not context.can_be_dated:
        yield from (Reason(RULE.code, *dependency) for dependency in find_history_dependencies(context))
        return
    airflow = context.project.airflow
    ordered_tasks = [task for task in context.remaining_tasks if task.depends_on_past]
    if ordered_tasks and not limits.keeps_run_order(airflow.version, catchup=bool(dag.effective_catchup)):
        message = (
            f"{format_id(ordered_tasks[0].id)} depends on its previous run, which Airflow {airflow.label} would "
            "ignore because of catchup=True"
        )
        yield Reason(RULE.code, message, ordered_tasks[0].location)


@RULE.register(hooks.CONSUMER)
def check_ordered_sensors(context: ConsumerContext) -> Iterator[Reason]:
    """The dispatcher creates the runs in order only if a task that remains depends on its past."""
    if any(task.depends_on_past for task in context.remaining_tasks):
        return
    for task, _ in context.sensors:
        if task.depends_on_past:
            message = f"only {format_id(task.id)} depends on its previous run, and it would be removed"
            yield Reason(RULE.code, message, task.location)


@RULE.register(hooks.CONSUMER)
def check_start_dates(context: ConsumerContext) -> Iterator[Reason]:
    for dag in context.linked_dags:
        if start_date_outruns_schedule(dag):
            message = f"the start_date of {dag.name} moves with the clock, and can keep runs from falling due"
            yield Reason(RULE.code, message, dag.location)


@RULE.register(hooks.CONSUMER)
def check_stagger_producers(context: ConsumerContext) -> Iterator[Reason]:
    """Unlike a sensor's consumer, a stagger's runs today on the dates on which its producer does not."""
    ordered_tasks = [task for task in context.remaining_tasks if task.depends_on_past]
    for link, producer in context.producers:
        if link.kind != "stagger":
            continue
        for limit in (*find_dag_date_limits(producer), *find_task_date_limits(producer)):
            yield Reason(RULE.code, *limit)
        if ordered_tasks:
            message = (
                f"{format_id(ordered_tasks[0].id)} depends on its previous run, so a failed run of {producer.name} "
                "would block all later dates"
            )
            yield Reason(RULE.code, message, ordered_tasks[0].location)
        if context.dag.effective_catchup and producer.effective_catchup is not True:
            message = f"it may catch up on dates for which {producer.name} creates no run"
            yield Reason(RULE.code, message, context.dag.location)
