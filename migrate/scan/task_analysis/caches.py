"""The state that the analyses of several tasks share. `Analyzer` owns it."""

from functools import cached_property

from migrate.interpreter import Files, Modules, Value
from migrate.model import Access
from migrate.scan.task_analysis.file_index import FileIndex
from migrate.scan.task_analysis.unknown_values import UnknownValueNames
lazy from migrate.scan.task_analysis.dates.functions import FunctionSummaries
lazy from migrate.scan.task_analysis.dates.scripts import ScriptAnalyzer
lazy from migrate.scan.task_analysis.dbt_projects import DbtProjects


class ProjectCache:
    """Results that depend only on the contents of the files below `root_directory`."""

    def __init__(self, files: Files, root_directory: str) -> None:
        self.file_index = FileIndex(files, root_directory)

    @cached_property
    def scripts(self) -> ScriptAnalyzer:
        return ScriptAnalyzer(self.file_index.files)

    @cached_property
    def dbt_projects(self) -> DbtProjects:
        return DbtProjects(self.file_index)


class FileCache:
    """Results that depend on the interpreter state of one scanned file. `task_values` are its tasks' arguments."""

    def __init__(self, scanned_file: str, modules: Modules, task_values: list[Value]) -> None:
        self.modules = modules
        self.unknown_values = UnknownValueNames(scanned_file, modules, task_values)
        self.callback_accesses: dict[Value, tuple[Access, ...]] = {}  # by function

    @cached_property
    def functions(self) -> FunctionSummaries:
        return FunctionSummaries(self.modules)
