"""Combines the facts of single files into a `Project`."""

import copy
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from migrate.model import Dag, Project, SourceRange, Task, UnreadFile
from migrate.scan.comments import looks_generated
from migrate.scan.dag_versions import DagVersions
from migrate.scan.facts import FileFacts, ModuleFacts
from migrate.scan.file_discovery import DiscoveredFiles
from migrate.scan.files import ProjectFiles
from migrate.scan.task_references import merge_references
from migrate.scan.unreached_sensors import select_live_sensors
from migrate.scan.unread_files import describe_unread_file
from migrate.settings import Settings


def assemble_project(
    settings: Settings, files: ProjectFiles, discovered: DiscoveredFiles, facts: Mapping[str, FileFacts]
) -> Project:
    """Return the project of `discovered`. Its order follows `discovered`, whatever the order of `facts`."""
    facts = {file: facts[file] for file in discovered.python_files}
    versions = DagVersions(facts)
    statement_counts = _sum_statement_counts(versions.modules, versions.dags.values())
    dags = [_set_execution_counts(dag, statement_counts) for dag in versions.dags.values()]
    sensors_without_dag = list(versions.other_sensors)
    tasks = [*sensors_without_dag, *_iterate_tasks(dags)]
    python_files = dict.fromkeys(file for file_facts in facts.values() for file in sorted(file_facts.python_files))
    sources = {file: files.sources[file] for file in python_files if file in files.sources}
    loaded_data_files = {file for file_facts in facts.values() for file in file_facts.data_files}
    project = Project(
        root=settings.scan_root,
        airflow=settings.airflow,
        dags=tuple(dags),
        sources=frozendict(sources),
        unread_files=_list_unread_files(files, python_files, discovered, facts),
        generated=frozenset(file for file, source in sources.items() if looks_generated(source)),
        unloaded_data_files=tuple(file for file in discovered.data_files if file not in loaded_data_files),
        errors=tuple(dict.fromkeys(error for file_facts in facts.values() for error in file_facts.errors)),
        task_references=merge_references(versions.modules, tasks, statement_counts),
        exported_names=_merge_sets(file_facts.imported for file_facts in facts.values()),
        importers=_merge_sets(file_facts.importers for file_facts in facts.values()),
        import_roots=frozendict({file: item.import_roots for file, item in facts.items() if item.import_roots}),
    )
    sensors_without_dag += select_live_sensors(project, tasks, facts)
    return copy.replace(project, sensors_without_dag=tuple(sensors_without_dag))


def _sum_statement_counts(modules: Collection[ModuleFacts], dags: Iterable[Dag]) -> Counter[SourceRange]:
    """Return how often the whole project executes each statement that an edit may change."""
    statements = {point.statement.location for dag in dags for point in dag.insertion_points}
    for module in modules:
        statements.update(reference.statement for reference in module.references.values() if reference.statement)
    counts: Counter[SourceRange] = Counter()
    for module in modules:
        for statement in statements.intersection(module.statement_counts):
            counts[statement] += module.statement_counts[statement]
    return counts


def _set_execution_counts(dag: Dag, statement_counts: Counter[SourceRange]) -> Dag:
    points = [
        copy.replace(point, execution_count=statement_counts[point.statement.location])
        for point in dag.insertion_points
    ]
    return copy.replace(dag, insertion_points=tuple(points))


def _iterate_tasks(dags: Iterable[Dag]) -> Iterator[Task]:
    for dag in dags:
        yield from dag.tasks.values()


def _list_unread_files(
    files: ProjectFiles, python_files: Iterable[str], discovered: DiscoveredFiles, facts: Mapping[str, FileFacts]
) -> tuple[UnreadFile, ...]:
    unread = list(discovered.unread_paths)
    for file in python_files:
        if file in files.read_errors:
            unread.append(describe_unread_file(file, files.read_errors[file], files))
    for file, file_facts in facts.items():
        if file_facts.failure:
            unread.append(describe_unread_file(file, file_facts.failure, files))
    return tuple(sorted(unread))


def _merge_sets(mappings: Iterable[Mapping[str, frozenset[str]]]) -> Mapping[str, frozenset[str]]:
    merged: dict[str, set[str]] = defaultdict(set)
    for mapping in mappings:
        for key, values in mapping.items():
            merged[key] |= values
    return frozendict({key: frozenset(values) for key, values in merged.items()})
