"""Scans every file of a project."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence

from migrate.model import Project
from migrate.scan.analyzer import Analyzer
from migrate.scan.assembly import assemble_project
from migrate.scan.evaluation import FileEvaluation
from migrate.scan.facts import FileFacts
from migrate.scan.file_discovery import DiscoveredFiles, discover_files
from migrate.scan.files import ProjectFiles
from migrate.scan.listeners import has_failure_listener
from migrate.scan.loaded_files import DagDirectories, find_loaded_files, passes_safe_mode
from migrate.scan.policies import find_policies, list_hook_files
from migrate.scan.unread_files import is_decodable
from migrate.settings import Settings

FileIterator = Callable[[Sequence[str]], Iterable[str]]


class _Evaluations:
    def __init__(self, files: ProjectFiles, settings: Settings) -> None:
        self._files = files
        self._settings = settings
        self.facts: dict[str, FileFacts] = {}
        self.evaluations: list[FileEvaluation] = []  # those that `Analyzer` can use

    def add_evaluation(self, evaluation: FileEvaluation) -> None:
        self.facts[evaluation.file] = evaluation.facts
        if evaluation.tasks or evaluation.dags:
            self.evaluations.append(evaluation)

    def list_imports(self, file: str) -> set[str]:
        """Return the files that `file` imports, after evaluating it if it is ignored or outside the scan root.

        Such a module creates its DAGs when it is imported, even if the importer uses no name from it.
        """
        if file not in self.facts:
            evaluation = FileEvaluation(file, self._files, self._settings)
            facts = evaluation.facts
            if evaluation.dags or facts.failure:
                self.add_evaluation(evaluation)
            else:
                self.facts[file] = FileFacts(
                    python_files=facts.python_files, imported=facts.imported, importers=facts.importers
                )
        return {*self.facts[file].importers, *self.facts[file].python_files}


def scan(settings: Settings, iterate_files: FileIterator = iter) -> tuple[Project, Analyzer]:
    """Return the facts of the project, and an analyzer that reuses the evaluations of this scan.

    `iterate_files` yields each Python file once, in any order, and can display the progress.
    """
    files = ProjectFiles(settings.boundary)
    discovered = discover_files(settings.scan_root, files, settings)
    results = _Evaluations(files, settings)
    for evaluation in evaluate_files(iterate_files(discovered.python_files), files, settings):
        results.add_evaluation(evaluation)
    loaded_files = find_loaded_files(_list_entry_files(discovered, files, settings), results.list_imports, settings)
    imported_files = sorted(results.facts.keys() - set(discovered.python_files))
    all_files = discovered._replace(python_files=[*discovered.python_files, *imported_files])
    project = assemble_project(settings, files, all_files, results.facts)
    project = copy.replace(project, skipped_files=_find_skipped_files(project, settings, discovered, loaded_files))
    project = _drop_skipped_copies(project)
    hook_files = list_hook_files(settings, files, discovered.python_files)
    project = copy.replace(
        project,
        policies=find_policies(settings, files, hook_files),
        has_failure_listener=has_failure_listener(files, hook_files),
    )
    if settings.is_scan_root_widened:
        project = _drop_copied_dags(project, settings)
    return project, Analyzer(project, settings, results.evaluations)


def evaluate_files(python_files: Iterable[str], files: ProjectFiles, settings: Settings) -> Iterable[FileEvaluation]:
    imported_files: set[str] = set()
    for file in python_files:
        evaluation = FileEvaluation(file, files, settings)
        imported_files.update(evaluation.facts.importers)
        if file not in imported_files:
            files.release_tree(file)
        yield evaluation


def _list_entry_files(discovered: DiscoveredFiles, files: ProjectFiles, settings: Settings) -> Iterator[str]:
    """Yield the files that Airflow imports by itself, and those whose content is not known."""
    for file in discovered.python_files:
        if file in discovered.uncertain_paths:
            continue
        source = files.read_for_search(file)
        is_unknown = source is None or (file in files.read_errors and not is_decodable(source))
        if is_unknown or passes_safe_mode(source or b"", settings.airflow):
            yield file


def _find_skipped_files(
    project: Project, settings: Settings, discovered: DiscoveredFiles, loaded_files: set[str]
) -> frozenset[str]:
    candidates = {*discovered.python_files, *discovered.uncertain_paths, *(dag.entry_file for dag in project.dags)}
    skipped_files = candidates - loaded_files
    dag_directories = DagDirectories(project, settings)
    for unread in project.unread_files:
        if unread.file not in project.importers and not dag_directories.may_contain(unread.file):
            skipped_files.add(unread.file)
    return frozenset(skipped_files)


def _drop_skipped_copies(project: Project) -> Project:
    """A DAG in a skipped file, with the id of a loaded DAG, is an old copy."""
    loaded_ids = {dag.id for dag in project.dags if dag.entry_file not in project.skipped_files}
    dags = [dag for dag in project.dags if dag.entry_file not in project.skipped_files or dag.id not in loaded_ids]
    return copy.replace(project, dags=tuple(dags))


def _drop_copied_dags(project: Project, settings: Settings) -> Project:
    """The scan root was guessed, so a DAG outside `settings.path` with an id from inside it is a copy."""
    ids_in_path = {dag.id for dag in project.dags if settings.is_in_path(dag.entry_file)}
    dags = [dag for dag in project.dags if settings.is_in_path(dag.entry_file) or dag.id not in ids_in_path]
    return copy.replace(project, dags=tuple(dags))
