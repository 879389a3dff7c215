"""Each fallback of the loop, and the number of transforms and rescans that it costs."""

import os
from datetime import UTC, datetime

import pytest

from migrate import pipeline
from migrate.errors import MigrateError
from migrate.links import build_sensor_index
from migrate.plan.failures import Mismatch
from migrate.rules import collect_findings
from migrate.scan import Rescan
from migrate.transform import EditFailedError
from tests.plan.helpers import PLAIN_CONSUMER, get_task_ids, scan_project

AUDIT_CONSUMER = {"audit.py": 'with DAG("audit", schedule="0 7 * * *", start_date=START):\n    $WAIT >> $BUILD'}
WIRED_CONSUMER = {
    "mart.py": """
        with $CONSUMER:
            start = EmptyOperator(task_id="start")
            start >> $WAIT >> $BUILD
    """
}


class StageSpy:
    """Counts the transforms and rescans, and injects defects into the transform."""

    def __init__(self, monkeypatch):
        self.transform_count = 0
        self.rescan_count = 0
        self.replacements = {}  # applied to every transformed file
        self.failing_file = None  # an edit of the file with this name raises `EditFailedError`
        transform_files = pipeline.transform_files
        scan_batch = Rescan.scan_batch

        def transform_with_defects(*arguments):
            self.transform_count += 1
            return [self._inject_defects(change) for change in transform_files(*arguments)]

        def count_rescan(*arguments):
            self.rescan_count += 1
            return scan_batch(*arguments)

        monkeypatch.setattr(pipeline, "transform_files", transform_with_defects)
        monkeypatch.setattr(Rescan, "scan_batch", count_rescan)

    def _inject_defects(self, change):
        if os.path.basename(change.file) == self.failing_file:
            raise EditFailedError(change.file, "injected failure")
        source = change.after
        for old, new in self.replacements.items():
            source = source.replace(old, new)
        return change._replace(after=source)

    def assert_counts(self, *, transforms, rescans):
        assert (self.transform_count, self.rescan_count) == (transforms, rescans)


@pytest.fixture
def spy(monkeypatch):
    return StageSpy(monkeypatch)


def migrate_files(directory, files):
    return pipeline.migrate(*scan_project(directory, files))


def fix_worker_findings(directory, files):
    """Fix the `holds-worker` findings. Return the names of the fixed DAGs and those of the changed files."""
    project_index = build_sensor_index(*scan_project(directory, files))
    findings = collect_findings(project_index, datetime(2026, 2, 10, tzinfo=UTC))
    result = pipeline.fix_findings(project_index, [finding for finding in findings if finding.code == "holds-worker"])
    return sorted(finding.dag.name for finding in result.findings), get_file_names(result.changes)


def get_file_names(changes):
    return sorted(os.path.basename(change.file) for change in changes)


def get_reason_codes(migration):
    return {
        decision.consumer.name: [reason.code for reason in decision.reasons] for decision in migration.plan.decisions
    }


def test_a_correct_plan_is_transformed_and_rescanned_once(directory, spy):
    migration = migrate_files(directory, PLAIN_CONSUMER)
    assert get_file_names(migration.changes) == ["mart.py", "raw.py"]
    spy.assert_counts(transforms=1, rescans=1)


def test_an_unremovable_sensor_falls_back_to_a_placeholder_task(directory, spy):
    source = "with $CONSUMER:\n    wait, build = $WAIT, $BUILD\n    wait >> build"
    migration = migrate_files(directory, {"mart.py": source})
    assert get_task_ids(migration.plan.placeholder_tasks) == ["wait"]
    spy.assert_counts(transforms=1, rescans=1)


def test_a_wrong_deletion_falls_back_to_a_placeholder_task(directory, spy):
    spy.replacements = {b"start >> BashOperator": b"BashOperator"}
    migration = migrate_files(directory, WIRED_CONSUMER)
    assert get_task_ids(migration.plan.placeholder_tasks) == ["wait"]
    assert b'EmptyOperator(task_id="wait")' in migration.source_changes[0].after
    spy.assert_counts(transforms=2, rescans=2)


def test_a_marker_in_use_stays_and_its_sensor_gets_a_placeholder_task(directory, spy):
    producer = """
        with $PRODUCER:
            marker = ExternalTaskMarker(task_id="mark", external_dag_id="mart", external_task_id="wait")
            $COPY >> marker

        def report():
            print(marker)
    """
    migration = migrate_files(directory, PLAIN_CONSUMER | {"raw.py": producer})
    assert get_task_ids(migration.plan.removed_tasks) == get_task_ids(migration.plan.placeholder_tasks) == ["wait"]
    spy.assert_counts(transforms=1, rescans=1)


def test_an_unplaced_outlet_falls_back_to_an_added_emitter(directory, spy):
    producer = 'OUTLETS = []\nwith $PRODUCER:\n    BashOperator(task_id="copy", bash_command="true", outlets=OUTLETS)'
    migration = migrate_files(directory, PLAIN_CONSUMER | {"raw.py": producer})
    (emitter,) = migration.plan.conversions[0].emitters
    assert (emitter.kind, emitter.task_id, emitter.upstream_ids) == ("added", "copy_done", ("copy",))
    spy.assert_counts(transforms=1, rescans=1)


def test_a_lost_outlet_falls_back_to_an_added_emitter(directory, spy):
    spy.replacements = {b'"cp a b", outlets=': b'"cp a b", inlets='}
    migration = migrate_files(directory, PLAIN_CONSUMER)
    (emitter,) = migration.plan.conversions[0].emitters
    assert (emitter.kind, emitter.task_id, emitter.upstream_ids) == ("added", "copy_done", ("copy",))
    spy.assert_counts(transforms=2, rescans=2)


def test_a_sensor_in_use_blocks_only_its_consumer(directory, spy):
    source = "with $CONSUMER:\n    wait = $WAIT\n    wait >> $BUILD\n\ndef report():\n    print(wait)"
    migration = migrate_files(directory, AUDIT_CONSUMER | {"mart.py": source})
    assert get_reason_codes(migration) == {"audit": [], "mart": ["sensor-in-use"]}
    spy.assert_counts(transforms=1, rescans=1)


def test_an_unplaced_schedule_blocks_its_consumer(directory, spy):
    source = """
        for name in ("mart", "vacuum"):
            with DAG(name, schedule="0 7 * * *", start_date=START):
                build = $BUILD
                if name == "mart":
                    $WAIT >> build
    """
    migration = migrate_files(directory, {"mart.py": source})
    assert get_reason_codes(migration) == {"mart": ["shared-code"]}
    assert migration.changes == ()
    assert spy.rescan_count == 0


def test_a_mismatch_that_survives_the_placeholder_task_blocks_only_its_consumer(directory, spy):
    spy.replacements = {b'"mart", schedule=[Dataset("raw/copy")]': b'"mart", schedule=None'}
    migration = migrate_files(directory, PLAIN_CONSUMER | AUDIT_CONSUMER)
    assert get_reason_codes(migration) == {"audit": [], "mart": ["shared-code"]}
    assert "the new schedule would not reach mart" in migration.plan.decisions[1].reasons[0].message
    assert get_file_names(migration.changes) == ["audit.py", "raw.py"]
    spy.assert_counts(transforms=3, rescans=3)


def test_a_mismatch_in_a_producer_blocks_all_its_consumers(directory, spy):
    spy.replacements = {b"0 4 * * *": b"0 5 * * *"}
    migration = migrate_files(directory, PLAIN_CONSUMER | AUDIT_CONSUMER)
    assert get_reason_codes(migration) == {"audit": ["shared-code"], "mart": ["shared-code"]}
    assert migration.changes == ()
    assert spy.rescan_count == 1


def test_a_failed_transform_blocks_only_the_consumers_of_that_file(directory, spy):
    spy.failing_file = "mart.py"
    migration = migrate_files(directory, PLAIN_CONSUMER | AUDIT_CONSUMER)
    assert get_reason_codes(migration) == {"audit": [], "mart": ["shared-code"]}
    assert migration.plan.placeholder_tasks == frozenset()
    spy.assert_counts(transforms=3, rescans=1)


def test_a_mismatch_without_a_fallback_is_an_error(directory, spy, monkeypatch):
    monkeypatch.setattr(pipeline, "find_mismatches", lambda *_: [Mismatch(str(directory / "raw.py"), "it differs")])
    with pytest.raises(MigrateError, match=r"^Nothing was written: in raw\.py, it differs\.$"):
        migrate_files(directory, PLAIN_CONSUMER)
    assert spy.transform_count == 3  # with the deletion, with a placeholder task, and with the consumer blocked


def test_correct_fixes_are_transformed_and_rescanned_once(directory, spy):
    result = fix_worker_findings(directory, PLAIN_CONSUMER | AUDIT_CONSUMER)
    assert result == (["audit", "mart"], ["audit.py", "mart.py"])
    spy.assert_counts(transforms=1, rescans=1)


def test_no_fix_causes_no_rescan(directory, spy):
    assert fix_worker_findings(directory, {}) == ([], [])
    assert spy.rescan_count == 0


def test_an_unplaced_fix_is_dropped(directory, spy):
    source = """
        with $CONSUMER:
            for mode in ("poke", "reschedule"):
                ExternalTaskSensor(task_id=mode, mode=mode, $ON_COPY)
    """
    assert fix_worker_findings(directory, AUDIT_CONSUMER | {"mart.py": source}) == (["audit"], ["audit.py"])
    spy.assert_counts(transforms=1, rescans=1)


def test_a_fix_in_a_mismatched_file_is_dropped(directory, spy):
    spy.replacements = {b'DAG("mart"': b'DAG("renamed"'}
    assert fix_worker_findings(directory, PLAIN_CONSUMER | AUDIT_CONSUMER) == (["audit"], ["audit.py"])
    spy.assert_counts(transforms=4, rescans=3)


def test_a_mismatched_fix_does_not_drop_the_other_fixes_of_its_sensor(directory, spy):
    spy.replacements = {b'"reschedule"': b'"other"'}
    project_index = build_sensor_index(*scan_project(directory, PLAIN_CONSUMER))
    result = pipeline.fix_findings(project_index, collect_findings(project_index, datetime(2026, 2, 10, tzinfo=UTC)))
    assert [finding.code for finding in result.findings] == ["no-failed-states", "no-existence-check"]


def test_a_fix_whose_transform_fails_is_dropped(directory, spy):
    spy.failing_file = "mart.py"
    assert fix_worker_findings(directory, PLAIN_CONSUMER | AUDIT_CONSUMER) == (["audit"], ["audit.py"])
    spy.assert_counts(transforms=4, rescans=1)


def test_a_mismatch_in_a_file_without_fixes_drops_only_the_fix_that_causes_it(directory, spy):
    files = {
        "mart.py": 'NAME = "vacuum"\n' + PLAIN_CONSUMER["mart.py"],
        "vacuum.py": "from mart import NAME\nDAG(NAME, schedule=None)",
    }
    spy.replacements = {b'"vacuum"': b'"renamed"'}
    assert fix_worker_findings(directory, files | AUDIT_CONSUMER) == (["audit"], ["audit.py"])


def test_writes_switch_the_last_consumer_of_a_chain_first(directory):
    mail = """
        with DAG("mail", schedule="0 7 * * *", start_date=START):
            ExternalTaskSensor(task_id="wait", external_dag_id="mart") >> BashOperator(task_id="send", bash_command="{{ ds }}")
    """
    steps = migrate_files(directory, PLAIN_CONSUMER | {"mail.py": mail}).build_write_steps()
    file_names = [os.path.basename(step.file) for step in steps]
    assert file_names == ["dataset_dates.py", "raw.py", "mart.py", "mail.py", "mart.py"]
    assert b"outlets" in steps[2].after
    assert b"ExternalTaskSensor" in steps[2].after
    assert steps[4].before == steps[2].after
