"""One file for each reason or finding: its documentation, an example and its checks."""

lazy from migrate.rules.baseline import format_baseline, get_finding_key, is_baseline, read_baseline
lazy from migrate.rules.diagnosis import collect_findings
lazy from migrate.rules.documentation import RuleDocumentation
lazy from migrate.rules.evaluation import (
    blocks_conversion,
    find_consumer_reasons,
    find_date_reasons,
    find_emitter_reasons,
    find_file_reasons,
    find_watchers,
)
lazy from migrate.rules.finding import Finding
lazy from migrate.rules.findings import FINDINGS
lazy from migrate.rules.reasons import REASONS
lazy from migrate.rules.reasons.dynamic import build_unknown_dag_reason
lazy from migrate.rules.reasons.early_start import build_early_start_reason
lazy from migrate.rules.reasons.no_timeout_alert import build_alert_conflict_reason, build_unplaced_alert_reason
lazy from migrate.rules.reasons.sensor_in_use import build_used_as_value_reason
lazy from migrate.rules.reasons.shared_code import build_dropped_edit_reason, build_no_location_reason
lazy from migrate.rules.selection import select_codes, select_findings
lazy from migrate.rules.time_gate import GateCause, GateEvaluator

__all__ = [
    "FINDINGS",
    "REASONS",
    "Finding",
    "GateCause",
    "GateEvaluator",
    "RuleDocumentation",
    "blocks_conversion",
    "build_alert_conflict_reason",
    "build_dropped_edit_reason",
    "build_early_start_reason",
    "build_no_location_reason",
    "build_unknown_dag_reason",
    "build_unplaced_alert_reason",
    "build_used_as_value_reason",
    "collect_findings",
    "find_consumer_reasons",
    "find_date_reasons",
    "find_emitter_reasons",
    "find_file_reasons",
    "find_watchers",
    "format_baseline",
    "get_finding_key",
    "is_baseline",
    "read_baseline",
    "select_codes",
    "select_findings",
]
