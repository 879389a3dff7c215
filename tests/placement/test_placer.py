"""The edits and the typed failures that a plan maps to."""

import os

from migrate.model.edits import (
    AppendOutlet,
    InsertKeepDates,
    RemoveSensorStatement,
    RenameScheduleArgument,
    ReplaceScheduleValue,
    ReplaceSensor,
    SetOutlets,
    SetScheduleArgument,
)
from migrate.plan.failures import UnplacedEdit, UnplacedOutlet
from tests.placement.helpers import get_source_text, place_first_plan
from tests.plan.helpers import PLAIN_CONSUMER


def get_only_edit(placement, edit_type):
    (edit,) = [edit for edit in placement.edits if isinstance(edit, edit_type)]
    return edit


def test_only_the_outlet_of_a_plain_conversion_is_preparatory(directory):
    source = "with $CONSUMER:\n    wait = $WAIT\n    build = $BUILD\n    wait >> build"
    placement = place_first_plan(directory, {"mart.py": source})
    assert [type(edit) for edit in placement.edits] == [
        SetOutlets,
        SetScheduleArgument,
        RemoveSensorStatement,
        RemoveSensorStatement,
    ]
    assert get_only_edit(placement, SetOutlets).dataset.text == '__Dataset__("raw/copy")'
    assert placement.preparatory_edits == {get_only_edit(placement, SetOutlets)}
    assert sorted(map(os.path.basename, placement.consumers_by_file)) == ["mart.py", "raw.py"]
    assert placement.failures == []


def test_a_schedule_is_replaced_at_the_outermost_call(directory):
    source = """
        def build_dag(name, cron):
            return DAG(name, schedule_interval=cron, start_date=START)

        with build_dag("mart", "0 7 * * *"):
            $WAIT >> $BUILD
    """
    placement = place_first_plan(directory, {"mart.py": source})
    assert get_source_text(get_only_edit(placement, ReplaceScheduleValue).location) == '"0 7 * * *"'
    assert get_only_edit(placement, RenameScheduleArgument).old_keyword == "schedule_interval"


def test_one_edit_serves_all_dags_of_a_factory(directory):
    source = """
        for name, hour in [("north", 6), ("south", 9)]:
            with DAG(name, schedule=f"0 {hour} * * *", start_date=START):
                wait = ExternalTaskSensor(task_id="wait", external_dag_id="raw", execution_delta=timedelta(hours=hour - 4))
                wait >> BashOperator(task_id="build", bash_command="make {{ ds }}")
    """
    placement = place_first_plan(directory, {"mart.py": source})
    edit = get_only_edit(placement, InsertKeepDates)
    assert edit.call.text == "__keep_dates__(f'0 {hour} * * *')"
    assert {dag.name for dag in placement.edits[edit]} == {"north", "south"}


def test_a_placeholder_task_omits_the_group_prefix_and_keeps_the_dag_argument(directory):
    source = """
        dag = $CONSUMER
        with TaskGroup("inputs", dag=dag):
            ExternalTaskSensor(task_id="wait", $ON_COPY, dag=dag)
    """
    edit = get_only_edit(place_first_plan(directory, {"mart.py": source}), ReplaceSensor)
    assert edit.value.text == '__EmptyOperator__(task_id="wait", dag=dag)'


def test_an_outlet_is_appended_to_a_list_display(directory):
    producer = """
        with $PRODUCER:
            BashOperator(task_id="copy", bash_command="true", outlets=[Dataset("lake")])
            BashOperator(task_id="other", bash_command="true", outlets=[Dataset("lake")])
    """
    edit = get_only_edit(place_first_plan(directory, PLAIN_CONSUMER | {"raw.py": producer}), AppendOutlet)
    assert get_source_text(edit.location) == '[Dataset("lake")]'


def test_an_outlet_is_not_appended_to_a_variable(directory):
    producer = """
        OUTLETS = [Dataset("lake")]
        with $PRODUCER:
            BashOperator(task_id="copy", bash_command="true", outlets=OUTLETS)
            BashOperator(task_id="other", bash_command="true", outlets=OUTLETS)
    """
    (failure,) = place_first_plan(directory, PLAIN_CONSUMER | {"raw.py": producer}).failures
    assert isinstance(failure, UnplacedOutlet)
    assert failure.task.id == "copy"


def test_a_schedule_shared_with_an_unconverted_dag_is_not_placed(directory):
    source = """
        for name in ("mart", "vacuum"):
            with DAG(name, schedule="0 7 * * *", start_date=START):
                build = $BUILD
                if name == "mart":
                    $WAIT >> build
    """
    (failure,) = place_first_plan(directory, {"mart.py": source}).failures
    assert isinstance(failure, UnplacedEdit)
    assert failure.description == "the schedule of mart"
    assert [dag.name for dag in failure.consumers] == ["mart"]
