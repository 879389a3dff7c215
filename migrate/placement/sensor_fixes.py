"""The edit request that sets one argument of a sensor, for `migrate check --fix`."""

from datetime import timedelta

from migrate.model import Call
from migrate.model.edits import Edit, ReplaceSensorArgument, SetSensorArgument
from migrate.model.plan import SensorFix
from migrate.placement.context import PlacementContext
from migrate.placement.selection import PENDING_CODE, EditCandidate, EditRequest
from migrate.placement.snippets import Snippet, build_list, build_string, build_timedelta
from migrate.plan.failures import UnplacedFix


def build_fix_request(context: PlacementContext, fix: SensorFix) -> EditRequest:
    """Prefer the outermost call for an existing argument, and the innermost call for a new one."""
    snippet = _build_value(fix)

    def build_candidate(call: Call, edit: Edit) -> EditCandidate:
        return EditCandidate(call, fix.keyword, context.task_counts[call.location], (snippet,), (edit,))

    construction = fix.task.constructor_call
    candidates = []
    if fix.keyword in construction.arguments:
        for source in reversed(construction.arguments[fix.keyword]):
            candidates.append(build_candidate(source.call, ReplaceSensorArgument(source.value, PENDING_CODE)))
    else:
        for call in construction.open_calls:
            candidates.append(build_candidate(call, SetSensorArgument(call.location, fix.keyword, PENDING_CODE)))
    return EditRequest(frozenset([fix.dag]), candidates, UnplacedFix(fix))


def _build_value(fix: SensorFix) -> Snippet:
    match fix.value:
        case timedelta():
            return build_timedelta(fix.value)
        case str():
            return build_string(fix.value)
        case bool():
            return (str(fix.value),)
        case tuple():
            return build_list(map(build_string, fix.value))
