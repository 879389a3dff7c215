"""Finds code that looks up the runs of a DAG and is not a sensor that the scan evaluated."""

import re
from collections.abc import Callable, Iterator

from migrate.model import UNKNOWN_SUBSTRING, Dag, Lookup, Project, SourceRange, Task, find_reachable
from migrate.scan.task_analysis.analysis import TaskAnalysis
from migrate.scan.task_analysis.file_index import FileIndex, TextFile
from migrate.scan.task_analysis.lookup_patterns import LOOKUP_WORDS, RUN_QUERY_TEXT, contains_lookup

_PYTHON_LOOKUP = re.compile(
    rb"(xcom_pull|XCom\.get_\w+|DagRun\.find|get_last_dagrun)\((?:[^()]*?\bdag_ids?\s*=)?\s*\\?[\"']([\w.-]+)\\?[\"']"
)
_PYTHON_LOOKUP_PREFIXES = (b"xcom_pull(", b"XCom.get_", b"DagRun.find(", b"get_last_dagrun(")
_DATA_FILE_SENSOR = re.compile(rb"(?m)^[^#\n]*\bexternal_dag_id[\"']?\s*[:=]\s*[\"']?([\w.-]+|[{$])")
_DATA_FILE_TRIGGER = re.compile(rb"(?m)^[^#\n]*\btrigger_dag_id[\"']?\s*[:=]\s*[\"']?([\w.-]+)")
_QUOTED_ID = re.compile(rb"(?<=[\"'])(?<!external_dag_id=.)[\w.-]+(?=[\"'])")  # a sensor's target has its own rules
_SCRIPT_SUFFIXES = (".sql", ".hql", ".sh", ".bash", ".py")


def find_lookups(
    project: Project, file_index: FileIndex, get_analysis: Callable[[Task | Dag], TaskAnalysis]
) -> Iterator[Lookup]:
    """`get_analysis` covers a task, or the callbacks of a DAG. An unknown target counts as every DAG."""
    lookups = [
        *_find_source_lookups(project),
        *_find_data_file_lookups(project, file_index),
        *_find_task_lookups(project, file_index, get_analysis),
    ]
    possible_lookups = []
    schedule_lookups = []  # each is reported, since the user has to judge it
    for lookup in dict.fromkeys(lookups):
        if lookup.dag_id != UNKNOWN_SUBSTRING:
            yield lookup
        elif lookup.kind == "schedule":
            schedule_lookups.append(lookup)
        else:
            possible_lookups.append(lookup)
    for unresolved in (*possible_lookups[:1], *schedule_lookups):
        yield from (unresolved._replace(dag_id=dag_id) for dag_id in project.dags_by_id)


def _find_source_lookups(project: Project) -> Iterator[Lookup]:
    """Search the text, which includes code that no task is seen to call."""
    for file, source in project.sources.items():
        if any(prefix in source for prefix in _PYTHON_LOOKUP_PREFIXES):
            yield from _find_python_lookups(file, source)
    for file in dict.fromkeys(dag.entry_file for dag in project.dags if _has_unknown_tasks(dag)):
        for match in _QUOTED_ID.finditer(project.sources.get(file, b"")):
            dags = project.dags_by_id.get(match[0].decode(), ())
            if any(dag.entry_file != file for dag in dags):
                yield Lookup("possible", match[0].decode(), _get_match_location(file, match))


def _has_unknown_tasks(dag: Dag) -> bool:
    return bool(dag.incomplete) or any(task.is_external for task in dag.tasks.values())


def _find_data_file_lookups(project: Project, file_index: FileIndex) -> Iterator[Lookup]:
    for file in project.unloaded_data_files:  # such as the input of a DAG generator
        content = file_index.files.read_file(file)
        if content is None and file.endswith((".yml", ".yaml")):
            yield Lookup("possible", UNKNOWN_SUBSTRING, SourceRange(file, 1))
        elif content and b"external_dag_id" in content:
            for match in _DATA_FILE_SENSOR.finditer(content):
                if match[1] in b"{$":  # a placeholder of the generator
                    yield Lookup("possible", UNKNOWN_SUBSTRING, _get_match_location(file, match))
                else:
                    yield Lookup("sensor", match[1].decode(), _get_match_location(file, match))
        if content and b"trigger_dag_id" in content:
            for match in _DATA_FILE_TRIGGER.finditer(content):
                yield Lookup("trigger", match[1].decode(), _get_match_location(file, match))


def _find_lookup_scripts(file_index: FileIndex) -> Iterator[TextFile]:
    """Yield the query files and scripts that contain a lookup."""
    for name, paths in file_index.paths_by_name.items():
        if name.endswith(_SCRIPT_SUFFIXES):
            for path in paths:
                file = file_index.read_file(path)
                if file and _may_contain_lookup(file.text.encode()) and _has_lookup_text(file):
                    yield file


def _has_lookup_text(file: TextFile) -> bool:
    if file.path.endswith(".py"):  # a script has no XComs, and a module is covered by its importers
        return RUN_QUERY_TEXT.search(file.text) is not None
    return contains_lookup(file.text)


def _find_task_lookups(
    project: Project, file_index: FileIndex, get_analysis: Callable[[Task | Dag], TaskAnalysis]
) -> Iterator[Lookup]:
    """Following a task's code is slow, so it is done only for the DAGs whose files may contain a lookup."""
    files = {file for file, source in project.sources.items() if _may_contain_lookup(source)}
    files |= find_reachable(files, lambda file: project.importers.get(file, ()))
    has_lookup_script = any(_find_lookup_scripts(file_index))
    for dag in project.dags:
        may_look_up = has_lookup_script or not files.isdisjoint((dag.entry_file, *dag.modifying_files))
        for task in dag.tasks.values():
            if not (task.sensor or task.marker or task.trigger):
                yield from get_analysis(task).find_argument_lookups(project.dags_by_id)
        if may_look_up:
            for analysis in (get_analysis(dag), *map(get_analysis, dag.tasks.values())):
                yield from analysis.find_lookups(project.dags_by_id, may_be_in_file=has_lookup_script)


def _may_contain_lookup(source: bytes) -> bool:
    lowercase_source = source.lower()
    return any(word in lowercase_source for word in LOOKUP_WORDS)


def _find_python_lookups(file: str, source: bytes) -> Iterator[Lookup]:
    for match in _PYTHON_LOOKUP.finditer(source):
        if not match[1].lower().startswith(b"xcom"):
            yield Lookup("query", match[2].decode(), _get_match_location(file, match))
        elif b"dag_id" in match[0]:  # otherwise the string is a task id
            yield Lookup("xcom", match[2].decode(), _get_match_location(file, match))


def _get_match_location(file: str, match: re.Match[bytes]) -> SourceRange:
    return SourceRange(file, match.string.count(b"\n", 0, match.start()) + 1)
