"""The form of a consumer whose runs another DAG looks up or starts without Airflow's sensor or trigger operator."""

import pytest

from tests.plan.helpers import PLAIN_CONSUMER, get_form

MODELS = "from airflow.models import DagRun, TaskInstance, XCom\n"
SENSOR_MODULE = f"""{MODELS}
from airflow.sensors.base import BaseSensorOperator
class RunSensor(BaseSensorOperator):
    def __init__(self, target, **kwargs):
        super().__init__(**kwargs)
        self.target = target
    def poke(self, context, session=None):
        return session.query(DagRun).filter(DagRun.dag_id == self.target).first()
"""
RUN_QUERY = "SELECT 1 FROM dag_run WHERE state = 'success' AND dag_id = "


def build_watcher(task, preamble="", **files):
    """The DAG mail runs long after mart, so only a lookup can affect the form of mart."""
    source = f'{preamble}\nwith DAG("mail", schedule="0 20 * * *", start_date=START):\n    {task}'
    return {**PLAIN_CONSUMER, "mail.py": source, **files}


def run_python(code, arguments=""):
    return build_watcher(f'PythonOperator(task_id="t", python_callable=job, {arguments})', MODELS + code)


def run_bash(command, arguments="", **files):
    return build_watcher(f'BashOperator(task_id="t", bash_command={command!r}, {arguments})', **files)


def run_sensor(target):
    task = f'RunSensor(task_id="t", target={target})'
    return build_watcher(task, "from sensors import RunSensor", **{"sensors.py": SENSOR_MODULE})


CASES = {
    "sensor class": ("gated", run_sensor('"mart"')),
    "sensor class on another DAG": ("plain", run_sensor('"billing"')),
    "sensor class with a Variable": ("dated", run_sensor('Variable.get("target")')),
    "find with a constant": ("gated", run_python("TARGET = 'mart'\ndef job(): return DagRun.find(dag_id=TARGET)")),
    "find with an argument": ("gated", run_python("def job(name): return DagRun.find(name)", "op_args=['mart']")),
    "find in a loop": ("gated", run_python("def job():\n  for name in ['raw', 'mart']: DagRun.find(dag_id=name)")),
    "find from the run's conf": ("dated", run_python("def job(dag_run): return DagRun.find(dag_id=dag_run.conf['id'])")),
    "find of its own runs": ("plain", run_python("def job(dag): return DagRun.find(dag_id=dag.dag_id)")),
    "task instances": ("gated", run_python("def job(session): session.query(TaskInstance).filter_by(dag_id='mart')")),
    "membership": ("gated", run_python("def job(session): session.query(DagRun).filter(DagRun.dag_id.in_(['mart']))")),
    "cleanup of all runs": ("plain", run_python("def job(session): session.query(DagRun).filter(DagRun.id < 9).delete()")),
    "task SDK": ("gated", run_python("def job(ti): return ti.get_dr_count(dag_id='mart')")),
    "REST API": ("gated", run_python("import requests\ndef job(): requests.get('/api/v1/dags/mart/dagRuns')")),
    "REST API with an argument": ("gated", run_python("import requests\ndef job(name): requests.get(f'/dags/{name}/dagRuns')", "op_args=['mart']")),
    "command line": ("gated", run_bash("airflow dags state mart {{ ds }}")),
    "SQL": ("gated", run_bash(f"psql -c \"{RUN_QUERY}'mart'\"")),
    "SQL file": ("gated", run_bash("psql -f q.sql", **{"q.sql": f"{RUN_QUERY}'mart'"})),
    "script": ("gated", run_bash("python poll.py", **{"poll.py": "import requests\nrequests.get('/dags/mart/dagRuns')"})),
    "XCom with a constant": ("dated", run_python("SOURCE = 'mart'\ndef job(ti): return ti.xcom_pull(dag_id=SOURCE)")),
    "XCom by position": ("dated", run_python("def job(ti): return ti.xcom_pull('build', 'mart')")),
    "XCom model": ("dated", run_python("def job(name): return XCom.get_one(dag_id=name)", "op_args=['mart']")),
    "XCom in a template": ("dated", run_bash("send {{ ti.xcom_pull(dag_id=params.id) }}", "params={'id': 'mart'}")),
    "XCom of its own DAG": ("plain", run_bash("send {{ ti.xcom_pull('build', key='mart') }} {{ ti.xcom_pull(['a', 'b']) }}")),
    "sensor of a library": ("dated", build_watcher('company.WaitFor(task_id="t", upstream="mart")', "import company")),
    "function of a library": ("dated", build_watcher('company.wait_for("mart") >> $BUILD', "import company")),
    "generator placeholder": ("dated", {**PLAIN_CONSUMER, "mail.yml": "wait:\n  external_dag_id: '{{ source }}'"}),
    "trigger function": ("ask triggered", run_python("from airflow.api.common.trigger_dag import trigger_dag\ndef job(): trigger_dag('mart')")),
    "trigger command": ("ask triggered", run_bash("airflow dags trigger mart")),
    "trigger request": ("ask triggered", run_bash("curl -X POST $HOST/api/v1/dags/mart/dagRuns")),
    "trigger in a data file": ("ask triggered", {**PLAIN_CONSUMER, "mail.yml": "start:\n  trigger_dag_id: mart"}),
    "producer triggered in a function": ("dated", run_python("def job(**context): TriggerDagRunOperator(task_id='x', trigger_dag_id='raw').execute(context)")),
    "producer triggered by a command": ("dated", run_bash("airflow dags trigger raw")),
    "task callback": ("dated", run_bash("make", "on_success_callback=lambda context: api.trigger_dag('raw')")),
    "DAG callback": ("dated", {**PLAIN_CONSUMER, "mail.py": "DAG('mail', schedule=None, on_success_callback=lambda context: api.trigger_dag('raw'))"}),
    "aliased model": ("gated", run_python("from airflow.models import DagRun as Run\ndef job(session): session.query(Run).filter(Run.dag_id == 'mart')")),
    "date function": ("gated", build_watcher('ExternalTaskSensor(task_id="t", external_dag_id="billing", execution_date_fn=find) >> $BUILD', MODELS + "TARGET = 'mart'\ndef find(date): return DagRun.find(dag_id=TARGET)[-1].execution_date")),
    "sensor inside a function": ("gated", run_python("def job(name, **context): ExternalTaskSensor(task_id='x', external_dag_id=name).execute(context)", "op_args=['mart']")),
    "table of the project": ("plain", run_python("def job(session, model, name): return session.query(model).filter_by(dag_id=name)")),
    "name in a message": ("plain", run_python("def job(ti): ti.xcom_push('subject', 'mart')")),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_form_of_the_dag_that_is_looked_up(directory, name):
    expected_form, files = CASES[name]
    assert get_form(directory, files) == expected_form
