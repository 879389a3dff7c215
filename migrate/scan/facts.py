"""What scanning one file yields. It depends only on that file and on the files that it reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from migrate.model import Dag, ImportRoot, SourceRange, Task, TaskKey, Unknown


class ReferenceCount(NamedTuple):
    """The evaluations of one expression whose value contained sensors, markers or triggers."""

    statement: SourceRange | None
    is_call: bool
    evaluation_count: int
    has_other_values: bool  # it also contained or created something else
    tasks: frozenset[TaskKey]
    callers: frozenset[tuple[SourceRange, ...]]


@dataclass(frozen=True)
class ModuleFacts:
    """What the import of one module created and executed, without the imports that it caused."""

    dags: tuple[Dag, ...]
    sensors_without_dag: tuple[Task, ...]
    references: Mapping[SourceRange, ReferenceCount]
    statement_counts: Mapping[SourceRange, int]


class UnreachedSensor(NamedTuple):
    """A sensor call that the import of its own file does not execute."""

    task: Task
    enclosing_functions: tuple[SourceRange, ...]
    unreferenced_helper: str | None  # the enclosing function's name, if its own file never refers to it


@dataclass(frozen=True)
class FileFacts:
    # The scanned file, and each imported module that creates DAGs or tasks. A DAG of an imported module is recorded
    # as the scanned file leaves it.
    modules: Mapping[str, ModuleFacts] = frozendict()
    failure: str | None = None  # why the evaluation was cut short
    errors: tuple[Unknown, ...] = ()  # where the import would raise
    unreached_sensors: tuple[UnreachedSensor, ...] = ()
    escaped_functions: frozenset[SourceRange] = frozenset()  # functions that are passed to code outside the scan
    python_files: frozenset[str] = frozenset()  # every module that the evaluation tried to read
    data_files: frozenset[str] = frozenset()  # every other file that it read
    imported: Mapping[str, frozenset[str]] = frozendict()
    importers: Mapping[str, frozenset[str]] = frozendict()
    import_roots: frozenset[ImportRoot] = frozenset()  # what its own imports show, if it creates DAGs
