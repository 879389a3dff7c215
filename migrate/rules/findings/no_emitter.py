"""`no-emitter`: no scanned task has a scheduled dataset as an outlet."""

from collections.abc import Iterator

from migrate.errors import suggest_nearest
from migrate.model import UNKNOWN_SUBSTRING
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.rules.subjects import ScheduledDataset

DOCUMENTATION = RuleDocumentation(
    code="no-emitter",
    level="warning",
    summary="A DAG is scheduled on a dataset that no task in the scanned code emits.",
    why="Names must match exactly. Unless another repository or the REST API sends the event, the DAG never runs.",
    next_step="Correct the name, or add the dataset to the producing task's `outlets`.",
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    BashOperator(task_id="load", bash_command="load-orders", outlets=[Dataset("orders")])
            """,
            "report.py": """
                with DAG("report", schedule=[Dataset("order")], start_date=START):
                    BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.DATASET)
def check_dataset(dataset: ScheduledDataset) -> Iterator[Finding]:
    project_index = dataset.project_index
    if project_index.get_emitters(dataset.name) or project_index.may_have_unknown_emitter(dataset.name):
        return
    message = f"no scanned task emits {dataset.name}, so only an event from elsewhere can start it"
    known_names = [name for name in project_index.emitters if UNKNOWN_SUBSTRING not in name]
    repair = f"Add it to a task's outlets.{suggest_nearest(dataset.name, known_names)}"
    yield Finding(DOCUMENTATION, dataset.dag, None, dataset.dag.location, message, repair, subject=dataset.name)
