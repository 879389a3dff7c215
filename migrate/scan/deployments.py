"""Which files of one scan may belong to different Airflow installations."""

import re
from pathlib import Path

_DAGS_DIRECTORY = re.compile(r"(?:^|[_-])dags(?:$|[_-])", re.IGNORECASE)
# These hold the DAGs of one environment, or DAGs that are not in use.
_ENVIRONMENT_DIRECTORY = re.compile(
    r"[_.]*(?:prod|production|prd|dev|development|qa|uat|sandbox|tests?|examples?|archived?|deprecated|backup|old)",
    re.IGNORECASE,
)
_DEPLOYMENT_FILES = (
    *("Dockerfile", "airflow.cfg", "airflow_settings.yaml", ".astro"),
    *("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"),
)


def find_deployment(file: str, root: str) -> Path:
    """Return the directory that identifies the deployment of `file`, which is in a scan of the directory `root`."""
    directory = Path(file).parent
    if not directory.is_relative_to(root):
        return Path(root)
    deployment = current = Path(root)
    is_in_dags_directory = current.name == "dags"
    for name in directory.relative_to(root).parts:
        current /= name
        if _ENVIRONMENT_DIRECTORY.fullmatch(name):
            deployment = current
        elif not is_in_dags_directory:  # there, a Dockerfile builds the image of a task
            is_in_dags_directory = _DAGS_DIRECTORY.search(name) is not None
            if is_in_dags_directory or _has_deployment_file(current):
                deployment = current
    return deployment


def _has_deployment_file(directory: Path) -> bool:
    return any((directory / name).exists() for name in _DEPLOYMENT_FILES)
