"""The accesses that `analysis` omits because they are slow to find. They block a conversion, and suggest no link."""

from collections.abc import Iterator

from migrate.interpreter import SEQUENCES, Function, Method, Partial, Value, get_options
from migrate.model import Access, AccessAnalysis
from migrate.scan.task_analysis.data.collector import AccessCollector, normalize_connection
from migrate.scan.task_analysis.data.dialects import UNKNOWN_DATABASE
from migrate.scan.task_analysis.data.python_code import evaluate_callback
from migrate.scan.task_analysis.definition import TaskDefinition
lazy from migrate.scan.task_analysis.data.sql_parser import parse_query

_CALLBACKS = (
    *("on_success_callback", "on_failure_callback", "on_retry_callback", "on_skipped_callback"),
    *("on_execute_callback", "pre_execute", "post_execute"),
)


def find_indirect_accesses(definition: TaskDefinition, analysis: AccessAnalysis) -> tuple[Access, ...]:
    """Return the accesses of the callbacks of a task and its DAG, and those that only the SQL parser finds.

    `analysis` is the result of `analyze_accesses(definition)`.
    """
    accesses = list(_find_unmatched_tables(analysis))
    callbacks = [*map(definition.effective_arguments.get, _CALLBACKS), *map(definition.dag_arguments.get, _CALLBACKS)]
    cache = definition.file_cache.callback_accesses
    for function in _iterate_functions(callbacks):
        if function not in cache:
            cache[function] = _find_callback_accesses(definition, function)
        accesses += cache[function]
    return tuple(accesses)


def _find_unmatched_tables(analysis: AccessAnalysis) -> Iterator[Access]:
    matched_tables = {(access.use_or_query, access.name, access.writes) for access in analysis.accesses}
    for query, connection, location in analysis.queries:
        for (name, writes), use in parse_query(query).uses.items():
            is_omitted = (query, name, writes) not in matched_tables and name not in analysis.temporary_tables
            if is_omitted and use != "none":
                yield Access(writes, "table", name, normalize_connection(connection, name), location, query)


def _iterate_functions(value: Value) -> Iterator[Function | Method | Partial]:
    for option in get_options(value):
        if isinstance(option, (Function, Method, Partial)):
            yield option
        elif isinstance(option, SEQUENCES):
            for element in option:
                yield from _iterate_functions(element)


def _find_callback_accesses(definition: TaskDefinition, callback: Function | Method | Partial) -> tuple[Access, ...]:
    collector = AccessCollector(definition)
    with definition.modules.restore_state_on_exit(), collector.apply_guard("condition"):
        evaluate_callback(collector, callback)
    if collector.limits.incomplete:
        collector.add_unknown_query(UNKNOWN_DATABASE, definition.location)
    analysis = collector.build_analysis()
    return (*analysis.accesses, *_find_unmatched_tables(analysis))
