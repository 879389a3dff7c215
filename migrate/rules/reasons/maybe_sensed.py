"""`maybe-sensed`: code that is not fully known may wait for the consumer's runs."""

from collections.abc import Iterator

from migrate.model import Lookup
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.rules.watchers import Watcher, WatcherQuery, get_run_selector

DOCUMENTATION = RuleDocumentation(
    code="maybe-sensed",
    level="ask",
    summary="Code that is only partly known could be waiting on this consumer, and would no longer find its runs.",
    why=(
        "A dated consumer keeps its stored runs, so such code usually goes on working. It may not if one side of the "
        "link has no clock, or on Airflow 3.0 to 3.2, where the runs are manual and have another id."
    ),
    next_step="Look at that code. Accept it if the code never waits on this DAG, or finds its runs by logical date.",
    example=build_example(
        {
            "requirements.txt": "apache-airflow==3.1.0",
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
            "mail.py": """
                def find_report():
                    return DagRun.find(dag_id="report", run_type="scheduled")[-1]
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.LOOKUP)
def check_lookup(lookup: Lookup) -> Iterator[Watcher]:
    if lookup.kind == "query":
        reason = Reason(RULE.code, "code looks its runs up in the database", lookup.location)
        yield Watcher(reason, "other")
    elif lookup.kind == "possible":
        reason = Reason(RULE.code, "code that is not fully known may look its runs up", lookup.location)
        yield Watcher(reason, "run-id")


@RULE.register(hooks.WATCHERS)
def check_partially_known_sensors(query: WatcherQuery) -> Iterator[Watcher]:
    context = query.context
    for pattern, links in context.project_index.partially_known_sensors.items():
        if not pattern.may_equal(context.dag.name):
            continue
        for link in links:
            if link.consumer is not context.dag:
                reason = Reason(RULE.code, "a sensor whose target is not fully known could wait on it", link.location)
                yield Watcher(reason, get_run_selector(context.analyzer, link))
