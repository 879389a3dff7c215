"""`unread-file`: a file that Airflow may load could not be read, and may concern the consumer."""

import os
from collections.abc import Iterator

from migrate.model import SourceRange
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext
lazy from migrate.rules.watchers import Watcher, WatcherQuery

DOCUMENTATION = RuleDocumentation(
    code="unread-file",
    level="keep",
    summary="A file that could not be read names this DAG.",
    why=(
        "That file may hold a sensor on it, a trigger, or the producer. A consumer that the file does not name is "
        "time-gated, and is kept only if it cannot be dated. A file that Airflow does not load has no effect."
    ),
    next_step="Mend the file, list it in `.airflowignore`, or run `migrate` on a Python that knows its syntax.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
            "mail.py": """
                with DAG("mail", schedule="0 4 * * *", start_date=START)  # a syntax error: no colon
                    ExternalTaskSensor(task_id="wait", external_dag_id="report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    unresolved_ids = [link.producer_id for link in context.links if link.producer_id and not link.producer]
    for dag_id in dict.fromkeys([context.dag.name, *unresolved_ids]):
        if file := context.project.unread_file_by_quoted_id.get(dag_id):
            message = f"{os.path.basename(file)} could not be read, and names {dag_id}"
            yield Reason(RULE.code, message, SourceRange(file, 1))


@RULE.register(hooks.WATCHERS)
def check_unread_dags(query: WatcherQuery) -> Iterator[Watcher]:
    """A sensor in an unread file may name the consumer by a computed id."""
    project = query.context.project
    if not project.loaded_unread_files:
        return
    file = project.loaded_unread_files[0].file
    message = f"{os.path.basename(file)} could not be read, and may hold a DAG that depends on it"
    yield Watcher(Reason(RULE.code, message, SourceRange(file, 1)), "date")
