"""The source changes that a plan requires. Each group of edit types is applied by one pass in `transform.passes`."""

from dataclasses import dataclass
from typing import NamedTuple

from migrate.model import SourceRange


class Import(NamedTuple):
    """A name that new code needs. `Code.text` contains `placeholder`, which is replaced with the file's local name."""

    module: str
    name: str
    also_from: tuple[str, ...] = ()  # other modules from which an existing import of `name` is accepted

    @property
    def placeholder(self) -> str:
        return f"__{self.name}__"


class Code(NamedTuple):
    """An expression or a simple statement on one line. Quotes and line breaks are adapted to the edited file."""

    text: str
    imports: tuple[Import, ...] = ()


@dataclass(frozen=True)
class SetOutlets:
    """Add `outlets=[dataset]` to the call or bare decorator at `location`."""

    location: SourceRange
    dataset: Code


@dataclass(frozen=True)
class AppendOutlet:
    """Append `dataset` to the `outlets` list at `location`."""

    location: SourceRange
    dataset: Code


@dataclass(frozen=True)
class OverrideOutlets:
    """Turn the TaskFlow function `f` at `location` into `f.override(outlets=[dataset])`."""

    location: SourceRange
    dataset: Code


@dataclass(frozen=True)
class InsertEmitter:
    """Insert the statements that create an emitter task after the statement at `location`."""

    location: SourceRange
    statements: tuple[Code, ...]


@dataclass(frozen=True)
class SetScheduleArgument:
    """Set `schedule=value` on the call or bare decorator at `location`."""

    location: SourceRange
    value: Code
    old_keyword: str | None = None  # the argument that it replaces, such as `schedule_interval`


@dataclass(frozen=True)
class RenameScheduleArgument:
    """Rename the argument `old_keyword` of the call at `location` to `schedule`, and keep its value."""

    location: SourceRange
    old_keyword: str


@dataclass(frozen=True)
class RenameScheduleKey:
    """Replace the dict key at `location` with `"schedule"`."""

    location: SourceRange


@dataclass(frozen=True)
class ReplaceScheduleValue:
    """Replace the expression at `location`, which supplies a schedule."""

    location: SourceRange
    value: Code


@dataclass(frozen=True)
class AppendScheduleDatasets:
    """Append `datasets` to the list at `location`, which supplies a schedule."""

    location: SourceRange
    datasets: tuple[Code, ...]


@dataclass(frozen=True)
class RemoveSensorStatement:
    """Remove a statement that only creates or wires removed tasks. An emptied block gets `pass`."""

    location: SourceRange


@dataclass(frozen=True)
class RemoveSensorExpression:
    """Remove an element of a display, a positional argument, or an operand of a `>>` or `<<` chain."""

    location: SourceRange


@dataclass(frozen=True)
class ReplaceSensor:
    """Replace an expression that yields a removed task, with a placeholder task or with its upstream task."""

    location: SourceRange
    value: Code


@dataclass(frozen=True)
class InsertKeepDates:
    """Insert a `keep_dates(...)` call after the statement at `location`, even if that statement is removed."""

    location: SourceRange
    call: Code


@dataclass(frozen=True)
class ExtendKeepDatesArgument:
    """Add the entries of the dict display `entries` to the argument `keyword` of the call at `location`."""

    location: SourceRange
    keyword: str
    entries: Code


@dataclass(frozen=True)
class SetSensorArgument:
    """Add `keyword=value` to the call at `location`."""

    location: SourceRange
    keyword: str
    value: Code


@dataclass(frozen=True)
class ReplaceSensorArgument:
    """Replace the expression at `location`, which supplies an argument of a sensor."""

    location: SourceRange
    value: Code


OutletEdit = SetOutlets | AppendOutlet | OverrideOutlets | InsertEmitter
ScheduleEdit = (
    SetScheduleArgument | RenameScheduleArgument | RenameScheduleKey | ReplaceScheduleValue | AppendScheduleDatasets
)
RemovalEdit = RemoveSensorStatement | RemoveSensorExpression | ReplaceSensor
SensorFixEdit = SetSensorArgument | ReplaceSensorArgument
Edit = OutletEdit | ScheduleEdit | RemovalEdit | InsertKeepDates | ExtendKeepDatesArgument | SensorFixEdit


class Change(NamedTuple):
    """The contents of `file` before and after editing. `before` is None for a new file."""

    file: str
    before: bytes | None
    after: bytes
