"""The dates that a task reads, in the notation of `format_read_kinds`."""

import pytest

from tests.scan.helpers import analyze_task


def format_read_kinds(task):
    """Return the kind of each read, with the suffix `!` if it uses the time of day."""
    return {f"{read.kind}!" if read.uses_time_of_day else read.kind for read in task.date_reads}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make {{ params.day }} {{ var.value.ds }}", set()),
        ("make {{ ds_nodash }}", {"context"}),
        ("make {{ data_interval_end }}", {"context!"}),
        ("make {{ data_interval_end | ds }}", {"context"}),
        ("make {{ logical_date.strftime('%Y/%m') }}", {"context"}),
        ("make {{ logical_date.strftime('%H') }}", {"context!"}),
        ("make {{ (logical_date - macros.timedelta(days=1)).date() }}", {"context"}),
        ("make {{ (logical_date - macros.timedelta(hours=5)).date() }}", {"context!"}),
        ("make {{ ts[:10] }}", {"context"}),
        ("{% if prev_ds %}make{% endif %}", {"lost"}),
        ("{% set next_ds = macros.ds_add(ds, 1) %}make {{ next_ds }}", {"context"}),
        ("make {{ dag_run['logical_date'] | ds }}", {"stored"}),
        ("make {{ dag_run.conf.start_date }}", set()),
        ("make {{ dag_run.run_type }}", {"identity"}),
        ("make {{ dag.following_schedule(params.x) }}", {"lost"}),
        ("make {{ ti.xcom_pull(include_prior_dates=True) }}", {"stored"}),
        ("make {{ macros.custom.window() }}", {"unsure"}),
        ("make {{ macros.datetime.now() }}", {"clock!"}),
        ("make {{ ds", {"context", "unsure"}),
        ("make $AIRFLOW_CTX_EXECUTION_DATE", {"stored!"}),
        ("make $(date +%F)", {"clock"}),
        ("make $(date -d '1 hour ago' +%s)", {"clock!"}),
        ("psql -c 'SELECT * FROM t WHERE at > now() - x'", {"clock!"}),
        ("psql -c 'INSERT INTO t SELECT now()'", set()),
        ("psql -c 'SELECT * FROM t WHERE at > now()::date'", set()),
        ('make --until "$(date)"', {"clock!"}),
        ("echo started $(date); make", {"clock"}),
        ("make {{ 1 | custom }}", {"unsure"}),
        ("missing.sh", {"unsure"}),
    ],
)
def test_reads_in_a_command(directory, command, expected):
    assert (
        format_read_kinds(analyze_task(directory, f'BashOperator(task_id="t", bash_command={command!r})')) == expected
    )


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("def f(): print('ds')", {"context"}),
        ("def f(**context): context['ti'].xcom_push('k', 1)", set()),
        ("def f(**context): print(context)", set()),
        ("def f(ds): return ds", {"context"}),
        ("def f(data_interval_end): return data_interval_end.date()", {"context"}),
        ("def f(**kw): end = kw.get('data_interval_end'); return end.hour", {"context!"}),
        ("def f(): return get_current_context()['next_ds']", {"lost"}),
        ("def f(dag_run): return dag_run.logical_date.year", {"stored"}),
        ("def f(**kw): return kw['run_id']", {"identity"}),
        ("def f(run_id): print(run_id)", set()),
        ("def f(): return {'a': 1}['run_id'], {'a': 1}['ts']", set()),
        ("import requests\ndef f(**kw): requests.post('x', json=kw)", {"unsure"}),
        ("def f(**kw): return kw[str(1)]", {"unsure"}),
        ("def f():\n  import third_party\n  third_party.load()", {"unsure"}),
        ("def g(prev_ds=None, **_): return prev_ds\ndef f(**kw): g(**kw)", {"lost"}),
        ("def g(prev_ds): return prev_ds\ndef f(): g('x')", set()),
        ("class A:\n  def used(s): pass\n  def unused(s, c): c['next_ds']\ndef f(): A().used()", set()),
        ("def wrap(g):\n  return lambda **kw: g(**kw)\n@wrap\ndef f(ds, **_): return ds", {"context"}),
        ("def f(): return datetime.now().date()", {"clock"}),
        ("def f(): return {'loaded_at': datetime.now()}", {"clock"}),
        ("def f(): return {'updated_after': datetime.now()}", {"clock!"}),
        ("NOW = datetime.now().strftime('%H')\ndef f(): return NOW", {"clock!"}),
        ("import time\ndef f(): start = time.time(); print(time.time() - start)", set()),
        ("import time\ndef f(): return int(time.time()) - 6 * 3600", {"clock!"}),
        ("import time\ndef f(): return time.strftime('%H')", {"clock!"}),
        ("def f(data_interval_end): return {'created_at': data_interval_end}", {"context!"}),
        ("def f(**kw): return '/d/{next_ds}'.format(**kw)", {"lost", "unsure"}),
        ("class A:\n  def __call__(self, ds): return ds\nf = A()", {"context"}),
        ("import third_party\nclient = third_party.Client()\ndef f(): client.go()", {"unsure"}),
        ("import importlib\ndef f(): importlib.import_module('jobs').go()", {"unsure"}),
    ],
)
def test_reads_in_a_python_callable(directory, function, expected):
    assert (
        format_read_kinds(analyze_task(directory, f'{function}\nPythonOperator(task_id="t", python_callable=f)'))
        == expected
    )


@pytest.mark.parametrize(
    ("code", "files", "expected"),
    [
        ('BashOperator(task_id="t", bash_command="a.sh")', {"a.sh": "{% include 'b.sh' %}", "b.sh": "{{ ds }}"}, {"context"}),
        ('BashOperator(task_id="t", bash_command="sh /opt/x/a.sh ")', {"x/a.sh": "echo $AIRFLOW_CTX_DAG_RUN_ID"}, {"identity!"}),
        ('BashOperator(task_id="t", bash_command="python -m jobs.a")', {"jobs/a.py": "import os\nos.getenv('AIRFLOW_CTX_LOGICAL_DATE')"}, {"stored!"}),
        ('BashOperator(task_id="t", bash_command=Variable.get("command"))', {}, {"unsure"}),
        ('BashOperator(task_id="t", bash_command="x", pool=Variable.get("pool"), env={"A": ["{{ ds }}"]})', {}, {"context"}),
        ('BashOperator(task_id="t", bash_command="x", on_failure_callback=lambda c: c["ts_nodash"] + c["run_id"])', {}, {"context"}),
        ('PythonOperator(task_id="t", python_callable=lambda prev_ds: prev_ds, op_kwargs={"prev_ds": 1})', {}, set()),
        ('import json\nBashOperator(task_id="t", bash_command="x " + json.dumps({"d": "{{ next_ds }}"}))', {}, {"lost", "unsure"}),
        ('BashOperator(task_id="t", bash_command="x", env={"A": "my files/a.txt"})', {"my files/a.txt": "{{ ds }}"}, {"context"}),
        ('SQLExecuteQueryOperator(task_id="t", sql=open("/opt/airflow/q/a.sql").read())', {"q/a.sql": "{{ prev_ds }}"}, {"lost", "unsure"}),
        ('BashOperator(task_id="t", bash_command="python jobs/a.py")', {"jobs/a.py": "import b", "jobs/b.py": "x = 'AIRFLOW_CTX_EXECUTION_DATE'"}, {"stored!"}),
        ('BashOperator(task_id="t", bash_command="dbt run")', {"d/dbt_project.yml": "", "d/m/a.sql": "AIRFLOW_CTX_EXECUTION_DATE"}, {"stored!"}),
        ('import third_party\nthird_party.Operator(task_id="t")', {}, {"unsure"}),
        ('class CustomOperator(BaseOperator):\n  def execute(self, c): self.go(c)\n  def go(self, context): return context["ds"]\nCustomOperator(task_id="t")', {}, {"context"}),
    ],
)  # fmt: skip
def test_reads_in_files_arguments_and_operator_classes(directory, code, files, expected):
    assert format_read_kinds(analyze_task(directory, code, files)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('BashOperator(task_id="t", bash_command="test -f x || exit 99")', True),
        ('BashOperator(task_id="t", bash_command="exit 990")', False),
        ('def f(): raise exceptions.AirflowSkipException()\nPythonOperator(task_id="t", python_callable=f)', True),
    ],
)
def test_may_skip(directory, code, expected):
    assert analyze_task(directory, code).may_skip is expected


@pytest.mark.parametrize(
    ("base", "task", "expected"),
    [
        ("BaseOperator", 'Job(task_id="t")', ["task.start_date"]),
        ("object", 'PythonOperator(task_id="t", python_callable=Job().execute)', []),
    ],
)
def test_self_start_date_is_a_read_only_in_an_operator_class(directory, base, task, expected):
    code = f"class Job({base}):\n  def execute(self):\n    purge(self.start_date)\ndef purge(since): pass\n{task}"
    assert [read.name for read in analyze_task(directory, code).date_reads if read.kind == "clock"] == expected
