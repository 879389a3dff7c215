import textwrap
from typing import NamedTuple

from migrate.model import Task
from migrate.scan import Analyzer, scan
from migrate.settings import Flags, load_settings
from tests.projects import write_project


class AnalyzedTask(NamedTuple):
    analyzer: Analyzer
    task: Task

    @property
    def date_reads(self):
        return self.analyzer.get_date_reads(self.task)

    @property
    def accesses(self):
        return self.analyzer.get_accesses(self.task)

    @property
    def date_limit(self):
        return self.analyzer.analyze_dates(self.task).incomplete

    @property
    def access_limit(self):
        return self.analyzer.analyze_accesses(self.task).incomplete

    @property
    def may_skip(self):
        return self.analyzer.may_skip(self.task)


def scan_files(directory, files, version="2.11"):
    project, _ = scan_with_analyzer(directory, files, version)
    return project


def scan_with_analyzer(directory, files, version="2.11"):
    write_project(directory, {"raw.py": None, **files}, int(version[0]))
    return scan(load_settings(directory, Flags(version)))


def analyze_task(directory, code, files=None):
    """Scan a DAG whose only task is created by the last line of `code`. The other lines precede the DAG."""
    *preamble, task_statement = textwrap.dedent(code).strip().split("\n")
    source = "\n".join([*preamble, f"with $CONSUMER:\n    {task_statement}\n"])
    project, analyzer = scan_with_analyzer(directory, {"mart.py": source, **(files or {})})
    (dag,) = project.dags
    (task,) = dag.tasks.values()
    return AnalyzedTask(analyzer, task)
