"""Values that are known only at run time."""

from dataclasses import dataclass

from migrate.model.source import SourceRange

UNKNOWN_SUBSTRING = "\ue000"
"""Marks each unknown part of a partially known string."""


@dataclass(frozen=True)
class Unknown:
    """A value that is known only at run time. If it is a string, `text` holds its known parts."""

    cause: str
    location: SourceRange | None = None
    text: str = UNKNOWN_SUBSTRING

    def may_equal(self, candidate: str) -> bool:
        """Return whether some values of the unknown parts make `text` equal to `candidate`."""
        if UNKNOWN_SUBSTRING not in self.text:
            return candidate == self.text
        prefix, *infixes, suffix = self.text.split(UNKNOWN_SUBSTRING)
        position = len(prefix)
        end = len(candidate) - len(suffix)
        if position > end or not candidate.startswith(prefix) or not candidate.endswith(suffix):
            return False
        for infix in infixes:
            position = candidate.find(infix, position, end)
            if position < 0:
                return False
            position += len(infix)
        return True


def format_id(identifier: str | Unknown) -> str:
    """Return `identifier` for display, with `*` for each unknown part."""
    if isinstance(identifier, Unknown):
        identifier = identifier.text
    return identifier.replace(UNKNOWN_SUBSTRING, "*")
