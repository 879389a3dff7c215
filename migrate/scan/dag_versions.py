"""Merges the versions of a DAG that result from scanning its own file and the files that import it."""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

from migrate.model import Dag, DagKey, Task, Unknown
from migrate.scan.facts import FileFacts, ModuleFacts


class DagVersions:
    """The DAGs in `facts`, each with the modifications of its importers. The order of `facts` decides all ties."""

    def __init__(self, facts: Mapping[str, FileFacts]) -> None:
        self._facts = facts
        self._originals: dict[DagKey, Dag] = {}
        self.dags: dict[DagKey, Dag] = {}
        # Each module once, and again for each importer in whose presence it creates further DAGs.
        self.modules: list[ModuleFacts] = []
        # Those without a DAG, and those of versions that could not be merged.
        self.other_sensors: list[Task] = []
        seen_files = set()
        for scanned_file, file_facts in facts.items():
            for file, module in file_facts.modules.items():
                if file not in seen_files:
                    seen_files.add(file)
                    self._add_first_version(file, scanned_file)
                if file != scanned_file and not self._is_imported_by(scanned_file, file):
                    self._add_version(module, scanned_file)

    def _add_first_version(self, file: str, scanned_file: str) -> None:
        """Take the module `file` from its own scan, or from `scanned_file` if it has none."""
        if file in self._facts and file in self._facts[file].modules:
            scanned_file = file
        module = self._facts[scanned_file].modules[file]
        self.modules.append(module)
        self.other_sensors += module.sensors_without_dag
        for dag in module.dags:
            self._add_original(dag, scanned_file)

    def _is_imported_by(self, file: str, importer: str) -> bool:
        """In an import cycle, the scan of `importer` includes the effects of `file`, in the order that Airflow has."""
        return importer in self._facts and file in self._facts[importer].python_files

    def _add_version(self, module: ModuleFacts, scanned_file: str) -> None:
        if any(dag.key not in self._originals for dag in module.dags):
            self.modules.append(module)
        for version in module.dags:
            if version.key in self._originals:
                self._merge_version(version, scanned_file)
            else:
                self._add_original(version, scanned_file)

    def _add_original(self, dag: Dag, scanned_file: str) -> None:
        self._originals[dag.key] = dag
        if scanned_file != dag.entry_file:
            dag = copy.replace(dag, modifying_files=(scanned_file,))
        self.dags[dag.key] = dag

    def _merge_version(self, version: Dag, scanned_file: str) -> None:
        original = self._originals[version.key]
        current = self.dags[version.key]
        if _get_edges(version) == _get_edges(original):
            # Statements of an importer that adds nothing are no insertion points: the DAG also exists without them.
            version = copy.replace(version, insertion_points=original.insertion_points)
        if version == original:
            return
        merged: Dag = _merge_values(original, current, version)
        replaced_tasks = list(_find_replaced_tasks(current, version))
        lacks_tasks = not original.tasks.keys() <= version.tasks.keys()
        has_other_schedule = version.schedule != original.schedule
        if replaced_tasks or lacks_tasks or has_other_schedule:
            # Airflow runs whichever version it parsed last. An unknown schedule prevents every conversion.
            conflict = Unknown("files that import the DAG define it differently", version.location)
            merged = copy.replace(merged, schedule=conflict, incomplete=merged.incomplete or conflict)
            self.other_sensors += [task for task in replaced_tasks if task.sensor]
        self.dags[version.key] = copy.replace(merged, modifying_files=(*current.modifying_files, scanned_file))


def _get_edges(dag: Dag) -> dict[str, frozenset[str]]:
    return {task_id: task.upstream for task_id, task in dag.tasks.items()}


def _find_replaced_tasks(current: Dag, version: Dag) -> Iterator[Task]:
    """Yield the tasks of `current` whose id `version` gives to another task."""
    for task_id, task in current.tasks.items():
        other = version.tasks.get(task_id, task)
        if _get_definition(task) != _get_definition(other):
            yield task


def _get_definition(task: Task) -> object:
    return task.call_stack, task.sensor, task.marker, task.trigger


def _merge_values(original: Any, current: Any, version: Any) -> Any:
    """Three-way merge. No task, edge or group is ever removed, and `version` wins a conflict between scalars."""
    if version == original:
        return current
    if type(current) is not type(version):
        return version
    if isinstance(current, frozenset):
        return current | version
    if isinstance(current, frozendict):
        entries = dict(current)
        for key, value in version.items():
            entries[key] = _merge_values((original or {}).get(key), current.get(key), value)
        return frozendict(entries)
    if isinstance(current, (Dag, Task)):
        changes = {}
        for field in fields(current):
            name = field.name
            changes[name] = _merge_values(getattr(original, name, None), getattr(current, name), getattr(version, name))
        return copy.replace(current, **changes)
    return version
