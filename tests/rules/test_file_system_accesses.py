"""Listing, copying, moving and deleting files count for the coverage rule and for the time gate."""

import pytest

from tests.links.test_stagger_coverage import HOOK, REPORT, WRITER, build_dag, build_python_dag, build_sql_task
from tests.projects import write_project

PREAMBLE = f"import glob, os, shutil, tempfile\nfrom pathlib import Path\n{HOOK}"
UNKNOWN_PATH = "a path whose name is known only at run time"
PRODUCER = build_dag("raw", 4, build_sql_task("INSERT INTO dw.orders VALUES (1)", "copy"))


@pytest.fixture
def get_link(directory, run_migrate):
    """A function that writes `files` and returns the only link into the DAG `consumer_id`."""

    def get_link(consumer_id, files):
        write_project(directory, files)
        links = run_migrate("--dry-run", "--format", "json", "--airflow-version", "2.11").json["links"]
        (link,) = [link for link in links if link["consumer"] == consumer_id]
        return link

    return get_link


def build_sensor_consumer(code):
    function = f"def run():\n    {code}\n"
    return build_dag("mart", 7, '$WAIT >> PythonOperator(task_id="run", python_callable=run)', "", PREAMBLE + function)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('os.listdir("/srv/media")', "/srv/media"),
        ('os.scandir(path="/srv/media")', "/srv/media"),
        ('os.walk("/srv/media")', "/srv/media"),
        ('glob.glob("/srv/media/*.png")', "/srv/media/*.png"),
        ('glob.iglob("/srv/media/*.png")', "/srv/media/*.png"),
        ('Path("/srv/media").iterdir()', "/srv/media/*"),
        ('Path("/srv/media").glob(rows)', "/srv/media"),
        ('Path(rows).rglob("*.png")', UNKNOWN_PATH),
        ('shutil.copy("/srv/media/a.png", "/srv/backup")', "/srv/media/a.png"),
        ('os.rename("/srv/media/a.png", "/srv/backup/a.png")', "/srv/media/a.png"),
        ('shutil.rmtree("/srv/media")', "/srv/media"),
        ('Path("/srv/media/a.png").unlink()', "/srv/media/a.png"),
        ("os.remove(rows)", UNKNOWN_PATH),
    ],
)
def test_a_stagger_asks_if_its_consumer_depends_on_other_files(get_link, code, expected):
    reader = build_python_dag("report", 7, f"hook.run({REPORT!r})\n{code}", PREAMBLE)
    link = get_link("report", {"raw.py": WRITER, "report.py": reader})
    assert link["verdict"] == "ask"
    assert link["details"][0]["message"].endswith(f"no link is known to cover its reads of {expected}")


@pytest.mark.parametrize(
    "code",
    [
        'rows.to_csv("/tmp/report.csv")\nos.remove("/tmp/report.csv")',
        'rows.to_csv("/srv/out/report.part")\nos.replace("/srv/out/report.part", "/srv/out/report.csv")',
        'rows.to_csv("/srv/out/report.csv")\nshutil.rmtree("/srv/out")',
        "shutil.rmtree(tempfile.mkdtemp())",
    ],
)
def test_a_stagger_converts_if_its_consumer_handles_only_its_own_files(get_link, code):
    reader = build_python_dag("report", 7, f"hook.run({REPORT!r})\n{code}", PREAMBLE)
    assert get_link("report", {"raw.py": WRITER, "report.py": reader})["verdict"] == "convert"


def test_a_consumer_that_lists_an_upload_directory_is_time_gated(get_link):
    link = get_link("mart", {"raw.py": PRODUCER, "mart.py": build_sensor_consumer('os.listdir("/srv/uploads")')})
    assert link["time_gate_reasons"] == [
        "it could start up to 3 hours earlier, and it reads /srv/uploads, which none of its inputs is known to write"
    ]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('shutil.copy("/srv/out/report.csv", "/srv/backup")', True),
        ('shutil.rmtree("/srv/out")', True),
        ('shutil.rmtree("/srv/cache")', False),
    ],
)
def test_a_dag_that_uses_the_output_in_the_gained_time_sets_the_gate(get_link, code, expected):
    consumer = build_sensor_consumer('Path("/srv/out/report.csv").write_text("")')
    files = {"raw.py": PRODUCER, "mart.py": consumer, "other.py": build_python_dag("other", 5, code, PREAMBLE)}
    assert get_link("mart", files)["time_gated"] is expected
