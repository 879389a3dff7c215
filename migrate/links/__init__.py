"""Sensors, staggers and triggers between DAGs."""

lazy from migrate.links.alerts import get_alert_argument
lazy from migrate.links.awaited_tasks import AwaitedTasks
lazy from migrate.links.consumer_context import ConsumerContext, list_date_analyses, list_date_reads
lazy from migrate.links.data_dependencies import DataDependency, TaskAccess, find_all_accesses, find_external_reads
lazy from migrate.links.discovery import (
    build_project_index,
    build_sensor_index,
    build_sensor_link,
    get_unique_dag,
    require_dag,
)
lazy from migrate.links.early_starts import EarlyStart, EarlyStarts, PairedInput, combine_inputs, has_time_gate
lazy from migrate.links.history import find_dag_date_limits, find_history_dependencies, find_task_date_limits
lazy from migrate.links.missing_tasks import describe_missing_tasks
lazy from migrate.links.neighbours import find_dags_with_successor, runs_shortly_after
lazy from migrate.links.project_index import ProjectIndex, SensorLink
lazy from migrate.links.run_mappings import RunMapping, build_run_mapping, get_target_rule

__all__ = [
    "AwaitedTasks",
    "ConsumerContext",
    "DataDependency",
    "EarlyStart",
    "EarlyStarts",
    "PairedInput",
    "ProjectIndex",
    "RunMapping",
    "SensorLink",
    "TaskAccess",
    "build_project_index",
    "build_run_mapping",
    "build_sensor_index",
    "build_sensor_link",
    "combine_inputs",
    "describe_missing_tasks",
    "find_all_accesses",
    "find_dag_date_limits",
    "find_dags_with_successor",
    "find_external_reads",
    "find_history_dependencies",
    "find_task_date_limits",
    "get_alert_argument",
    "get_target_rule",
    "get_unique_dag",
    "has_time_gate",
    "list_date_analyses",
    "list_date_reads",
    "require_dag",
    "runs_shortly_after",
]
