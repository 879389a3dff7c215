"""What the import statements of a DAG file show about `sys.path` in its deployment."""

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from migrate.model import ImportRoot
from migrate.scan.files import ProjectFiles
from migrate.settings import Settings
from migrate.trees import find_path_changes

EXTERNAL_PACKAGES = frozenset({"airflow"})
_PATH_MODIFICATIONS = (b"sys.path", b"addsitedir", b"from sys import path")
_ASTRO_PACKAGE = "include"  # Astro adds its parent to `sys.path`, and still loads DAGs from `dags`


class ImportPath:
    def __init__(self, files: ProjectFiles, settings: Settings) -> None:
        self._files = files
        self._settings = settings
        self._roots_by_importer: dict[str, list[str]] = {}

    def get_roots(self, importer: str) -> list[str]:
        if importer not in self._roots_by_importer:
            self._roots_by_importer[importer] = self._settings.get_import_roots(importer)
        return self._roots_by_importer[importer]

    def get_canonical_path(self, path: str) -> str:
        """Return the path under which the scan lists `path`, which differs for a link that leads into the scan."""
        for link in self._settings.dags_links:
            if path == link.path and link.target.startswith(os.path.join(self._settings.scan_root, "")):
                return link.target
        return path

    def find_package(self, importer: str, module_name: str, names: Sequence[str]) -> ImportRoot | None:
        """Return the directory that a deployment mounts as a leading part of `module_name`, which no root contains.

        `names` are those of a `from` import. A checkout that is deployed as `dags/shop` imports `shop.settings`.
        """
        components = module_name.split(".")
        dags_directory = self._settings.get_named_dags_directory(importer) or self._settings.scan_root
        for directory in dict.fromkeys([dags_directory, self._settings.boundary]):
            for count in range(1, len(components) + 1):
                package, remainder = ".".join(components[:count]), components[count:]
                if self._is_named_as_package(directory, package):
                    if self._find_imported_file(directory, remainder, names):
                        return ImportRoot(directory, package)
                    continue
                file = self._find_module_file(directory, remainder)
                if file and file != importer and self._defines_names(file, names):
                    is_package = "__init__.py" in (self._files.list_directory(directory) or ())
                    return ImportRoot(directory, package, "primary" if is_package else "possible")
        return None

    def find_shown_roots(self, file: str, tree: ast.Module, added_directories: Sequence[str]) -> frozenset[ImportRoot]:
        """Return the roots without which an unconditional import of the DAG file `file` would fail.

        If it changes `sys.path`, return the project's directories among `added_directories`, which its evaluation
        added. If there are none, the path is unknown or is that of the deployment, and the later imports show it.
        """
        if not self._modifies_path(file):
            return self._find_import_roots(file, tree.body)
        change_indexes = find_path_changes(tree.body)
        if not change_indexes:
            return frozenset()
        directories = [path for path in added_directories if PurePath(path).is_relative_to(self._settings.boundary)]
        if not directories:
            roots = self._find_import_roots(file, tree.body[change_indexes[0] :])
            directories = [root.directory for root in roots if not root.package]
        return frozenset(ImportRoot(directory, role="added") for directory in directories)

    def _find_import_roots(self, file: str, statements: Sequence[ast.stmt]) -> frozenset[ImportRoot]:
        roots = set()
        for module_name, names in _iterate_absolute_imports(statements):
            if module_name.partition(".")[0] in EXTERNAL_PACKAGES | sys.stdlib_module_names:
                continue
            for directory in self.get_roots(file):
                imported_file = self._find_imported_file(directory, module_name.split("."), names)
                if imported_file and imported_file != file:
                    roots.add(self._classify_root(directory, file, imported_file))
                    if self._modifies_path(imported_file):
                        return frozenset(roots)
                    break
            else:
                if root := self.find_package(file, module_name, names):
                    roots.add(root)
        return frozenset(roots)

    def _classify_root(self, directory: str, importer: str, imported_file: str) -> ImportRoot:
        dags_directory = self._settings.get_named_dags_directory(importer)
        if dags_directory is None or imported_file.startswith(f"{dags_directory}/"):
            return ImportRoot(directory)
        is_ignore_file_inside = self._has_ignore_file(dags_directory) and not self._has_ignore_file(directory)
        if is_ignore_file_inside or imported_file.startswith(f"{directory}/{_ASTRO_PACKAGE}/"):
            return ImportRoot(directory, role="additional")
        return ImportRoot(directory)

    def _has_ignore_file(self, directory: str) -> bool:
        return ".airflowignore" in (self._files.list_directory(directory) or ())

    def _modifies_path(self, file: str) -> bool:
        source = self._files.get_source(file) or b""
        return any(text in source for text in _PATH_MODIFICATIONS)

    def _is_named_as_package(self, directory: str, package: str) -> bool:
        if (self._settings.runtime_module or "").startswith(f"{package}."):
            return True
        return package.rpartition(".")[2] == os.path.basename(directory).replace("-", "_")

    def _find_imported_file(self, directory: str, components: Sequence[str], names: Sequence[str]) -> str | None:
        """Return the module `components`, or a submodule in `names`. A directory of other files is no evidence."""
        for candidate in (components, *([*components, name] for name in names)):
            if file := self._find_module_file(directory, candidate):
                return file
        return None

    def _find_module_file(self, directory: str, components: Sequence[str]) -> str | None:
        if not components:
            return None
        *packages, name = components
        for package in packages:
            if package not in (self._files.list_directory(directory) or ()):
                return None
            directory = self.get_canonical_path(f"{directory}/{package}")
        entries = self._files.list_directory(directory) or ()
        if name in entries and "__init__.py" in (self._files.list_directory(f"{directory}/{name}") or ()):
            return f"{directory}/{name}/__init__.py"
        if f"{name}.py" in entries:
            return f"{directory}/{name}.py"
        return None

    def _defines_names(self, file: str, names: Sequence[str]) -> bool:
        tree = self._files.get_tree(file) if names else None
        return tree is not None and set(names) <= set(_iterate_defined_names(tree))


def _iterate_absolute_imports(statements: Sequence[ast.stmt]) -> Iterator[tuple[str, list[str]]]:
    for statement in statements:
        match statement:
            case ast.Import(names=aliases):
                for alias in aliases:
                    yield alias.name, []
            case ast.ImportFrom(module=str(module_name), names=aliases, level=0):
                yield module_name, [alias.name for alias in aliases]


def _iterate_defined_names(tree: ast.Module) -> Iterator[str]:
    """Yield the top-level names that are not imported, since a wrapper imports the same names as its library has."""
    for statement in tree.body:
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
                yield name
            case ast.Assign(targets=targets):
                yield from (target.id for target in targets if isinstance(target, ast.Name))
