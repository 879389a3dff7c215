"""Reads the Airflow version and Airflow's options from the files that deploy a project.

Each module of `formats/` turns one file format into evidence. `version.py` and `options.py` weigh the evidence.
"""

from migrate.settings.deployment.resolution import require_no_assumptions, resolve_airflow

__all__ = ["require_no_assumptions", "resolve_airflow"]
