"""Why a write that is followed by a read of the same data may still not be a regular hand-off."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from migrate.links import flow
from migrate.links.data_dependencies import DataDependency
from migrate.model import UNKNOWN_SUBSTRING, Dag, Project, format_id
from migrate.scan import Analyzer, find_deployment

_FAILURE_RULES = ("one_failed", "all_failed")


def find_writer_problems(project: Project, analyzer: Analyzer, writer: Dag, reader: Dag) -> Iterator[str]:
    """Yield the reasons why the events of `writer` may never reach `reader`, which runs without them today."""
    if not analyzer.is_registered(writer):
        yield f"Airflow would not register {writer.name}"
    if any(error.location and error.location.file == writer.entry_file for error in project.errors):
        yield f"the file of {writer.name} may fail to import"
    if writer.starts_paused:
        yield f"{writer.name} starts paused"
    if isinstance(writer.end_date, datetime) and writer.end_date < datetime.now(UTC):
        yield f"{writer.name} has ended"
    if find_deployment(writer.entry_file, project.root) != find_deployment(reader.entry_file, project.root):
        yield f"{writer.name} may be in another deployment"


def find_write_problem(analyzer: Analyzer, dependencies: Sequence[DataDependency]) -> str | None:
    """Return None if one of `dependencies`, which share a read and a writer, writes in every successful run."""
    problems = [_describe_irregular_write(analyzer, dependency) for dependency in dependencies]
    return problems[0] if all(problems) else None


def _describe_irregular_write(analyzer: Analyzer, dependency: DataDependency) -> str | None:
    writer = dependency.writer
    task = writer.tasks[dependency.writer_task_id]
    subject = f"{writer.name} writes {dependency.write.label}"
    if dependency.write.guard == "failure" or task.trigger_rule in _FAILURE_RULES:
        return f"{subject} only after a failure"
    # The tasks of a loop over unknown values are conditional too, and have partially known ids.
    if dependency.write.guard or (task.conditional and UNKNOWN_SUBSTRING not in task.id):
        return f"{subject} only under a condition"
    if skipping_task := flow.find_skipping_task(analyzer, writer, task.id):
        return f"{subject} only if {format_id(skipping_task.id)} does not skip that"
    return None
