"""The form of a consumer, for each way in which a date or unknown code can reach one of its tasks."""

import pytest
from hypothesis import given, settings, strategies

from tests.plan.helpers import PLAIN_CONSUMER, get_form

GOOGLE = "from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator\n"
POD = "from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator\n"
MARKER = "open('/done/' + c['ts'], 'w')"
HOURLY_SCRIPT = "import time\nprint(open('/in/' + time.strftime('%H')))"
UNPARSABLE = "def load(:\n"


def build_consumer(task, preamble="", dag_arguments="", **files):
    """`files` are Python modules by name."""
    dag = f'DAG("mart", schedule="0 7 * * *", start_date=START, {dag_arguments})'
    source = f"{preamble}\nwith {dag}:\n    $WAIT >> {task}"
    return {"mart.py": source, **{f"{name}.py": text for name, text in files.items()}}


def run_bash(command="make", arguments="", preamble="", dag_arguments="", **files):
    task = f'BashOperator(task_id="t", bash_command={command!r}, {arguments})'
    return build_consumer(task, preamble, dag_arguments, **files)


def run_python(code, dag_arguments="", **files):
    """`code` defines the callable `job`."""
    return build_consumer('PythonOperator(task_id="t", python_callable=job)', code, dag_arguments, **files)


def run_sql(query):
    return build_consumer(f'SQLExecuteQueryOperator(task_id="t", conn_id="db", sql={query!r})')


def add_policy(source, file="airflow_local_settings.py"):
    return {**PLAIN_CONSUMER, file: source}


CALLBACKS = {
    "function": ("dated", run_bash(arguments="on_success_callback=mark", preamble=f"def mark(c): {MARKER}")),
    "list": ("dated", run_bash(arguments=f"on_success_callback=[print, lambda c: {MARKER}]")),
    "partial": ("dated", run_bash(arguments="on_success_callback=partial(mark, 'x')", preamble=f"from functools import partial\ndef mark(name, c): {MARKER}")),
    "method": ("dated", run_bash(arguments="on_success_callback=Audit().mark", preamble=f"class Audit:\n  def mark(self, c): {MARKER}")),
    "callable object": ("dated", run_bash(arguments="on_success_callback=Audit()", preamble=f"class Audit:\n  def __call__(self, c): {MARKER}")),
    "closure": ("dated", run_bash(arguments="on_success_callback=build()", preamble=f"def build():\n  return lambda c: {MARKER}")),
    "helper": ("dated", run_bash(arguments="on_success_callback=lambda x: mark(1, x)", preamble=f"def mark(n, c): {MARKER}")),
    "default_args": ("dated", run_bash(dag_arguments=f"default_args={{'on_success_callback': lambda c: {MARKER}}}")),
    "DAG level": ("dated", run_bash(dag_arguments=f"on_success_callback=lambda c: {MARKER}")),
    "pre_execute": ("dated", run_bash(arguments=f"pre_execute=lambda c: {MARKER}")),
    "post_execute": ("dated", run_bash(arguments=f"post_execute=lambda c, result: {MARKER}")),
    "clock before the task": ("gated", run_bash(arguments="on_execute_callback=lambda c: open(f'/in/{datetime.now().hour}')")),
    "run id on success": ("dated", run_bash(arguments="on_success_callback=lambda c: open(c['run_id'], 'w')")),
    "notifier": ("dated", run_bash(arguments="on_success_callback=Mark()", preamble=f"from airflow.notifications.basenotifier import BaseNotifier\nclass Mark(BaseNotifier):\n  def notify(self, c): {MARKER}")),
    "variable arguments": ("gated", run_bash(arguments="on_success_callback=lambda *values: open(values[0]['ts'])")),
    "external function": ("gated", run_bash(arguments="on_success_callback=company.report", preamble="import company")),
    "no date": ("plain", run_bash(arguments="on_success_callback=lambda c: print(c['ti'].task_id, datetime.now())")),
    "helper without a date": ("plain", run_bash(arguments="on_success_callback=lambda x: show(x)", preamble="def show(c): return c['ti'].task_id")),
}  # fmt: skip
PYTHON_CODE = {
    "aliased get_current_context": ("dated", run_python("from airflow.operators import python\ncurrent = python.get_current_context\ndef job(): return current()['ts']")),
    "annotated context": ("dated", run_python("def job():\n  values: dict = get_current_context()\n  return values['ts']")),
    "run in a variable": ("dated", run_python("def job(**context):\n  current = context['dag_run']\n  return current.run_id")),
    "own last run": ("dated", run_python("def job(dag): return dag.get_last_dagrun().state")),
    "environment prefix": ("dated", run_python("import os\ndef job(): return [os.environ[key] for key in os.environ if key.startswith('AIRFLOW_CTX_')]")),
    "computed environment name": ("dated", run_python("import os\ndef job(name): return os.environ[f'AIRFLOW_CTX_{name}']")),
    "environment at module level": ("dated", run_python("def job():\n  import work\n  work.load()", work="import os\nDAY = os.environ['AIRFLOW_CTX_EXECUTION_DATE']\ndef load(): return DAY")),
    "getenv at module level": ("dated", run_python("def job():\n  import work\n  work.load()", work="import os\nDAY = os.getenv('AIRFLOW_CTX_EXECUTION_DATE', '')[:10]\ndef load(): return DAY")),
    "unparsable module": ("gated", run_python("def job():\n  import work\n  work.load()", work=UNPARSABLE)),
    "function of an unparsable module": ("gated", run_python("def job():\n  from work import load\n  load()", work=UNPARSABLE)),
    "constant of an unparsable module": ("gated", run_python("def job(hook):\n  from work import QUERY\n  hook.run(QUERY)", work=UNPARSABLE)),
    "missing submodule": ("gated", run_python("def job():\n  import jobs.orders\n  jobs.orders.load()", **{"jobs/other": ""})),
    "missing function": ("gated", run_python("import work\ndef job(): work.load()", work="def __getattr__(name): ...")),
    "import for its effects": ("gated", run_python("def job():\n  import work", work=HOURLY_SCRIPT)),
    "external function as a value": ("gated", run_python("import company\ndef job(): return list(map(company.load, 'ab'))")),
    "project code under airflow": ("gated", run_python("from airflow.dags.common import load\ndef job(): load()")),
    "dynamic import at module level": ("gated", run_python("import importlib, os\nwork = importlib.import_module(os.environ['JOB'])\ndef job(): work.load()")),
    "dunder import": ("gated", run_python("def job(): __import__('work').load()")),
    "undefined function": ("gated", run_python("def job(): load()")),
    "method chosen by name": ("dated", run_python("class Steps:\n  def load(self): return get_current_context()['ds']\ndef job(step): getattr(Steps(), step)()")),
    "constant getattr": ("dated", run_python("class Steps:\n  def load(self): return get_current_context()['ds']\ndef job(): getattr(Steps(), 'load')()")),
    "thread": ("gated", run_python("import threading\nclass Load(threading.Thread):\n  def run(self): return datetime.now().hour\ndef job(): Load().start()")),
    "module in a subprocess": ("gated", run_python("import subprocess\ndef job(): subprocess.run(['python', '-m', 'work'])", work=HOURLY_SCRIPT)),
    "template context": ("dated", run_python("def job(ti): return ti.get_template_context()['ts']")),
    "locals": ("gated", run_python("def job(**context): return locals()")),
    "nested scopes": ("plain", run_python("def job(*rest):\n  class Local: pass\n  try:\n    return Local(), sorted(rest, key=lambda pick: pick())\n  except ValueError as error:\n    return error")),
    "module constants": ("plain", run_python("import logging, os\nlog = logging.getLogger()\nHOST = os.environ['HOST']\ndef job(): log.info(HOST.lower())")),
}  # fmt: skip
CLOCKS = {
    "window with a variable": ("gated", run_python("import time\ndef job(max_age): return time.time() - max_age")),
    "imported time": ("gated", run_python("from time import time\ndef job(): return time() - 3600")),
    "epoch as a bound": ("gated", run_python("import time\ndef job(api): api.list(until=int(time.time()))")),
    "default argument": ("gated", run_python("def job(until=datetime.now()): return until")),
    "zone in a variable": ("gated", run_python("import zoneinfo\nZONE = zoneinfo.ZoneInfo('America/Chicago')\ndef job(): return datetime.now(ZONE).date()")),
    "offset in a variable": ("gated", run_python("OFFSET = timedelta(hours=-6)\ndef job(): return (datetime.utcnow() + OFFSET).date()")),
    "params in a template": ("gated", run_bash("load {{ params.until }}", dag_arguments="params={'until': datetime.now().isoformat()}")),
    "params in a function": ("gated", run_python("def job(params): return params['until']", "params={'until': datetime.now().isoformat()}")),
    "time macro": ("gated", run_bash("load {{ macros.time.strftime('%H') }}")),
    "date in a pipeline": ("gated", run_bash("date +%H | xargs load")),
    "date by its path": ("gated", run_bash("load $(/bin/date +%H)")),
    "date in another zone": ("gated", run_bash("load $(TZ=America/Chicago date +%F)")),
    "file age": ("gated", run_bash("find /in -mmin -90 -exec load {} +")),
    "inline Python": ("gated", run_bash("python -c 'import datetime; print(datetime.datetime.now().hour)'")),
    "aliased import": ("gated", run_python("from pendulum import now as read_clock\ndef job(): return read_clock().hour")),
    "aliased function": ("gated", run_python("read_clock = datetime.now\nSTAMP = datetime(2024, 1, 1)\ndef job(): return read_clock().hour")),
    "default factory": ("gated", run_python("from dataclasses import dataclass, field\n@dataclass\nclass Window:\n  until: str = field(default_factory=datetime.now)\ndef job(): return Window().until")),
    "constant of another module": ("gated", run_python("from limits import CUTOFF\ndef job(): return CUTOFF", limits="CUTOFF = datetime.now() - timedelta(hours=1)")),
    "class attribute": ("gated", run_python("class Window:\n  HOUR = datetime.now().hour\ndef job(): return Window.HOUR")),
    "epoch at module level": ("gated", run_python("import time\nCUTOFF = time.time() - 3600\ndef job(): return CUTOFF")),
    "pandas at module level": ("gated", run_python("import pandas\nHOUR = pandas.Timestamp.now().hour\ndef job(): return HOUR")),
    "Spark filter": ("gated", run_python("from pyspark.sql import functions\ndef job(rows): return rows.at > functions.current_timestamp()")),
    "result that is printed": ("gated", run_python("def job(api): print(api.fetch(datetime.now().hour))")),
    "day constant of another module": ("plain", run_python("from limits import DAY\ndef job(): return DAY", limits="DAY = datetime.now().strftime('%F')")),
    "SQL hour": ("gated", run_sql("SELECT 1 WHERE 6 = EXTRACT(hour FROM now())")),
    "SQL difference": ("gated", run_sql("SELECT 1 WHERE DATEDIFF(hour, '2024-01-01', GETDATE()) < 6")),
    "SQL equality": ("gated", run_sql("SELECT 1 WHERE 1 = date_trunc('hour', current_timestamp)")),
    "SQL variant": ("gated", run_sql("SELECT 1 WHERE 1 > utc_timestamp()")),
    "SQLite": ("gated", run_sql("SELECT 1 WHERE 1 > datetime('now', '-2 hours')")),
    "SQL date in another zone": ("gated", run_sql("SELECT CURRENT_DATE('America/Chicago')")),
    "SQL date": ("plain", run_sql("SELECT CURRENT_DATE, now() AS loaded_at")),
    "duration": ("plain", run_python("import time\ndef job():\n  tick = time.time()\n  return time.time() - tick")),
    "UTC date": ("plain", run_python("from datetime import timezone\ndef job(): return datetime.now(timezone.utc).date()")),
    "logged date": ("plain", run_bash("date; make; date")),
}  # fmt: skip
TEMPLATES_AND_SCRIPTS = {
    "macro": ("dated", run_bash("load {{ day() }}", dag_arguments="user_defined_macros={'day': lambda: get_current_context()['ds']}")),
    "module as a macro": ("gated", run_bash("load {{ work.day() }}", "", "import work", "user_defined_macros={'work': work}", work="def day(): ...")),
    "undefined variable": ("gated", run_bash("load {{ business_day }}")),
    "templated connection": ("dated", build_consumer('SQLExecuteQueryOperator(task_id="t", conn_id="db_{{ ds }}", sql="SELECT 1")')),
    "environment filter": ("dated", run_bash("env | grep AIRFLOW_CTX > job.env")),
    "script named at run time": ("gated", run_bash("python jobs/{{ var.value.job }}.py")),
    "script without a suffix": ("gated", {**run_bash("bash nightly"), "nightly": "load $(date +%H)"}),
    "Makefile": ("gated", {**run_bash("cd app && make load"), "app/Makefile": "load:\n\tload $$(date +%H)"}),
    "script of a script": ("gated", run_bash("python first.py", first="import os\nos.system('python second.py')", second=HOURLY_SCRIPT)),
    "query of a script": ("gated", {**run_bash("python first.py", first="run(open('q.sql').read())"), "q.sql": "SELECT 1 WHERE 1 < now()"}),
    "module in a pod": ("gated", build_consumer('KubernetesPodOperator(task_id="t", cmds=["python", "-m", "work"])', POD, work=HOURLY_SCRIPT)),
    "module named at run time": ("gated", run_bash("python -m jobs.{{ var.value.job }}")),
    "missing file with a declared suffix": ("gated", build_consumer('PythonOperator(task_id="t", python_callable=lambda: 1, templates_dict={"a": "q.j2"}, templates_exts=[".j2"])')),
    "command from a Variable": ("gated", build_consumer("job()", "@task.bash\ndef job(): return Variable.get('command')")),
    "plugin macro in a returned command": ("gated", build_consumer("job()", "@task.bash\ndef job(): return 'load {{ macros.fiscal.day() }}'")),
    "dbt model": ("gated", {**run_bash("dbt test"), "dbt_project.yml": "", "tests/fresh.sql": "SELECT 1 WHERE 1 < now()"}),
    "constant macro": ("plain", run_bash("load {{ region }} {{ var.value.x }}", dag_arguments="user_defined_macros={'region': 'eu'}")),
    "template variables": ("plain", run_bash("{% macro f(x) %}{{ x }}{% endmacro %}{% for n in range(2) %}{{ f(loop.index) }}{% endfor %}")),
    "script outside the repository": ("plain", run_bash("python $JOBS/load.py")),
}  # fmt: skip
OPERATORS = {
    "unknown library": ("gated", build_consumer('company.BashOperator(task_id="t")', "import company")),
    "plugin under airflow": ("gated", build_consumer('SSHOperator(task_id="t")', "from airflow.plugins.remote import SSHOperator")),
    "unlisted provider operator": ("gated", build_consumer('GlueJobOperator(task_id="t")', "from airflow.providers.amazon.aws.operators.glue import GlueJobOperator")),
    "unlisted decorator": ("gated", build_consumer("job()", "@task.stub\ndef job(): ...")),
    "mapped subclass": ("dated", build_consumer('Load.partial(task_id="t").expand(table=["a"])', "class Load(BashOperator):\n  def __init__(self, table, **kwargs):\n    super().__init__(bash_command=table + ' {{ ds }}', **kwargs)")),
    "mapped template": ("dated", build_consumer('BashOperator.partial(task_id="t").expand(bash_command=["a", "b {{ ds }}"])')),
    "unknown mixin": ("gated", build_consumer('Load(task_id="t")', "class Load(BaseOperator, undefined_mixin):\n  def execute(self, context): pass")),
    "deferred method": ("dated", build_consumer('Load(task_id="t")', f"class Load(BaseOperator):\n  def execute_complete(self, c, event): {MARKER}")),
    "task from an unknown function": ("gated", build_consumer("company.build_load()", "import company")),
    "job id": ("plain", build_consumer('BigQueryInsertJobOperator(task_id="t", configuration={})', GOOGLE)),
}  # fmt: skip
POLICIES = {
    "template": ("dated", add_policy("def task_policy(task): task.env = {'DAY': '{{ ds }}'}")),
    "imported function": ("dated", {**add_policy("from rules import task_policy"), "rules.py": "def task_policy(task): task.env['DAY'] = '{{ ds }}'"}),
    "alert": ("dated", add_policy("def task_policy(task): task.on_failure_callback = print")),
    "setattr": ("dated", add_policy("def dag_policy(dag):\n  for task in dag.tasks: setattr(task, 'email', 'a@example.com')")),
    "context variables": ("dated", add_policy("def get_airflow_context_vars(c): return {'day': c['ts']}")),
    "mutation hook": ("dated", add_policy("def task_instance_mutation_hook(ti):\n  if ti.run_id.startswith('scheduled'): ti.queue = 'nightly'")),
    "plugin": ("dated", add_policy("from airflow.policies import hookimpl\n@hookimpl\ndef task_policy(task): task.env = {'DAY': '{{ ds }}'}", "plugins/rules.py")),
    "interval end": ("gated", add_policy("def task_policy(task): task.env = {'END': '{{ data_interval_end }}'}")),
    "SLA": ("ask sla", add_policy("def task_policy(task): task.sla = timedelta(hours=2)")),
    "resources": ("plain", add_policy("def task_policy(task):\n  task.retries = 2\n  task.queue = 'default'")),
}  # fmt: skip
CASES = {
    f"{group}: {name}": case
    for group, cases in {
        "callback": CALLBACKS,
        "Python": PYTHON_CODE,
        "clock": CLOCKS,
        "text": TEMPLATES_AND_SCRIPTS,
        "operator": OPERATORS,
        "policy": POLICIES,
    }.items()
    for name, case in cases.items()
}


@pytest.mark.parametrize("name", CASES)
def test_form_on_airflow_2(directory, name):
    expected_form, files = CASES[name]
    assert get_form(directory, files) == expected_form


def test_an_operator_that_builds_its_job_id_from_the_logical_date_is_dated_on_airflow_3(directory):
    assert get_form(directory, OPERATORS["job id"][1], major=3) == "dated"


def test_a_run_type_that_is_read_through_a_variable_cannot_be_kept_on_airflow_3(directory):
    files = run_python("def job(**context):\n  current = context['dag_run']\n  return current.run_type")
    assert get_form(directory, files, major=3) == "keep stored-date"


def test_a_deadline_asks_because_a_missing_input_creates_no_run(directory):
    files = run_bash(preamble="from airflow.sdk import DeadlineAlert", dag_arguments="deadline=DeadlineAlert()")
    assert get_form(directory, files, major=3) == "ask no-timeout-alert"


def test_an_unreadable_policy_is_a_date_source(directory):
    assert get_form(directory, add_policy("from company.rules import *")) != "plain"


def test_an_incomplete_analysis_is_dated_even_if_the_start_does_not_move(directory):
    source = """
        with DAG("mart", schedule="0 4 * * *", start_date=START):
            wait = ExternalTaskSensor(task_id="wait", external_dag_id="raw")
            wait >> BashOperator(task_id="build", bash_command="python job.py")
    """
    assert get_form(directory, {"mart.py": source, "job.py": UNPARSABLE}) == "dated"


@pytest.mark.parametrize(
    ("task", "cron", "expected_form"),
    [
        ('company.Load(task_id="t")', "0 5 * * *", "gated"),
        ('PythonOperator(task_id="t", python_callable=lambda: company.load())', "0 5 * * *", "gated"),
        ('company.Load(task_id="t")', "0 12 * * *", "plain"),
    ],
)
def test_unknown_code_of_another_dag_in_the_gained_time(directory, task, cron, expected_form):
    other = f'import company\nwith DAG("other", schedule="{cron}", start_date=START):\n    {task}'
    assert get_form(directory, {**PLAIN_CONSUMER, "other.py": other}) == expected_form


@pytest.mark.parametrize(
    ("source", "expected_form"),
    [("import airflow  # dag\nfor a in range(900):\n  for b in range(900): pass", "gated"), (UNPARSABLE, "plain")],
    ids=["step limit", "syntax error"],
)
def test_an_unread_file_sets_the_gate_if_airflow_may_load_it(directory, source, expected_form):
    assert get_form(directory, {**PLAIN_CONSUMER, "other.py": source}) == expected_form


# Each defines `step_{index}`, which passes its only argument to `step_{previous}`.
FORWARDERS = [
    "def step_{index}(value): return step_{previous}(value)",
    "step_{index} = lambda value: step_{previous}(value)",
    "step_{index} = lambda *values: step_{previous}(*values)",
    "step_{index} = functools.partial(lambda label, value: step_{previous}(value), 'label')",
    "def step_{index}(value):\n  alias = value\n  return step_{previous}(alias)",
    "class Step{index}:\n  def __call__(self, value): return step_{previous}(value)\nstep_{index} = Step{index}()",
    "class Step{index}:\n  def send(self, value): return step_{previous}(value)\nstep_{index} = Step{index}().send",
]


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    forwarders=strategies.lists(strategies.sampled_from(FORWARDERS), max_size=4),
    keyword=strategies.sampled_from(["on_success_callback", "on_execute_callback", "pre_execute"]),
)
def test_a_date_that_a_callback_reads_through_any_wrappers_is_kept(tmp_path_factory, forwarders, keyword):
    lines = ["import functools", f"def step_0(c): {MARKER}"]
    lines += [source.format(index=index + 1, previous=index) for index, source in enumerate(forwarders)]
    files = run_bash(arguments=f"{keyword}=step_{len(forwarders)}", preamble="\n".join(lines))
    assert get_form(tmp_path_factory.mktemp("project"), files) in ("dated", "gated")
