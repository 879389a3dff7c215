"""The scan yields plain data that does not depend on the order of the files."""

import dataclasses
import pickle
import random
from datetime import datetime, timedelta

import pytest

from migrate.pipeline import migrate
from migrate.scan import Analyzer, scan
from migrate.scan.evaluation import FileEvaluation
from migrate.scan.files import ProjectFiles
from migrate.settings import Flags, load_settings
from tests.projects import VERSIONS, read_cases, write_project

SCALAR_TYPES = (str, bytes, int, float, datetime, timedelta, type(None))
FIRST_CASES = {case.name: case for case in reversed(list(read_cases()))}

# Each file leaves state in `registry` that would change the result of the next file, if it persisted.
STATEFUL_PROJECT = {
    "registry.py": """
        names = []
        DEFAULTS = {"retries": 1}
        def build_counter():
            count = 0
            def count_call():
                nonlocal count
                count += 1
                return count
            return count_call
        count_call = build_counter()
        def build_dag(name):
            names.append(name)
            with DAG(f"{name}_{len(names)}_{count_call()}", schedule="@daily", default_args=DEFAULTS) as dag:
                $BUILD
            return dag
    """,
    "a.py": "import registry\nregistry.DEFAULTS['depends_on_past'] = True\ndag = registry.build_dag('a')",
    "b.py": "import registry\ndag = registry.build_dag('b')",
    "c.py": "import b\nDAG(f'after_{b.dag.dag_id}')",
    "shared.py": "dag = $CONSUMER\nstart = EmptyOperator(task_id='start', dag=dag)",
    "part_1.py": "from shared import dag, start\nstart >> EmptyOperator(task_id='one', dag=dag)",
    "part_2.py": "from shared import dag, start\nEmptyOperator(task_id='two', dag=dag) >> start",
}


def load_project_settings(directory, files, major=2):
    return load_settings(write_project(directory, files, major), Flags(VERSIONS[major]))


def flatten_plain_data(value):
    """Return `value` as nested builtins, with the fields that equality ignores. Fail on any other type."""
    if isinstance(value, SCALAR_TYPES):
        return value
    if isinstance(value, tuple):
        return tuple(map(flatten_plain_data, value))
    if isinstance(value, frozenset):
        return frozenset(map(flatten_plain_data, value))
    if isinstance(value, frozendict):
        return flatten_plain_data(tuple(value.items()))
    assert type(value).__module__.startswith(("migrate.model.", "migrate.scan.facts")), type(value)
    assert value.__dataclass_params__.frozen
    return tuple(flatten_plain_data(getattr(value, field.name)) for field in dataclasses.fields(value))


def scan_shuffled(settings, seed):
    project, _ = scan(settings, lambda files: random.Random(seed).sample(files, len(files)))
    return project


@pytest.mark.parametrize("case", FIRST_CASES.values(), ids=FIRST_CASES)
def test_the_project_is_plain_data_in_any_file_order(case, directory):
    settings = load_project_settings(directory, case.files, case.major)
    project, analyzer = scan(settings)
    expected = flatten_plain_data(project)
    unpickled = pickle.loads(pickle.dumps(project))
    assert flatten_plain_data(unpickled) == expected
    assert flatten_plain_data(scan(settings, reversed)[0]) == expected
    assert flatten_plain_data(scan_shuffled(settings, case.name)) == expected
    # A new analyzer has only the unpickled project, and must evaluate the files again.
    changes = migrate(unpickled, Analyzer(unpickled, settings), settings).changes
    assert changes == migrate(project, analyzer, settings).changes


@pytest.mark.parametrize("seed", range(10))
def test_module_state_does_not_pass_between_files(directory, seed):
    settings = load_project_settings(directory, STATEFUL_PROJECT)
    project = scan_shuffled(settings, seed)
    assert list(project.dags_by_id) == ["a_1_1", "b_1_1", "after_b_1_1", "mart", "raw"]
    assert [dag.tasks["build"].depends_on_past for dag in project.dags[:2]] == [True, False]
    assert flatten_plain_data(project) == flatten_plain_data(scan(settings)[0])


def test_the_facts_of_a_file_are_the_same_alone_and_after_others(directory):
    settings = load_project_settings(directory, STATEFUL_PROJECT)
    shared_files = ProjectFiles(settings.boundary)
    for name in STATEFUL_PROJECT:
        file = str(directory / name)
        facts = FileEvaluation(file, shared_files, settings).facts
        isolated_facts = FileEvaluation(file, ProjectFiles(settings.boundary), settings).facts
        assert flatten_plain_data(pickle.loads(pickle.dumps(facts))) == flatten_plain_data(isolated_facts)


def test_the_tasks_that_several_files_add_to_one_dag_are_merged(directory):
    project, _ = scan(load_project_settings(directory, STATEFUL_PROJECT))
    (dag,) = project.dags_by_id["mart"]
    upstream = {task.id: task.upstream for task in dag.tasks.values()}
    assert upstream == {"start": {"two"}, "one": {"start"}, "two": set()}
    assert dag.modifying_files == (str(directory / "part_1.py"), str(directory / "part_2.py"))
    assert project.dags_by_id["b_1_1"][0].modifying_files == ()


def find_verdicts(directory, run_migrate, files):
    write_project(directory, files)
    return run_migrate("--dry-run", "--format", "json", "--accept", "all").verdicts


@pytest.mark.parametrize("task_id", ["'wait'", "'wait_' + os.environ['REGION']"])
def test_two_importers_that_add_a_sensor_with_one_id_keep_the_dag(directory, task_id):
    def build_importer(producer):
        sensor = f"ExternalTaskSensor(task_id={task_id}, external_dag_id='{producer}', dag=dag)"
        return f"import os\nfrom mart import build, dag\n{sensor} >> build"

    files = {
        "mart.py": "with $CONSUMER as dag:\n    build = $BUILD",
        "part_1.py": build_importer("remote"),
        "part_2.py": build_importer("raw"),
    }
    settings = load_project_settings(directory, files)
    project, analyzer = scan(settings)
    sensors = [*project.dags_by_id["mart"][0].sensors, *project.sensors_without_dag]
    assert [task.sensor.dag_id for task in sensors] == ["raw", "remote"]
    decision = migrate(project, analyzer, settings).plan.decisions[0]
    assert (decision.verdict, decision.reasons[0].code) == ("keep", "dynamic")


CONFIGURED_FACTORY = """
    import config
    for name, producer in config.CONSUMERS.items():
        with DAG(name, schedule="0 4 * * *", start_date=START):
            ExternalTaskSensor(task_id="wait", external_dag_id=producer) >> $BUILD
    READY = True
"""


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("'mail': 'remote'", {"mart": ("keep", "shared-code"), "mail": ("keep", "producer-unseen")}),
        ("'mart': 'remote'", {"mart": ("keep", "dynamic", "producer-unseen"), "?": ("keep", "dynamic")}),
    ],
)
def test_a_dag_that_depends_on_its_importer_is_not_lost(directory, run_migrate, entry, expected):
    files = {
        "config.py": "CONSUMERS = {'mart': 'raw'}",
        "factory.py": CONFIGURED_FACTORY,
        "extra.py": f"import config  # an Airflow DAG file\nconfig.CONSUMERS.update({{{entry}}})\nimport factory\nfactory.READY",
    }
    assert find_verdicts(directory, run_migrate, files) == expected


@pytest.mark.parametrize(
    "modification",
    [
        "mart.build >> BashOperator(task_id='late', bash_command='ship {{ ds }}', dag=mart.dag)",
        "mart.build.bash_command = 'make {{ ds }}'",
        "mart.dag.on_success_callback = lambda context: store(context['ds'])",
    ],
)
def test_a_date_that_another_file_adds_to_a_dag_is_kept(directory, run_migrate, modification):
    files = {
        "mart.py": "with $CONSUMER as dag:\n    build = $BUILD\n    $WAIT >> build",
        "patch_dag.py": f"import mart  # a DAG file\n{modification}",
    }
    write_project(directory, files)
    assert run_migrate("--dry-run", "--format", "json").verdicts["mart"] != ("convert",)


@pytest.mark.parametrize(
    ("writer_connection", "reader_connection", "expected"),
    [
        ("config.WAREHOUSE", "config.WAREHOUSE", ("convert",)),
        ("config.WAREHOUSE", "config.ARCHIVE", ("ask", "unproven")),
        ("config.get_connection('A')", "config.get_connection('B')", ("ask", "unproven")),
    ],
)
def test_an_unknown_constant_is_the_same_value_in_every_file(
    directory, run_migrate, writer_connection, reader_connection, expected
):
    files = {
        "config.py": "import os\ndef get_connection(name):\n    return os.environ[name]\n"
        "WAREHOUSE = get_connection('WAREHOUSE')\nARCHIVE = get_connection('ARCHIVE')",
        "raw.py": f"import config\nwith $PRODUCER:\n    SQLExecuteQueryOperator(task_id='w', conn_id={writer_connection}, sql='INSERT INTO s.t VALUES (1)')",
        "mart.py": f"import config\nwith $CONSUMER:\n    SQLExecuteQueryOperator(task_id='r', conn_id={reader_connection}, sql='SELECT * FROM s.t')",
    }  # fmt: skip
    write_project(directory, files)
    verdict = run_migrate("--dry-run", "--format", "json").verdicts["mart"]
    assert verdict[: len(expected)] == expected
