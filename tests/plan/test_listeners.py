"""A listener plugin reports a failed sensor, so its consumer needs a dispatcher that fails instead."""

import pytest

from tests.plan.helpers import PLAIN_CONSUMER, get_form
from tests.projects import write_project

CASES = {
    "task hook": ("dated", "@hookimpl\ndef on_task_instance_failed(task_instance): notify(task_instance)"),
    "run hook in a class": ("dated", "class Pager:\n  @hookimpl\n  def on_dag_run_failed(self, msg): notify(msg)"),
    "specname": ("dated", "@hookimpl(specname='on_dag_run_failed')\ndef send_alert(msg): notify(msg)"),
    "success hook": ("plain", "@hookimpl\ndef on_dag_run_success(msg): notify(msg)"),
    "commented hook": ("plain", "# @hookimpl\n# def on_dag_run_failed(msg): notify(msg)"),
}


@pytest.mark.parametrize("major", [2, 3])
@pytest.mark.parametrize("name", CASES)
def test_form_with_a_listener(directory, name, major):
    expected_form, source = CASES[name]
    files = {**PLAIN_CONSUMER, "plugins/pager.py": f"from airflow.listeners import hookimpl\n{source}"}
    assert get_form(directory, files, major) == expected_form


def test_a_listener_outside_the_scanned_directory_is_found(directory, run_migrate):
    listener_source = "from airflow.listeners import hookimpl\n@hookimpl\ndef on_dag_run_failed(msg): notify(msg)"
    files = {
        "raw.py": None,
        "dags/raw.py": "with $PRODUCER:\n    $COPY",
        "dags/mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD",
        "plugins/pager.py": listener_source,
        "requirements.txt": "apache-airflow==2.11.2",
    }
    write_project(directory, files)
    (directory / ".git").mkdir()
    outcome = run_migrate("dags", "--dry-run")
    assert "a listener plugin must still report a missing input" in outcome.err
