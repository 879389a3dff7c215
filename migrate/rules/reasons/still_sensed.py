"""`still-sensed`: code that is not converted waits for the consumer's runs."""

from collections.abc import Iterator

from migrate.model import Lookup
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.rules.watchers import Watcher, WatcherQuery, get_run_selector

DOCUMENTATION = RuleDocumentation(
    code="still-sensed",
    level="keep",
    summary="Code that stays waits on this consumer, and would no longer find its runs.",
    why=(
        "A dated consumer keeps its stored runs, so such code usually goes on working. It does not if one side of "
        "the link has no clock, since there are no dates to keep. On Airflow 3.0 to 3.2 the runs are manual and have "
        "another id, so only a lookup by logical date works. A marker that names a DAG outside the scan counts as a "
        "sensor."
    ),
    next_step="Convert the waiting DAG in the same run, look the runs up by logical date, or upgrade to Airflow 3.3.",
    example=build_example(
        {
            "requirements.txt": "apache-airflow==3.1.0",
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
            "mail.py": """
                with DAG("mail", schedule="0 4 * * *", start_date=START):
                    BashOperator(task_id="send", bash_command="send {{ ti.xcom_pull(dag_id='report') }}")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)

_UNKNOWN_DAG = "a DAG that is not known"


@RULE.register(hooks.WATCHERS)
def check_remaining_sensors(query: WatcherQuery) -> Iterator[Watcher]:
    context = query.context
    for link in context.outgoing_links:
        if link.kind != "sensor" or link.consumer is context.dag or link in query.converting_links:
            continue
        dag_name = link.consumer.name if link.consumer else _UNKNOWN_DAG
        reason = Reason(RULE.code, f"a sensor in {dag_name} stays, and waits on it", link.location)
        yield Watcher(reason, get_run_selector(context.analyzer, link))


@RULE.register(hooks.WATCHERS)
def check_markers(query: WatcherQuery) -> Iterator[Watcher]:
    """A marker whose target DAG is outside the scan implies a sensor in that DAG."""
    context = query.context
    for task in context.dag.tasks.values():
        if task.marker and task.marker.dag_id not in context.project.dags_by_id:
            dag_name = task.marker.dag_id if isinstance(task.marker.dag_id, str) else _UNKNOWN_DAG
            reason = Reason(RULE.code, f"a marker says that {dag_name} waits on it", task.location)
            yield Watcher(reason, "date")


@RULE.register(hooks.LOOKUP)
def check_lookup(lookup: Lookup) -> Iterator[Watcher]:
    if lookup.kind == "sensor":
        reason = Reason(RULE.code, "a sensor that is written in a data file waits on it", lookup.location)
        yield Watcher(reason, "date")
    elif lookup.kind == "xcom":
        reason = Reason(RULE.code, "code pulls its XComs, which are found by run id", lookup.location)
        yield Watcher(reason, "run-id")
