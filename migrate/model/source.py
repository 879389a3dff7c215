"""Where each fact is written in the user's source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class SourceRange(NamedTuple):
    """A range in the file with the absolute path `file`. As in `ast`, lines count from 1 and columns in UTF-8 bytes."""

    file: str
    line: int
    column: int = 0
    end_line: int = 0
    end_column: int = 0

    def contains(self, other: SourceRange) -> bool:
        starts_inside = (self.line, self.column) <= (other.line, other.column)
        ends_inside = (other.end_line, other.end_column) <= (self.end_line, self.end_column)
        return self.file == other.file and starts_inside and ends_inside


class ExecutionKey(NamedTuple):
    """Identifies one execution of a call during the evaluation of `scanned_file`."""

    scanned_file: str
    ordinal: int


@dataclass(frozen=True, slots=True)
class Call:
    """One execution of a call, a bare decorator or a statement."""

    location: SourceRange
    # Set inside a function or a loop, where `Analyzer.get_variables` can tell executions apart.
    execution: ExecutionKey | None = field(default=None, compare=False)


class ArgumentSource(NamedTuple):
    """A call at which the value of an argument is written."""

    call: Call
    keyword: str | None  # None for a positional argument
    value: SourceRange


class ConstructorCall(NamedTuple):
    """How a DAG or a task is created. Each tuple runs from Airflow's constructor out through the user's wrappers."""

    open_calls: tuple[Call, ...] = ()  # a keyword added at one of these reaches the constructor
    # Only a DAG's schedule arguments, a task's `outlets`, and all arguments of a sensor, marker or trigger.
    arguments: Mapping[str, tuple[ArgumentSource, ...]] = frozendict()  # an empty tuple if the source is unknown


@dataclass(frozen=True)
class InsertionPoint:
    """A statement after which a DAG is complete, so that new tasks can be inserted."""

    statement: Call
    in_context: bool  # it is inside the DAG's `with` block or `@dag` function
    dag_name: str | None  # a variable that holds the DAG there
    task_names: Mapping[str, str]  # task id -> a variable that holds the task there
    execution_count: int = 1  # how often the statement is executed in the whole project, for any DAG
