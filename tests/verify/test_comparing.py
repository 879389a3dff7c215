"""The comparison of dispatchers, on descriptions that need no Airflow."""

import pytest

from migrate.pipeline import migrate
from migrate.scan import scan
from migrate.settings import Flags, load_settings
from migrate.verify.comparing import find_differences
from tests.projects import expand_source, write_project

CONSUMER = 'with $CONSUMER:\n    $WAIT >> BashOperator(task_id="build", bash_command="{{ ds }}")\n'
OLD_CRON = "0 7 * * * UTC"


def describe_task(operator="BashOperator", upstream=(), outlets=()):
    return {
        "operator": operator,
        "upstream": list(upstream),
        "trigger_rule": "all_success",
        "outlets": list(outlets),
        "external_dag_id": None,
    }


def describe_dag(tasks=None, cron=None, inputs=()):
    return {"file": "dag.py", "schedule": str(cron), "cron": cron, "inputs": list(inputs), "tasks": tasks or {}}


PRODUCER = describe_dag({"copy": describe_task(outlets=["raw/copy"])}, "0 4 * * * UTC")
CONVERTED_CONSUMER = describe_dag({"build": describe_task()}, OLD_CRON)
DISPATCHER = describe_dag(cron=OLD_CRON, inputs=["raw/copy"])
CONVERTED_DAGS = {"raw": PRODUCER, "mart": CONVERTED_CONSUMER, "mart__dispatcher": DISPATCHER}


def plan_migration(directory, links=()):
    settings = load_settings(directory, Flags("2.11", link=links))
    return migrate(*scan(settings), settings)


def compare_dags(migration, old_dags, new_dags):
    before, after = ({"version": "2.11.2", "errors": {}, "dags": dags} for dags in (old_dags, new_dags))
    return list(find_differences(migration.project, migration.plan, before, after))


@pytest.mark.parametrize(
    ("changed_dags", "expected"),
    [
        pytest.param({}, [], id="as-planned"),
        pytest.param(
            {"mart__dispatcher": describe_dag(cron=OLD_CRON), "mart__dispatcher_1": describe_dag(inputs=["raw/copy"])},
            [],
            id="one-dispatcher-for-each-dataset",
        ),
        pytest.param(
            {"mart__dispatcher": DISPATCHER | {"cron": "0 7 * * * Europe/Rome"}},
            ["the dispatcher of mart runs on 0 7 * * * Europe/Rome, not on 0 7 * * * UTC"],
            id="other-zone",
        ),
        pytest.param(
            {"mart__dispatcher": DISPATCHER | {"inputs": ["other"]}},
            ["mart is scheduled on ['other'], not on ['raw/copy']"],
            id="other-dataset",
        ),
        pytest.param(
            {"mart": CONVERTED_CONSUMER | {"inputs": ["raw/copy"]}, "mart__dispatcher": None},
            ["mart has no dispatcher, so it does not keep its dates"],
            id="no-dispatcher",
        ),
        pytest.param(
            {"mart": CONVERTED_CONSUMER | {"inputs": ["raw/copy"]}},
            ["mart is started both by its dispatcher and by datasets"],
            id="schedule-not-moved",
        ),
        pytest.param(
            {"raw__dispatcher": describe_dag()}, ["raw has a dispatcher that was not planned"], id="unplanned"
        ),
    ],
)
def test_a_conversion_is_compared_with_its_dispatcher(directory, changed_dags, expected):
    write_project(directory, {"mart.py": CONSUMER})
    old_tasks = {"wait": describe_task("ExternalTaskSensor"), "build": describe_task(upstream=["wait"])}
    old_dags = {"raw": PRODUCER, "mart": describe_dag(old_tasks, OLD_CRON)}
    new_dags = {dag_id: dag for dag_id, dag in (CONVERTED_DAGS | changed_dags).items() if dag}
    assert compare_dags(plan_migration(directory), old_dags, new_dags) == expected


@pytest.fixture
def second_migration(directory):
    write_project(directory, {"mart.py": CONSUMER})
    plan_migration(directory).write()
    return plan_migration(directory)


def test_an_existing_dispatcher_is_not_missing_from_the_scan(second_migration):
    assert compare_dags(second_migration, CONVERTED_DAGS, CONVERTED_DAGS) == []


def test_a_lost_dispatcher_is_a_difference(second_migration):
    new_dags = {"raw": PRODUCER, "mart": CONVERTED_CONSUMER | {"inputs": ["raw/copy"]}}
    assert compare_dags(second_migration, CONVERTED_DAGS, new_dags) == ["mart no longer has a dispatcher"]


def test_a_renewed_module_may_replace_the_keep_dates_task(second_migration):
    old_tasks = {"keep_dates": describe_task("KeepDates"), "build": describe_task(upstream=["keep_dates"])}
    old_dags = {"raw": PRODUCER, "mart": describe_dag(old_tasks, inputs=["raw/copy"])}
    assert compare_dags(second_migration, old_dags, CONVERTED_DAGS) == []


def test_an_added_input_joins_the_datasets_of_the_dispatcher(second_migration, directory):
    (directory / "rates.py").write_text(expand_source('with DAG("rates", schedule="0 5 * * *"):\n    $COPY\n'))
    migration = plan_migration(directory, links=["rates/copy:mart"])
    old_dags = CONVERTED_DAGS | {"rates": describe_dag({"copy": describe_task()})}
    new_dags = CONVERTED_DAGS | {"rates": describe_dag({"copy": describe_task(outlets=["rates/copy"])})}
    expected = ["mart is scheduled on ['raw/copy'], not on ['rates/copy', 'raw/copy']"]
    assert compare_dags(migration, old_dags, new_dags) == expected
    new_dags["mart__dispatcher"] = DISPATCHER | {"inputs": ["raw/copy", "rates/copy"]}
    assert compare_dags(migration, old_dags, new_dags) == []
