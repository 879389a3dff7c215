"""A date that is derived from a shifted clock depends on the time of day. mart could move from 07:00 to 04:00 UTC."""

import pytest

from tests.plan.helpers import get_form


def build_consumer(task):
    return {"mart.py": f"with $CONSUMER:\n    $WAIT >> {task}"}


@pytest.mark.parametrize(
    ("expected", "query"),
    [
        ("gated", "SELECT 1 WHERE d = date(now() - interval '6 hours')"),
        ("gated", "SELECT 1 WHERE d = DATE(TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 6 HOUR))"),
        ("gated", "SELECT 1 WHERE d = dateadd(hour, -6, getdate())::date"),
        ("gated", "SELECT 1 WHERE d = trunc(sysdate - 6/24)"),
        ("gated", "SELECT 1, date(now() - interval '6 hours') AS business_day"),
        ("gated", "SELECT 1 WHERE d = DATE(CONVERT_TZ(NOW(), '+00:00', '-06:00'))"),
        ("gated", "SELECT 1 WHERE d = (now() AT TIME ZONE 'PST')::date"),
        ("gated", "SELECT 1 WHERE d = to_date(convert_timezone('America/Denver', current_timestamp()))"),
        ("gated", "SELECT 1 WHERE d = CURRENT_DATE('-06')"),
        ("gated", "SELECT 1 WHERE h = to_char(now(), 'HH24')"),
        ("gated", "SELECT 1 WHERE h = date_format(now(), '%H')"),
        ("gated", "SELECT 1 WHERE t > 'now'::timestamp - interval '1 day'"),
        ("plain", "SELECT 1 WHERE d = to_date(convert_timezone('Europe/Oslo', current_timestamp()))"),
        ("plain", "SELECT 1 WHERE d = (now() AT TIME ZONE 'UTC')::date"),
        ("plain", "SELECT 1 WHERE d = CURRENT_DATE('UTC') OR d = CURRENT_DATE()"),
        ("plain", "SELECT 1 WHERE d = date(now() - interval '1 day') AND hour = 3"),
        ("plain", "SELECT hour, date(now()), minute"),
        ("plain", "SELECT 1, now() AT TIME ZONE 'PST' AS loaded_at"),
        ("plain", "SELECT 1, to_char(now(), 'YYYY-MM-DD HH24:MI:SS') AS loaded_at"),
    ],
)
def test_the_form_of_a_query(directory, expected, query):
    task = f'SQLExecuteQueryOperator(task_id="build", conn_id="dw", sql={query!r})'
    assert get_form(directory, build_consumer(task)) == expected


@pytest.mark.parametrize(
    ("expected", "command"),
    [
        ("gated", "export TZ=America/Denver; load $(date +%F)"),
        ("gated", "load $(TZ=$REGION_ZONE date +%F)"),
        ("gated", "load $(TZ=EST5EDT date +%F)"),
        ("plain", "export TZ='Europe/Oslo'; load $(date +%F)"),
        ("plain", "load $(TZ=UTC date +%F)"),
    ],
)
def test_the_form_of_a_command(directory, expected, command):
    assert get_form(directory, build_consumer(f'BashOperator(task_id="build", bash_command={command!r})')) == expected


@pytest.mark.parametrize(
    ("expected", "zone"),
    [("gated", "America/Denver"), ("gated", "{{ var.value.zone }}"), ("plain", "Europe/Oslo"), ("plain", "UTC")],
)
def test_the_zone_in_the_environment_of_a_command(directory, expected, zone):
    task = f'BashOperator(task_id="build", bash_command="load $(date +%F)", env={{"TZ": {zone!r}}})'
    assert get_form(directory, build_consumer(task)) == expected


@pytest.mark.parametrize(
    ("expected", "zone", "command"),
    [
        ("gated", "America/Denver", "load $(date +%F)"),
        ("gated", "${REGION_ZONE}", "load $(date +%F)"),
        ("plain", "America/Denver", "load"),
        ("plain", "Europe/Oslo", "load $(date +%F)"),
    ],
)
def test_the_zone_of_the_container(directory, expected, zone, command):
    files = build_consumer(f'BashOperator(task_id="build", bash_command={command!r})')
    files["compose.yaml"] = (
        f"services:\n  worker:\n    image: apache/airflow:2.11.0\n    environment:\n      TZ: {zone}\n"
    )
    assert get_form(directory, files) == expected


@pytest.mark.parametrize(
    ("expected", "statement"),
    [
        ("gated", 'os.system(f"load --until {int(time.time())}")'),
        ("gated", 'os.system(f"load --until={time.time()}")'),
        ("plain", 'os.system(f"load --label {int(time.time())}")'),
        ("plain", 'print(f"started at the end {time.time()}")'),
        ("dated", 'os.system("load " + str(context["ti"].key))'),
        ("dated", 'os.system("full" if context["triggering_dataset_events"] else "delta")'),
    ],
)
def test_the_form_of_python_code(directory, expected, statement):
    files = build_consumer('PythonOperator(task_id="build", python_callable=run)')
    files["mart.py"] = f"import os, time\ndef run(**context):\n    {statement}\n{files['mart.py']}"
    assert get_form(directory, files) == expected
