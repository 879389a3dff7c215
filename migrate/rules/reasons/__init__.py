"""The reasons for not converting a consumer. Each module is one rule, and is named for its code."""

from migrate.rules.registry import load_registry

# Within one level and one phase of planning, reasons are reported in this order.
REGISTRY = load_registry(
    __name__,
    [
        "generated",
        "ignored",
        "producer-unseen",
        "duplicate-id",
        "task-missing",
        "custom-sensor",
        "dynamic",
        "non-success-state",
        "sensor-in-use",
        "cycle",
        "stored-date",
        "unread-file",
        "shared-code",
        "airflow-rejects",
        "still-sensed",
        "maybe-sensed",
        "partial-gating",
        "skippable",
        "inexact-event",
        "failure-handling",
        "cluster-policy",
        "run-history",
        "triggered",
        "sla",
        "monitored",
        "no-timeout-alert",
        "manual",
        "unproven",
        "trigger",
        "misaligned",
        "needs-runtime-module",
        "import-path",
        "early-start",
    ],
)
REASONS = REGISTRY.documentation
