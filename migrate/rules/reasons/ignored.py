"""`ignored`: a comment, a flag or a setting excludes the consumer, or Airflow may not load one of its DAGs."""

import os
from collections.abc import Iterator

from migrate.model import Dag, SourceRange, Task
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext
lazy from migrate.rules.subjects import EditedFile
lazy from migrate.scan.loaded_files import passes_safe_mode

DOCUMENTATION = RuleDocumentation(
    code="ignored",
    level="keep",
    summary="You asked for it to be left alone, or Airflow may not load its file.",
    why=(
        "It is marked `# migrate: ignore`, is not named by `--only`, or needs an edit in a file that is excluded or "
        "lies outside PATH. Or its file, or that of a producer, lacks the words that Airflow's safe mode looks for, "
        "is untracked, or matches an `.airflowignore` that applies only if another directory is the DAG directory; "
        "`dags-folder` settles that."
    ),
    next_step="Remove the mark, or widen the selection.",
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):  # migrate: ignore
                    wait = ExternalTaskSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER, before="generated")
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    if context.settings.only and context.dag.id not in context.settings.only:
        yield Reason(RULE.code, "it is not named by --only", context.dag.location)
    link_tasks = [link.task for link in context.links if link.task]
    producers = [producer for _, producer in context.producers]
    participants: list[Dag | Task] = [context.dag, *link_tasks, *producers]
    for participant in dict.fromkeys(participants):
        if participant.ignored:
            yield Reason(RULE.code, f"{participant.id} is marked `# migrate: ignore`", participant.location)
    project = context.project
    for dag in dict.fromkeys([context.dag, *producers]):
        if dag.entry_file in project.skipped_files:
            name = os.path.basename(dag.entry_file)
            message = f"Airflow's safe mode skips {name}"
            if passes_safe_mode(project.sources[dag.entry_file], project.airflow):
                message = f"an ignore file matches {name}, so Airflow may not load it"
            yield Reason(RULE.code, message, dag.location)


@RULE.register(hooks.FILE)
def check_file(file: EditedFile) -> Iterator[Reason]:
    settings = file.project_index.settings
    if not settings.may_edit(file.path):
        status = "excluded" if settings.is_in_path(file.path) else "outside the path that was given"
        yield Reason(RULE.code, f"{os.path.basename(file.path)} is {status}", SourceRange(file.path, 1))
