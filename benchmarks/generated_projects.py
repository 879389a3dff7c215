"""Generates DAG projects for benchmarks: a typical one of any size, and others that each stress one component.

A project is a mapping from module name to the source of its DAGs.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

_FILE_HEADER = """\
from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sensors.external_task import ExternalTaskSensor

DEFAULTS = {"owner": "data", "retries": 2, "retry_delay": timedelta(minutes=5)}


def summarise(table, **context):
    rows = context["ti"].xcom_pull(task_ids="fetch") or []
    totals = {}
    for row in rows:
        key = row.get("kind", "other")
        totals[key] = totals.get(key, 0) + row["amount"]
    print(f"{table}: {len(rows)} rows of {len(totals)} kinds")
    return totals
"""
_SENSOR_TEMPLATE = """\
    wait_{producer} = ExternalTaskSensor(
        task_id="wait_{producer}",
        external_dag_id="{producer}",
        external_task_id="store",
        execution_delta=timedelta(minutes={delta_minutes}),
        mode="reschedule",
    )
"""
_DAG_TEMPLATE = """

with DAG(
    "{dag_id}",
    schedule="{cron}",
    start_date=datetime(2024, 1, 1),
    catchup=False,
    default_args=DEFAULTS,
):
{sensors}    fetch = BashOperator(task_id="fetch", bash_command="fetch {dag_id}{date_argument}")
    count = PythonOperator(
        task_id="count",
        python_callable=summarise,
        op_kwargs={{"table": "{dag_id}"}},
    )
    store = SQLExecuteQueryOperator(
        task_id="store",
        conn_id="warehouse",
        sql="INSERT INTO mart.{dag_id} SELECT * FROM {source_table}",
    )

    {sensor_dependency}fetch >> count >> store
"""


def _format_dag(
    dag_id: str,
    cron: str,
    *,
    producers: Sequence[str] = (),
    delta_minutes: int = 0,
    source_dag_id: str | None = None,
    reads_date: bool = False,
) -> str:
    """Return a DAG with a sensor for each of `producers`, whose query reads the table of `source_dag_id`."""
    sensors = [_SENSOR_TEMPLATE.format(producer=producer, delta_minutes=delta_minutes) for producer in producers]
    sensor_variables = ", ".join(f"wait_{producer}" for producer in producers)
    return _DAG_TEMPLATE.format(
        dag_id=dag_id,
        cron=cron,
        sensors="".join(sensors),
        sensor_dependency=f"[{sensor_variables}] >> " if producers else "",
        source_table=f"mart.{source_dag_id}" if source_dag_id else f"inbox.{dag_id}",
        date_argument=" {{ ds }}" if reads_date else "",
    )


def build_typical_project(dag_count: int) -> dict[str, str]:
    """Return groups of five DAGs: a source, two consumers of it, their fan-in, and a staggered cron after that."""
    dags = {}
    for group_index in range(dag_count // 5):
        source, left, right, fan_in, stagger = (f"{prefix}{group_index}" for prefix in "abcde")
        minute = group_index % 60
        first_hour = group_index // 60 % 12
        crons = [f"{minute} {hour} * * *" for hour in range(first_hour, first_hour + 4)]
        dags[source] = _format_dag(source, crons[0])
        dags[left] = _format_dag(left, crons[1], producers=[source], delta_minutes=60, reads_date=group_index % 2 == 0)
        dags[right] = _format_dag(right, crons[1], producers=[source], delta_minutes=60)
        dags[fan_in] = _format_dag(fan_in, crons[2], producers=[left, right], delta_minutes=60, reads_date=True)
        dags[stagger] = _format_dag(stagger, crons[3], source_dag_id=fan_in)
    return dags


def build_single_file_project(dag_count: int) -> dict[str, str]:
    return {"all": "".join(build_typical_project(dag_count).values())}


def build_chain_project(dag_count: int) -> dict[str, str]:
    dags = {}
    producers: list[str] = []
    for index in range(dag_count):
        dag_id = f"n{index}"
        dags[dag_id] = _format_dag(dag_id, "0 2 * * *", producers=producers, reads_date=True)
        producers = [dag_id]
    return dags


def build_fan_in_project(producer_count: int) -> dict[str, str]:
    producers = [f"n{index}" for index in range(producer_count)]
    dags = {dag_id: _format_dag(dag_id, "0 2 * * *") for dag_id in producers}
    dags["all"] = _format_dag("all", "0 3 * * *", producers=producers, delta_minutes=60)
    return dags


def build_every_minute_project() -> dict[str, str]:
    return {
        "a": _format_dag("a", "* * * * *"),
        "b": _format_dag("b", "* * * * *", producers=["a"], delta_minutes=1, reads_date=True),
    }


# The first entry is also the one that is compared with other tools.
PROJECT_BUILDERS: dict[str, Callable[[], dict[str, str]]] = {
    "500 DAGs": lambda: build_typical_project(500),
    "5,000 DAGs": lambda: build_typical_project(5000),
    "chain of 1,000": lambda: build_chain_project(1000),
    "fan-in of 200": lambda: build_fan_in_project(200),
    "500 DAGs in one file": lambda: build_single_file_project(500),
    "every minute": build_every_minute_project,
}


def write_dag_files(directory: Path, project: dict[str, str]) -> Path:
    """Write `project` to `directory/dags`, and return `directory`."""
    dags_directory = directory / "dags"
    dags_directory.mkdir(parents=True)
    for module_name, source in project.items():
        (dags_directory / f"{module_name}.py").write_text(_FILE_HEADER + source, encoding="utf-8")
    return directory
