"""`many-emitters`: several tasks, or the instances of a mapped task, emit a scheduled dataset."""

from collections.abc import Iterator

from migrate.model import Dag, Task
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.rules.subjects import ScheduledDataset

DOCUMENTATION = RuleDocumentation(
    code="many-emitters",
    level="warning",
    summary="Several tasks emit a dataset that a DAG is scheduled on.",
    why=(
        "Every task that succeeds sends its own event, and so does every instance of a mapped task. The consumer "
        "starts after the first, while the others may still be writing, and then starts again."
    ),
    next_step="Emit the dataset from one task that comes after all of them, or give each task a dataset of its own.",
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    BashOperator(task_id="load_eu", bash_command="load-orders eu", outlets=[Dataset("orders")])
                    BashOperator(task_id="load_us", bash_command="load-orders us", outlets=[Dataset("orders")])
            """,
            "report.py": """
                with DAG("report", schedule=[Dataset("orders")], start_date=START):
                    BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)

_MAX_LISTED_EMITTERS = 3


@RULE.register(hooks.DATASET)
def check_dataset(dataset: ScheduledDataset) -> Iterator[Finding]:
    emitters = dataset.project_index.get_emitters(dataset.name)
    if len(emitters) > 1 or any(emitter.task.mapped for emitter in emitters):
        descriptions = [_describe_emitter(dag, task) for dag, task in emitters[:_MAX_LISTED_EMITTERS]]
        message = f"{dataset.name} is emitted by {', '.join(descriptions)}, and the first to finish starts it"
        repair = "Emit it from one task that follows the others, or give each task its own dataset."
        yield Finding(DOCUMENTATION, dataset.dag, None, dataset.dag.location, message, repair, subject=dataset.name)


def _describe_emitter(dag: Dag, task: Task) -> str:
    if task.mapped:
        return f"{dag.name}/{task.id} once for each instance"
    return f"{dag.name}/{task.id}"
