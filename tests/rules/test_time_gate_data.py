"""The data conditions of the time gate. `mart` runs at 07:00 and waits for `raw`, which fills `dw.orders` at 04:00."""

import pytest

from tests.links.test_stagger_coverage import HOOK, PANDAS, build_dag, build_python_dag, build_sql_task
from tests.projects import write_project

PRODUCER = build_dag("raw", 4, build_sql_task("INSERT INTO dw.orders VALUES (1)", "copy"))
REPORT = "INSERT INTO dw.report SELECT * FROM dw.orders"
UNKNOWN_TABLE = "a table whose name is known only at run time"
UNKNOWN_QUERY = "the tables of a query that was not analysed"
PROCEDURE = "the tables of a stored procedure"


@pytest.fixture
def get_gate_cause(directory, run_migrate):
    """A function that returns the first cause of the gate of `mart`, or None if it starts early."""

    def get_gate_cause(task=None, preamble="", **other_sources):
        consumer = build_dag("mart", 7, f"$WAIT >> {task or build_sql_task(REPORT)}", preamble=preamble)
        files = {f"{name}.py": source for name, source in other_sources.items()}
        write_project(directory, {"raw.py": PRODUCER, "mart.py": consumer, **files})
        links = run_migrate("--dry-run", "--format", "json", "--airflow-version", "2.11").json["links"]
        (link,) = [link for link in links if link["consumer"] == "mart"]
        assert link["verdict"] == "convert"
        causes = [reason.partition(" earlier, and ")[2] for reason in link["time_gate_reasons"]]
        return next(iter(causes), None)

    return get_gate_cause


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (REPORT, None),
        (f"TRUNCATE dw.report; {REPORT}", None),
        (f"{REPORT}; ANALYZE dw.report; GRANT SELECT ON dw.report TO bi; SELECT pg_sleep(1)", None),
        ("DELETE FROM dw.orders WHERE total < 0", None),
        ("DELETE FROM dw.prices USING dw.orders", "it reads dw.prices, which none of its inputs is known to write"),
        ("TRUNCATE dw.inbox", "it reads dw.inbox, which none of its inputs is known to write"),
        (f"{REPORT} JOIN курсы ON true", "it reads курсы, which none of its inputs is known to write"),
        (f"{REPORT} JOIN dw.a__x__b ON true", "it reads dw.a__x__b, which none of its inputs is known to write"),
        ("SELECT * FROM dw . rates", "it reads dw.rates, which none of its inputs is known to write"),
        ("SELECT * FROM {{ var.value.table }}", f"it reads {UNKNOWN_TABLE}"),
        ("{{ var.value.query }}", f"it reads {UNKNOWN_QUERY}"),
        ("FROBNICATE ALL THE (rows", f"it reads {UNKNOWN_QUERY}"),
        ("DO $$ BEGIN PERFORM 1; END $$", f"it reads {UNKNOWN_QUERY}"),
        ("REFRESH MATERIALIZED VIEW dw.totals", f"it reads {UNKNOWN_QUERY}"),
        ("CALL dw.build()", f"it reads {PROCEDURE}"),
        ("SELECT dw.build()", f"it reads {PROCEDURE}"),
        ("INSERT INTO dw.report SELECT * FROM dw.list_rates(1)", f"it reads {PROCEDURE}"),
    ],
)
def test_reads_of_a_query(get_gate_cause, query, expected):
    assert get_gate_cause(build_sql_task(query)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("hook.run(rows)", f"it reads {UNKNOWN_QUERY}"),
        ('hook.get_conn().cursor().callproc("build")', f"it reads {PROCEDURE}"),
        ("pandas.read_csv(rows)", "it reads a path whose name is known only at run time"),
    ],
)
def test_reads_of_python_code(get_gate_cause, code, expected):
    preamble = f"{PANDAS}{HOOK}def run(rows):\n    {code}\n"
    assert get_gate_cause('PythonOperator(task_id="run", python_callable=run)', preamble) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT * FROM dw.unrelated", None),
        ("INSERT INTO logs.{{ var.value.table }} VALUES (1)", None),
        ("SELECT * FROM DW.REPORT", "it writes dw.report, which other reads in that time"),
        ("SELECT * FROM (SELECT 1) one, report", "it writes dw.report, which other reads in that time"),
        ("TRUNCATE dw.report", "it writes dw.report, which other reads in that time"),
        ("SELECT * FROM dw.rep{{ var.value.suffix }}", "it writes dw.report, which other reads in that time"),
        ("SELECT * FROM {{ var.value.table }}", f"it writes dw.report, and other reads {UNKNOWN_TABLE} in that time"),
        ("SELECT * FROM bi.v_totals", "it writes dw.report, and other reads bi.v_totals in that time"),
        ("SELECT ((( FROM", f"it writes dw.report, and other reads {UNKNOWN_QUERY} in that time"),
        ("INSERT INTO dw.{{ var.value.table }} VALUES (1)", "it reads dw.orders, and other writes dw.* in that time"),
        ("CALL dw.repair()", f"it reads dw.orders, and other writes {PROCEDURE} in that time"),
    ],
)
def test_a_dag_that_runs_in_the_gained_time(get_gate_cause, query, expected):
    assert get_gate_cause(other=build_dag("other", 5, build_sql_task(query))) == expected


@pytest.mark.parametrize("query", ["CALL dw.repair()", "INSERT INTO {{ var.value.table }} VALUES (1)", "SELECT ((("])
def test_unknown_tables_of_a_dag_that_runs_at_another_time_need_no_gate(get_gate_cause, query):
    assert get_gate_cause(other=build_dag("other", 20, build_sql_task(query))) is None


def test_a_write_reaches_a_reader_through_nested_views(get_gate_cause):
    definitions = ["CREATE VIEW bi.daily AS SELECT * FROM dw.report", "CREATE VIEW bi.totals AS SELECT * FROM bi.daily"]
    cause = get_gate_cause(
        schema=build_dag("schema", 20, build_sql_task(definitions)),
        other=build_dag("other", 5, build_sql_task("SELECT * FROM bi.totals")),
    )
    assert cause == "it writes dw.report, and other reads bi.totals in that time"


def test_a_view_that_the_producer_defines_covers_no_read(get_gate_cause):
    producer = build_dag("raw", 4, build_sql_task("CREATE VIEW dw.orders AS SELECT * FROM erp.orders", "copy"))
    assert get_gate_cause(raw=producer) == "it reads dw.orders, which none of its inputs is known to write"


@pytest.mark.parametrize("argument", ["on_success_callback=record", "default_args={'on_failure_callback': [record]}"])
def test_a_write_in_the_callback_of_another_dag(get_gate_cause, argument):
    preamble = f"{HOOK}def record(context):\n    hook.run('INSERT INTO dw.orders VALUES (2)')\n"
    other = build_dag("other", 5, "$COPY", f", {argument}", preamble)
    assert get_gate_cause(other=other) == "it reads dw.orders, which other writes outside its inputs"


def test_a_callback_that_exceeds_the_step_limit_may_access_any_table(get_gate_cause):
    preamble = "def record(context):\n    for letter in 'x' * 30_000:\n        pass\n"
    other = build_dag("other", 5, "$COPY", ", on_success_callback=record", preamble)
    assert get_gate_cause(other=other) == f"it reads dw.orders, and other writes {UNKNOWN_QUERY} in that time"


@pytest.mark.parametrize(
    ("path", "is_gated"),
    [
        ("s3://lake/{rows}", True),
        ("s3://{rows}/marts/report.csv", True),
        ("{rows}/report.csv", True),
        ("s3://lake", True),
        ("s3://other/{rows}", False),
        ("{rows}/rates.csv", False),
    ],
)
def test_a_partially_known_path_that_another_dag_reads(get_gate_cause, path, is_gated):
    task = 'BashOperator(task_id="run", bash_command="true", outlets=[Dataset("s3://lake/marts/report.csv")])'
    cause = get_gate_cause(task, other=build_python_dag("other", 5, f'pandas.read_csv(f"{path}")', PANDAS))
    assert (cause is not None) == is_gated


def test_an_hourly_reader_that_follows_by_the_clock_is_not_overtaken(directory, run_migrate):
    """`mail` reads at :05 what `mart` wrote at :50. With an early start, it would read the rows of the next hour."""
    wait = 'ExternalTaskSensor(task_id="wait", external_dag_id="raw", execution_delta=timedelta(minutes=50))'
    files = {
        "raw.py": PRODUCER.replace("0 4 * * *", "0 * * * *"),
        "mart.py": build_dag("mart", 7, f"{wait} >> {build_sql_task(REPORT)}").replace("0 7 * * *", "50 * * * *"),
        "mail.py": build_dag("mail", 7, build_sql_task("SELECT * FROM dw.report")).replace("0 7 * * *", "5 * * * *"),
    }
    write_project(directory, files)
    outcome = run_migrate("--dry-run", "--format", "json", "--airflow-version", "2.11", "--only", "mart")
    assert outcome.verdicts["mart"] == ("convert", "gated")


@pytest.mark.parametrize(
    ("hour", "expected"), [(0, "it writes dw.report, which other writes in that time"), (20, None)]
)
def test_a_slow_writer_that_starts_before_the_producer_is_not_overtaken(get_gate_cause, hour, expected):
    other = build_dag("other", hour, build_sql_task("CREATE OR REPLACE TABLE dw.report AS SELECT 1"))
    assert get_gate_cause(other=other) == expected
