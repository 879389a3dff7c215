"""Where the runtime module must be, and under which name, for a DAG file to import it."""

import keyword
import os
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

from migrate.errors import MigrateError
from migrate.model import Dag, ImportRoot, Project
from migrate.model.plan import RuntimeModule
from migrate.runtime import MODULE_NAME
from migrate.settings import Settings
lazy from migrate.settings.deployment.mounts import DagsMount, find_dags_mounts

_MODULE_IMPORT = re.compile(rf"(?m)^from ((?:\w+\.)*{MODULE_NAME}) import ".encode())


class ModuleLocation(NamedTuple):
    module: RuntimeModule
    root: ImportRoot  # through which `module` is imported
    unknown_cause: str | None = None  # why `root` is only a guess


class ModuleLocator:
    """Uses, in this order, `runtime-module`, an existing copy, the DAG files' imports and the directory layout."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self._project = project
        self._settings = settings

    def get_dags_directory(self, dag: Dag) -> str:
        """Return the named DAG directory of `dag`, or else the deepest directory with PATH and all DAG files."""
        return self._settings.get_named_dags_directory(self._get_loaded_file(dag)) or self._common_directory

    def locate_module(self, dag: Dag, producers: Iterable[Dag] = ()) -> ModuleLocation:
        """Return the location for `dag`, which runs in one deployment with `producers`."""
        directory = self.get_dags_directory(dag)
        roots = self._find_roots(dag)
        if self._settings.runtime_module:
            return self._locate_stated_module(self._settings.runtime_module, directory, roots)
        if directory in self._existing_locations:
            return self._existing_locations[directory]

        is_named = self._settings.get_named_dags_directory(self._get_loaded_file(dag)) is not None
        for root in roots:
            # Airflow adds no subdirectory of the DAG directory, so an import through one may be failing today.
            if root.role == "primary" and (not is_named or _contains(root.directory, directory)):
                return self._build_location(root, directory if is_named else self._deepest_directory)
        location = self._build_location(ImportRoot(directory), directory)
        if roots:
            return location._replace(unknown_cause=f"imports suggest {self._describe_root(roots[0])}")
        if mounts := self._find_mounts(dag):
            return self._locate_by_mounts(mounts, location, is_named=is_named)
        if is_named:
            return location._replace(unknown_cause=self._describe_foreign_producer(directory, producers))
        location = self._locate_by_layout(dag, producers)
        return location._replace(unknown_cause=location.unknown_cause or self._describe_added_root(dag, location.root))

    def _find_mounts(self, dag: Dag) -> list[DagsMount]:
        if self._settings.dags_directory:
            return []
        return [mount for mount in self._mounts if _contains(mount.directory, self._get_loaded_file(dag))]

    @cached_property
    def _mounts(self) -> list[DagsMount]:
        return find_dags_mounts(Path(self._settings.boundary), Path(self._project.root))

    def _locate_by_mounts(self, mounts: list[DagsMount], default: ModuleLocation, *, is_named: bool) -> ModuleLocation:
        """A mount may be for development only, so it makes the location unknown where it contradicts a name."""
        conflicts = [mount for mount in mounts if mount.subdirectory or mount.directory != default.root.directory]
        if len(conflicts) < len(mounts):  # one mount confirms `default`, which another Compose file cannot refute
            conflicts = [mount for mount in conflicts if not mount.is_from_compose]
        if not conflicts:
            return default
        mount = conflicts[0]
        if not is_named and {(other.directory, other.subdirectory) for other in mounts} == {(mount.directory, "")}:
            return self._build_location(ImportRoot(mount.directory), mount.directory)
        file = os.path.relpath(mount.file, self._settings.boundary)
        target = os.path.join("dags", mount.subdirectory, "")
        return default._replace(unknown_cause=f"{file} deploys {self._format_directory(mount.directory)} as {target}")

    def _find_roots(self, dag: Dag) -> list[ImportRoot]:
        """Return the shown roots that contain `dag`: the most used first, then the deepest."""
        file = self._get_loaded_file(dag)
        named_directory = self._settings.get_named_dags_directory(file)
        counts = self._root_counts[named_directory is not None]
        paths = [file, named_directory] if named_directory else [file]
        ancestors = {str(ancestor) for path in paths for ancestor in (path, *PurePath(path).parents)}
        roots = [root for root in counts if root.directory in ancestors and root.role in ("primary", "possible")]
        if self._settings.dags_directory:  # it is on `sys.path`, whatever else is
            roots = [root for root in roots if root.package and root.role == "primary"]
        return sorted(roots, key=lambda root: (-counts[root], -len(root.directory), root))

    @cached_property
    def _root_counts(self) -> dict[bool, Counter[ImportRoot]]:
        """The number of DAG files that show each root, by whether the files are in a named DAG directory."""
        counts: dict[bool, Counter[ImportRoot]] = {False: Counter(), True: Counter()}
        for file, roots in self._project.import_roots.items():
            if file not in self._project.skipped_files:
                counts[self._settings.get_named_dags_directory(file) is not None].update(roots)
        return counts

    def _build_location(self, root: ImportRoot, dags_directory: str) -> ModuleLocation:
        """Prefer `dags_directory`, since a deployment may hold nothing else of `root`."""
        linked_paths = [link.path for link in self._settings.dags_links if link.target == dags_directory]
        directory = root.directory
        packages: tuple[str, ...] = ()
        for path in (dags_directory, *linked_paths):
            if root.directory != dags_directory and _contains(root.directory, path):
                components = PurePath(path).relative_to(root.directory).parts
                if all(name.isidentifier() and not keyword.iskeyword(name) for name in components):
                    directory, packages = dags_directory, components
        import_name = ".".join(filter(None, [root.package, *packages, MODULE_NAME]))
        return ModuleLocation(RuntimeModule(f"{directory}/{MODULE_NAME}.py", import_name), root)

    def _locate_stated_module(self, import_name: str, dags_directory: str, roots: list[ImportRoot]) -> ModuleLocation:
        """Find the directory of the package in `import_name`. Its leading names may exist only in the deployment."""
        packages = import_name.split(".")[:-1]
        search_roots = [root for root in roots if root.role == "primary"]
        directories = self._settings.get_import_roots(f"{dags_directory}/{MODULE_NAME}.py")
        search_roots += map(ImportRoot, [dags_directory, *directories])
        for count in range(1, len(packages)):
            package = ".".join(packages[:count])
            search_roots += [ImportRoot(directory, package) for directory in (dags_directory, self._settings.boundary)]
        if not any(root.role == "primary" and not root.package for root in roots):
            possible_roots = [root._replace(role="primary") for root in roots]
            search_roots += [*possible_roots, ImportRoot(dags_directory, ".".join(packages))]

        for root in search_roots:
            prefix = root.package.split(".") if root.package else []
            directory = os.path.join(root.directory, *packages[len(prefix) :])
            if packages[: len(prefix)] == prefix and os.path.isdir(directory):
                return ModuleLocation(RuntimeModule(f"{directory}/{MODULE_NAME}.py", import_name), root)
        raise MigrateError(
            f"`runtime-module` is {import_name!r}, but no directory is the package {'.'.join(packages)}."
        )

    @cached_property
    def _existing_locations(self) -> dict[str, ModuleLocation]:
        """By DAG directory, the copy of the module that a converted DAG imports."""
        locations: dict[str, ModuleLocation] = {}
        for dag in self._project.dags:
            match = dag.kept_dates and _MODULE_IMPORT.search(self._project.sources[dag.entry_file])
            if not match or self.get_dags_directory(dag) in locations:
                continue
            for directory in PurePath(dag.entry_file).parents:
                file = f"{directory}/{MODULE_NAME}.py"
                if directory.is_relative_to(self._settings.boundary) and os.path.isfile(file):
                    module = RuntimeModule(file, match[1].decode())
                    locations[self.get_dags_directory(dag)] = ModuleLocation(module, _find_module_root(module))
                    break
        return locations

    def _describe_foreign_producer(self, dags_directory: str, producers: Iterable[Dag]) -> str | None:
        for producer in producers:
            if self.get_dags_directory(producer) != dags_directory:
                return f"{producer.name} is outside {self._format_directory(dags_directory)}"
        return None

    def _describe_added_root(self, dag: Dag, root: ImportRoot) -> str | None:
        """Return a cause if other DAG files put `root` on `sys.path`, and the file of `dag` does not."""
        added_root = root._replace(role="added")
        if added_root in self._project.import_roots.get(dag.entry_file, ()):
            return None  # the module is imported after that statement
        if not self._root_counts[False][added_root]:
            return None
        return f"other DAG files add {self._format_directory(root.directory)} to `sys.path`, and this one does not"

    def _locate_by_layout(self, dag: Dag, producers: Iterable[Dag]) -> ModuleLocation:
        """Locate the module of a project that has no named DAG directory and no imports of its own modules."""
        directory = self._common_directory
        deepest_directory = self._deepest_directory
        if not _has_ignore_file(directory) and _has_ignore_file(deepest_directory):
            return self._build_location(ImportRoot(deepest_directory), deepest_directory)
        location = self._build_location(ImportRoot(directory), directory)
        linked_directories = [os.path.dirname(self._get_loaded_file(other)) for other in (dag, *producers)]
        linked_directory = os.path.commonpath(linked_directories)
        is_path_argument = deepest_directory == self._settings.path != self._settings.boundary
        if is_path_argument or directory in (linked_directory, *self._entry_directories) or _has_ignore_file(directory):
            return location
        cause = f"the DAG directory may be {self._format_directory(linked_directory)} or a parent of it"
        return location._replace(unknown_cause=cause)

    def _get_loaded_file(self, dag: Dag) -> str:
        """Return the entry file of `dag`, or a scanned file that imports it if it is outside the scan."""
        candidates = [dag.entry_file, *sorted(self._project.importers.get(dag.entry_file, ()))]
        return next((file for file in candidates if _contains(self._project.root, file)), dag.entry_file)

    @cached_property
    def _entry_directories(self) -> set[str]:
        dags = [dag for dag in self._project.dags if dag.entry_file not in self._project.skipped_files]
        directories = {os.path.dirname(self._get_loaded_file(dag)) for dag in dags}
        test_directories = tuple(f"{self._project.root}/{name}/" for name in ("test", "tests"))
        return {directory for directory in directories if not f"{directory}/".startswith(test_directories)}

    @cached_property
    def _deepest_directory(self) -> str:
        return os.path.commonpath(self._entry_directories or [self._project.root])

    @cached_property
    def _common_directory(self) -> str:
        path = self._settings.path
        return os.path.commonpath([self._deepest_directory, path if os.path.isdir(path) else os.path.dirname(path)])

    def _describe_root(self, root: ImportRoot) -> str:
        if root.package:
            return f"that {self._format_directory(root.directory)} is deployed as the package {root.package}"
        return f"that {self._format_directory(root.directory)} is on the import path"

    def _format_directory(self, directory: str) -> str:
        if directory == self._settings.boundary:
            return "the project's root"
        return f"{os.path.relpath(directory, self._settings.boundary)}/"


def _find_module_root(module: RuntimeModule) -> ImportRoot:
    directory = os.path.dirname(module.file)
    packages = module.import_name.split(".")[:-1]
    while packages and packages[-1] == os.path.basename(directory):
        directory = os.path.dirname(directory)
        packages.pop()
    return ImportRoot(directory, ".".join(packages))


def _contains(directory: str, path: str) -> bool:
    return path == directory or path.startswith(os.path.join(directory, ""))


def _has_ignore_file(directory: str) -> bool:
    return os.path.isfile(f"{directory}/.airflowignore")
