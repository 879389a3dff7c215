"""The second query after a scan: what tasks do at run time. Most tasks are never asked about, so it is lazy."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache, cached_property

from migrate.interpreter import Value
from migrate.libraries.airflow.graph import TaskNode
from migrate.model import (
    Access,
    AccessAnalysis,
    AccessUse,
    Call,
    Dag,
    DagKey,
    DateAnalysis,
    DateFunction,
    DateRead,
    DateResolver,
    InputFunction,
    Lookup,
    Project,
    SourceRange,
    SqlQuery,
    Task,
    TaskKey,
    Unknown,
)
from migrate.scan.date_functions import evaluate_date_function
from migrate.scan.evaluation import FileEvaluation
from migrate.scan.files import ProjectFiles
from migrate.scan.kept_dates import get_input_function
from migrate.scan.lookups import find_lookups
from migrate.scan.registration import is_registered
from migrate.scan.task_analysis.analysis import TaskAnalysis
from migrate.scan.task_analysis.caches import FileCache, ProjectCache
from migrate.scan.task_analysis.definition import CALLBACK_OPERATOR, POLICY_OPERATOR, TaskDefinition
from migrate.scan.task_analysis.limits import LimitRecorder
from migrate.settings import Settings
lazy from migrate.scan.task_analysis.data.sql_parser import get_table_use
lazy from migrate.scan.task_analysis.dates.policies import analyze_policy, load_policy

_DAG_CALLBACKS = ("on_success_callback", "on_failure_callback", "sla_miss_callback")


class Analyzer:
    """Answers questions about the tasks of `project`, with plain data.

    A file that is missing from `evaluations` is evaluated again on first use, so a `Project` alone is sufficient.
    """

    def __init__(self, project: Project, settings: Settings, evaluations: Iterable[FileEvaluation] = ()) -> None:
        self._project = project
        self._settings = settings
        self._evaluations = {evaluation.file: evaluation for evaluation in evaluations}
        self._files = ProjectFiles(settings.boundary, project.sources)
        self._task_analyses: dict[TaskKey, TaskAnalysis] = {}
        self._callback_analyses: dict[DagKey, TaskAnalysis] = {}
        self._date_resolvers: dict[DateFunction | InputFunction, DateResolver] = {}
        self._project_cache = ProjectCache(self._files, settings.boundary)
        self._file_caches: dict[str, FileCache] = {}

    def analyze_dates(self, task: Task) -> DateAnalysis:
        """Return the dates that `task` and its callbacks read, and the first limit that the analysis reached."""
        return self._get_task_analysis(task).dates

    def get_date_reads(self, task: Task) -> tuple[DateRead, ...]:
        return self.analyze_dates(task).reads

    def analyze_callback_dates(self, dag: Dag) -> DateAnalysis:
        """Return the dates that the DAG-level callbacks and the deadline of `dag` read, and the first limit."""
        return self._get_callback_analysis(dag).dates

    @cached_property
    def policy_dates(self) -> DateAnalysis:
        """The dates that the cluster policies may give to any task, and the first limit that was reached."""
        reads: list[DateRead] = []
        limits = LimitRecorder()
        for policy in self._project.policies:
            evaluation = self._get_evaluation(policy.location.file)
            function = load_policy(policy, evaluation.modules)
            definition = self._build_function_definition(POLICY_OPERATOR, evaluation, {}, policy.location, {})
            analysis = analyze_policy(definition, policy.hook, function)
            reads += analysis.reads
            limits.merge(analysis.incomplete)
        return DateAnalysis(tuple(dict.fromkeys(reads)), limits.incomplete)

    def get_callback_date_reads(self, dag: Dag) -> tuple[DateRead, ...]:
        return self.analyze_callback_dates(dag).reads

    def analyze_accesses(self, task: Task) -> AccessAnalysis:
        """Return the tables and paths that `task` reads and writes, and the first limit that was reached."""
        return self._get_task_analysis(task).accesses

    def get_accesses(self, task: Task) -> tuple[Access, ...]:
        return self.analyze_accesses(task).accesses

    def get_indirect_accesses(self, task: Task) -> tuple[Access, ...]:
        """Return the accesses of callbacks, and those that only the SQL parser finds. This parses every query."""
        return self._get_task_analysis(task).indirect_accesses

    def is_data_check(self, task: Task) -> bool:
        """Return whether `task` appears to read data only to test it."""
        return self._get_task_analysis(task).is_data_check

    def is_registered(self, dag: Dag) -> bool:
        """Return whether Airflow is known to register `dag` when it imports the DAG's files."""
        files = [file for file in self._get_scanned_files(dag.key) if file not in self._project.skipped_files]
        return any(is_registered(item, item.dags[dag.key]) for item in map(self._get_evaluation, files))

    def is_opaque(self, task: Task) -> bool:
        """Return whether `task` runs a program, a procedure or library code, and is not seen to read any data."""
        if task.kind in ("empty", "marker", "trigger", "latest-only"):
            return False
        return self._get_task_analysis(task).is_opaque

    def find_unknown_code(self, task: Task) -> Unknown | None:
        """Return the first operator, package or module that `task` runs and that the scan cannot read."""
        return self._get_task_analysis(task).unknown_code

    def may_skip(self, task: Task) -> bool:
        """Return whether the code of `task` can end it as skipped."""
        return self._get_task_analysis(task).may_skip

    def find_task_id_reference(self, task: Task, task_id: str) -> SourceRange | None:
        """Return where the templates or the code of `task` contain `task_id`."""
        return self._get_task_analysis(task).find_task_id_reference(task_id)

    def get_date_resolver(self, function: DateFunction | InputFunction) -> DateResolver:
        """Return a callable that evaluates `function`. Equal arguments give the same object, which can key a cache."""
        if function not in self._date_resolvers:
            evaluation, value = self._find_date_function(function)

            @cache
            def resolve_dates(logical_date: datetime) -> tuple[datetime, ...] | Unknown:
                return evaluate_date_function(value, evaluation.modules, logical_date)

            self._date_resolvers[function] = resolve_dates
        return self._date_resolvers[function]

    def get_variables(self, call: Call) -> Mapping[str, str]:
        """Return the expressions that are valid at `call` and can differ between its executions, with their values."""
        if call.execution is None:
            return {}
        return self._get_evaluation(call.execution.scanned_file).state.calls.get_variables(call.execution)

    def find_lookups(self) -> Iterator[Lookup]:
        """Yield the code that finds the runs of a DAG other than by a scanned sensor. This reads every data file."""
        return find_lookups(self._project, self._project_cache.file_index, self._get_analysis)

    def _find_date_function(self, function: DateFunction | InputFunction) -> tuple[FileEvaluation, Value]:
        if isinstance(function, DateFunction):
            evaluation, task = self._find_task_object(function.task)
            return evaluation, task.get_argument("execution_date_fn")
        key = DagKey(function.entry_file, function.dag_unique_name)
        for file in self._get_scanned_files(key):
            evaluation = self._get_evaluation(file)
            if call := evaluation.dags[key].keep_dates_call:
                return evaluation, get_input_function(call, function)
        raise KeyError(function)

    def _get_analysis(self, owner: Task | Dag) -> TaskAnalysis:
        if isinstance(owner, Dag):
            return self._get_callback_analysis(owner)
        return self._get_task_analysis(owner)

    def _get_callback_analysis(self, dag: Dag) -> TaskAnalysis:
        if dag.key not in self._callback_analyses:
            evaluation = self._get_evaluation(self._get_scanned_files(dag.key)[0])
            arguments = evaluation.dags[dag.key].arguments
            location = evaluation.dags[dag.key].call_stack[0].location
            callbacks = {name: arguments[name] for name in _DAG_CALLBACKS if arguments.get(name)}
            definition = self._build_function_definition(CALLBACK_OPERATOR, evaluation, callbacks, location, arguments)
            self._callback_analyses[dag.key] = TaskAnalysis(definition)
        return self._callback_analyses[dag.key]

    def _get_task_analysis(self, task: Task) -> TaskAnalysis:
        if task.key not in self._task_analyses:
            evaluation, task_object = self._find_task_object(task.key)
            self._task_analyses[task.key] = TaskAnalysis(self._build_task_definition(task.key, evaluation, task_object))
        return self._task_analyses[task.key]

    def _find_task_object(self, key: TaskKey) -> tuple[FileEvaluation, TaskNode]:
        files = [key.entry_file]
        if key.dag_unique_name is not None:
            files = self._get_scanned_files(DagKey(key.entry_file, key.dag_unique_name))
        for file in files:
            evaluation = self._get_evaluation(file)
            if key in evaluation.tasks:
                return evaluation, evaluation.tasks[key]
        raise KeyError(key)

    def _get_scanned_files(self, key: DagKey) -> list[str]:
        """Return the files whose evaluations contain a version of the DAG, the most recent modification first."""
        return [*reversed(self._dags[key].modifying_files), key.entry_file]

    @cached_property
    def _dags(self) -> dict[DagKey, Dag]:
        return {dag.key: dag for dag in self._project.dags}

    def _get_evaluation(self, file: str) -> FileEvaluation:
        if file not in self._evaluations:
            self._evaluations[file] = FileEvaluation(file, self._files, self._settings)
        return self._evaluations[file]

    def _build_task_definition(self, key: TaskKey, evaluation: FileEvaluation, task: TaskNode) -> TaskDefinition:
        dag_arguments: Mapping[Value, Value] = {}
        dag_file = task.location.file
        if task.dag:
            dag_arguments = task.dag.arguments
            dag_file = task.dag.call_stack[0].location.file
        return TaskDefinition(
            key=f"{key.entry_file}:{key.dag_unique_name}:{key.task_id}",
            operator=task.operator,
            instance=task.instance,
            arguments=task.arguments,
            defaults=task.defaults,
            location=task.location,
            dag_arguments=dag_arguments,
            dag_file=dag_file,
            airflow_major=self._project.airflow.major,
            file_cache=self._get_file_cache(evaluation),
            project_cache=self._project_cache,
        )

    def _build_function_definition(
        self,
        operator: str,
        evaluation: FileEvaluation,
        arguments: Mapping[Value, Value],
        location: SourceRange,
        dag_arguments: Mapping[Value, Value],
    ) -> TaskDefinition:
        """Return the definition for code that Airflow calls outside any operator."""
        return TaskDefinition(
            key=f"{operator}:{location}",
            operator=operator,
            instance=None,
            arguments=arguments,
            defaults={},
            location=location,
            dag_arguments=dag_arguments,
            dag_file=location.file,
            airflow_major=self._project.airflow.major,
            file_cache=self._get_file_cache(evaluation),
            project_cache=self._project_cache,
        )

    def _get_file_cache(self, evaluation: FileEvaluation) -> FileCache:
        if evaluation.file not in self._file_caches:
            task_values: list[Value] = []
            for task in evaluation.tasks.values():
                task_values += [task.arguments, task.defaults, task.instance]
            self._file_caches[evaluation.file] = FileCache(evaluation.file, evaluation.modules, task_values)
        return self._file_caches[evaluation.file]


def get_access_use(access: Access) -> AccessUse:
    """Return how `access` uses its table or path. This may parse SQL, so check cheaper conditions first."""
    if isinstance(access.use_or_query, SqlQuery):
        return get_table_use(access.use_or_query, access.name, writes=access.writes)
    return access.use_or_query
