"""The edit requests that add inputs to a consumer which already calls `keep_dates`."""

import ast
from collections.abc import Iterator, Mapping

from migrate.model import Call, SourceRange
from migrate.model.edits import AppendScheduleDatasets, ExtendKeepDatesArgument, ReplaceScheduleValue
from migrate.model.plan import Conversion, KeepDatesCall
from migrate.placement.context import PlacementContext
from migrate.placement.keep_dates import build_rules, build_watched
from migrate.placement.selection import PENDING_CODE, PENDING_STATEMENTS, EditCandidate, EditRequest
from migrate.placement.snippets import Snippet, build_dict, join_snippets
from migrate.plan.failures import UnplacedEdit


def build_added_input_requests(context: PlacementContext, conversion: Conversion) -> Iterator[EditRequest]:
    dag = conversion.consumer
    assert dag.kept_dates and conversion.keep_dates
    consumers = frozenset([dag])
    failure = UnplacedEdit(f"a further input of {dag.name}", dag.location, consumers)
    yield EditRequest(consumers, list(_find_schedule_candidates(context, conversion)), failure)

    location = dag.kept_dates.location
    execution_count = context.keep_dates_counts[location]
    for keyword, entries in _build_entries(context, conversion.keep_dates, location).items():
        if entries:
            edit = ExtendKeepDatesArgument(location, keyword, PENDING_CODE)
            candidate = EditCandidate(Call(location), keyword, execution_count, (build_dict(entries),), (edit,))
            yield EditRequest(consumers, [candidate], failure)


def _build_entries(
    context: PlacementContext, call: KeepDatesCall, location: SourceRange
) -> dict[str, Mapping[str, Snippet]]:
    stated_inputs = [item for item in call.inputs if not item.has_default_pairing]
    return {
        "inputs": {item.dataset: build_rules(context, call, item, location) for item in stated_inputs},
        "watched": {item.dataset: build_watched(item) for item in call.inputs if item.needs_watched},
    }


def _find_schedule_candidates(context: PlacementContext, conversion: Conversion) -> Iterator[EditCandidate]:
    dag = conversion.consumer
    datasets = tuple(context.code_generator.build_dataset(emitter.dataset) for emitter in conversion.emitters)
    for source in reversed(dag.constructor_call.arguments.get("schedule", ())):
        location = source.value
        if dag.schedule_branch and location.contains(dag.schedule_branch):
            location = dag.schedule_branch
        node = context.trees.find_node(location)
        dag_count = context.dag_counts[source.call.location]
        if isinstance(node, ast.List):
            append_edit = AppendScheduleDatasets(location, PENDING_STATEMENTS)
            yield EditCandidate(source.call, "added inputs", dag_count, datasets, (append_edit,))
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):  # written by 0.2.0 for Airflow 3
            snippet = join_snippets([(ast.unparse(node),), *datasets], " | ")
            replacement = ReplaceScheduleValue(location, PENDING_CODE)
            yield EditCandidate(source.call, "added inputs", dag_count, (snippet,), (replacement,))
