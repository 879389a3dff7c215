"""The coverage rule: staggers convert by default only if they account for all that their consumer is seen to read."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from migrate.links import data_names
from migrate.links.data_dependencies import DataDependency, TaskAccess
from migrate.links.stagger_writers import find_write_problem
from migrate.model import Access, Dag
from migrate.scan import Analyzer, get_access_use, looks_like_check_name

_MAX_LISTED_NAMES = 3


class StaggerCoverage:
    """`reads` are the external reads of `reader`, and `inputs` are their dependencies on any other DAG."""

    def __init__(
        self, analyzer: Analyzer, reader: Dag, reads: Sequence[TaskAccess], inputs: Sequence[DataDependency]
    ) -> None:
        self._analyzer = analyzer
        self._reader = reader
        # A procedure makes its task opaque, which the time gate handles.
        self._reads = [read for read in reads if read.access.name not in data_names.ANY_TABLE_NAMES]
        self._inputs_by_read: dict[Access, list[DataDependency]] = defaultdict(list)
        for dependency in inputs:
            self._inputs_by_read[dependency.read].append(dependency)

    def find_problems(self, writers: Collection[Dag], declared_producers: Collection[Dag | None]) -> Iterator[str]:
        """Yield the reasons why links from `writers`, with those from `declared_producers`, are not proven."""
        if self._only_checks_data():
            yield f"{self._reader.name} only checks data, so it may have to run when a writer did not"
        uncovered_labels: dict[str, None] = {}
        problems = []
        for read in self._reads:
            inputs = self._inputs_by_read[read.access]
            if any(dependency.writer in declared_producers for dependency in inputs):
                continue
            certain_inputs = [item for item in inputs if item.writer in writers and item.is_certain]
            if not certain_inputs:
                uncovered_labels[read.access.label] = None
            elif problem := _describe_several_writers(inputs) or find_write_problem(self._analyzer, certain_inputs):
                problems.append(problem)
        if uncovered_labels:
            yield f"no link is known to cover its reads of {_format_names(list(uncovered_labels))}"
        yield from problems

    def _only_checks_data(self) -> bool:
        if looks_like_check_name(self._reader.name):
            return True
        return all(self._analyzer.is_data_check(self._reader.tasks[read.task_id]) for read in self._reads)


def _describe_several_writers(inputs: Sequence[DataDependency]) -> str | None:
    writers = {
        dependency.writer
        for dependency in inputs
        if dependency.is_possible and get_access_use(dependency.write) in ("data", "updates", "unsure")
    }
    if len(writers) < 2:
        return None
    return f"several DAGs write {inputs[0].read.label}: {_format_names(sorted(writer.name for writer in writers))}"


def _format_names(names: Sequence[str]) -> str:
    text = ", ".join(names[:_MAX_LISTED_NAMES])
    if len(names) > _MAX_LISTED_NAMES:
        text += f" and {len(names) - _MAX_LISTED_NAMES} more"
    return text
