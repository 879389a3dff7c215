"""The edit request that gives a consumer its dataset schedule."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.model import ArgumentSource, Call, Dag, SourceRange
from migrate.model.edits import (
    Edit,
    RenameScheduleArgument,
    RenameScheduleKey,
    ReplaceScheduleValue,
    SetScheduleArgument,
)
from migrate.model.plan import Conversion
from migrate.placement.context import PlacementContext
from migrate.placement.expressions import consumes_item, copy_expression
from migrate.placement.selection import PENDING_CODE, EditCandidate, EditRequest
from migrate.placement.snippets import Snippet, StringLiteral, build_list
from migrate.placement.syntax import SyntaxTrees
from migrate.plan.failures import UnplacedEdit
from migrate.trees import get_location


class UnpackedArgument(NamedTuple):
    """An argument of a call such as `DAG(**SETTINGS)`. The optional fields are set if only that call reads it."""

    mapping: ast.expr
    definition: ast.Call | ast.Dict | None = None
    key: ast.expr | None = None  # if `definition` is a dict display
    value: ast.expr | None = None


def build_schedule_request(context: PlacementContext, conversion: Conversion) -> EditRequest:
    dag = conversion.consumer
    consumers = frozenset([dag])
    schedule = build_list(context.code_generator.build_dataset(emitter.dataset) for emitter in conversion.emitters)
    candidates = list(_CandidateFinder(context, dag, schedule).find_candidates())
    if conversion.keep_dates and _is_completed_beside_constructor(context, dag):
        candidates.reverse()  # the factory's parameter keeps the old schedule, and `keep_dates` receives it
    return EditRequest(consumers, candidates, UnplacedEdit(f"the schedule of {dag.name}", dag.location, consumers))


def find_unpacked_argument(trees: SyntaxTrees, call: Call, keyword: str) -> UnpackedArgument | None:
    """Return None unless `call` unpacks exactly one mapping."""
    call_node = trees.find_node(call.location)
    if not isinstance(call_node, ast.Call):
        return None
    mappings = [argument.value for argument in call_node.keywords if argument.arg is None]
    if len(mappings) != 1:
        return None
    definition = trees.resolve_single_use(mappings[0], call.location.file)
    if isinstance(definition, ast.Call):
        for argument in definition.keywords:
            if argument.arg == keyword:
                return UnpackedArgument(mappings[0], definition, value=argument.value)
    if isinstance(definition, ast.Dict):
        for key, value in zip(definition.keys, definition.values, strict=True):
            if isinstance(key, ast.Constant) and key.value == keyword:
                return UnpackedArgument(mappings[0], definition, key, value)
    return UnpackedArgument(mappings[0])


def _is_completed_beside_constructor(context: PlacementContext, dag: Dag) -> bool:
    """Return whether the schedule is a parameter of the function in which `dag` also gets its last task."""
    for sources in dag.constructor_call.arguments.values():
        if len(sources) > 1 and dag.insertion_points:
            return bool(copy_expression(context.trees, sources[0].value, dag.insertion_points[0].statement.location))
    return False


class _CandidateFinder:
    """Finds the locations at which `schedule` can be passed to the constructor of `dag`."""

    def __init__(self, context: PlacementContext, dag: Dag, schedule: Snippet) -> None:
        self._context = context
        self._dag = dag
        self._schedule = schedule

    def find_candidates(self) -> Iterator[EditCandidate]:
        """Yield the outermost call first, so that a helper function keeps using its parameter."""
        construction = self._dag.constructor_call
        if not construction.arguments:
            for call in reversed(construction.open_calls):
                yield self._build_candidate(call, self._schedule, SetScheduleArgument(call.location, PENDING_CODE))
        for keyword, sources in construction.arguments.items():
            if sources:
                yield from self._find_argument_candidates(keyword, sources)
            elif construction.open_calls and not self._dag.sometimes_unscheduled:
                yield from self._find_unpacking_candidates(keyword, construction.open_calls[0])

    def _find_argument_candidates(self, keyword: str, sources: tuple[ArgumentSource, ...]) -> Iterator[EditCandidate]:
        constructor_source = sources[0]
        renames = []
        if keyword != "schedule":
            # `schedule` accepts every value of the older keywords, so the rename is safe for other callers too.
            renames.append(RenameScheduleArgument(constructor_source.call.location, keyword))
        branch = self._dag.schedule_branch
        for source in reversed(sources):
            if consumes_item(self._context.trees.find_node(source.value)) or self._overrides_parameter(source):
                continue
            replacement = ReplaceScheduleValue(source.value, PENDING_CODE)
            if branch and source.value.contains(branch):
                branch_replacement = ReplaceScheduleValue(branch, PENDING_CODE)
                yield self._build_candidate(source.call, self._schedule, branch_replacement, *renames)
            elif self._dag.sometimes_unscheduled:
                old_value = self._context.trees.find_node(source.value)
                if isinstance(old_value, (ast.Name, ast.Attribute)):
                    conditional_schedule = (*self._schedule, f" if {ast.unparse(old_value)} else None")
                    yield self._build_candidate(source.call, conditional_schedule, replacement, *renames)
            elif source is constructor_source:
                yield self._build_candidate(source.call, self._schedule, _build_set_edit(source.call.location, keyword))
            else:
                yield self._build_candidate(source.call, self._schedule, replacement, *renames)

    def _overrides_parameter(self, source: ArgumentSource) -> bool:
        """Return whether replacing `source` would make a general helper ignore the schedule that a new caller passes.

        A function that also creates the DAG's sensors is specific to this link, as is one in the file of a stagger.
        """
        *ancestors, value = self._context.trees.find_path(source.value)
        used_names = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
        for function in ancestors:
            if isinstance(function, ast.FunctionDef) and used_names & _find_parameter_values(function):
                if not self._dag.sensors:
                    return source.value.file != self._dag.entry_file
                body = get_location(function, source.value.file)
                if not any(body.contains(call.location) for task in self._dag.sensors for call in task.call_stack):
                    return True
        return False

    def _find_unpacking_candidates(self, keyword: str, call: Call) -> Iterator[EditCandidate]:
        """For `DAG(**SETTINGS)`, edit the dict if only `call` reads it, and otherwise override its key at `call`."""
        file = call.location.file
        argument = find_unpacked_argument(self._context.trees, call, keyword)
        if argument is None or (argument.value and consumes_item(argument.value)):
            return
        if argument.key and argument.value:
            edits: list[Edit] = [ReplaceScheduleValue(get_location(argument.value, file), PENDING_CODE)]
            if keyword != "schedule":
                edits.append(RenameScheduleKey(get_location(argument.key, file)))
            yield self._build_candidate(call, self._schedule, *edits)
        elif argument.definition:
            edit = _build_set_edit(get_location(argument.definition, file), keyword)
            yield self._build_candidate(call, self._schedule, edit)

        unpacked = argument.mapping
        if keyword == "schedule" and isinstance(unpacked, (ast.Name, ast.Attribute)):
            merged_dict = (f"{{**{ast.unparse(unpacked)}, ", StringLiteral("schedule"), ": ", *self._schedule, "}")
            replacement = ReplaceScheduleValue(get_location(unpacked, file), PENDING_CODE)
            yield self._build_candidate(call, merged_dict, replacement, role="schedule override")

    def _build_candidate(self, call: Call, snippet: Snippet, *edits: Edit, role: str = "schedule") -> EditCandidate:
        return EditCandidate(call, role, self._context.dag_counts[call.location], (snippet,), edits)


def _find_parameter_values(function: ast.FunctionDef) -> set[str]:
    """Return the parameters of `function`, and the variables that it computes from them."""
    names = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    for statement in ast.walk(function):
        if isinstance(statement, (ast.Assign, ast.AnnAssign)):
            variables = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            if any(variable.id in names for variable in variables):
                names.update(variable.id for variable in variables if isinstance(variable.ctx, ast.Store))
    return names


def _build_set_edit(call_location: SourceRange, keyword: str) -> SetScheduleArgument:
    if keyword == "schedule":
        return SetScheduleArgument(call_location, PENDING_CODE)
    return SetScheduleArgument(call_location, PENDING_CODE, old_keyword=keyword)
