"""Maps a `Plan` to edits: it selects the call, in which file, that takes each one, or reports a typed failure."""

lazy from migrate.placement.placer import Placement, Placer
lazy from migrate.placement.runtime_module import build_module_changes

__all__ = ["Placement", "Placer", "build_module_changes"]
