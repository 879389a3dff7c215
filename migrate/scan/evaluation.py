"""Evaluates one file as Airflow imports it: in a process of its own, with no module loaded."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping

from migrate.interpreter import MAX_STEPS, Interpreter, Modules, StepLimitExceededError
from migrate.libraries.airflow.graph import DagNode, TaskNode
from migrate.libraries.library import AirflowLibrary
from migrate.model import UNKNOWN_SUBSTRING, DagKey, ImportRoot, SourceRange, TaskKey, Unknown
from migrate.scan.arguments import strip_unknown
from migrate.scan.comments import IgnoreComments
from migrate.scan.facts import FileFacts, ModuleFacts, ReferenceCount, UnreachedSensor
from migrate.scan.files import ProjectFiles
from migrate.scan.import_path import EXTERNAL_PACKAGES, ImportPath
from migrate.scan.model_builder import ModelBuilder
from migrate.scan.task_references import count_references
from migrate.scan.unreached_sensors import find_unreached_sensors
from migrate.settings import Settings
from migrate.trees import get_location

# Airflow's safe mode imports only files that contain both words. One is enough here.
_SAFE_MODE_PATTERN = re.compile(rb"dag|airflow", re.IGNORECASE)
_RECURSION_LIMIT = 12_000  # the interpreter uses several frames for each frame of the user's code


class FileEvaluation:
    """The `facts` of one file, and the interpreter state that `Analyzer` needs to analyse its tasks.

    Evaluations share only the parsed trees in `files`, so the order in which files are evaluated has no effect.
    """

    def __init__(self, file: str, files: ProjectFiles, settings: Settings) -> None:
        self.file = file
        library = AirflowLibrary(file)
        self.state = library.state
        self._import_path = ImportPath(files, settings)
        self.modules = Modules(files, self._import_path, never_local=EXTERNAL_PACKAGES)
        self._interpreter = self.modules.import_interpreter = Interpreter(library, self.modules)
        self._files = files
        self._has_safe_mode = settings.airflow.dag_discovery_safe_mode
        self._builder = ModelBuilder(settings.airflow, IgnoreComments(files.sources))
        self.facts = self._evaluate()

    @property
    def dags(self) -> Mapping[DagKey, DagNode]:
        return self._builder.dag_nodes

    @property
    def tasks(self) -> Mapping[TaskKey, TaskNode]:
        return self._builder.task_nodes

    def _evaluate(self) -> FileFacts:
        tree = self._files.get_tree(self.file)
        if not tree or not self._may_create_dags():
            return FileFacts(python_files=frozenset([self.file]))
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        failure = self._import_file()
        self._mark_incomplete_dags()
        for task in self.state.tasks:
            task.release_invocations()
        modules = self._build_module_facts(is_complete=failure is None)
        errors = tuple(dict.fromkeys(map(strip_unknown, self.state.errors)))
        unreached_sensors: tuple[UnreachedSensor, ...] = ()
        if failure is None:
            try:
                unreached_sensors = tuple(self._find_unreached_sensors())
            except StepLimitExceededError, RecursionError:
                failure = f"evaluating a sensor in it takes more than {MAX_STEPS:,} steps"
        import_roots: frozenset[ImportRoot] = frozenset()
        if self.state.dags:
            import_roots = self._import_path.find_shown_roots(self.file, tree, self.modules.extra_roots)
        facts = FileFacts(
            modules=modules,
            failure=failure,
            errors=errors,
            unreached_sensors=unreached_sensors,
            escaped_functions=frozenset(self.state.escaped_functions),
            python_files=frozenset(self.modules.requested_files),
            data_files=frozenset(self.modules.opened_files),
            imported=_freeze_sets(self.modules.imported_names),
            importers=_freeze_sets(self.modules.importers),
            import_roots=import_roots,
        )
        self.modules.traces.clear()
        return facts

    def _may_create_dags(self) -> bool:
        if not self._has_safe_mode or self.file.endswith("/__init__.py"):  # a package may only import DAG files
            return True
        return _SAFE_MODE_PATTERN.search(self._files.sources[self.file]) is not None

    def _import_file(self) -> str | None:
        """Import the file, and return the limit that stopped the import, if one did."""
        try:
            self.modules.load(self._interpreter, self.file, _build_module_name(self.file))
        except StepLimitExceededError:
            return f"evaluating it takes more than {MAX_STEPS:,} steps"
        except RecursionError:
            return "it nests too deeply"
        return None

    def _mark_incomplete_dags(self) -> None:
        """A task without a DAG may have been added to one by code that was not evaluated."""
        first_unassigned: dict[str, TaskNode] = {}
        for task in self.state.tasks:
            if task.dag is None:
                first_unassigned.setdefault(task.entry_file, task)
                first_unassigned.setdefault(self.file, task)
        is_evaluation_partial = self.state.has_skipped_code or bool(self.state.errors)
        for dag in self.state.dags:
            unassigned = first_unassigned.get(dag.entry_file)
            if unassigned and (is_evaluation_partial or not dag.tasks):
                dag.mark_incomplete(Unknown("a task is made whose DAG is not known", unassigned.call_stack[0].location))

    def _build_module_facts(self, *, is_complete: bool) -> Mapping[str, ModuleFacts]:
        if not is_complete:
            return frozendict({self.file: ModuleFacts((), (), frozendict(), self._count_statements(self.file))})
        dags = defaultdict(list)
        for dag in self.state.dags:
            if not self._is_unregistered_copy(dag):
                dags[dag.entry_file].append(self._builder.build_dag(dag))
        sensors = defaultdict(list)
        for task in self.state.tasks:
            if task.kind == "sensor" and task.dag is None:
                sensors[task.entry_file].append(self._builder.build_sensor_without_dag(task, task.entry_file))
        link_keys = {task: key for key, task in self.tasks.items() if task.is_link}
        modules = {}
        for file in dict.fromkeys([*dags, *(task.entry_file for task in self.state.tasks), self.file]):
            references: Mapping[SourceRange, ReferenceCount] = frozendict()
            if link_keys:
                references = count_references(self.modules.traces[file], link_keys)
            modules[file] = ModuleFacts(
                tuple(dags[file]), tuple(sensors[file]), references, self._count_statements(file)
            )
        return frozendict(modules)

    def _is_unregistered_copy(self, dag: DagNode) -> bool:
        """An import gives `DAG(__name__)` a second id, which Airflow registers only through `with` or the importer."""
        scope = self.modules.scopes.get(dag.entry_file)
        if dag.entry_file == self.file or scope is None or dag.get_argument("dag_id") != scope.variables["__name__"]:
            return False
        if any(task.in_context for task in dag.tasks.values()):
            return False
        names = self.modules.imported_names.get(dag.entry_file, set())
        return "*" not in names and not any(dag.is_represented_by(scope.variables.get(name)) for name in names)

    def _count_statements(self, module_file: str) -> Mapping[SourceRange, int]:
        counts = {}
        for file, statement_counts in self.modules.traces[module_file].statement_counts.items():
            for statement, count in statement_counts.items():
                counts[get_location(statement, file)] = count
        return frozendict(counts)

    def _find_unreached_sensors(self) -> Iterator[UnreachedSensor]:
        reached = {call.location for task in self.tasks.values() if task.is_link for call in task.call_stack}
        self._interpreter.remaining_steps = MAX_STEPS
        for sensor in find_unreached_sensors(self.state, self._interpreter, self.file, reached):
            task = self._builder.build_sensor_without_dag(sensor.task, self.file)
            yield UnreachedSensor(task, sensor.enclosing_functions, sensor.unreferenced_helper)


def _build_module_name(file: str) -> Unknown:
    """Return the `__name__` of the DAG file `file`, in which Airflow includes a hash of the deployed path."""
    stem = os.path.basename(file).removesuffix(".py")
    name = f"unusual_prefix_{UNKNOWN_SUBSTRING}_{re.sub(r'[.-]', UNKNOWN_SUBSTRING, stem)}"
    return Unknown("`__name__` depends on the deployed path of the file", SourceRange(file, 1), name)


def _freeze_sets(sets: Mapping[str, set[str]]) -> Mapping[str, frozenset[str]]:
    return frozendict({key: frozenset(values) for key, values in sets.items()})
