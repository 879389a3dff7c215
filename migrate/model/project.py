"""The facts about all scanned files."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from migrate.model.dags import Dag
from migrate.model.deployment import Airflow
from migrate.model.schedules import find_dispatched_id
from migrate.model.source import SourceRange
from migrate.model.tasks import Task
from migrate.model.unknown import Unknown


class UnreadFile(NamedTuple):
    file: str
    reason: str
    quoted_ids: frozenset[str] = frozenset()  # the string literals in it that could be DAG ids
    imported_names: frozenset[str] = frozenset()  # the words of its import statements


class ImportRoot(NamedTuple):
    """A directory whose modules an import statement shows to be importable."""

    directory: str
    package: str = ""  # the dotted name of `directory`, or "" if it is on `sys.path`
    role: Literal[
        "primary",
        "additional",  # it is on `sys.path` beside the DAG directory, and does not replace it
        "added",  # the DAG file puts it on `sys.path` itself, which suggests that Airflow does not
        "possible",  # the statement may instead import a library with similar contents
    ] = "primary"


class ClusterPolicy(NamedTuple):
    """A function that Airflow calls for every DAG, task, task instance or pod. It can modify or reject them."""

    hook: str | None  # such as `task_policy`. None if the file cannot be analysed, and so may define any hook
    location: SourceRange  # the statement that defines, assigns or imports it
    checked_names: frozenset[str] | None = None  # the attributes for which it may raise an error; None if unknown


class TaskReference(NamedTuple):
    """An expression whose value contains sensors, markers or triggers, over all of its executions."""

    tasks: frozenset[Task]
    pure: bool  # it never contained or created anything else, and every execution of its statement evaluated it
    callers: frozenset[tuple[SourceRange, ...]]  # the call stacks under which it was evaluated


@dataclass(frozen=True)
class Project:
    root: str  # the scanned directory
    airflow: Airflow
    dags: tuple[Dag, ...]
    sources: Mapping[str, bytes]  # every Python file that was scanned or imported
    unread_files: tuple[UnreadFile, ...] = ()
    generated: frozenset[str] = frozenset()  # the files whose header says that they are generated
    sensors_without_dag: tuple[Task, ...] = ()  # such as one in a function that only external code calls
    unloaded_data_files: tuple[str, ...] = ()  # YAML, JSON and TOML files that no evaluated code reads
    errors: tuple[Unknown, ...] = ()  # where importing a file would raise
    task_references: Mapping[SourceRange, TaskReference] = frozendict()
    exported_names: Mapping[str, frozenset[str]] = frozendict()  # file -> the names that other files import from it
    importers: Mapping[str, frozenset[str]] = frozendict()  # file -> the files that import it
    import_roots: Mapping[str, frozenset[ImportRoot]] = frozendict()  # DAG file -> what its own imports show
    skipped_files: frozenset[str] = frozenset()  # Python files that Airflow neither loads nor imports
    policies: tuple[ClusterPolicy, ...] = ()
    has_failure_listener: bool = False  # a plugin is notified of every failed task or run

    def get_policies(self, *hooks: str) -> list[ClusterPolicy]:
        """Return the cluster policies that implement one of `hooks`, or may do so."""
        return [policy for policy in self.policies if policy.hook is None or policy.hook in hooks]

    @cached_property
    def dags_by_id(self) -> Mapping[str, list[Dag]]:
        dags_by_id: dict[str, list[Dag]] = {}
        for dag in self.dags:
            if isinstance(dag.id, str):
                dags_by_id.setdefault(dag.id, []).append(dag)
        return dags_by_id

    @cached_property
    def loaded_unread_files(self) -> tuple[UnreadFile, ...]:
        """The unread files that Airflow may load."""
        return tuple(unread for unread in self.unread_files if unread.file not in self.skipped_files)

    @cached_property
    def unread_file_by_quoted_id(self) -> Mapping[str, str]:
        """For each quoted identifier in `loaded_unread_files`, the last file that contains it."""
        return {quoted_id: unread.file for unread in self.loaded_unread_files for quoted_id in unread.quoted_ids}

    def resolve_dispatcher_id(self, dag_id: str) -> str:
        """Return the consumer's id if `dag_id` names its dispatcher, which is not in `dags`. Else return `dag_id`."""
        consumer_id = find_dispatched_id(dag_id)
        if consumer_id is None or consumer_id not in self.dags_by_id or dag_id in self.dags_by_id:
            return dag_id
        return consumer_id
