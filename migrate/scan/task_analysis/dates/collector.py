"""Collects the date reads in the code, templates, template files and scripts that some values lead to."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from migrate.interpreter import Value
from migrate.model import DateRead, SourceRange, Unknown, format_id
from migrate.scan.task_analysis.dates.names import TIME_ZONE
from migrate.scan.task_analysis.dates.plain_text import find_text_reads
from migrate.scan.task_analysis.dates.reachability import ReachableValues, Text
from migrate.scan.task_analysis.definition import TaskDefinition
from migrate.scan.task_analysis.file_index import TextFile
from migrate.scan.task_analysis.limits import LimitRecorder
from migrate.scan.task_analysis.referenced_files import SCRIPT_SUFFIXES, find_scripts, find_template_file
lazy from migrate.scan.task_analysis.dates.templates import analyze_template

MAX_COMMAND_LENGTH = 20_000

_FILE_NAME = re.compile(r"[^\n]{1,200}\.[A-Za-z]\w{0,5}")
_QUERY_FILE_NAME = re.compile(r"\S+\.[sh]ql")
# Airflow loads a value of one of these arguments as a template file if it has one of these suffixes.
_TEMPLATE_ARGUMENTS = ("sql", "hql", "query", "bash_command", "command", "application_file", "pod_template_file")
_TEMPLATE_SUFFIXES = (".sql", ".hql", ".sh", ".bash", ".json", ".yaml", ".yml")
_SCRIPT_SUFFIX = re.compile("|".join(map(re.escape, SCRIPT_SUFFIXES)))
_SCRIPT_RUNNER = re.compile(r"-m |\b(?:make|python[\d.]*|bash|sh|source|spark-submit|Rscript)(?:\s|$)")
_DBT_COMMAND = re.compile(r"\bdbt\s")


class _TextKinds(NamedTuple):
    is_template: bool
    is_file_name: bool
    may_start_script: bool
    is_dbt_command: bool


@lru_cache(maxsize=16_384)  # the strings of a helper are reached from every task that uses it
def _classify_text(text: str) -> _TextKinds:
    return _TextKinds(
        is_template="{{" in text or "{%" in text,
        is_file_name=_FILE_NAME.fullmatch(text) is not None and not text.endswith(".py"),
        may_start_script=bool("/" in text or _SCRIPT_SUFFIX.search(text) or _SCRIPT_RUNNER.search(text)),
        is_dbt_command=_DBT_COMMAND.search(text) is not None,
    )


def _apply_zone(read: DateRead, zone: Value) -> DateRead:
    """Return `read` as it is in a process whose environment variable `TZ` is `zone`."""
    if read.kind != "clock" or read.zone or zone == "UTC":
        return read
    if isinstance(zone, str) and TIME_ZONE.fullmatch(zone):
        return read._replace(zone=str(zone))
    return read._replace(uses_time_of_day=True)  # the day of a zone that is not known can change at any time


class DateCollector:
    """The `reads` of everything that is `reachable` from `values`, which are arguments of `definition`.

    `context_receivers` are those of `values` that Airflow calls with the context as their first argument.
    """

    def __init__(self, definition: TaskDefinition, values: list[Value], context_receivers: Sequence[Value]) -> None:
        self.limits = LimitRecorder()
        self.reachable = ReachableValues(definition, self.limits)
        self.reads: list[DateRead] = []
        self._definition = definition
        self._added_files: set[str] = set()

        self.reachable.add_arguments(values)
        self.reachable.add_context_receivers(context_receivers)
        if any("params" in function.code.local_names for function in self.reachable.functions):
            self._add_dag_params()
        analyzed_texts: set[tuple[str, bool]] = set()
        for text in self.reachable.texts:  # the loop appends the texts of files and macros
            key = (text.value, text.is_rendered)
            if key not in analyzed_texts:
                analyzed_texts.add(key)
                self._analyze_text(text)
        self.reads += self.reachable.reads
        environment = definition.arguments.get("env")
        if isinstance(environment, dict) and "TZ" in environment:
            self.reads = [_apply_zone(read, environment["TZ"]) for read in self.reads]

    def _analyze_text(self, text: Text) -> None:
        value = text.value
        self.reads += find_text_reads(value, text.location)
        kinds = _classify_text(value)
        if kinds.is_template:
            self._analyze_template(text)
        if value == "params":
            self._add_dag_params()
        if kinds.is_file_name:
            self._follow_file_name(text)
        if kinds.may_start_script:
            self._follow_scripts(text)
        if kinds.is_dbt_command:
            self._analyze_dbt_projects()

    def _analyze_template(self, text: Text) -> None:
        template = analyze_template(text.value)
        if self._definition.is_bash_function:  # the function may return any of its strings, which is then rendered
            text = text._replace(is_rendered=True)
        if template.parse_failure and text.is_rendered:
            self.limits.record(template.parse_failure, text.location)
        for read in template.reads:
            if read.kind == "unsure" and not text.is_rendered:
                continue
            location = text.location
            if location.file in self._added_files:
                location = SourceRange(location.file, read.location.line or 1)
            self.reads.append(read._replace(location=location))
        for name in template.included_files:
            self._add_template_file(name, text.location, is_required=text.is_rendered)
        self._add_user_macros(template.used_names)
        if "params" in template.used_names:
            self._add_dag_params()
        if text.is_rendered:
            self._check_variables(template.free_variables, text.location)

    def _add_dag_params(self) -> None:
        self.reachable.add_values([self._definition.dag_arguments.get("params")])

    def _check_variables(self, variables: frozenset[str], location: SourceRange) -> None:
        """A variable that neither Airflow nor the DAG defines comes from code that was not analysed."""
        macros = self._definition.dag_arguments.get("user_defined_macros")
        for name in sorted(variables):
            if not isinstance(macros, dict) or name not in macros:
                self.reads.append(DateRead("unsure", f"the template variable {name}", location))

    def _add_user_macros(self, used_names: frozenset[str]) -> None:
        for argument in ("user_defined_macros", "user_defined_filters"):
            macros = self._definition.dag_arguments.get(argument)
            if isinstance(macros, dict):
                used_macros = [
                    macro for name, macro in macros.items() if name in used_names or isinstance(name, Unknown)
                ]
                self.reachable.add_arguments(used_macros)
            elif macros is not None:
                self.reachable.add_arguments([macros])

    def _follow_file_name(self, text: Text) -> None:
        if text.is_rendered:
            self._add_template_file(text.value, text.location, is_required=self._is_loaded_as_template(text.value))
        elif self._definition.is_bash_function:
            file_index = self._definition.project_cache.file_index
            for path in file_index.find_best_matches(text.value):
                if file := file_index.read_file(path):
                    self._add_file(file, is_rendered=True)
                else:
                    self.limits.record("a script is too large or unreadable", SourceRange(path, 1))

    def _is_loaded_as_template(self, file_name: str) -> bool:
        if _QUERY_FILE_NAME.fullmatch(file_name):
            return True
        if " " not in file_name and file_name.endswith(self._list_declared_suffixes()):
            return True
        if " " in file_name or not file_name.endswith(_TEMPLATE_SUFFIXES):
            return False
        for argument in _TEMPLATE_ARGUMENTS:
            values = self._definition.arguments.get(argument)
            if not isinstance(values, list):
                values = [values]
            if any(getattr(value, "text", value) == file_name for value in values):
                return True
        return False

    def _list_declared_suffixes(self) -> tuple[str, ...]:
        """Return the template suffixes that the task or its user-defined class declares."""
        suffixes = self._definition.arguments.get("templates_exts")
        if suffixes is None and self._definition.instance:
            suffixes = self._definition.instance.cls.find_attribute("template_ext")
        if not isinstance(suffixes, (list, tuple)):
            return ()
        return tuple(suffix for suffix in suffixes if isinstance(suffix, str) and suffix.startswith("."))

    def _follow_scripts(self, text: Text) -> None:
        if len(text.value) >= MAX_COMMAND_LENGTH:
            cause = f"a text of {MAX_COMMAND_LENGTH:,} characters or more is not searched for scripts"
            self.limits.record(cause, text.location)
            return
        for script in find_scripts(self._definition, text.value, self.limits):
            self._add_file(script, is_rendered=False)

    def _analyze_dbt_projects(self) -> None:
        projects = self._definition.project_cache.dbt_projects
        self.limits.merge(projects.incomplete)
        self.reads += projects.date_reads

    def _add_template_file(self, name: str, location: SourceRange, *, is_required: bool) -> None:
        if file := find_template_file(self._definition, name):
            self._add_file(file, is_rendered=True)
        elif is_required:
            self.reads.append(DateRead("unsure", f"{format_id(name)}, which was not found", location))
            self.limits.record(f"the template file {format_id(name)} is missing, ambiguous or unreadable", location)

    def _add_file(self, file: TextFile, *, is_rendered: bool) -> None:
        if file.path in self._added_files or file.path == self._definition.dag_file:
            return
        self._added_files.add(file.path)
        if file.path.endswith(".py"):
            script = self._definition.project_cache.scripts.analyze_script(file.path)
            self.reads += script.reads
            self.limits.merge(script.incomplete)
            self.reachable.texts += [Text(*command, is_rendered=False) for command in script.commands]
        else:
            self.reachable.texts.append(Text(file.text, SourceRange(file.path, 1), is_rendered=is_rendered))
