"""The state from which a consumer's verdict and form follow."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from migrate.links import ConsumerContext, EarlyStart
from migrate.model import TimeSchedule
from migrate.model.links import Reason
from migrate.model.plan import Verdict
from migrate.rules import REASONS


@dataclass
class Assessment:
    context: ConsumerContext
    reasons: list[Reason] = field(default_factory=list)
    keep_dates_reason: str | None = None  # why the consumer needs `keep_dates`; None if it does not
    time_gate_reasons: list[str] = field(default_factory=list)
    early_start: EarlyStart | None = None  # None if it never starts before its old time
    earlier_schedule: TimeSchedule | None = None  # replaces the old schedule, to lift the gate on Airflow 3

    @property
    def verdict(self) -> Verdict:
        return get_verdict(self.context, self.reasons)


def get_verdict(context: ConsumerContext, reasons: Iterable[Reason]) -> Verdict:
    levels = {REASONS[reason.code].level for reason in reasons if not is_accepted(context, reason)}
    if "keep" in levels:
        return "keep"
    if levels:
        return "ask"
    return "convert"


def is_accepted(context: ConsumerContext, reason: Reason) -> bool:
    level = REASONS[reason.code].level
    if level == "gate":
        return True  # it is among the reasons only if `--accept` lifts the gate
    return level == "ask" and context.settings.is_accepted(reason.code, context.dag.name)
