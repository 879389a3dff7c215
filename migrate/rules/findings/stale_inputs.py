"""`stale-inputs`: a `keep_dates(...)` call names a dataset or a task that no longer exists."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.errors import suggest_nearest
from migrate.model import Dag, DatasetSchedule, KeptDates, Unknown, format_id
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex, get_unique_dag

DOCUMENTATION = RuleDocumentation(
    code="stale-inputs",
    level="error",
    summary="A `keep_dates(...)` call names a dataset that is not in the schedule, or a task that does not exist.",
    why=(
        "The keys of `inputs` and `watched` are datasets of the DAG's schedule: with any other key, the file fails to "
        "import. The values of `watched` are the DAGs or tasks whose state the dispatcher reads. If one was renamed, "
        "the consumer gets no runs, or depends on the emitting task alone."
    ),
    next_step="Use the new name in the call too, or remove the entry of a dataset that is no longer an input.",
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 22 * * *", start_date=START):
                    BashOperator(task_id="load_all", bash_command="load-orders", outlets=[Dataset("orders/load_all")])
            """,
            "report.py": """
                from dataset_dates import keep_dates

                with DAG("report", schedule=[Dataset("orders/load_all")], start_date=START):
                    BashOperator(task_id="build", bash_command="build-report {{ ds }}")
                    keep_dates("0 7 * * *", {"orders/load": timedelta(hours=9)})
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


class _MissingTarget(NamedTuple):
    description: str
    suggestion: str  # from `suggest_nearest`


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for dag, schedule in project_index.dataset_schedules.items():
        if dag.kept_dates:
            yield from _check_keys(dag, dag.kept_dates, schedule)
            yield from _check_watched_targets(project_index, dag, dag.kept_dates)


def _check_keys(dag: Dag, call: KeptDates, schedule: DatasetSchedule) -> Iterator[Finding]:
    for key in dict.fromkeys([*call.rules, *call.watched]):
        if isinstance(key, Unknown) or any(_may_name_dataset(key, name) for name in schedule.names):
            continue
        argument = "inputs" if key in call.rules else "watched"
        message = f"`{argument}` of its keep_dates call has an entry for {key}, which is not a dataset of its schedule"
        repair = f"Rename or remove the entry.{suggest_nearest(key, map(format_id, schedule.names))}"
        yield Finding(DOCUMENTATION, dag, None, call.location, message, repair, subject=key)


def _may_name_dataset(key: str, name: str | Unknown) -> bool:
    if isinstance(name, Unknown):
        return name.may_equal(key)
    if "://" in name:  # Airflow normalizes a URI
        return key.rstrip("/") == name.rstrip("/")
    return key == name


def _check_watched_targets(project_index: ProjectIndex, dag: Dag, call: KeptDates) -> Iterator[Finding]:
    for dataset, targets in call.watched.items():
        for target in targets:
            if not isinstance(dataset, str) or not isinstance(target, str):
                continue
            if missing_target := _describe_missing_target(project_index, target, dataset):
                message = f"its keep_dates call watches {target}, but {missing_target.description}"
                repair = f"Correct the entry for {dataset} in `watched`.{missing_target.suggestion}"
                yield Finding(DOCUMENTATION, dag, None, call.location, message, repair, subject=target)


def _describe_missing_target(project_index: ProjectIndex, target: str, dataset: str) -> _MissingTarget | None:
    """Return None if `target`, a "dag" or a "dag/task", may exist."""
    project = project_index.project
    dag_id, _, task_id = target.partition("/")
    if dag_id not in project.dags_by_id:
        # The producer can be in another repository, unless a scanned DAG with a known id emits the dataset.
        emitters = project_index.get_emitters(dataset)
        if emitters and all(isinstance(emitter.dag.id, str) for emitter in emitters):
            return _MissingTarget(f"there is no DAG {dag_id}", suggest_nearest(dag_id, [emitters[0].dag.name]))
        return None
    producer = get_unique_dag(project, dag_id)
    if producer and task_id and producer.is_known_to_lack(task_id):
        return _MissingTarget(f"{dag_id} has no task {task_id}", suggest_nearest(task_id, producer.tasks))
    return None
