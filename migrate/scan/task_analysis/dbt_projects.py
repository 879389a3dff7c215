"""The files and models of the repository's dbt projects."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from migrate.model import DateRead, SourceRange, find_reachable
from migrate.scan.task_analysis.dates.plain_text import find_text_reads
from migrate.scan.task_analysis.file_index import FileIndex, TextFile
from migrate.scan.task_analysis.limits import LimitRecorder

_GENERATED_DIRECTORY = re.compile(r"/target/(?:compiled|run)/")
_MODEL_DIRECTORY = re.compile(r"/(?:models|snapshots)/")
_REF_CALL = re.compile(r"""\bref\(\s*(?:["']\w+["']\s*,\s*)?["'](\w+)["']""")
_SOURCE_CALL = re.compile(r"""\bsource\(\s*["'][\w-]+["']\s*,\s*["']([\w-]+)["']""")


class DbtModel(NamedTuple):
    location: SourceRange
    referenced_models: list[str]
    source_tables: list[str]


class DbtProjects:
    """`files` holds the SQL and YAML files of all projects. `incomplete` is set if one of them is unreadable."""

    def __init__(self, file_index: FileIndex) -> None:
        self.files: list[TextFile] = []
        limits = LimitRecorder()
        for path in _find_project_files(file_index):
            if file := file_index.read_file(path):
                self.files.append(file)
            else:
                limits.record("a file of a dbt project is too large or unreadable", SourceRange(path, 1))
        self.incomplete = limits.incomplete

    @cached_property
    def date_reads(self) -> list[DateRead]:
        """dbt has no Airflow context, only the environment and the clock."""
        reads = [read for path, text in self.files for read in find_text_reads(text, SourceRange(path, 1))]
        return [read for read in reads if read.kind in ("stored", "identity", "clock")]

    @cached_property
    def models(self) -> dict[str, DbtModel]:
        models = {}
        for path, text in self.files:
            if path.endswith(".sql") and _MODEL_DIRECTORY.search(path):
                name = os.path.basename(path).removesuffix(".sql")
                models[name] = DbtModel(SourceRange(path, 1), _REF_CALL.findall(text), _SOURCE_CALL.findall(text))
        return models

    def select_models(self, selector: str) -> set[str]:
        """Return the models that `selector` matches by name or directory, with their ancestors for a leading `+`."""
        target = selector.removeprefix("+").removeprefix("path:").removesuffix(".sql").removesuffix(".*")
        if target in self.models:
            names = {target}
        else:
            components = target.replace(".", "/").strip("/")
            names = {
                name
                for name, model in self.models.items()
                if f"/{components}/" in model.location.file.removesuffix(".sql") + "/"
            }
        if selector.startswith("+"):
            names |= find_reachable(names, self._get_parents)
        return names

    def _get_parents(self, name: str) -> list[str]:
        return [parent for parent in self.models[name].referenced_models if parent in self.models]


def _find_project_files(file_index: FileIndex) -> Iterator[str]:
    configuration_files = file_index.paths_by_name.get("dbt_project.yml", ())
    project_directories = tuple(os.path.dirname(path) + "/" for path in configuration_files)
    for name, paths in file_index.paths_by_name.items():
        if name.endswith((".sql", ".yml")):
            for path in paths:
                if path.startswith(project_directories) and not _GENERATED_DIRECTORY.search(path):
                    yield path
