"""What a conversion adds or removes leaves every file importable, on its version and under its cluster policy."""

import pytest

from tests.projects import read_contents, write_project

DAG_SENSOR = 'ExternalTaskSensor(task_id="wait", external_dag_id="raw", execution_delta=timedelta(hours=3))'
DAG_CONSUMER = f"with $CONSUMER:\n    {DAG_SENSOR} >> $BUILD\n"
TWO_LEAVES = """
with DAG("raw", schedule="0 4 * * *", start_date=START, default_args={DEFAULTS}) as dag:
    BashOperator(task_id="copy", bash_command="true"OPTIONS)
    BashOperator(task_id="index", bash_command="true"OPTIONS)
"""
TRIGGER = 'with $PRODUCER:\n    $COPY >> TriggerDagRunOperator(task_id="start", trigger_dag_id="mart")\n'


@pytest.fixture
def convert(directory, run_migrate):
    def convert(files, version="2.11", *arguments):
        """Rewrite `files`, and return the verdict of `mart` with its form or reasons, and the files' new text."""
        write_project(directory, files, int(version[0]))
        verdict = run_migrate("--format", "json", "--airflow-version", version, *arguments).verdicts["mart"]
        return verdict, {name: content.decode() for name, content in read_contents(directory).items()}

    return convert


def build_producer(defaults="", options=""):
    return TWO_LEAVES.replace("DEFAULTS", defaults).replace("OPTIONS", options)


@pytest.mark.parametrize(("version", "is_written"), [("2.8", False), ("2.9", True)])
def test_on_skipped_callback_is_disabled_only_where_it_exists(convert, version, is_written):
    verdict, sources = convert(
        {"raw.py": build_producer('"on_skipped_callback": print'), "mart.py": DAG_CONSUMER}, version
    )
    assert verdict == ("convert",)
    assert ("on_skipped_callback=None" in sources["raw.py"]) == is_written


def test_no_task_is_added_without_a_start_date(convert):
    producer = build_producer(options=", start_date=START").replace(
        "start_date=START, default_args={}", "catchup=False"
    )
    assert convert({"raw.py": producer, "mart.py": DAG_CONSUMER}, "2.7")[0] == ("keep", "airflow-rejects")


@pytest.mark.parametrize(
    ("version", "options", "expected_verdict"),
    [
        ("2.11", "", "keep"),
        ("2.11", ", default_args={'start_date': START}", "convert"),
        ("3.1", "", "convert"),
        ("3.1", ", catchup=True", "keep"),
        ("2.11", ", start_date=START, params={'day': Param(type='string')}", "keep"),
        ("2.11", ", start_date=START, params={'day': Param(None, type='string')}", "keep"),
        ("2.11", ", start_date=START, params={'day': Param(None, type=['null', 'string'])}", "convert"),
        ("2.11", ", start_date=START, params={'day': Param(default='monday')}", "convert"),
    ],
)
def test_unscheduled_dag_must_accept_a_schedule(convert, version, options, expected_verdict):
    consumer = f'from airflow.models.param import Param\nwith DAG("mart", schedule=None{options}):\n    $BUILD\n'
    verdict, _ = convert({"raw.py": TRIGGER, "mart.py": consumer}, version, "--accept", "all")
    assert verdict == {"keep": ("keep", "airflow-rejects"), "convert": ("convert",)}[expected_verdict]


@pytest.mark.parametrize(
    ("version", "run_types", "command", "expected"),
    [
        ("3.4", '"scheduled"', "make", ("keep", "airflow-rejects")),
        ("3.4", '["scheduled", "asset_triggered"]', "make", ("convert",)),
        ("3.4", '["scheduled", "asset_triggered", "manual"]', "make {{ ds }}", ("keep", "airflow-rejects")),
        ("3.2", '["scheduled", "asset_triggered", "manual"]', "make {{ ds }}", ("convert", "dates")),
        ("3.4", '["scheduled", "asset_triggered", "operator_triggered"]', "make {{ ds }}", ("convert", "dates")),
    ],
)
def test_new_runs_must_have_an_allowed_type(convert, version, run_types, command, expected):
    consumer = f"""
    with DAG("mart", schedule="0 7 * * *", start_date=START, allowed_run_types={run_types}):
        $WAIT >> BashOperator(task_id="build", bash_command="{command}")
    """
    assert convert({"mart.py": consumer}, version)[0] == expected


REQUIRE_POOL = (
    "def task_policy(task):\n    if task.pool != 'etl':\n        raise ValueError(f'{task.task_id} has no pool')"
)
RULE_LIST = """
def require_pool(task):
    assert getattr(task, "pool", None), task.task_id
RULES = [require_pool]
def task_policy(task):
    for rule in RULES:
        rule(task)
"""


@pytest.mark.parametrize(
    ("policy", "defaults", "options", "asks"),
    [
        (REQUIRE_POOL, "'pool': 'etl'", "", False),
        (REQUIRE_POOL, "", ", pool='etl'", True),
        (REQUIRE_POOL, "'pool': 'etl'", ", retries=3", False),
        (RULE_LIST, "", ", pool='etl'", True),
        (RULE_LIST, "'pool': 'etl'", ", retries=3", False),
        ("def task_policy(task):\n    task.queue = task.pool", "", ", pool='etl'", False),
        ("from company import task_policy", "", ", retries=3", True),
        ("import company\ndef task_policy(task):\n    company.check(task)", "", ", retries=3", True),
        ("from company import task_policy", "'retries': 3", "", False),
        ("def task_policy(task):\n    assert task.sla", "'sla': timedelta(hours=1)", "", True),
        ("def task_policy(task):\n    assert task.task_id.startswith('etl_')", "", "", True),
        ("def dag_policy(dag):\n    assert dag.schedule_interval != 'Dataset'", "", "", True),
    ],
)
def test_added_task_must_pass_the_policy(convert, policy, defaults, options, asks):
    files = {"raw.py": build_producer(defaults, options), "mart.py": DAG_CONSUMER, "airflow_local_settings.py": policy}
    verdict, _ = convert(files)
    assert verdict[0] == ("ask" if asks else "convert")
    assert ("cluster-policy" in verdict) == asks


def test_added_task_keeps_the_failure_callback_that_a_policy_requires(convert):
    policy = "def task_policy(task):\n    assert task.on_failure_callback"
    producer = build_producer("'on_failure_callback': print")
    _, sources = convert({"raw.py": producer, "mart.py": DAG_CONSUMER, "airflow_local_settings.py": policy})
    assert "dag_done" in sources["raw.py"]
    assert "on_failure_callback=None" not in sources["raw.py"]


@pytest.mark.parametrize(("attribute", "expected_verdict"), [("tags", "convert"), ("doc_md", "ask")])
def test_dispatcher_must_pass_the_policy(convert, attribute, expected_verdict):
    consumer = 'with $CONSUMER:\n    $WAIT >> BashOperator(task_id="build", bash_command="make {{ ds }}")\n'
    policy = f"def dag_policy(dag):\n    assert dag.{attribute}"
    assert convert({"mart.py": consumer, "airflow_local_settings.py": policy})[0][0] == expected_verdict


@pytest.mark.parametrize(
    ("statement", "has_placeholder"),
    [
        ("dag.tasks[1].pool = 'big'", True),
        ("first, second = dag.task_ids", True),
        ("assert len(dag.task_dict) == 2", True),
        ("for index, task in enumerate(dag.tasks):\n    task.priority_weight = index", True),
        ("for task in dag.tasks:\n    task.pool = 'big'", False),
        ("dag.task_dict['build'].pool = 'big'", False),
    ],
)
def test_consumer_keeps_the_positions_of_its_tasks(convert, statement, has_placeholder):
    verdict, sources = convert({"mart.py": f"with $CONSUMER as dag:\n    $WAIT >> $BUILD\n{statement}\n"})
    assert verdict[0] == "convert"
    assert ('EmptyOperator(task_id="wait")' in sources["mart.py"]) == has_placeholder


def test_task_is_added_after_the_code_that_uses_positions(convert):
    _, sources = convert({"raw.py": build_producer() + "dag.tasks[-1].pool = 'big'\n", "mart.py": DAG_CONSUMER})
    assert sources["raw.py"].index("dag.tasks[-1]") < sources["raw.py"].index("dag_done")


@pytest.mark.parametrize(
    "body",
    [
        "return DAG(name, schedule=cron, start_date=START, tags=[cron])",
        "schedule = cron.strip()\n    return DAG(name, schedule=schedule, start_date=START)",
    ],
)
@pytest.mark.parametrize("command", ["make", "make {{ ds }}"])
def test_general_helper_still_uses_its_schedule_parameter(convert, body, command):
    files = {
        "common.py": f"def build_dag(name, cron):\n    {body}\n",
        "mart.py": f'from common import build_dag\nwith build_dag("mart", "0 7 * * *"):\n    $WAIT >> BashOperator(task_id="build", bash_command="{command}")\n',
    }
    verdict, sources = convert(files)
    assert verdict == ("keep", "shared-code")
    assert sources["common.py"].endswith(f"{body}\n")


@pytest.mark.parametrize("arguments", ["CRON, 'UTC'", "cron=CRON, timezone='UTC'", "timezone='UTC', cron=CRON"])
def test_the_cron_of_a_timetable_is_copied_as_written(convert, arguments):
    consumer = f"""
        from airflow.timetables.interval import CronDataIntervalTimetable
        CRON = "0 7 * * *"
        with DAG("mart", schedule=CronDataIntervalTimetable({arguments}), start_date=START):
            $WAIT >> BashOperator(task_id="build", bash_command="make {{{{ ds }}}}")
    """
    _, sources = convert({"mart.py": consumer})
    assert 'keep_dates(CRON, {"raw/copy": timedelta(hours=3)}, timezone="UTC")' in sources["mart.py"]
