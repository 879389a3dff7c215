"""Traces an unknown value, such as a cursor, back to the calls that created it."""

from collections import deque
from collections.abc import Iterable, Iterator

from migrate.interpreter import CallResult, UnionValue, UnknownAttribute, Value
from migrate.scan.task_analysis.data.collector import AccessCollector
from migrate.scan.task_analysis.data.values import get_callee_name

MAX_LINEAGE_LENGTH = 200


def iterate_lineage(
    collector: AccessCollector, values: Iterable[Value], *, include_arguments: bool = False
) -> Iterator[Value]:
    """Yield `values`, then the values that they derive from, breadth first and up to `MAX_LINEAGE_LENGTH` of those."""
    pending = deque(values)
    for _ in range(MAX_LINEAGE_LENGTH + 1):
        if not pending:
            return
        value = pending.popleft()
        yield value
        if isinstance(value, UnknownAttribute):
            pending.append(value.owner)
        elif isinstance(value, UnionValue):
            pending += value.options
        elif isinstance(value, CallResult):
            pending.append(value.callee)
            if include_arguments:
                pending += [*value.args, *value.kwargs.values()]
    if pending:
        collector.record_limit(f"the receiver or connection of a call derives from over {MAX_LINEAGE_LENGTH} values")


def find_origin(
    collector: AccessCollector,
    values: Iterable[Value],
    callee_suffix: str | tuple[str, ...],
    *,
    include_arguments: bool = False,
) -> CallResult | None:
    """Return the nearest call in the lineage of `values` whose callee's name ends with `callee_suffix`."""
    for value in iterate_lineage(collector, values, include_arguments=include_arguments):
        if isinstance(value, CallResult) and get_callee_name(value).endswith(callee_suffix):
            return value
    return None
