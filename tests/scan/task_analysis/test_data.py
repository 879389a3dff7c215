"""The tables and paths that a task accesses, in the notation of `format_accesses`."""

import pytest

from migrate.scan import get_access_use
from tests.scan.helpers import analyze_task, scan_with_analyzer

OPERATORS_IMPORT = "from airflow.providers.some import operators as ops\n"


def format_accesses(task):
    """Return `name@connection` for each confirmed access, with the prefix `>` for a write."""
    labels = set()
    for access in task.accesses:
        if get_access_use(access) == "none":
            continue
        label = access.label
        if access.writes:
            label = f">{label}"
        if access.connection:
            label = f"{label}@{access.connection}"
        labels.add(label)
    return labels


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("INSERT INTO a.t (x) SELECT x FROM b.u u, b.v JOIN public.w ON true", ">a.t b.u b.v w"),
        ("WITH c AS (SELECT * FROM b.u) SELECT extract(day FROM at) FROM c", "b.u"),
        ("CREATE TEMP TABLE s AS SELECT 1; INSERT INTO a.t SELECT * FROM s", ">a.t"),
        ("CREATE TABLE IF NOT EXISTS a.t (x int)", ""),
        ("-- FROM b.old\nSELECT 'FROM b.text' /* JOIN b.gone */ FROM b.u", "b.u"),
        ('UPDATE "A"."T" SET x = 1 FROM b.u', ">a.t a.t b.u"),
        ("MERGE INTO a.t USING b.u ON true WHEN MATCHED THEN DELETE", ">a.t a.t b.u"),
        ("SELECT * FROM b.u_{{ ds_nodash }} {% if x %} JOIN {{ params.schema }}.v ON true {% endif %}", "b.u_* p.v"),
        ("CREATE MATERIALIZED VIEW a.m AS SELECT * FROM {% if x %}b.u{% else %}b.v{% endif %}", ">a.m b.u b.v"),
        ("SELECT TOP 5 * FROM [b].[u] -- COPY x TO 's3://b/k'", "b.u"),
        ("REFRESH MATERIALIZED VIEW a.m", ">a.m"),
        ("ALTER TABLE a.next RENAME TO live", ">a.next >a.live"),
    ],
)
def test_tables_in_a_query(directory, query, expected):
    code = f'SQLExecuteQueryOperator(task_id="t", conn_id="db", sql={query!r}, params={{"schema": "p"}})'
    assert format_accesses(analyze_task(directory, code)) == {f"{name}@db" for name in expected.split()}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('GCSToBigQueryOperator(bucket="b", source_objects=["in/{{ ds }}/*.csv"], destination_project_dataset_table="p:d.t$1"', "gs://b/in/*/*.csv >p.d.t@bigquery"),
        ('S3ToRedshiftOperator(s3_bucket="b", s3_key="k/x.csv", schema="s", table="t", redshift_conn_id="r"', "s3://b/k/x.csv >s.t@r"),
        ('BigQueryInsertJobOperator(configuration={"query": {"query": "SELECT * FROM `p.d.u`", "destinationTable": {"datasetId": "d", "tableId": "t"}}}', "p.d.u@bigquery >d.t@bigquery"),
        ('PostgresOperator(sql="SELECT * FROM u"', "u@postgres_default"),
        ('S3KeySensor(bucket_key="s3a://b/k/done"', "s3://b/k/done"),
        ('BashOperator(bash_command="aws s3 cp --quiet /data/x.csv s3://b/x.csv; cp a.jar b"', "/data/x.csv >s3://b/x.csv"),
        ('SparkSubmitOperator(application_args=["--input", "s3://b/in/{{ ds }}", "--output-path=s3://b/out", "--target", "prod"]', "s3://b/in/* >s3://b/out"),
        ('KubernetesPodOperator(arguments=["--source_table", "p.d.u", "--output", "report.csv", "--dest", "--verbose"]', "p.d.u"),
        ('BashOperator(bash_command="x", inlets=[Dataset("in")], outlets=[Dataset("gs://b/out")]', "in >gs://b/out"),
    ],
)  # fmt: skip
def test_accesses_in_operator_arguments(directory, call, expected):
    assert format_accesses(analyze_task(directory, f'{OPERATORS_IMPORT}ops.{call}, task_id="t")')) == set(
        expected.split()
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('c = ops.PostgresHook("db").get_conn().cursor(); c.execute(f"INSERT INTO {TABLE} VALUES (%s)")', ">a.t@db"),
        ('print("SELECT * FROM a.t"); logging.info("DELETE FROM a.t")', ""),
        ('df.to_sql("t", ops.MySqlHook(mysql_conn_id="my").get_sqlalchemy_engine(), schema="a")', ">a.t@my"),
        ('ops.S3Hook().load_string("x", key=f"k/{ds}.json", bucket_name="b")', ">s3://b/k/*.json@aws_default"),
        ('spark.read.parquet("s3a://b/in").write.mode("append").parquet("s3a://b/out")', "s3://b/in >s3://b/out"),
        ('open("/data/out.txt", "w"); open("/var/log/x.txt", "w")', ">/data/out.txt"),
        ("""db.sql("COPY (SELECT 1) TO 's3://b/k/x.parquet'")""", ">s3://b/k/x.parquet"),
    ],
)
def test_accesses_in_a_python_callable(directory, body, expected):
    code = f'{OPERATORS_IMPORT}import logging\nTABLE = "a.t"\ndef f(df, spark, db, ds): {body}\n'
    assert format_accesses(analyze_task(directory, code + 'PythonOperator(task_id="t", python_callable=f)')) == set(
        expected.split()
    )


@pytest.mark.parametrize("loop", ["for page in range(9000):", "while page < 9000:"])
def test_a_write_after_a_long_loop_is_detected(directory, loop):
    code = f"def f(df):\n  page = 0\n  {loop}\n    page += len(str(page))\n  df.to_csv('/lake/out.csv')\n"
    assert format_accesses(analyze_task(directory, code + 'PythonOperator(task_id="t", python_callable=f)')) == {
        ">/lake/out.csv"
    }


def test_a_loop_that_adds_an_access_in_each_iteration_is_fully_evaluated(directory):
    code = "def f(df):\n  for n in range(600):\n    df.to_csv(f'/lake/part{n}.csv')\n"
    assert len(format_accesses(analyze_task(directory, code + 'PythonOperator(task_id="t", python_callable=f)'))) == 600


@pytest.mark.parametrize(
    ("body", "common_argument", "writer_argument"),
    [
        ("if argument: df.to_sql(argument)", "None", '"t"'),
        ("if argument == 'load': df.to_sql('t')", 'f"job{n}"', '"load"'),
        ("if argument.get('table'): df.to_sql(argument['table'])", "{'n': n}", "{'n': 1, 'table': 't'}"),
        ("df.run(argument)", 'f"echo {n}"', '"INSERT INTO t VALUES (1)"'),
        ("helper.step(argument, df)", 'f"job{n}"', '"publish"'),
        ("if argument == 77: df.to_sql('t')", "n", "77"),
        ("argument(df)", "lambda df: None", "lambda df: df.to_sql('t')"),
        ("argument.publish(df)", "None", "helper"),
        (
            "ready = False\n    for _ in argument:\n        if ready: df.to_sql('t')\n        ready = True",
            "[1]",
            "[1, 2]",
        ),
    ],
)
def test_the_only_writer_among_fifty_tasks_of_one_function_is_detected(
    directory, body, common_argument, writer_argument
):
    source = f"""
import helper
from jobs import job
with $CONSUMER:
    for n in range(49):
        PythonOperator(task_id=f"t{{n}}", python_callable=job, op_args=[{common_argument}])
    PythonOperator(task_id="writer", python_callable=job, op_args=[{writer_argument}])
"""
    helper = "def step(name, df):\n    if name == 'publish': df.to_sql('t')\ndef publish(df): df.to_sql('t')\n"
    jobs = f"import helper\ndef job(argument, df):\n    {body}\n"
    project, analyzer = scan_with_analyzer(directory, {"mart.py": source, "jobs.py": jobs, "helper.py": helper})
    (dag,) = project.dags
    writes_by_task = {
        task.id: access.name for task in dag.tasks.values() for access in analyzer.get_accesses(task) if access.writes
    }
    assert writes_by_task == {"writer": "t"}


def test_accesses_in_a_python_script(directory):
    script = 'import pandas\ndef main():\n  pandas.read_csv("/lake/in.csv")\nif __name__ == "__main__":\n  main()\n'
    code = 'BashOperator(task_id="t", bash_command="python /opt/airflow/jobs/tidy.py")'
    assert format_accesses(analyze_task(directory, code, {"jobs/tidy.py": script})) == {"/lake/in.csv"}


def test_accesses_in_the_command_that_a_bash_function_returns(directory):
    code = '@task.bash\ndef up(name, ds=None):\n  return f"aws s3 cp /data/{name} s3://b/{ds}/{name}"\nup("x.csv")'
    assert format_accesses(analyze_task(directory, code)) == {"/data/x.csv", ">s3://b/*/x.csv"}


def test_include_and_set_statements_in_a_query_are_expanded(directory):
    files = {
        "q.sql": "{% set target = 'a.t' %}INSERT INTO {{ target }} {% include 'rows.sql' %}",
        "rows.sql": "SELECT * FROM a.u",
        "loop.sql": "SELECT * FROM a.v; {% include 'loop.sql' %}",
    }
    code = 'SQLExecuteQueryOperator(task_id="t", conn_id="db", sql=["q.sql", "loop.sql"])'
    assert format_accesses(analyze_task(directory, code, files)) == {">a.t@db", "a.u@db", "a.v@db"}


DBT_PROJECT = {
    "shop/dbt_project.yml": "name: shop",
    "shop/models/staging/stg_orders.sql": "select * from {{ source('erp', 'orders') }}",
    "shop/models/marts/revenue.sql": "select * from {{ ref('stg_orders') }} join {{ source('bank', 'rates') }}",
    "shop/target/run/shop/models/old.sql": "select 1",
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd shop && dbt build", ">stg_orders >revenue orders rates"),
        ("dbt run --select staging --target prod", ">stg_orders orders"),
        ("dbt --no-use-colors run -s revenue", ">revenue stg_orders rates"),
        ("dbt run -s '+revenue' && echo done", ">stg_orders >revenue orders rates"),
        ("dbt run --select path:models/marts", ">revenue stg_orders rates"),
        ("dbt run --select tag:nightly", ">stg_orders >revenue orders rates"),
        ("dbt deps && dbt run-operation vacuum", ""),
    ],
)
def test_models_that_a_dbt_command_selects(directory, command, expected):
    code = f'BashOperator(task_id="t", bash_command="{command}")'
    assert format_accesses(analyze_task(directory, code, DBT_PROJECT)) == set(expected.split())
