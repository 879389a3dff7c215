"""On Airflow's own scheduling logic, a converted consumer starts exactly when its sensor would have passed.

`MIGRATE_TEST_SEED` and `MIGRATE_TEST_PRODUCERS` select other and more task graphs.
"""

import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from migrate.pipeline import migrate
from migrate.scan import scan
from migrate.settings import Flags, load_settings
from tests.integration.random_producers import build_random_files
from tests.projects import VERSIONS, write_project
from tests.runtime.deployment import build_environment

pytestmark = pytest.mark.airflow
SEED = os.environ.get("MIGRATE_TEST_SEED", "0")
PRODUCER_COUNT = int(os.environ.get("MIGRATE_TEST_PRODUCERS", "24"))
RUN_COUNT = 4


class WrongEmitter(NamedTuple):
    producer_lines: list[str]
    emitter_line: str
    expected_message: str
    is_dated: bool = False


TEARDOWN_LINES = ["copy = $COPY", 'copy >> BashOperator(task_id="unlock", bash_command="true").as_teardown()']
WRONG_EMITTERS = {
    "early": WrongEmitter(TEARDOWN_LINES, "copy.outlets = OUTLETS", "starts before the end of unlock"),
    "released": WrongEmitter(
        TEARDOWN_LINES, "copy.outlets = OUTLETS", "starts before the end of unlock", is_dated=True
    ),
    "missing": WrongEmitter(
        ['report = EmptyOperator(task_id="report", trigger_rule="all_skipped")', "$COPY >> report"],
        "report.outlets = OUTLETS",
        "does not start",
    ),
    "failing": WrongEmitter(
        [
            'copies = [BashOperator(task_id=f"copy_{index}", bash_command="true") for index in range(8)]',
            'copies >> EmptyOperator(task_id="end", trigger_rule="all_done")',
        ],
        'copies >> EmptyOperator(task_id="done", outlets=OUTLETS)',
        "ends as failed, not as success",
    ),
}


@pytest.fixture(
    scope="module",
    params=[pytest.param(major, marks=pytest.mark.xdist_group(f"events-{major}")) for major in VERSIONS],
)
def simulation(request, airflow_venv, tmp_path_factory):
    major, home = request.param, tmp_path_factory.mktemp("events")
    files = {"raw.py": None}
    for index in range(PRODUCER_COUNT):
        files |= build_random_files(random.Random(f"{SEED} {major} {index}"), f"random{index}", major)
    before = write_project(home / "before", files, major)
    after = shutil.copytree(before, home / "after")
    # `skippable` reports that a sensor for a task would not have passed either, so the event must still be exact.
    settings = load_settings(after, Flags(VERSIONS[major], accept=["skippable"]))
    migration = migrate(*scan(settings), settings)
    migration.write()
    write_wrong_conversions(before, after, major)
    for file in before.glob("*.py"):  # both versions of a producer have runs in one database
        file.write_text(re.sub(r'DAG\("([a-z0-9]+)"', r'DAG("\1_original"', file.read_text()))

    venv = airflow_venv(major)
    command = [venv / "bin/python", Path(__file__).with_name("simulate_runs.py"), before, after, str(RUN_COUNT)]
    process = subprocess.run(command, env=build_environment(venv, home), capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-3000:]
    return migration.plan, json.loads(Path(f"{after}.json").read_text())


def write_wrong_conversions(before, after, major):
    for name, wrong in WRONG_EMITTERS.items():
        header = f'with DAG("{name}", schedule="0 4 * * *", start_date=START):\n'
        producer = header + "".join(f"    {line}\n" for line in wrong.producer_lines)
        sensor = f'ExternalTaskSensor(task_id="wait", external_dag_id="{name}")'
        old_consumer = f'with DAG("{name}_dag", schedule="0 4 * * *", start_date=START):\n    {sensor} >> $BUILD\n'
        write_project(before, {"raw.py": None, f"{name}.py": producer, f"{name}_dag.py": old_consumer}, major)

        producer += f"    {wrong.emitter_line.replace('OUTLETS', f'[Dataset({name!r})]')}\n"
        consumer = f'with DAG("{name}_dag", schedule=[Dataset("{name}")], start_date=START):\n    $BUILD\n'
        if wrong.is_dated:
            consumer = f'from dataset_dates import keep_dates\n{consumer}    keep_dates("0 4 * * *")\n'
        write_project(after, {"raw.py": None, f"{name}.py": producer, f"{name}_dag.py": consumer}, major)


def test_consumers_start_when_their_sensors_would_have_passed(simulation):
    _, result = simulation
    differences = result["differences"]
    assert {
        dag_id: messages for dag_id, messages in differences.items() if messages and dag_id not in WRONG_EMITTERS
    } == {}


def test_the_runs_cover_both_outcomes_and_both_forms(simulation):
    plan, result = simulation
    assert min(result["counts"]["passed"], result["counts"]["not passed"]) > PRODUCER_COUNT
    assert sum(decision.keeps_dates for decision in plan.converted) > PRODUCER_COUNT / 2
    assert sum(not decision.keeps_dates for decision in plan.converted) > PRODUCER_COUNT / 2
    assert plan.barriers


@pytest.mark.parametrize("name", WRONG_EMITTERS)
def test_a_wrong_emitter_is_detected(simulation, name):
    _, result = simulation
    assert WRONG_EMITTERS[name].expected_message in " ".join(result["differences"][name])
