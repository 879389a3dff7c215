"""The meaning and the defaults of Airflow's options, compared with a real Airflow."""

import json
import os
import subprocess

import pytest

from tests.projects import VERSIONS
from tests.settings.helpers import load_airflow

pytestmark = pytest.mark.airflow

QUERY = """
import json
from datetime import datetime, timedelta

from airflow import DAG
from airflow.configuration import conf
from airflow.sensors.external_task import ExternalTaskSensor

cron_dag = DAG("cron", schedule="0 4 * * *", start_date=datetime(2024, 1, 1))
delta_dag = DAG("delta", schedule=timedelta(days=1), start_date=datetime(2024, 1, 1))
sensor = ExternalTaskSensor(task_id="wait", external_dag_id="cron")
print(json.dumps([
    cron_dag.timezone.name,
    "DataInterval" in type(cron_dag.timetable).__name__,
    "DataInterval" in type(delta_dag.timetable).__name__,
    cron_dag.catchup,
    conf.get("core", "dag_ignore_file_syntax") == "glob",
    getattr(sensor, "deferrable", False),
]))
"""
CONFIGS = {
    "defaults": "[core]",
    "on": """
        [core]
        default_timezone = Asia/Seoul
        dag_ignore_file_syntax = glob
        [operators]
        default_deferrable = t
        [scheduler]
        catchup_by_default = 1
        create_cron_data_intervals = True  # as before
        create_delta_data_intervals = False
    """,
    "off": """
        [core]
        dag_ignore_file_syntax = regexp
        [scheduler]
        catchup_by_default = false
        create_cron_data_intervals = False
        create_delta_data_intervals = True
    """,
}


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("major", VERSIONS)
def test_airflow_reads_the_options_in_the_same_way(directory, airflow_venv, major, name):
    airflow = load_airflow({"airflow.cfg": CONFIGS[name]}, VERSIONS[major])
    environment = {"AIRFLOW_HOME": str(directory), "PATH": os.environ["PATH"]}
    command = [airflow_venv(major) / "bin/python", "-c", QUERY]
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert json.loads(output.splitlines()[-1]) == [
        airflow.zone,
        airflow.has_cron_intervals,
        airflow.has_delta_intervals,
        airflow.default_catchup,
        airflow.has_glob_ignore_files,
        airflow.defers_sensors_by_default,
    ]
