"""`skippable`: the emitting task can be skipped in a successful producer run."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links.emitter_checks import Defect, describe_skip, find_missing_event
lazy from migrate.rules.subjects import PlannedEmitter

DOCUMENTATION = RuleDocumentation(
    code="skippable",
    level="ask",
    summary="The producer's run can succeed while the emitting task is skipped.",
    why=(
        "A skipped task emits no event, so the consumer does not run that day, and nothing fails. A branch, a short "
        "circuit, a soft-failing sensor or `AirflowSkipException` can cause this, and for a stagger also a mapping "
        "over an empty list. A wait for a whole DAG converts without asking, since the dispatcher finds the "
        "successful run that sent no event."
    ),
    next_step="Accept it if the consumer has nothing to do on such a day.",
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    has_files = ShortCircuitOperator(task_id="has_files", python_callable=list_new_files)
                    has_files >> BashOperator(task_id="load", bash_command="load-orders")
            """,
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders", external_task_id="load")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.EMITTER)
def check_emitter(planned: PlannedEmitter) -> Iterator[Reason]:
    context = planned.context
    if context.is_triggered:
        return  # a skipped trigger starts no run either
    defect = None
    if not context.can_be_dated:
        defect = find_missing_event(planned.graph, planned.emitter, awaits_whole_dag=planned.awaits_whole_dag)
    if not planned.awaits_whole_dag:
        defect = defect or _find_skipped_input(planned)
    if defect:
        yield Reason(RULE.code, defect.message, defect.location)


def _find_skipped_input(planned: PlannedEmitter) -> Defect | None:
    """A sensor did not pass for a skipped task, so only a likely skip counts. A stagger's consumer ran after any."""
    emitter = planned.emitter
    graph = planned.graph
    if all(link.sensor for link in planned.context.links if link.producer is emitter.producer):
        graph = graph.get_with_scope("likely")
    causes = [
        cause for task_id in emitter.upstream_ids or [emitter.task_id] for cause in graph.skips.get_causes(task_id)
    ]
    return describe_skip(graph, graph.dag.tasks[min(causes).task_id]) if causes else None
