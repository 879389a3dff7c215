"""The project-wide state that all kinds of edit request read."""

from collections import Counter
from functools import cached_property

from migrate.links import ProjectIndex
from migrate.model import SourceRange
from migrate.placement.code_generator import CodeGenerator
from migrate.placement.syntax import SyntaxTrees


class PlacementContext:
    """Depends on the project alone, so one instance serves every plan."""

    def __init__(self, project_index: ProjectIndex) -> None:
        self.project_index = project_index
        self.project = project_index.project
        self.trees = SyntaxTrees(self.project.sources)
        self.code_generator = CodeGenerator(self.project)

    @cached_property
    def dag_counts(self) -> Counter[SourceRange]:
        """For each call, the number of DAGs to whose constructor it can pass an argument."""
        counts: Counter[SourceRange] = Counter()
        for dag in self.project.dags:
            locations = {call.location for call in dag.constructor_call.open_calls}
            for sources in dag.constructor_call.arguments.values():
                locations.update(source.call.location for source in sources)
            counts.update(locations)
        return counts

    @cached_property
    def task_counts(self) -> Counter[SourceRange]:
        """For each call, the number of tasks that have it in their call stack."""
        counts: Counter[SourceRange] = Counter()
        for task in self.project_index.dag_by_task:
            counts.update({call.location for call in task.call_stack})
        return counts

    @cached_property
    def keep_dates_counts(self) -> Counter[SourceRange]:
        """For each existing `keep_dates` call, the number of DAGs for which it is executed."""
        return Counter(dag.kept_dates.location for dag in self.project.dags if dag.kept_dates)
