"""The forms of consumers over several runs of the command, and on the Airflow versions that cannot keep everything."""

import pytest

from tests.projects import write_project

DATED_BUILD = 'BashOperator(task_id="build", bash_command="make {{ ds }}")'
DATED_CONSUMER = f"with $CONSUMER:\n    $WAIT >> {DATED_BUILD}"


def build_chain(command):
    """Return raw -> mart -> mail, where mail has the cron of mart and runs `command`."""
    mail = f"""
        with DAG("mail", schedule="0 7 * * *", start_date=START):
            wait = ExternalTaskSensor(task_id="wait", external_dag_id="mart")
            wait >> BashOperator(task_id="send", bash_command="{command}")
    """
    return {"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD", "mail.py": mail}


@pytest.fixture
def convert(run_migrate):
    """A function that rewrites the project and returns the outcome, with JSON output."""

    def convert(*arguments, version="2.11"):
        return run_migrate("--format", "json", "--airflow-version", version, *arguments)

    return convert


@pytest.mark.parametrize(
    ("command", "expected_form"),
    [("mail {{ data_interval_end }}", "gated"), ("mail {{ ds }}", "dates")],
    ids=["follower needs the gate", "follower reads only the day"],
)
def test_a_producer_that_converts_last_is_gated_if_its_follower_needs_it(directory, convert, command, expected_form):
    write_project(directory, build_chain(command))
    assert convert("--only", "mail").verdicts["mail"] == ("convert", "dates")
    assert convert().verdicts == {"mart": ("convert", expected_form)}


def test_a_consumer_that_converts_last_counts_the_early_start_of_its_producer(directory, convert):
    write_project(directory, build_chain("mail {{ data_interval_end }}"))
    assert convert("--only", "mart").verdicts["mart"] == ("convert", "dates")
    assert convert().verdicts == {"mail": ("convert", "gated")}


def test_a_link_adds_an_input_and_its_entries_to_a_dated_dag(directory, convert):
    producers = """
        with DAG("rates", schedule="0 22 * * *", start_date=START):
            $COPY

        with DAG("stock", schedule="0 23 * * *", start_date=START):
            BashOperator(task_id="count", bash_command="count", outlets=[Dataset("stock_levels")])
    """
    write_project(directory, {"mart.py": DATED_CONSUMER, "producers.py": producers})
    convert()
    assert convert("--link", "rates/copy:mart").verdicts == {"mart": ("convert", "dates")}
    assert convert("--link", "stock/count:mart").verdicts == {"mart": ("convert", "dates")}

    source = "".join((directory / "mart.py").read_text().split())
    assert 'schedule=[Dataset("raw/copy"),Dataset("rates/copy"),Dataset("stock_levels")]' in source
    assert 'inputs={"rates/copy":timedelta(hours=9),"stock_levels":timedelta(hours=8)}' in source
    assert 'watched={"stock_levels":"stock/count"}' in source
    assert convert("--link", "rates/copy:mart", "--link", "stock:mart").json["changed_files"] == []


def test_a_link_into_a_plain_dag_is_kept_because_its_old_cron_is_not_known(directory, convert):
    rates = 'with DAG("rates", schedule="0 5 * * *", start_date=START):\n    $COPY'
    write_project(directory, {"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD", "rates.py": rates})
    convert()
    assert convert("--link", "rates:mart").verdicts == {"mart": ("keep", "dynamic")}


@pytest.mark.parametrize(
    ("options", "command", "expected_code"),
    [
        ("", "make {{ run_id }}", "stored-date"),
        ("", "make {{ dag_run.data_interval_end }}", "stored-date"),
        (', catchup=True, default_args={"depends_on_past": True}', "make", "run-history"),
    ],
)
def test_a_limit_of_airflow_3_1_is_reported_with_the_version(directory, convert, options, command, expected_code):
    source = f"""
        with DAG("mart", schedule="0 7 * * *", start_date=START{options}):
            $WAIT >> BashOperator(task_id="build", bash_command="{command}")
    """
    write_project(directory, {"mart.py": source}, major=3)
    (link,) = convert("--dry-run", version="3.1").json["links"]
    assert link["reasons"] == [expected_code]
    assert "Airflow 3.1" in link["details"][0]["message"]
    assert convert("--dry-run", version="3.4").verdicts["mart"][0] == "convert"


@pytest.mark.parametrize("version", ["3.0", "3.1", "3.2", "3.3"])
def test_a_dated_consumer_converts_on_every_airflow_3(directory, convert, version):
    write_project(directory, {"mart.py": DATED_CONSUMER}, major=3)
    (link,) = convert(version=version).json["links"]
    assert link["verdict"] == "convert"
    assert link["time_gate_reasons"] == [f"Airflow {version} starts no run before its logical date"]
    assert 'keep_dates("0 7 * * *")' in (directory / "mart.py").read_text()


def test_a_sensor_that_stays_reports_the_form_of_its_consumer(directory, convert):
    source = 'with $CONSUMER:\n    [$WAIT, ExternalTaskSensor(task_id="erp", external_dag_id="erp")] >> $BUILD'
    write_project(directory, {"mart.py": source})
    forms = [(link["verdict"], link["keeps_dates"], link["time_gated"]) for link in convert().json["links"]]
    assert forms == [("convert", True, True), ("keep", True, True)]


def test_an_invalid_time_gate_setting_is_an_error(directory, convert):
    write_project(directory, {"pyproject.toml": '[tool.migrate]\ntime-gate = "never"'})
    assert 'must be "auto" or "always", not \'never\'' in convert().err
