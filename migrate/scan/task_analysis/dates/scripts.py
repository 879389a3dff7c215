"""The dates that a Python script reads. It has no context, only environment variables and the clock."""

import ast
import os
from importlib.util import decode_source
from pathlib import PurePath
from typing import NamedTuple

from migrate.interpreter import Files
from migrate.model import DateRead, SourceRange, Unknown, find_reachable
from migrate.scan.task_analysis.dates.clock import ClockReadFinder
from migrate.scan.task_analysis.dates.code_index import CodeIndex
from migrate.scan.task_analysis.dates.plain_text import find_text_reads
from migrate.scan.task_analysis.limits import LimitRecorder
from migrate.scan.task_analysis.lookup_patterns import contains_lookup
from migrate.trees import parse

_FOLLOWED_SUFFIXES = (".py", ".sh", ".bash", ".sql", ".hql")


class Command(NamedTuple):
    """Text in a script that may name another script or a query file, or that looks up runs."""

    text: str
    location: SourceRange


class ScriptAnalysis(NamedTuple):
    reads: list[DateRead]
    commands: list[Command]
    incomplete: Unknown | None


class _ModuleSummary(NamedTuple):
    reads: list[DateRead]
    commands: list[Command]
    imported_files: list[str]
    incomplete: Unknown | None


class ScriptAnalyzer:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._scripts: dict[str, ScriptAnalysis] = {}
        self._modules: dict[str, _ModuleSummary] = {}

    def analyze_script(self, script: str) -> ScriptAnalysis:
        """Return the reads of the file `script` and of the repository's modules that it imports."""
        if script not in self._scripts:
            imported_files = find_reachable([script], lambda file: self._get_summary(file).imported_files)
            reads: list[DateRead] = []
            commands: list[Command] = []
            limits = LimitRecorder()
            for file in (script, *sorted(imported_files)):
                summary = self._get_summary(file)
                reads += summary.reads
                commands += summary.commands
                limits.merge(summary.incomplete)
            self._scripts[script] = ScriptAnalysis(reads, commands, limits.incomplete)
        return self._scripts[script]

    def _get_summary(self, file: str) -> _ModuleSummary:
        if file not in self._modules:
            self._modules[file] = self._summarize_module(file)
        return self._modules[file]

    def _summarize_module(self, file: str) -> _ModuleSummary:
        location = SourceRange(file, 1)
        content = self._files.read_file(file)
        if content is None:
            return _ModuleSummary([], [], [], Unknown("a script is too large or unreadable", location))
        try:
            text = decode_source(content)
        except SyntaxError, UnicodeError, LookupError:
            return _ModuleSummary([], [], [], Unknown("a script cannot be decoded", location))
        try:
            code = CodeIndex(parse(text))
        except SyntaxError, ValueError, RecursionError, MemoryError:
            reads = list(find_text_reads(text, location))
            return _ModuleSummary(reads, [], [], Unknown("a script cannot be parsed", location))
        limits = LimitRecorder()
        clock_finder = ClockReadFinder(code, file, limits)
        reads = [read for call in code.get_nodes(ast.Call) if (read := clock_finder.find_read(call))]
        commands = []
        for literal in code.string_literals:
            location = SourceRange(file, literal.node.lineno)
            reads += [read for read in find_text_reads(literal.text, location) if read.kind != "context"]
            if contains_lookup(literal.text):
                commands.append(Command(literal.text, location))
            commands += [Command(path, location) for path in literal.text.split() if path.endswith(_FOLLOWED_SUFFIXES)]
        return _ModuleSummary(reads, commands, self._find_imported_files(file, code), limits.incomplete)

    def _find_imported_files(self, file: str, code: CodeIndex) -> list[str]:
        """Search the directory of `file` and its ancestors, since the import path of the script is unknown."""
        ancestors = [str(directory) for directory in PurePath(file).parents]
        search_path = [directory for directory in ancestors if self._files.list_directory(directory) is not None]
        return [path for name in _get_imported_names(code) if (path := self._find_module_file(name, search_path))]

    def _find_module_file(self, dotted_name: str, search_path: list[str]) -> str | None:
        module_path = dotted_name.replace(".", "/")
        for root in search_path:
            for suffix in (".py", "/__init__.py"):
                directory, file_name = os.path.split(f"{root}/{module_path}{suffix}")
                if file_name in (self._files.list_directory(directory) or ()):
                    return f"{directory}/{file_name}"
        return None


def _get_imported_names(code: CodeIndex) -> list[str]:
    """Return the dotted names that may be modules, without the leading dots of relative imports."""
    names = [alias.name for node in code.get_nodes(ast.Import) for alias in node.names]
    for node in code.get_nodes(ast.ImportFrom):
        if node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        else:
            names += [alias.name for alias in node.names]
    return list(dict.fromkeys(names))
