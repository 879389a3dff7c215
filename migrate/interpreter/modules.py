"""The project's modules. Each is located as Python would, and evaluated once, when a name from it is first read."""

import ast
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from migrate.interpreter.containers import replace_contents
from migrate.interpreter.core import Files, Interpreter, Object
from migrate.interpreter.frames import Frame, Scope, Trace
from migrate.interpreter.values import MISSING, DeferredImport, Value
from migrate.model import ImportRoot, Unknown

_UNNAMED_PACKAGE = "package"  # the name of the module in `from . import x`


class SearchPath(Protocol):
    """Where absolute imports are searched."""

    def get_roots(self, importer: str, /) -> Sequence[str]:
        """Return the `sys.path` of the file `importer`."""

    def get_canonical_path(self, path: str, /) -> str:
        """Return the one path that represents a file or directory with several."""

    def find_package(self, importer: str, module_name: str, names: Sequence[str], /) -> ImportRoot | None:
        """Return the directory that is mounted as a leading part of `module_name`, which no root contains."""


class _Snapshot(NamedTuple):
    container: Value
    contents: Value


@dataclass(eq=False, repr=False)
class Module(Object):
    modules: Modules
    file: str  # for a package, the path of its `__init__.py`, even if that file does not exist
    name: str
    _submodules: dict[str, Module | None] = field(default_factory=dict)

    @property
    def is_package(self) -> bool:
        return self.file.endswith("__init__.py")

    def find_submodule(self, name: str) -> Module | None:
        if name not in self._submodules and self.is_package:
            self._submodules[name] = self.modules.find_module(os.path.dirname(self.file), name, f"{self.name}.{name}")
        return self._submodules.get(name)

    def load(self, interpreter: Interpreter) -> Scope:
        return self.modules.load(interpreter, self.file, self.name)

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        scope = self.modules.load(interpreter, self.file, self.name)
        value = scope.variables.get(name, MISSING)
        # In a package's `__init__.py`, `from . import name` refers to the submodule.
        if value is MISSING or (type(value) is DeferredImport and value.module is self and self.is_package):
            value = self.find_submodule(name) or MISSING
        if value is MISSING and scope.wildcard_module:
            return interpreter.library.resolve(f"{scope.wildcard_module}.{name}")
        self.modules.imported_names[self.file].add(name)
        if type(value) is DeferredImport:
            return resolve_deferred_import(interpreter, value)
        return value

    def set_attribute(self, interpreter: Interpreter, name: str, value: Value) -> None:
        variables = self.load(interpreter).variables
        variables[name] = interpreter.merge_write(variables, variables.get(name, MISSING), value)


def resolve_deferred_import(interpreter: Interpreter, deferred: DeferredImport) -> Value:
    """Return the imported value. A name that its module lacks, or that is imported in a cycle, counts as external."""
    if not deferred.is_resolving:
        deferred.is_resolving = True
        try:
            value = deferred.module.get_attribute(interpreter, deferred.name)
        finally:
            deferred.is_resolving = False
        if value is not MISSING:
            return value
    return interpreter.library.resolve(f"{deferred.module.name}.{deferred.name}")


class Modules:
    """The modules of one simulated process, which imports one DAG file.

    The packages in `never_local`, like the standard library, are external even if the project has a module of the same
    name.
    """

    def __init__(self, files: Files, search_path: SearchPath, never_local: frozenset[str]) -> None:
        self.files = files
        self.import_interpreter: Interpreter | None = (
            None  # if set, it evaluates every module, whichever interpreter imports it
        )
        self.import_stack: list[str] = []  # the stack of files whose import is in progress
        self.scopes: dict[str, Scope] = {}  # by file, in the order in which the imports completed
        self.traces: dict[str, Trace] = {}  # by file
        self.imported_names: dict[str, set[str]] = defaultdict(
            set
        )  # by file, the names that other modules read from it
        self.importers: dict[str, set[str]] = {}  # by file, the files that import it
        self.extra_roots: list[str] = []  # the directories that the evaluated code added to `sys.path`
        self.requested_files: set[str] = set()  # the Python files that an import tried to read
        self.opened_files: set[str] = set()  # the data files that the evaluated code read
        self._search_path = search_path
        self._mounted_packages: dict[str, Module] = {}  # by dotted name, the results of `SearchPath.find_package`
        # Set when an import after that of the DAG file changes other modules, or reads a task's changes to them.
        self.has_leaked_state = False
        self._watched_ids: set[int] = set()  # the state of the loaded modules, from the first such import on
        self._external_packages = never_local | sys.stdlib_module_names
        self._started_scopes: dict[str, Scope] = {}  # by file, including imports in progress
        self._modules_by_file: dict[str, Module] = {}
        self._snapshots: dict[int, _Snapshot] | None = None  # by container id, inside `restore_state_on_exit`

    def resolve_import(self, interpreter: Interpreter, name: str, level: int = 0, names: Sequence[str] = ()) -> Value:
        """Return the module `name` as imported by the current file, which takes `names` from it.

        `level` counts the dots of a relative import.
        """
        importer = interpreter.frame.file
        if level:
            module = self._find_relative_module(importer, name, level)
        else:
            module = self._find_absolute_module(importer, name, names)
        if module is None:
            return interpreter.library.resolve(name or _UNNAMED_PACKAGE)
        for imported in (module, *filter(None, map(module.find_submodule, names))):
            self.importers.setdefault(imported.file, set()).add(importer)
        return module

    def _find_relative_module(self, importer: str, name: str, level: int) -> Module | None:
        directory = os.path.normpath(importer + "/.." * level)
        if not name:
            return self._get_module(f"{directory}/__init__.py", _UNNAMED_PACKAGE)
        return self._find_dotted_module(directory, name)

    def _find_absolute_module(self, importer: str, name: str, names: Sequence[str]) -> Module | None:
        if name.partition(".")[0] in self._external_packages:
            return None
        namespace_package = None
        for root in (*self.extra_roots, *self._search_path.get_roots(importer)):
            module = self._find_dotted_module(root, name)
            if module and not self._is_namespace_package(module):
                return module
            namespace_package = namespace_package or module  # as in Python, a module in a later root wins
        return namespace_package or self._find_mounted_module(importer, name, names)

    def _find_mounted_module(self, importer: str, name: str, names: Sequence[str]) -> Module | None:
        root = self._search_path.find_package(importer, name, names)
        if root and root.role != "possible":
            self._mounted_packages[root.package] = self._get_module(f"{root.directory}/__init__.py", root.package)
        for package_name, package in self._mounted_packages.items():
            if f"{name}.".startswith(f"{package_name}."):
                return _find_descendant(package, name.removeprefix(package_name).split(".")[1:])
        return None

    def _is_namespace_package(self, module: Module) -> bool:
        directory, file_name = os.path.split(module.file)
        return module.is_package and file_name not in (self.files.list_directory(directory) or ())

    def _find_dotted_module(self, directory: str, dotted_name: str) -> Module | None:
        top_level_name, *submodule_names = dotted_name.split(".")
        return _find_descendant(self.find_module(directory, top_level_name, top_level_name), submodule_names)

    def find_module(self, directory: str, name: str, qualified_name: str) -> Module | None:
        """Return the regular package, module or namespace package `name` in `directory`, in that order of priority."""
        entries = self.files.list_directory(directory) or ()
        package_entries = self.files.list_directory(f"{directory}/{name}") if name in entries else None
        is_regular_package = package_entries is not None and "__init__.py" in package_entries
        if f"{name}.py" in entries and not is_regular_package:
            return self._get_module(self._search_path.get_canonical_path(f"{directory}/{name}.py"), qualified_name)
        if package_entries is None:
            return None
        package_directory = self._search_path.get_canonical_path(f"{directory}/{name}")
        return self._get_module(f"{package_directory}/__init__.py", qualified_name)

    def _get_module(self, file: str, name: str) -> Module:
        if file not in self._modules_by_file:
            self._modules_by_file[file] = Module(self, file, name)
        return self._modules_by_file[file]

    def load(self, interpreter: Interpreter, file: str, name: str | Unknown) -> Scope:
        """Return the global scope of `file`. The first call evaluates the file, with `name` as its `__name__`."""
        if scope := self._started_scopes.get(file):
            return scope
        scope = Scope(file, variables={"__file__": file, "__name__": name, "__doc__": None})
        self._started_scopes[file] = scope
        self.requested_files.add(file)
        tree = self.files.get_tree(file)
        if tree is None:
            return scope
        scope.variables["__doc__"] = ast.get_docstring(tree, clean=False)
        interpreter = self.import_interpreter or interpreter
        trace = self.traces[file] = Trace()
        if not self.import_stack:
            self._watch_loaded_modules()
        outer_snapshots = self._snapshots
        self._snapshots = None  # the module outlives `restore_state_on_exit`
        self.import_stack.append(file)
        try:
            with _enter_module(interpreter, scope, trace), interpreter.library.enter_import(interpreter):
                interpreter.run(tree.body)
        except BaseException:
            del self._started_scopes[file]
            raise
        finally:
            self.import_stack.pop()
            self._snapshots = outer_snapshots
        self.scopes[file] = scope
        if self._watched_ids:
            self._watch_module(scope)
        return scope

    def _watch_loaded_modules(self) -> None:
        self._watched_ids = set()
        for scope in self.scopes.values():
            self._watch_module(scope)
        if self._snapshots and not self._watched_ids.isdisjoint(self._snapshots):
            self.has_leaked_state = True

    def _watch_module(self, scope: Scope) -> None:
        self._watched_ids.update(map(id, (scope.variables, *scope.variables.values())))

    def read_file(self, file: str) -> bytes | None:
        content = self.files.read_file(file)
        if content is not None:
            self.opened_files.add(file)
        return content

    def record_mutation(self, container: Value) -> None:
        """Save the contents of `container` before its first mutation inside `restore_state_on_exit`."""
        if self.import_stack and id(container) in self._watched_ids:
            self.has_leaked_state = True
        if self._snapshots is not None and id(container) not in self._snapshots:
            self._snapshots[id(container)] = _Snapshot(container, container.copy())

    @contextmanager
    def restore_state_on_exit(self) -> Iterator[None]:
        """Undo the mutations of containers and of `sys.path` on exit, because each task runs in its own process.

        A module that is first imported inside stays loaded, with the effects of its import: see `has_leaked_state`.
        """
        outer_snapshots = self._snapshots
        snapshots: dict[int, _Snapshot] = {}
        self._snapshots = snapshots
        extra_roots = self.extra_roots.copy()
        try:
            yield
        finally:
            self.extra_roots = extra_roots
            self._snapshots = outer_snapshots
            for snapshot in snapshots.values():
                replace_contents(snapshot.container, snapshot.contents)


def _find_descendant(module: Module | None, submodule_names: Sequence[str]) -> Module | None:
    for name in submodule_names:
        if module is None:
            return None
        module = module.find_submodule(name)
    return module


@contextmanager
def _enter_module(interpreter: Interpreter, scope: Scope, trace: Trace) -> Iterator[None]:
    """Run at the top level of `scope`, isolated from the condition and errors of the code that triggered the import."""
    outer_frame = interpreter.frame
    outer_condition = interpreter.condition
    outer_exits = interpreter.possible_exits
    outer_error_count = interpreter.possible_error_count
    outer_trace = interpreter.trace
    interpreter.frame = Frame(scope.file, scope)
    interpreter.condition = None
    interpreter.possible_exits = set()
    interpreter.trace = trace
    try:
        yield
    finally:
        interpreter.frame = outer_frame
        interpreter.condition = outer_condition
        interpreter.possible_exits = outer_exits
        interpreter.possible_error_count = outer_error_count
        interpreter.trace = outer_trace
