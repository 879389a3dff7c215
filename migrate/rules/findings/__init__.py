"""The findings of `migrate check`. Each module is one rule, and is named for its code."""

from migrate.rules.registry import load_registry

# SARIF lists the rules in this order, and findings of one level at one location are reported in it.
REGISTRY = load_registry(
    __name__,
    [
        "never-matches",
        "sometimes-misses",
        "task-missing",
        "stale-inputs",
        "dangling-marker",
        "delta-and-function",
        "deadlock",
        "invalid-cron",
        "stale-match",
        "long-wait",
        "short-timeout",
        "changes-on-upgrade",
        "gates-nothing",
        "producer-stops",
        "drops-late-slots",
        "no-emitter",
        "many-emitters",
        "bare-fan-in",
        "dates-lost",
        "reads-before-write",
        "holds-worker",
        "no-failed-states",
        "no-existence-check",
    ],
)
FINDINGS = REGISTRY.documentation
