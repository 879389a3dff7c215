"""The edit request that inserts a dated consumer's `keep_dates(...)` call."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from migrate.model import Call, Dag, InsertionPoint, SourceRange, TimeSchedule
from migrate.model.edits import Import, InsertKeepDates
from migrate.model.plan import Conversion, DatedInput, DeltaRule, FunctionRule, KeepDatesCall, LatestRunRule, RunRule
from migrate.placement.code_generator import get_dag_argument
from migrate.placement.context import PlacementContext
from migrate.placement.expressions import copy_expression
from migrate.placement.schedule import find_unpacked_argument
from migrate.placement.selection import PENDING_CODE, EditCandidate, EditRequest
from migrate.placement.sensor_arguments import build_sensor_argument
from migrate.placement.snippets import (
    Snippet,
    StringLiteral,
    build_call,
    build_dict,
    build_element_or_list,
    build_string,
    build_timedelta,
)
from migrate.plan.failures import MixedForms, PlacementFailure, UnplacedAlert, UnplacedEdit
from migrate.trees import get_location


def build_keep_dates_request(
    context: PlacementContext, conversion: Conversion, schedule_call: Call, siblings: Sequence[Conversion]
) -> EditRequest:
    """Return the request for `conversion.keep_dates`.

    Args:
        context: The state of the project.
        conversion: A conversion to the dated or the time-gated form.
        schedule_call: The call at which the dataset schedule is passed.
        siblings: The conversions whose consumers have the same first insertion point, including `conversion`.
    """
    dag = conversion.consumer
    call = conversion.keep_dates
    assert call
    candidates: list[EditCandidate] = []
    for point in dag.insertion_points:
        candidates += _CandidateFinder(context, dag, call, point).find_candidates(schedule_call)
    return EditRequest(frozenset([dag]), candidates, _build_failure(context, dag, call, siblings))


def _build_failure(
    context: PlacementContext, dag: Dag, call: KeepDatesCall, siblings: Sequence[Conversion]
) -> PlacementFailure:
    locations = [point.statement.location for point in dag.insertion_points]
    if call.keeps_alert and locations:
        for argument in call.sensor_arguments:
            if not any(build_sensor_argument(context.trees, argument, location) for location in locations):
                return UnplacedAlert(dag, argument.sensor, argument.keyword)
    if locations and len(siblings) == dag.insertion_points[0].execution_count:
        time_gates = {sibling.keep_dates.time_gate if sibling.keep_dates else None for sibling in siblings}
        if len(time_gates) > 1:
            return MixedForms(frozenset(sibling.consumer for sibling in siblings), True in time_gates)
    return UnplacedEdit(f"the call that keeps the dates of {dag.name}", dag.location, frozenset([dag]))


class _CandidateFinder:
    """Finds the ways to write `call` after the statement of `point`."""

    def __init__(self, context: PlacementContext, dag: Dag, call: KeepDatesCall, point: InsertionPoint) -> None:
        self._context = context
        self._dag = dag
        self._call = call
        self._point = point
        self._location = point.statement.location

    def find_candidates(self, schedule_call: Call) -> Iterator[EditCandidate]:
        schedule = self._build_schedule(schedule_call)
        if schedule is None:
            return
        edit = InsertKeepDates(self._location, PENDING_CODE)
        for inputs_index, inputs in enumerate(self._list_input_variants()):
            if not self._can_state_inputs(inputs):
                continue
            for arguments_index, sensor_arguments in enumerate(self._list_argument_variants()):
                role = f"keep_dates {inputs_index} {arguments_index}"
                snippet = self._build_call(schedule, inputs, sensor_arguments)
                yield EditCandidate(self._point.statement, role, self._point.execution_count, (snippet,), (edit,))

    def _list_input_variants(self) -> list[list[DatedInput]]:
        """Return each set of entries that `inputs` can have."""
        inputs = self._call.inputs
        variants = [[item for item in inputs if not item.has_default_pairing]]
        if self._point.execution_count > 1:
            # One call serves all DAGs of a factory, of which only some may have the default pairing.
            variants.append([item for item in inputs if item.rules])
        return variants

    def _list_argument_variants(self) -> list[dict[str, Snippet]]:
        """Return each set of sensor arguments that the call can have, which is none if an alert would be lost."""
        snippets = {}
        for argument in self._call.sensor_arguments:
            if snippet := build_sensor_argument(self._context.trees, argument, self._location):
                snippets[argument.keyword] = snippet
            elif self._call.keeps_alert:
                return []
        if self._point.execution_count > 1 and not self._call.keeps_alert:
            return [snippets, {}]
        return [snippets]

    def _can_state_inputs(self, inputs: Iterable[DatedInput]) -> bool:
        """`FunctionRule.source` is valid only in the file of the first insertion point."""
        if self._location.file == self._dag.insertion_points[0].statement.location.file:
            return True
        return not any(isinstance(rule, FunctionRule) for dated_input in inputs for rule in dated_input.rules)

    def _build_call(self, schedule: Snippet, inputs: list[DatedInput], sensor_arguments: dict[str, Snippet]) -> Snippet:
        call = self._call
        arguments = [schedule]
        if inputs:
            rules = {item.dataset: build_rules(self._context, call, item, self._location) for item in inputs}
            arguments.append(build_dict(rules))
        keywords: dict[str, Snippet] = {}
        if call.time_gate:
            keywords["time_gate"] = ("True",)
        if watched := {item.dataset: build_watched(item) for item in call.inputs if item.needs_watched}:
            keywords["watched"] = build_dict(watched)
        keywords |= _build_schedule_keywords(self._context, call.schedule, needs_timezone=call.needs_timezone)
        if call.moving_start:
            keywords["moving_start"] = ("True",)
        keywords |= sensor_arguments
        if dag_argument := get_dag_argument(self._point):
            keywords["dag"] = (dag_argument,)
        return build_call(Import(call.module.import_name, "keep_dates"), *arguments, **keywords)

    def _build_schedule(self, schedule_call: Call) -> Snippet | None:
        """Return the old schedule as it was written, or None if that expression is not valid at the point."""
        dag = self._dag
        arguments = dag.constructor_call.arguments
        if dag.schedule_branch and dag.schedule == self._call.schedule:
            return self._copy_schedule(dag.schedule_branch)
        if dag.schedule != self._call.schedule or dag.sometimes_unscheduled or not arguments:
            return _build_schedule_value(self._call.schedule)  # no expression has exactly this value

        keyword, sources = next(iter(arguments.items()))
        if not sources:
            return self._copy_unpacked_schedule(keyword)
        # A parameter through which `schedule_call` passes the dataset schedule no longer holds the old one.
        calls = [source.call for source in sources]
        first_index = calls.index(schedule_call) if schedule_call in calls else 0
        for source in sources[first_index:]:
            if snippet := self._copy_schedule(source.value):
                return snippet
        return None

    def _copy_unpacked_schedule(self, keyword: str) -> Snippet | None:
        """For `DAG(**SETTINGS)`, return the value that the edit replaces, or else the item that it overrides."""
        trees = self._context.trees
        for call in self._dag.constructor_call.open_calls[:1]:
            if argument := find_unpacked_argument(trees, call, keyword):
                if argument.value:
                    return self._copy_schedule(get_location(argument.value, call.location.file))
                mapping = copy_expression(trees, get_location(argument.mapping, call.location.file), self._location)
                if mapping and not self._call.schedule.timetable:
                    return (*mapping, "[", StringLiteral(keyword), "]")
        return _build_schedule_value(self._call.schedule)

    def _copy_schedule(self, source: SourceRange) -> Snippet | None:
        if not self._call.schedule.timetable:
            return copy_expression(self._context.trees, source, self._location)
        # `keep_dates` takes the first argument of a timetable, and not the object.
        node = self._context.trees.find_node(source)
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Timetable"):
            arguments = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg in ("cron", "delta"))]
            if arguments:
                return copy_expression(self._context.trees, get_location(arguments[0], source.file), self._location)
        return _build_schedule_value(self._call.schedule)


def build_rules(
    context: PlacementContext, call: KeepDatesCall, dated_input: DatedInput, statement: SourceRange
) -> Snippet:
    """Return the value of the entry of `inputs` for `dated_input`, for a call after `statement`."""
    rules = [_build_rule(context, call, rule, statement) for rule in dated_input.rules]
    return build_element_or_list(list(dict.fromkeys(rules)))


def build_watched(dated_input: DatedInput) -> Snippet:
    return build_element_or_list([build_string(name) for name in dated_input.watched])


def _build_rule(context: PlacementContext, call: KeepDatesCall, rule: RunRule, statement: SourceRange) -> Snippet:
    match rule:
        case DeltaRule(delta, sensors):
            for sensor in sensors:
                for source in sensor.constructor_call.arguments.get("execution_delta", ()):
                    if snippet := copy_expression(context.trees, source.value, statement):
                        return snippet
            return build_timedelta(delta)
        case FunctionRule(source):
            return (source,)
        case LatestRunRule(schedule):
            keywords = _build_schedule_keywords(context, schedule, needs_timezone=True)
            return build_call(Import(call.module.import_name, "LatestRun"), _build_schedule_value(schedule), **keywords)


def _build_schedule_value(schedule: TimeSchedule) -> Snippet:
    if isinstance(schedule.every, timedelta):
        return build_timedelta(schedule.every)
    return build_string(schedule.every)


def _build_schedule_keywords(
    context: PlacementContext, schedule: TimeSchedule, *, needs_timezone: bool
) -> dict[str, Snippet]:
    keywords: dict[str, Snippet] = {}
    if needs_timezone:
        keywords["timezone"] = build_string(schedule.zone)
    airflow = context.project.airflow
    # The module does not read `create_cron_data_intervals`, so a project that sets it states `intervals`.
    if schedule.intervals != (airflow.major == 2) or (airflow.major > 2 and airflow.has_cron_intervals):
        keywords["intervals"] = (str(schedule.intervals),)
    return keywords
