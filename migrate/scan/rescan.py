"""Scans the files that `changes` can affect, with those changes applied."""

import copy
import gc
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import batched

from migrate.model import Project, find_reachable
from migrate.model.edits import Change
from migrate.scan.assembly import assemble_project
from migrate.scan.file_discovery import DiscoveredFiles
from migrate.scan.files import ProjectFiles
from migrate.scan.loaded_files import DagDirectories, passes_safe_mode
from migrate.scan.project import evaluate_files
from migrate.settings import Settings

_BATCH_SIZE = 100
_MAX_BATCHES_WITHOUT_COLLECTION = 10  # the garbage of this many batches fits in memory


class Rescan:
    def __init__(self, project: Project, settings: Settings, changes: Iterable[Change]) -> None:
        self._project = project
        self._settings = settings
        self._changed_sources = {change.file: change.after for change in changes}
        self._sources = frozendict({**project.sources, **self._changed_sources})
        self.affected_files = self._add_importers(self._changed_sources)

    @cached_property
    def batches(self) -> list[list[str]]:
        """The affected files, in groups that can be scanned independently."""
        entry_files = {dag.entry_file for dag in self._project.dags}
        # A file that imports a DAG can modify it, so both must be in one batch.
        linked_files = self.affected_files & self._add_importers(entry_files & self._project.importers.keys())
        independent_files = (self.affected_files & {*entry_files, *self._changed_sources}) - linked_files
        batches = [list(batch) for batch in batched(sorted(independent_files), _BATCH_SIZE, strict=False)]
        if linked_files:
            batches.insert(0, sorted(linked_files))
        return batches

    def scan_batch(self, batch: list[str]) -> Project:
        """Return a project with only the DAGs whose entry file is in `batch`."""
        if len(self.batches) > _MAX_BATCHES_WITHOUT_COLLECTION:
            gc.collect(0)
        files = ProjectFiles(self._settings.boundary, self._sources)
        facts = {evaluation.file: evaluation.facts for evaluation in evaluate_files(batch, files, self._settings)}
        project = assemble_project(self._settings, files, DiscoveredFiles(batch, [], []), facts)
        return copy.replace(project, dags=tuple(dag for dag in project.dags if dag.entry_file in facts))

    def scan_project(self) -> Project:
        """Return the whole project after the changes, without `task_references`."""
        dags = [dag for dag in self._project.dags if dag.entry_file not in self.affected_files]
        for batch in self.batches:
            dags += self.scan_batch(batch).dags
        return copy.replace(self._project, dags=tuple(dags), sources=self._sources, task_references=frozendict())

    def find_safe_mode_changes(self) -> Iterator[tuple[str, bool]]:
        """Yield each changed file that Airflow would begin or cease to load, and whether it would load it."""
        airflow = self._settings.airflow
        dag_directories = DagDirectories(self._project, self._settings)
        for file, source in self._changed_sources.items():
            is_loaded = passes_safe_mode(source, airflow)
            was_loaded = passes_safe_mode(self._project.sources[file], airflow)
            if is_loaded != was_loaded and dag_directories.may_contain(file):
                yield file, is_loaded

    def _add_importers(self, files: Iterable[str]) -> set[str]:
        return {*files, *find_reachable(files, lambda file: self._project.importers.get(file, ()))}
