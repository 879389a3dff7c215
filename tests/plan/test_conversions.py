"""The emitters, removals and `keep_dates` arguments of a planned conversion."""

from datetime import timedelta

import pytest

from migrate.model.plan import DatedInput, DeltaRule, FunctionRule, LatestRunRule, RuntimeModule
from tests.plan.helpers import PLAIN_CONSUMER, build_planner, get_task_ids
from tests.projects import DEFAULT_PRODUCER

DATED_BUILD = 'BashOperator(task_id="build", bash_command="make {{ ds }}")'
DATED_CONSUMER = f"with $CONSUMER:\n    $WAIT >> {DATED_BUILD}"


def plan_conversion(directory, files, accept=()):
    (conversion,) = build_planner(directory, files, accept=accept).build_plan().conversions
    return conversion


def test_a_plain_conversion_has_an_outlet_and_no_keep_dates(directory):
    conversion = plan_conversion(directory, PLAIN_CONSUMER)
    (emitter,) = conversion.emitters
    assert emitter.producer.name == "raw"
    assert (emitter.kind, emitter.task_id, emitter.dataset) == ("outlet", "copy", "raw/copy")
    assert get_task_ids(conversion.deleted_tasks) == ["wait"]
    assert conversion.placeholder_tasks == ()
    assert conversion.keep_dates is None


def test_consumers_of_one_task_share_an_emitter(directory):
    audit = 'with DAG("audit", schedule="0 7 * * *", start_date=START):\n    $WAIT >> $BUILD'
    first, second = build_planner(directory, PLAIN_CONSUMER | {"audit.py": audit}).build_plan().conversions
    assert first.emitters[0] is second.emitters[0]


def test_an_added_emitter_avoids_existing_names(directory):
    files = {
        "raw.py": """
            with $PRODUCER:
                $COPY
                BashOperator(task_id="dag_done", bash_command="true", outlets=[Dataset("raw")])
        """,
        "mart.py": """
            with $CONSUMER:
                ExternalTaskSensor(task_id="wait", external_dag_id="raw", execution_delta=timedelta(hours=3)) >> $BUILD
        """,
    }
    (emitter,) = plan_conversion(directory, files).emitters
    assert (emitter.kind, emitter.task_id, emitter.dataset) == ("added", "dag_done_2", "raw_2")
    assert (emitter.upstream_ids, emitter.trigger_rule) == (("copy", "dag_done"), "none_failed")


@pytest.mark.parametrize(
    "body",
    [
        "$WAIT",
        'BranchPythonOperator(task_id="choose", python_callable=lambda: []) >> $WAIT >> $BUILD',
        '[$WAIT, $COPY] >> EmptyOperator(task_id="end", trigger_rule="one_success")',
    ],
    ids=["only task", "chosen by a branch", "child counts successes"],
)
def test_a_sensor_whose_deletion_changes_other_states_gets_a_placeholder(directory, body):
    conversion = plan_conversion(directory, {"mart.py": f"with $CONSUMER:\n    {body}"}, accept=["all"])
    assert conversion.deleted_tasks == ()
    assert get_task_ids(conversion.placeholder_tasks) == ["wait"]


def test_the_placeholder_of_a_trigger_emits_the_dataset(directory):
    files = {
        "raw.py": 'with $PRODUCER:\n    TriggerDagRunOperator(task_id="start", trigger_dag_id="mart") >> $COPY',
        "mart.py": 'with DAG("mart", schedule=None, start_date=START):\n    $BUILD',
    }
    (emitter,) = plan_conversion(directory, files, accept=["all"]).emitters
    assert (emitter.kind, emitter.task_id, emitter.dataset) == ("placeholder", "start", "raw/start")


def test_keep_dates_has_the_old_schedule_and_the_delta(directory):
    conversion = plan_conversion(directory, {"mart.py": DATED_CONSUMER})
    keep_dates = conversion.keep_dates
    rule = DeltaRule(timedelta(hours=3), conversion.consumer.sensors)
    assert keep_dates.schedule.every == "0 7 * * *"
    assert keep_dates.inputs == (DatedInput("raw/copy", (rule,), ("raw/copy",), has_default_pairing=True),)
    assert keep_dates.module == RuntimeModule(str(directory / "dataset_dates.py"), "dataset_dates")
    assert not (keep_dates.needs_timezone or keep_dates.moving_start or keep_dates.time_gate)


def test_keep_dates_refers_to_a_date_function(directory):
    source = f"""
        def find_dates(date):
            return [date - timedelta(hours=3), date - timedelta(hours=27)]

        with $CONSUMER:
            ExternalTaskSensor(task_id="wait", external_dag_id="raw", execution_date_fn=find_dates) >> {DATED_BUILD}
    """
    (dated_input,) = plan_conversion(directory, {"mart.py": source}, accept=["all"]).keep_dates.inputs
    assert dated_input.rules == (FunctionRule("find_dates"),)


def test_keep_dates_selects_the_latest_run_when_no_delta_is_constant(directory):
    source = f"""
        import pendulum

        with DAG("mart", schedule="0 7 * * *", start_date=pendulum.datetime(2024, 1, 1, tz="Europe/London")):
            $WAIT >> {DATED_BUILD}
    """
    conversion = plan_conversion(directory, {"mart.py": source}, accept=["all"])
    (dated_input,) = conversion.keep_dates.inputs
    assert dated_input.rules == (LatestRunRule(conversion.emitters[0].producer.schedule),)


def test_the_module_is_imported_from_the_dags_package_if_other_modules_are(directory):
    files = {
        "raw.py": None,
        "dags/raw.py": DEFAULT_PRODUCER,
        "dags/common.py": "OWNER = 'data'",
        "dags/mart.py": f"from dags.common import OWNER\n{DATED_CONSUMER}",
    }
    module = plan_conversion(directory, files).keep_dates.module
    assert module == RuntimeModule(str(directory / "dags/dataset_dates.py"), "dags.dataset_dates")
