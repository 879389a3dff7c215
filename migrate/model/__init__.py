"""The values that pass between stages. All are frozen and picklable, and contain no closures or syntax nodes."""

from migrate.model.analysis import (
    DEFAULT_SCHEMAS,
    FOREIGN_XCOM,
    OTHER_DAY,
    PROCEDURE,
    TASK_START,
    Access,
    AccessAnalysis,
    AccessUse,
    DateAnalysis,
    DateRead,
    Lookup,
    SqlQuery,
)
from migrate.model.dags import Dag, DagKey
from migrate.model.deployment import Airflow
from migrate.model.graphs import find_reachable
from migrate.model.project import Project, TaskReference, UnreadFile
from migrate.model.schedules import DatasetSchedule, KeptDates, MovingStart, Schedule, TimeSchedule, Unscheduled
from migrate.model.source import ArgumentSource, Call, ConstructorCall, ExecutionKey, InsertionPoint, SourceRange
from migrate.model.tasks import (
    DEFAULT_TIMEOUT,
    DateFunction,
    DateResolver,
    Marker,
    Sensor,
    Task,
    TaskKey,
    TaskKind,
    Trigger,
)
from migrate.model.unknown import UNKNOWN_SUBSTRING, Unknown, format_id

__all__ = [
    "DEFAULT_SCHEMAS",
    "DEFAULT_TIMEOUT",
    "FOREIGN_XCOM",
    "OTHER_DAY",
    "PROCEDURE",
    "TASK_START",
    "UNKNOWN_SUBSTRING",
    "Access",
    "AccessAnalysis",
    "AccessUse",
    "Airflow",
    "ArgumentSource",
    "Call",
    "ConstructorCall",
    "Dag",
    "DagKey",
    "DatasetSchedule",
    "DateAnalysis",
    "DateFunction",
    "DateRead",
    "DateResolver",
    "ExecutionKey",
    "InsertionPoint",
    "KeptDates",
    "Lookup",
    "Marker",
    "MovingStart",
    "Project",
    "Schedule",
    "Sensor",
    "SourceRange",
    "SqlQuery",
    "Task",
    "TaskKey",
    "TaskKind",
    "TaskReference",
    "TimeSchedule",
    "Trigger",
    "Unknown",
    "UnreadFile",
    "Unscheduled",
    "find_reachable",
    "format_id",
]
