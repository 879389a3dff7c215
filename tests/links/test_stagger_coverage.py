"""When a stagger converts by default, and what the reason `unproven` says when it does not."""

import textwrap

import pytest

from tests.projects import write_project

LOAD = "INSERT INTO dw.orders SELECT * FROM erp.orders"
REPORT = "INSERT INTO dw.report SELECT * FROM dw.orders"
HOOK = 'from airflow.providers.postgres.hooks.postgres import PostgresHook\nhook = PostgresHook("db")\n'
PANDAS = "import pandas\n"


def build_sql_task(query, task_id="run", arguments=""):
    return f'SQLExecuteQueryOperator(task_id="{task_id}", conn_id="db", sql={query!r}{arguments})'


def build_dag(dag_id, hour, body, arguments="", preamble=""):
    header = f'with DAG("{dag_id}", schedule="0 {hour} * * *", start_date=START, catchup=False{arguments}):'
    return f"{preamble}{header}\n{textwrap.indent(body, '    ')}\n"


def build_python_dag(dag_id, hour, code, preamble=HOOK):
    function = f"def run(rows, ds, logical_date):\n{textwrap.indent(code, '    ')}\n"
    return build_dag(dag_id, hour, 'PythonOperator(task_id="run", python_callable=run)', preamble=preamble + function)


WRITER = build_dag("orders", 4, build_sql_task(LOAD))
READER = build_dag("report", 7, build_sql_task(REPORT))


@pytest.fixture
def get_links(directory, run_migrate):
    """A function that returns, for each link into the DAG in `report.py`, "convert" or the text of `unproven`."""

    def get_links(writer=WRITER, reader=READER, files=None, arguments=()):
        write_project(directory, {"raw.py": writer, "report.py": reader, **(files or {})})
        links = run_migrate("--dry-run", "--format", "json", "--airflow-version", "2.11", *arguments).json["links"]
        results = {}
        for link in links:
            if link["file"].endswith("report.py"):
                texts = [detail["message"] for detail in link["details"] if detail["code"] == "unproven"]
                assert all(text.startswith(f"{link['producer']} may feed it") for text in texts)
                results[link["producer"]] = texts[0].rpartition(", but ")[2] if texts else link["verdict"]
        return results

    return get_links


@pytest.mark.parametrize(
    "query",
    [
        REPORT,
        f"TRUNCATE dw.report; {REPORT}",
        f"DELETE FROM dw.report WHERE day = '{{{{ ds }}}}'; {REPORT}",
        "DROP TABLE IF EXISTS dw.report; CREATE TABLE dw.report AS SELECT * FROM dw.orders",
        "CREATE TABLE dw.work AS SELECT * FROM dw.orders; INSERT INTO dw.report SELECT * FROM dw.work",
        "MERGE INTO dw.report USING dw.orders ON true WHEN NOT MATCHED THEN INSERT VALUES (1)",
        "WITH recent AS (SELECT * FROM dw.orders) INSERT INTO dw.report SELECT * FROM recent",
        'INSERT INTO dw.report SELECT * FROM "DW"."Orders", generate_series(1, 3)',
        "SELECT shop, count(*) FROM dw.orders GROUP BY shop",
        f"{REPORT}; CALL dw.publish()",
    ],
)
def test_a_consumer_whose_reads_are_covered_converts(get_links, query):
    assert get_links(reader=build_dag("report", 7, build_sql_task(query))) == {"orders": "convert"}


@pytest.mark.parametrize(
    ("query", "uncovered"),
    [
        (f"{REPORT} JOIN crm.customers USING (id)", "crm.customers"),
        ("DELETE FROM dw.prices WHERE id IN (SELECT id FROM dw.orders)", "dw.prices"),
        ("UPDATE dw.prices SET sold = true FROM dw.orders", "dw.prices"),
        ("MERGE INTO dw.prices USING dw.orders ON true WHEN MATCHED THEN DELETE", "dw.prices"),
        (f"{REPORT} WHERE id > (SELECT max(id) FROM dw.report)", "dw.report"),
        (f"{REPORT} JOIN (SELECT 1) one ON true, rates", "rates"),
        (f"{REPORT} JOIN -- daily\n rates ON true", "rates"),
        (f"WITH rates AS (SELECT * FROM rates) {REPORT} JOIN rates ON true", "rates"),
        (f"{REPORT} JOIN 顧客 ON true", "顧客"),
        (f"{REPORT} JOIN {{{{ var.value.table }}}} ON true", "a table whose name is known only at run time"),
        (f"{REPORT}, a, b, c, d, e", "a, b, c and 2 more"),
    ],
)
def test_the_reason_names_the_reads_that_are_not_covered(get_links, query, uncovered):
    links = get_links(reader=build_dag("report", 7, build_sql_task(query)))
    assert links == {"orders": f"no link is known to cover its reads of {uncovered}"}


@pytest.mark.parametrize(
    ("code", "uncovered"),
    [
        ('pandas.read_csv("s3://partner/drop/rates.csv")', "s3://partner/drop/rates.csv"),
        ('requests.get("https://bank.example/rates")', "https://bank.example/rates"),
        ("pandas.read_csv(rows)", "a path whose name is known only at run time"),
        ("pandas.read_sql_table(rows, hook.get_conn())", "a table whose name is known only at run time"),
    ],
)
def test_reads_in_python_code_need_coverage(get_links, code, uncovered):
    reader = build_python_dag("report", 7, f"hook.run({REPORT!r})\n{code}", f"import requests\n{PANDAS}{HOOK}")
    assert get_links(reader=reader) == {"orders": f"no link is known to cover its reads of {uncovered}"}


@pytest.mark.parametrize(
    "code",
    [
        'hook.run("SELECT * FROM dw.report")',
        'rows.to_csv("/tmp/report.csv")\npandas.read_csv("/tmp/report.csv")',
        "pandas.read_csv(io.StringIO(rows))",
    ],
)
def test_data_that_the_consumer_creates_needs_no_link(get_links, code):
    reader = build_python_dag("report", 7, f"hook.run({REPORT!r})\n{code}", f"import io\n{PANDAS}{HOOK}")
    assert get_links(reader=reader) == {"orders": "convert"}


@pytest.mark.parametrize(
    ("hour", "expected"),
    [
        (5, {"orders": "convert", "rates": "convert"}),
        (9, {"orders": "no link is known to cover its reads of dw.rates"}),
    ],
)
def test_a_second_input_is_covered_only_by_a_writer_that_runs_earlier(get_links, hour, expected):
    rates = build_dag("rates", hour, build_sql_task("INSERT INTO dw.rates VALUES (1)"))
    reader = build_dag("report", 7, build_sql_task(f"{REPORT} JOIN dw.rates ON true"))
    assert get_links(reader=reader, files={"rates.py": rates}) == expected


def test_one_unproven_input_makes_every_link_unproven(get_links):
    rates = build_dag("rates", 5, build_sql_task("INSERT INTO dw.rates VALUES (1)"), ", is_paused_upon_creation=True")
    reader = build_dag("report", 7, build_sql_task(f"{REPORT} JOIN dw.rates ON true"))
    links = get_links(reader=reader, files={"rates.py": rates})
    assert links == {"orders": "rates starts paused", "rates": "rates starts paused"}


@pytest.mark.parametrize("arguments", [("--link", "orders/run:report"), ("--accept", "unproven")])
def test_the_user_can_confirm_an_uncovered_link(get_links, arguments):
    reader = build_dag("report", 7, build_sql_task(f"{REPORT} JOIN crm.customers USING (id)"))
    assert get_links(reader=reader, arguments=arguments) == {"orders": "convert"}


CHECK_IMPORT = "from airflow.providers.common.sql.operators.sql import SQLTableCheckOperator\n"


@pytest.mark.parametrize(
    "reader",
    [
        build_dag("report", 7, 'SQLTableCheckOperator(task_id="t", conn_id="db", table="dw.orders")', "", CHECK_IMPORT),
        build_dag("report", 7, build_sql_task("SELECT now() - max(loaded_at) FROM dw.orders")),
        build_dag("report", 7, build_sql_task("SELECT * FROM dw.orders", "check_orders") + " >> $BUILD"),
        build_python_dag("report", 7, 'if not hook.get_records("SELECT * FROM dw.orders"):\n    raise ValueError'),
        build_python_dag("report", 7, 'assert hook.get_records("SELECT * FROM dw.orders")'),
        build_python_dag("report", 7, 'print(hook.get_first("SELECT count(*) FROM dw.orders"))'),
    ],
)
def test_a_consumer_that_only_checks_data_asks(get_links, reader):
    expected = "report only checks data, so it may have to run when a writer did not"
    assert get_links(reader=reader) == {"orders": expected}


def test_a_monitor_that_stores_its_result_asks(get_links):
    links = get_links(reader=build_dag("FreshnessMonitor", 7, build_sql_task(REPORT)))
    assert links == {"orders": "FreshnessMonitor only checks data, so it may have to run when a writer did not"}


def test_a_check_before_the_work_does_not_prevent_a_conversion(get_links):
    body = f"{build_sql_task('SELECT count(*) FROM dw.orders', 'count')} >> {build_sql_task(REPORT)}"
    assert get_links(reader=build_dag("report", 7, body)) == {"orders": "convert"}


AFTER_FAILURE = "orders writes dw.orders only after a failure"
UNDER_CONDITION = "orders writes dw.orders only under a condition"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("try:\n    rows.fetch_all()\nexcept OSError:\n    WRITE", AFTER_FAILURE),
        ("def record():\n    WRITE\ntry:\n    rows.fetch_all()\nexcept OSError:\n    record()", AFTER_FAILURE),
        ("if rows.has_errors:\n    WRITE", UNDER_CONDITION),
        ("if not rows.is_month_end:\n    return\nWRITE", UNDER_CONDITION),
        ("if ds.endswith('-01'):\n    WRITE", UNDER_CONDITION),
        ("rows and WRITE", UNDER_CONDITION),
        ("hook.insert_rows('dw.orders' if rows else 'dw.rejects', rows)", UNDER_CONDITION),
        ("for row in rows:\n    WRITE", "convert"),
        ("if not rows:\n    raise ValueError\nWRITE", "convert"),
        ("try:\n    WRITE\nexcept OSError:\n    raise", "convert"),
        ("try:\n    rows.fetch_all()\nexcept OSError:\n    raise\nelse:\n    WRITE", "convert"),
        ("if rows:\n    WRITE\nWRITE", "convert"),
    ],
)
def test_a_write_in_python_code_must_be_unconditional(get_links, code, expected):
    writer = build_python_dag("orders", 4, code.replace("WRITE", f"hook.run({LOAD!r})"))
    assert get_links(writer) == {"orders": expected}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("$COPY >> " + build_sql_task(LOAD, arguments=', trigger_rule="one_failed"'), AFTER_FAILURE),
        (build_sql_task(f"{{% if ds.endswith('01') %}}{LOAD};{{% endif %}} SELECT 1"), UNDER_CONDITION),
        (f'$COPY\nif Variable.get("full"):\n    {build_sql_task(LOAD)}', UNDER_CONDITION),
        (
            f'ShortCircuitOperator(task_id="is_due", python_callable=bool) >> {build_sql_task(LOAD)}',
            "orders writes dw.orders only if is_due does not skip that",
        ),
        (build_sql_task(f"{LOAD} {{% if params.recent %}} LIMIT 5 {{% endif %}}"), "convert"),
    ],
)
def test_a_writing_task_must_write_in_every_run(get_links, body, expected):
    assert get_links(build_dag("orders", 4, body)) == {"orders": expected}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("export-orders || COPY", "orders writes s3://lake/orders.csv only after a failure"),
        ("if test -s /data/x; then COPY; fi", "orders writes s3://lake/orders.csv only under a condition"),
        ("COPY || exit 1", "convert"),
    ],
)
def test_a_write_in_a_command_must_be_unconditional(get_links, command, expected):
    command = command.replace("COPY", "aws s3 cp /data/x s3://lake/orders.csv")
    writer = build_dag("orders", 4, f'BashOperator(task_id="run", bash_command="{command}")')
    reader = build_python_dag("report", 7, 'pandas.read_csv("s3://lake/orders.csv")', PANDAS)
    assert get_links(writer, reader) == {"orders": expected}


def test_a_write_in_a_failure_callback_suggests_no_link(get_links):
    preamble = f"{HOOK}def record(context):\n    hook.run({LOAD!r})\n"
    body = 'BashOperator(task_id="run", bash_command="true", on_failure_callback=record)'
    assert get_links(build_dag("orders", 4, body, preamble=preamble)) == {}


@pytest.mark.parametrize(
    ("other_hour", "other_task", "expected"),
    [
        (12, build_sql_task(LOAD), "several DAGs write dw.orders: orders, other"),
        (12, build_sql_task("UPDATE dw.orders SET total = 0"), "several DAGs write dw.orders: orders, other"),
        (12, build_sql_task("DELETE FROM dw.orders WHERE year < 2000"), "convert"),
        (5, build_sql_task(LOAD).replace('"db"', '"elsewhere"'), "convert"),
    ],
)
def test_a_table_needs_a_single_writer(get_links, other_hour, other_task, expected):
    assert get_links(files={"other.py": build_dag("other", other_hour, other_task)}) == {"orders": expected}


def test_a_dag_that_only_updates_a_table_is_not_its_source(get_links):
    links = get_links(build_dag("orders", 4, build_sql_task("UPDATE dw.orders SET total = 0")))
    assert links == {"orders": "orders may feed it: orders updates dw.orders, which report reads"}


FACTORY = f"""
def build():
    pipeline = DAG("orders", schedule="0 4 * * *", start_date=START, catchup=False)
    {build_sql_task(LOAD, arguments=", dag=pipeline")}
    return pipeline
"""
UNREGISTERED = "Airflow would not register orders"


@pytest.mark.parametrize(
    ("writer", "expected"),
    [
        (f"{FACTORY}build()", UNREGISTERED),
        (f"{FACTORY}pipelines = [build()]", UNREGISTERED),
        (f"{FACTORY}orders = build()\ndel orders", UNREGISTERED),
        (build_dag("orders", 4, build_sql_task(LOAD), ", auto_register=False"), UNREGISTERED),
        (build_dag("orders", 4, build_sql_task(LOAD), ", end_date=datetime(2024, 6, 1)"), "orders has ended"),
        (f"{FACTORY}orders = build()", "convert"),
        (f"{FACTORY}globals()['orders'] = build()", "convert"),
        (f"{FACTORY}globals()[Variable.get('name')] = build()", "convert"),
        (f"def build():\n{textwrap.indent(WRITER, '    ')}build()", "convert"),
    ],
)
def test_the_writer_must_be_registered_and_running(get_links, writer, expected):
    assert get_links(writer) == {"orders": expected}


ELSEWHERE = "orders may be in another deployment"


@pytest.mark.parametrize(
    ("writer_directory", "reader_directory", "marker", "expected"),
    [
        ("north/dags", "south/dags", "README.md", ELSEWHERE),
        ("north", "south", "north/docker-compose.yml", ELSEWHERE),
        ("dags_eu", "dags_us", "README.md", ELSEWHERE),
        ("dags/dev", "dags/prod", "README.md", ELSEWHERE),
        ("dags/archive", "dags", "README.md", ELSEWHERE),
        ("dags/north", "dags/south", "dags/north/Dockerfile", "convert"),
        ("north", "south", "README.md", "convert"),
    ],
)
def test_both_dags_must_be_in_one_deployment(get_links, writer_directory, reader_directory, marker, expected):
    files = {f"{writer_directory}/orders.py": WRITER, f"{reader_directory}/report.py": READER, marker: ""}
    assert get_links(None, None, files) == {"orders": expected}


@pytest.mark.parametrize(
    ("written_name", "read_name"),
    [
        ("заказы", "ЗАКАЗЫ"),
        ("订单", '"订单"'),
        ("बिक्री", "बिक्री"),
        ('"2024"', '"2024"'),
        ('"a b"', '"A B"'),
        ("ΟΔΟΣ", "οδοσ"),
    ],
)
def test_table_names_match_in_any_script(get_links, written_name, read_name):
    writer = build_dag("orders", 4, build_sql_task(f"INSERT INTO {written_name} VALUES (1)"))
    reader = build_dag("report", 7, build_sql_task(f"SELECT * FROM {read_name}"))
    assert get_links(writer, reader) == {"orders": "convert"}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("s3://lake/orders/{ds}.csv", "convert"),
        ("s3://lake/orders/{logical_date.strftime('%Y/%m/%d')}.csv", "convert"),
        ("s3://lake/orders/{logical_date.format('YYYY-MM-DD')}.csv", "convert"),
        ("s3://lake/orders/{ds.replace('-', '')}.csv", "convert"),
        ("s3://lake/orders/day={rows}/part.csv", "convert"),
        ("s3://lake/{rows}/{ds}.csv", "orders may feed it: orders writes s3://lake/*/*.csv, which report reads as s3://lake/*/*.csv, if that is the same"),
        ("s3://{rows}/{rows}/v{rows}.csv", None),
        ("s3://{rows}/files/{rows}/{rows}", None),
        ("s3://lake/{rows}", None),
        ("{ds}.csv", None),
        ("{rows}", None),
    ],
)  # fmt: skip
def test_a_path_that_is_nearly_all_unknown_is_no_proof(get_links, path, expected):
    writer = build_python_dag("orders", 4, f'rows.to_csv(f"{path}")')
    reader = build_python_dag("report", 7, f'pandas.read_csv(f"{path}")', PANDAS)
    assert get_links(writer, reader).get("orders") == expected


@pytest.mark.parametrize(
    ("query", "is_converted"),
    [
        ("CREATE TABLE IF NOT EXISTS dw.orders AS SELECT 1", False),
        ("DROP TABLE dw.orders; CREATE TABLE IF NOT EXISTS dw.orders AS SELECT 1", True),
        (f"CREATE TABLE IF NOT EXISTS dw.orders AS SELECT 1; {LOAD}", True),
    ],
)
def test_a_table_that_is_filled_only_once_is_no_proof(get_links, query, is_converted):
    links = get_links(writer=build_dag("orders", 4, build_sql_task(query)))
    assert (links["orders"] == "convert") == is_converted
