"""Records that an analysis omitted some of its input."""

from migrate.model import SourceRange, Unknown


class LimitRecorder:
    """`incomplete` is the first limit that was reached, or None while the analysis is complete."""

    def __init__(self) -> None:
        self.incomplete: Unknown | None = None

    def record(self, cause: str, location: SourceRange | None) -> None:
        self.incomplete = self.incomplete or Unknown(cause, location)

    def merge(self, incomplete: Unknown | None) -> None:
        """Record the `incomplete` value of a nested analysis."""
        self.incomplete = self.incomplete or incomplete


def describe_unknown_code(name: str) -> str:
    return f"a task uses {name}, which is not in the scanned code"
