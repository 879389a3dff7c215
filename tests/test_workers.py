import os
import signal
import subprocess
import sys

import pytest

from benchmarks import generated_projects
from migrate import pipeline
from migrate.errors import MigrateError
from migrate.workers import map_in_processes


@pytest.fixture(autouse=True)
def set_cpu_count(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 3)


def test_results_from_worker_processes_are_in_job_order():
    results = map_in_processes(lambda number: (number**2, os.getpid()), range(100), min_jobs_per_worker=10)
    assert [square for square, _ in results] == [number**2 for number in range(100)]
    assert os.getpid() not in {pid for _, pid in results}


def test_a_killed_worker_raises_an_error():
    with pytest.raises(MigrateError, match="worker process was killed"):
        map_in_processes(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(2), min_jobs_per_worker=1)


def test_workers_exit_when_the_parent_is_killed():
    script = """
import os, signal, time
from migrate.workers import map_in_processes

os.cpu_count = lambda: 3
parent_pid = os.getpid()

def run_job(index):
    if index == 0:
        os.kill(parent_pid, signal.SIGKILL)
    else:
        time.sleep(600)

map_in_processes(run_job, range(3), 1)
"""
    # A surviving worker would keep the output pipes open, and the call would time out.
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert process.returncode == -signal.SIGKILL


def test_parallel_and_serial_runs_give_the_same_patch_and_mismatch(directory, run_migrate, monkeypatch):
    generated_projects.write_dag_files(directory, generated_projects.build_typical_project(320))
    transform_files = pipeline.transform_files

    def transform_with_defect(*arguments):
        return [
            change._replace(after=change.after.replace(b'[Dataset("d63/store")],', b"None,"))
            for change in transform_files(*arguments)
        ]

    monkeypatch.setattr(pipeline, "transform_files", transform_with_defect)
    parallel_outcome = run_migrate("--dry-run")
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    assert run_migrate("--dry-run") == parallel_outcome
    assert "the new schedule would not reach e63" in parallel_outcome.err
