"""The result type of `migrate check`."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple, Self

from migrate.model import Dag, SourceRange, Task
from migrate.model.links import Link
from migrate.rules.documentation import RuleDocumentation
lazy from migrate.rules.input_matches import InputMatch


class ArgumentFix(NamedTuple):
    """A sensor argument that `migrate check --fix` writes."""

    keyword: str
    value: timedelta | str | bool | tuple[str, ...]


@dataclass(frozen=True)
class Finding:
    """One defect. Only the module of its code in `rules/findings/` constructs one."""

    documentation: RuleDocumentation = field(repr=False)
    dag: Dag
    task: Task | None
    location: SourceRange
    message: str  # the consequence of the defect
    repair: str
    subject: str = ""  # distinguishes the findings of one code on one task in the baseline
    suggested_delta: timedelta | None = None
    fix: ArgumentFix | None = None  # None unless it repairs the defect and changes nothing else

    @classmethod
    def from_link(
        cls,
        documentation: RuleDocumentation,
        link: Link,
        message: str,
        repair: str,
        *,
        suggested_delta: timedelta | None = None,
        fix: ArgumentFix | None = None,
    ) -> Self:
        """Return a finding on the sensor of `link`, whose consumer must be known."""
        assert link.consumer
        return cls(
            documentation,
            link.consumer,
            link.task,
            link.location,
            message,
            repair,
            suggested_delta=suggested_delta,
            fix=fix,
        )

    @classmethod
    def from_input(
        cls,
        documentation: RuleDocumentation,
        match: InputMatch,
        message: str,
        repair: str,
        *,
        suggested_delta: timedelta | None = None,
    ) -> Self:
        """Return a finding on the `keep_dates(...)` call of `match.consumer`."""
        location = match.call.location
        return cls(documentation, match.consumer, None, location, message, repair, match.dataset, suggested_delta)

    @property
    def code(self) -> str:
        return self.documentation.code

    @property
    def level(self) -> str:
        return self.documentation.level
