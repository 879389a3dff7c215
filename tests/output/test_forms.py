"""How the summary, `explain` and `graph` describe each form and each kind of decision."""

from tests.projects import write_project

DATED_TASK = 'BashOperator(task_id="build", bash_command="make {{ ds }}")'
DATED_CONSUMER = f"with $CONSUMER:\n    $WAIT >> {DATED_TASK}\n"


def test_a_sensor_that_stays_has_its_own_verdict(directory, run_migrate):
    staying_sensor = 'ExternalTaskSensor(task_id="wait_for_erp", external_dag_id="erp")'
    write_project(directory, {"mart.py": f"with $CONSUMER:\n    [$WAIT, {staying_sensor}] >> {DATED_TASK}\n"})
    edges = run_migrate("graph", "--format", "json").json["edges"]
    assert {edge["from"]: edge["verdict"] for edge in edges} == {"dag:raw": "convert", "dag:erp": "keep"}
    verdict_lines = [line for line in run_migrate("explain", "mart").out.splitlines() if line.startswith("Verdict")]
    assert verdict_lines == ["Verdict: convert", "Verdict: keep"]


def test_an_added_input_is_not_described_as_a_new_dispatcher(directory, run_migrate):
    rates = 'with DAG("rates", schedule="0 5 * * *", start_date=START):\n    $COPY\n'
    write_project(directory, {"mart.py": DATED_CONSUMER, "rates.py": rates})
    run_migrate("--airflow-version", "2.11")
    summary = run_migrate("--dry-run", "--airflow-version", "2.11", "--link", "rates/copy:mart").err
    assert "dated already: mart__dispatcher waits for more inputs\n      rates -> <rates/copy> -> mart\n" in summary


def test_a_lifted_gate_on_airflow_3_says_that_the_cron_moves(directory, run_migrate):
    write_project(directory, {"mart.py": DATED_CONSUMER}, 3)
    arguments = ["--dry-run", "--airflow-version", "3.4"]
    assert "time-gated: Airflow 3.4" in run_migrate(*arguments).err
    assert "moves to that of its last input" in run_migrate(*arguments, "--accept", "early-start").err


def test_a_version_without_backfills_is_named(directory, run_migrate):
    write_project(directory, {"mart.py": DATED_CONSUMER}, 3)
    assert "of the producer: Airflow 3.3 refuses" in run_migrate("explain", "mart", "--airflow-version", "3.3").out
