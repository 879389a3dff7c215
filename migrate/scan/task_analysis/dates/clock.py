"""The calls by which Python code reads the system clock."""

import ast
import re

from migrate.model import DateRead
from migrate.scan.task_analysis.dates.code_index import MAX_ASSIGNMENT_DEPTH, CodeIndex, ValueUse
from migrate.scan.task_analysis.dates.names import CLOCK_FUNCTIONS, DAY_CLOCK_FUNCTIONS, TIME_ZONE
from migrate.scan.task_analysis.dates.operations import Operation, preserves_time_of_day
from migrate.scan.task_analysis.limits import LimitRecorder
from migrate.trees import get_called_name, get_location

_STRUCT_TIME_FUNCTIONS = ("localtime", "gmtime")  # without arguments, they read the clock
_PARSING_FUNCTIONS = ("to_datetime", "Timestamp", "datetime64")  # given "now" or "today", they read the clock
_CANDIDATE_FUNCTIONS = {
    *CLOCK_FUNCTIONS,
    *_STRUCT_TIME_FUNCTIONS,
    *_PARSING_FUNCTIONS,
    "time",
    "strftime",
    "current_timestamp",
}
_TODAY_WITH_TIME_OF_DAY = ("time.today", "stamp.today")  # `datetime.today` and `Timestamp.today`

_EPOCH_FUNCTIONS = ("time.time", "time")
_TIMER_NAME = re.compile(r"start|begin|\bt\d\b|timeout|deadline", re.IGNORECASE)
_ZONE_CONVERSIONS = ("astimezone", "in_timezone", "in_tz", "tz_convert")
_FILE_NAME_TIME_FORMAT = re.compile(r"%H[-_]?%M[-_]?%S")
_AUDIT_FIELD_NAME = re.compile(
    r"_at\b|_on\b|stamp|load|ingest|creat|updat|insert|process|extract|etl_|fetch|collect|modif|generat|audit",
    re.IGNORECASE,
)
_RANGE_BOUND_NAME = re.compile(r"after|before|since|until|from|_to\b|start|end|min|max|_[gl]te?\b", re.IGNORECASE)


class ClockReadFinder:
    def __init__(self, code: CodeIndex, file: str, limits: LimitRecorder) -> None:
        self._code = code
        self._file = file
        self._limits = limits

    def find_read(self, call: ast.Call) -> DateRead | None:
        name = get_called_name(call)
        if name not in _CANDIDATE_FUNCTIONS:
            return None
        if name == "time":
            return self._find_epoch_read(call)
        if name == "current_timestamp":
            return self._find_column_read(call)
        if name == "strftime":
            return self._find_strftime_read(call)
        has_default_time = name in _STRUCT_TIME_FUNCTIONS and not call.args
        if name in CLOCK_FUNCTIONS or has_default_time or _get_first_constant(call) in ("now", "today"):
            return self._build_datetime_read(call)
        return None

    def _find_epoch_read(self, call: ast.Call) -> DateRead | None:
        """`time.time()` usually measures a duration. It counts with an offset or as a bound, which define a window."""
        if ast.unparse(call.func) not in _EPOCH_FUNCTIONS or call.args or call.keywords:
            return None
        if any(map(self._defines_window, self._find_uses(call))):
            return DateRead("clock", "time.time()", get_location(call, self._file), uses_time_of_day=True)
        return None

    def _defines_window(self, use: ValueUse) -> bool:
        offsets = [operand for name, operand in use.operations if name == "+"]
        if offsets:
            return not self._is_timer_operand(offsets[0])
        parent = self._code.get_parent(use.result)
        name = _get_target_name(use.result, parent) or self._get_preceding_word(use.result)
        return bool(_RANGE_BOUND_NAME.search(name)) and not self._code.is_in_log_message(use.result)

    def _get_preceding_word(self, value: ast.AST) -> str:
        """Return the last word before `value` in an f-string, such as the name of an option, or an empty string."""
        field = value if isinstance(value, ast.FormattedValue) else self._code.get_parent(value)
        template = field and self._code.get_parent(field)
        if not isinstance(template, ast.JoinedStr) or not isinstance(field, ast.FormattedValue):
            return ""
        index = template.values.index(field)
        words = re.findall(r"\w+", ast.unparse(template.values[index - 1])) if index else []
        return words[-1] if words else ""

    def _is_timer_operand(self, operand: str) -> bool:
        """Return whether the source text `operand` is another reading of the clock, or a timeout."""
        assigned_source = ast.unparse(self._code.resolve_variable(ast.Name(operand)))
        return assigned_source.endswith("time()") or bool(_TIMER_NAME.search(operand))

    def _find_column_read(self, call: ast.Call) -> DateRead | None:
        """The `current_timestamp()` of Spark or SQLAlchemy is an audit column, unless it is compared or shifted."""
        if isinstance(self._code.get_parent(call), (ast.Compare, ast.BinOp)):
            return DateRead("clock", "current_timestamp()", get_location(call, self._file), uses_time_of_day=True)
        return None

    def _find_strftime_read(self, call: ast.Call) -> DateRead | None:
        """`time.strftime` formats the current time if it has no second argument."""
        if ast.unparse(call.func) != "time.strftime" or len(call.args) != 1:
            return None
        formatting = Operation("strftime", repr(_get_first_constant(call)))
        uses_time_of_day = preserves_time_of_day([formatting]) and self._selects_by_time_of_day(self._find_uses(call))
        return DateRead("clock", "time.strftime()", get_location(call, self._file), uses_time_of_day)

    def _build_datetime_read(self, call: ast.Call) -> DateRead:
        callee = ast.unparse(call.func)
        uses = self._find_uses(call)
        returns_day = get_called_name(call) in DAY_CLOCK_FUNCTIONS and not callee.endswith(_TODAY_WITH_TIME_OF_DAY)
        uses_time_of_day = not returns_day and self._selects_by_time_of_day(uses)
        zone = _find_time_zone(call, uses)
        if zone is None and _has_unknown_zone(call, uses):  # its day can change at any time
            uses_time_of_day = any(not self._is_reported(use) for use in uses)
        return DateRead("clock", f"{callee}()", get_location(call, self._file), uses_time_of_day, zone=zone)

    def _find_uses(self, call: ast.Call) -> list[ValueUse]:
        uses = list(self._code.find_uses(call))
        if any(use.is_truncated for use in uses):
            cause = f"a clock value passes through more than {MAX_ASSIGNMENT_DEPTH} assignments"
            self._limits.record(cause, get_location(call, self._file))
        return uses

    def _selects_by_time_of_day(self, uses: list[ValueUse]) -> bool:
        return any(preserves_time_of_day(use.operations) and not self._is_reported(use) for use in uses)

    def _is_reported(self, use: ValueUse) -> bool:
        return self._code.is_in_log_message(use.result) or self._is_metadata(use)

    def _is_metadata(self, use: ValueUse) -> bool:
        """Return whether `use` is a duration, part of a new file's name, or an audit field such as `loaded_at`."""
        parent = self._code.get_parent(use.result)
        operation_names = {operation.name for operation in use.operations}
        if "total_seconds" in operation_names and not isinstance(parent, ast.Compare):
            return True
        if operation_names & {"+", "subtract", "replace"}:
            return False
        if any(_FILE_NAME_TIME_FORMAT.search(operation.arguments) for operation in use.operations):
            return True
        if get_called_name(parent) == "lit":  # a constant column in Spark or Polars
            return True
        field_name = _get_target_name(use.result, parent)
        return bool(_AUDIT_FIELD_NAME.search(field_name)) and not _RANGE_BOUND_NAME.search(field_name)


def _get_first_constant(call: ast.Call) -> object:
    if call.args and isinstance(call.args[0], ast.Constant):
        return call.args[0].value
    return None


def _find_time_zone(call: ast.Call, uses: list[ValueUse]) -> str | None:
    arguments = [operation.arguments for use in uses for operation in use.operations]
    if match := TIME_ZONE.search(" ".join([ast.unparse(call), *arguments])):
        return match[0]
    return None


def _has_unknown_zone(call: ast.Call, uses: list[ValueUse]) -> bool:
    """Return whether the clock value is converted to a time zone other than UTC."""
    zones = [arguments for use in uses for name, arguments in use.operations if name in _ZONE_CONVERSIONS]
    if get_called_name(call) in ("now", "today", "yesterday", "tomorrow"):
        zones += map(ast.unparse, [*call.args, *call.keywords])
    return any(zone and "utc" not in zone.lower() for zone in zones)


def _get_target_name(value: ast.AST, parent: ast.AST | None) -> str:
    """Return the dictionary key, assignment target or keyword that receives `value`, or an empty string."""
    if isinstance(parent, ast.Dict):
        for key, item in zip(parent.keys, parent.values, strict=True):
            if item is value and key:
                return ast.unparse(key)
    if isinstance(parent, ast.Assign):
        return ast.unparse(parent.targets[0])
    if isinstance(parent, ast.keyword):
        return parent.arg or ""
    return ""
