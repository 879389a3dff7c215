"""Runs source code in the interpreter, without Airflow or a file system."""

import ast
import textwrap
from pathlib import PurePosixPath
from typing import NamedTuple

from migrate.interpreter import Interpreter, Library, Modules, Value, load_name

ROOT = "/project"


class MemoryFiles:
    def __init__(self, texts):
        self.contents = {f"{ROOT}/{name}": text.encode() for name, text in texts.items()}

    def read_file(self, file):
        return self.contents.get(file)

    get_source = read_file

    def get_tree(self, file):
        return ast.parse(self.contents[file]) if file in self.contents else None

    def list_directory(self, directory):
        paths = [path for path in map(PurePosixPath, self.contents) if PurePosixPath(directory) in path.parents]
        return sorted({path.relative_to(directory).parts[0] for path in paths}) or None


class SingleRoot:
    def get_roots(self, importer):
        return [ROOT]

    def get_canonical_path(self, path):
        return path

    def find_package(self, importer, module_name, names):
        return None


class RecordingLibrary(Library):
    def __init__(self):
        self.escaped_values = []
        self.skipped_causes = []
        self.error_causes = []

    def call_unknown(self, interpreter, callee, call):
        self.escaped_values += [*call.args, *call.kwargs.values()]
        return super().call_unknown(interpreter, callee, call)

    def record_skipped_code(self, interpreter, cause):
        self.skipped_causes.append(cause.cause)

    def record_error(self, cause):
        self.error_causes.append(cause.cause)


class Result(NamedTuple):
    value: Value
    library: RecordingLibrary


def assign_last_line(code):
    *statements, expression = textwrap.dedent(code).strip().split("\n")
    return "\n".join([*statements, f"result = {expression}"])


def interpret(code, files=None, library=None):
    """Interpret `code`, whose last line is an expression, and return the value of that expression."""
    library = library or RecordingLibrary()
    project_files = MemoryFiles({"main.py": assign_last_line(code), **(files or {})})
    modules = Modules(project_files, SingleRoot(), never_local=frozenset())
    interpreter = Interpreter(library, modules)
    scope = modules.load(interpreter, f"{ROOT}/main.py", "main")
    return Result(load_name(interpreter, scope, "result"), library)


def assert_matches_python(code):
    namespace = {}
    exec(assign_last_line(code), namespace)
    result = interpret(code)
    assert result.value == namespace["result"]
    assert result.library.error_causes == []
    assert result.library.skipped_causes == []
