from migrate.plan import ConversionPlanner
from migrate.scan import scan
from migrate.settings import Flags, load_settings
from tests.projects import VERSIONS, write_project

PLAIN_CONSUMER = {"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD"}


def scan_project(directory, files, major=2, accept=()):
    """Write `files` to `directory`, and return the project, its analyzer and its settings."""
    settings = load_settings(write_project(directory, files, major), Flags(VERSIONS[major], accept=accept))
    project, analyzer = scan(settings)
    return project, analyzer, settings


def build_planner(directory, files, major=2, accept=()):
    return ConversionPlanner(*scan_project(directory, files, major, accept))


def get_task_ids(tasks):
    return sorted(task.id for task in tasks)


def get_form(directory, files, major=2):
    """Return `plain`, `dated` or `gated` for the DAG mart, or its verdict and reasons if it does not convert.

    The gate that Airflow 3 implies does not count.
    """
    decisions = build_planner(directory, files, major).build_plan().decisions
    (decision,) = [decision for decision in decisions if decision.consumer and decision.consumer.id == "mart"]
    if decision.verdict != "convert":
        return " ".join([decision.verdict, *sorted({reason.code for reason in decision.reasons})])
    if any(not reason.startswith("Airflow 3") for reason in decision.time_gate_reasons):
        return "gated"
    return "dated" if decision.keeps_dates else "plain"
