"""The exception that is reported to the user as a message, without a traceback."""

from collections.abc import Iterable
lazy import difflib


class MigrateError(Exception):
    """A usage error or a failed operation. The message states the cause."""


def suggest_nearest(name: str, choices: Iterable[str]) -> str:
    """Return ` Did you mean 'x'?` for the item of `choices` most similar to `name`, or "" if `choices` is empty."""
    matches = difflib.get_close_matches(name, sorted(choices), n=1, cutoff=0)
    if not matches:
        return ""
    return f" Did you mean {matches[0]!r}?"
