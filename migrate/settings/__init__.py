"""The settings of a run. Flags take precedence over `[tool.migrate]`, and that over the project's other files."""

from migrate.settings.deployment import require_no_assumptions
from migrate.settings.loading import load_settings
from migrate.settings.values import Flags, Settings, StatedLink

__all__ = ["Flags", "Settings", "StatedLink", "load_settings", "require_no_assumptions"]
