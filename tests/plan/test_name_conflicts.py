"""The dispatcher and the runtime module must not take a name that the project already uses."""

from tests.projects import DEFAULT_PRODUCER, read_contents, write_project

DATED_CONSUMER = 'with $CONSUMER:\n    $WAIT >> BashOperator(task_id="build", bash_command="make {{ ds }}")'


def test_a_dag_with_the_id_of_the_dispatcher_keeps_the_consumer(directory, run_migrate):
    write_project(directory, {"mart.py": DATED_CONSUMER, "other.py": 'dag = DAG("mart__dispatcher", schedule=None)'})
    outcome = run_migrate("--dry-run", "--format", "json", "--airflow-version", "2.11")
    assert outcome.verdicts["mart"] == ("keep", "duplicate-id")


def test_a_plugin_with_the_name_of_the_module_stops_the_run(directory, run_migrate):
    files = {"raw.py": None, "dags/raw.py": DEFAULT_PRODUCER, "dags/mart.py": DATED_CONSUMER}
    before = read_contents(write_project(directory, files | {"plugins/dataset_dates.py": "DAYS = 7"}))
    outcome = run_migrate("--airflow-version", "2.11")
    assert outcome.status == 2
    assert "plugins/dataset_dates.py has the name of the runtime module" in outcome.err
    assert read_contents(directory) == before
