"""A schedule expression with a side effect must not be removed or moved."""

import pytest

from tests.projects import write_project


@pytest.mark.parametrize("command", ["make", "make {{ ds }}"])
def test_a_schedule_that_is_popped_from_the_other_arguments_stays(directory, run_migrate, command):
    source = f"""
        CONFIG = {{"cron": "0 7 * * *", "catchup": False}}
        with DAG("mart", schedule=CONFIG.pop("cron"), start_date=START, **CONFIG):
            $WAIT >> BashOperator(task_id="build", bash_command="{command}")
    """
    write_project(directory, {"mart.py": source})
    outcome = run_migrate("--format", "json", "--airflow-version", "2.11")
    assert outcome.verdicts["mart"][0] == "keep"
    assert outcome.json["changed_files"] == []
