"""The results of `Analyzer`: what tasks do at run time."""

import re
from typing import Literal, NamedTuple

from migrate.model.source import SourceRange
from migrate.model.unknown import UNKNOWN_SUBSTRING, Unknown

OTHER_DAY = "\ue001"
"""In `Access.name`, marks a date other than the run's own."""

RUN_DAY = "\ue002"
"""In the `Access.name` of a path, marks the date of the run."""

TEMPLATE_DELIMITER = "\u01c2"
"""Encloses a Jinja expression in masked SQL and in table names. It is a caseless letter, so the SQL parses."""

MASKED_TEMPLATE = re.compile(f"{TEMPLATE_DELIMITER}[^{TEMPLATE_DELIMITER}]*{TEMPLATE_DELIMITER}")

PROCEDURE = "(a procedure)"
"""The `Access.name` of a stored procedure call, which may access any table."""

UNKNOWN_QUERY = "(an unknown query)"
"""The `Access.name` of a query that cannot be parsed or is known only at run time. It may access any table."""

_LABELS = {PROCEDURE: "the tables of a stored procedure", UNKNOWN_QUERY: "the tables of a query that was not analysed"}

DEFAULT_SCHEMAS = ("public", "dbo", "main")
"""The schemas that an unqualified table name may refer to."""

FOREIGN_XCOM = "another DAG's XCom by run id"
"""The `DateRead.name` of an `xcom_pull` with a `dag_id`."""

DEADLINE = "its deadline"
"""The `DateRead.name` of the `deadline` of a DAG."""

POLICY_SLA = "an SLA that a cluster policy sets"
"""The `DateRead.name` of an assignment to `sla` in a cluster policy."""

TASK_START = "task.start_date"
"""The `DateRead.name` of an operator's own start date."""


class DateRead(NamedTuple):
    """Evidence that a task depends on the date or time of its run."""

    kind: Literal[
        "context",  # `ds`, `logical_date`, `data_interval_start` and similar context keys
        "stored",  # `dag_run.logical_date`, `ti.execution_date`, `AIRFLOW_CTX_*_DATE`: read from the database row
        "identity",  # `run_id` and `run_type`, which contain "scheduled" and the date
        "lost",  # `next_ds`, `prev_ds`, `prev_*_success`: these come from the timetable or from other runs
        "clock",  # `now()`, `today()`, `CURRENT_DATE`
        "possible",  # a library, a cluster policy or a deadline may need the run's dates, but selects no data by them
        "unsure",  # code or a template that is outside the scan, or that could not be analysed
    ]
    name: str
    location: SourceRange
    uses_time_of_day: bool = False
    interval_end: bool = False  # it reads `data_interval_end`
    zone: str | None = None  # the time zone in which it reads the clock, if it names one


class DateAnalysis(NamedTuple):
    reads: tuple[DateRead, ...]
    incomplete: Unknown | None  # the first limit that the analysis reached; if set, reads may be missing


AccessUse = Literal[
    "data",  # rows are written or read
    "updates",  # existing rows are changed, and none are added
    "clears",  # the table is only emptied or altered, or the path is deleted
    "view",  # a view is defined
    "unsure",  # the SQL cannot be parsed, or the only evidence is the name of a command-line option
    "possible",  # it cannot be excluded: this can block a conversion, and never suggests a link
    "none",
]


Guard = Literal[
    "condition",  # the access depends on a value that is known only at run time
    "failure",  # the access happens only after an error
]


class SqlQuery(NamedTuple):
    text: str
    dialect: str | None


class Access(NamedTuple):
    """A task reads or writes a table or a path."""

    writes: bool
    kind: Literal["table", "path"]
    name: str  # normalised; may contain UNKNOWN_SUBSTRING
    connection: str | None  # None if unknown
    location: SourceRange
    # A query means that a pattern matched `name` in it. `get_access_use` parses the query, which is slow.
    use_or_query: AccessUse | SqlQuery = "data"
    guard: Guard | None = None  # set only for a write

    @property
    def label(self) -> str:
        """The name for display, with `*` for each part that varies."""
        if self.name in _LABELS:
            return _LABELS[self.name]
        if self.name == UNKNOWN_SUBSTRING:
            return f"a {self.kind} whose name is known only at run time"
        name = re.sub("^(dataset:/|file:)", "", self.name).replace(":/", "://")
        return re.sub(f"{MASKED_TEMPLATE.pattern}|[{UNKNOWN_SUBSTRING}{OTHER_DAY}{RUN_DAY}]", "*", name)


class ExecutedQuery(NamedTuple):
    query: SqlQuery
    connection: str | None
    location: SourceRange


class AccessAnalysis(NamedTuple):
    accesses: tuple[Access, ...]
    incomplete: Unknown | None  # the first limit that the analysis reached; if set, accesses may be missing
    queries: tuple[ExecutedQuery, ...] = ()
    temporary_tables: frozenset[str] = frozenset()


class Lookup(NamedTuple):
    """Code that finds or starts the runs of `dag_id`, or reads when they are due."""

    kind: Literal[
        "sensor",  # in a data file
        "xcom",
        "query",  # of the metadata database, the REST API or the command line
        "trigger",  # it starts a run, other than as a task of a scanned DAG
        "schedule",  # it reads the DAG's stored schedule or next run time
        "possible",  # its target is known only at run time, or it is code outside the scan that receives `dag_id`
    ]
    dag_id: str
    location: SourceRange
