"""The queries about one task. Each is computed on first use."""

import re
from collections.abc import Container, Iterator
from functools import cached_property

from migrate.model import UNKNOWN_SUBSTRING, Access, AccessAnalysis, DateAnalysis, Lookup, SourceRange, Unknown
from migrate.scan.task_analysis.definition import TaskDefinition
from migrate.scan.task_analysis.limits import LimitRecorder, describe_unknown_code
lazy from migrate.scan.task_analysis.data.analysis import analyze_accesses
lazy from migrate.scan.task_analysis.data.checks import is_data_check
lazy from migrate.scan.task_analysis.data.indirect import find_indirect_accesses
lazy from migrate.scan.task_analysis.dates.analysis import analyze_dates
lazy from migrate.scan.task_analysis.dates.collector import DateCollector
lazy from migrate.scan.task_analysis.dates.libraries import is_airflow_name
lazy from migrate.scan.task_analysis.dates.reachability import ReachableValues
lazy from migrate.scan.task_analysis.opacity import is_opaque
lazy from migrate.scan.task_analysis.run_lookups import find_callback_lookups, find_task_lookups, has_lookup

_SKIP_ARGUMENTS = ("skip_on_exit_code", "skip_exit_code", "skip_when_already_exists")
_SKIP_EXCEPTION = "AirflowSkipException"
_EXIT_WITH_SKIP_STATUS = re.compile(r"\bexit\W{1,2}99\b")
# A partially known string with fewer known characters would match nearly every task id.
_MIN_ID_PATTERN_LENGTH = 4
_MAX_ID_PATTERN_LENGTH = 199


class TaskAnalysis:
    def __init__(self, definition: TaskDefinition) -> None:
        self._definition = definition

    @cached_property
    def dates(self) -> DateAnalysis:
        return analyze_dates(self._definition, self._inputs)

    @cached_property
    def accesses(self) -> AccessAnalysis:
        has_leaked_state = self._definition.modules.has_leaked_state
        analysis = analyze_accesses(self._definition)
        if has_leaked_state and not analysis.incomplete:
            cause = "an import by another task changes the state of a module"
            return analysis._replace(incomplete=Unknown(cause, self._definition.location))
        return analysis

    @cached_property
    def indirect_accesses(self) -> tuple[Access, ...]:
        return find_indirect_accesses(self._definition, self.accesses)

    @cached_property
    def is_data_check(self) -> bool:
        return is_data_check(self._definition, self.accesses)

    @cached_property
    def may_skip(self) -> bool:
        arguments = {**self._definition.defaults, **self._definition.arguments}
        if any(arguments.get(name) for name in _SKIP_ARGUMENTS) or isinstance(arguments.get("pre_execute"), Unknown):
            return True
        reachable = self._inputs.reachable
        for function in reachable.functions:
            if _SKIP_EXCEPTION in function.external_names or _SKIP_EXCEPTION in function.code.attribute_names:
                return True
        return any(_EXIT_WITH_SKIP_STATUS.search(text.value) for text in reachable.texts)

    @cached_property
    def is_opaque(self) -> bool:
        return is_opaque(self._definition, self.accesses.accesses, self._inputs.reachable.functions)

    @cached_property
    def unknown_code(self) -> Unknown | None:
        """The first library or module that the task runs and that the scan cannot read."""
        definition = self._definition
        if not definition.is_decorated and not is_airflow_name(definition.operator):
            return Unknown(describe_unknown_code(definition.operator), definition.location)
        return self._code.unknown_code

    def find_argument_lookups(self, dag_ids: Container[str]) -> Iterator[Lookup]:
        """Yield each of `dag_ids` that an operator of an unknown library receives, since it may wait for that DAG."""
        definition = self._definition
        if definition.is_decorated or is_airflow_name(definition.operator):
            return
        for text in self._code.texts:
            if text.value in dag_ids and text.value != definition.dag_arguments.get("dag_id"):
                yield Lookup("possible", text.value, definition.location)

    def find_lookups(self, dag_ids: Container[str], *, may_be_in_file: bool) -> Iterator[Lookup]:
        """`may_be_in_file` means that a template file or a script may contain a lookup."""
        if may_be_in_file or has_lookup(self._code):
            yield from find_task_lookups(self._definition, self._inputs, dag_ids)
        yield from find_callback_lookups(self._definition, dag_ids)

    def find_task_id_reference(self, task_id: str) -> SourceRange | None:
        for text in self._inputs.reachable.texts:
            if _may_refer_to_task(text.value, task_id):
                return text.location
        return None

    @cached_property
    def _code(self) -> ReachableValues:
        """The functions and strings of `_inputs`, which are found much faster without its templates and files."""
        reachable = ReachableValues(self._definition, LimitRecorder())
        reachable.add_arguments(self._definition.get_inputs())
        return reachable

    @cached_property
    def _inputs(self) -> DateCollector:
        definition = self._definition
        return DateCollector(definition, definition.get_inputs(), definition.get_execution_hooks())


def _may_refer_to_task(text: str, task_id: str) -> bool:
    """Return whether `text` may equal `task_id`, or is a template that quotes it."""
    if text == task_id:
        return True
    if "{" in text and (f"'{task_id}'" in text or f'"{task_id}"' in text):
        return True
    return (
        UNKNOWN_SUBSTRING in text
        and len(text.strip(UNKNOWN_SUBSTRING)) >= _MIN_ID_PATTERN_LENGTH
        and len(text) <= _MAX_ID_PATTERN_LENGTH
        and Unknown("", text=text).may_equal(task_id)
    )
