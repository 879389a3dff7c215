"""The exceptions for an edit that cannot be applied."""

from migrate.errors import MigrateError


class EditFailedError(MigrateError):
    """An edit to `file` cannot be applied. Edits to other files are unaffected."""

    def __init__(self, file: str, reason: str) -> None:
        super().__init__(f"Cannot edit {file}: {reason}.")
        self.file = file
        self.reason = reason


class EditError(Exception):
    """Raised inside this package with the reason only. `apply_edits` adds the file name."""
