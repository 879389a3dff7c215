"""A temporary Airflow deployment with a real scheduler, on SQLite and loopback."""

import json
import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from pathlib import Path

SCRIPTS_DIRECTORY = Path(__file__).with_name("airflow_scripts")
VERSIONS = {2: (2, 11), 3: (3, 4)}
TIMEOUT_SECONDS = 400  # only a hung run takes this long


def build_environment(venv, home, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    settings |= {"core__load_examples": False, "usage_data_collection__enabled": False}
    return inherited | {
        **{f"AIRFLOW__{name.upper()}": str(value) for name, value in settings.items()},
        "AIRFLOW_HOME": str(home),
        "PATH": os.pathsep.join([str(venv / "bin"), os.environ["PATH"]]),
        "PYTHONWARNINGS": "ignore",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


class Deployment(ExitStack):
    def __init__(self, major, venv, home):
        super().__init__()
        self.major, self.home, self.services = major, home, []
        self.date_column = "execution_date" if major == 2 else "logical_date"
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = unused.getsockname()[1]
        self.env = build_environment(
            venv,
            home,
            core__executor="LocalExecutor",
            core__parallelism=1 if major == 2 else 3,  # Airflow 2's tasks need row locks to run side by side
            core__dags_are_paused_at_creation=False,
            core__min_serialized_dag_update_interval=0,
            core__min_serialized_dag_fetch_interval=0,
            core__dagbag_import_timeout=TIMEOUT_SECONDS,
            core__execution_api_server_url=f"http://127.0.0.1:{self.port}/execution/",
            dag_processor__dag_file_processor_timeout=TIMEOUT_SECONDS,
            api_auth__jwt_secret=secrets.token_hex(64),
            workers__execution_api_timeout=TIMEOUT_SECONDS,  # the server initializes during its first request
            database__sql_alchemy_conn=f"sqlite:///{home}/airflow.db?timeout=120",
            scheduler__scheduler_idle_sleep_time=0.2,
            scheduler__schedule_after_task_execution=False,
            **{"scheduler__dag_dir_list_interval" if major == 2 else "dag_processor__refresh_interval": 3},
            scheduler__job_heartbeat_sec=60,
            **{f"{'scheduler' if major == 2 else 'dag_processor'}__min_file_process_interval": 86400},
        )
        self.env |= {"_AIRFLOW__SKIP_DATABASE_EXECUTOR_COMPATIBILITY_CHECK": "1", "PYTHONPATH": str(home / "dags")}

    def start(self):
        (self.home / "config").mkdir()
        shutil.copy(SCRIPTS_DIRECTORY / "airflow_local_settings.py", self.home / "config")
        (self.home / "records.jsonl").touch()
        self.run_cli("db", "upgrade" if self.major == 2 else "migrate")
        self.execute_sql("pragma journal_mode=wal")
        if self.major == 3:
            self.start_service("airflow", "api-server", "--apps", "execution", "-H", "127.0.0.1", "-p", str(self.port))
        self.run_cli("dags", "reserialize")
        assert not self.execute_sql("select filename, stacktrace from import_error")
        self.driver = self.start_service(
            "python", SCRIPTS_DIRECTORY / "driver.py", stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        if self.major == 3:
            self.start_service("airflow", "dag-processor")
            self.wait_until(self._is_api_listening)
        self.start_service("airflow", "scheduler", "--skip-serve-logs")

    def deploy_file(self, name, source):
        """Replace a DAG file atomically. The DAG processor parses a file again when its modification time changes."""
        temporary_path = self.home / name
        temporary_path.write_text(source)
        temporary_path.replace(self.home / "dags" / name)

    def run_cli(self, *arguments, **variables):
        env = self.env | variables
        command = ["airflow", *arguments]
        for _ in range(10):  # SQLite fails a transaction at once if the scheduler wrote after its first read
            result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
            if result.returncode == 0 or "database is locked" not in result.stdout + result.stderr:
                break
        assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]

    def start_service(self, *command, **streams):
        log = self.enter_context((self.home / f"{Path(command[1]).stem}.log").open("w"))
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | streams
        process = subprocess.Popen(command, env=self.env, cwd=self.home, text=True, process_group=0, **streams)
        self.enter_context(process)
        self.callback(_stop_process_group, process)
        self.services.append(process)
        return process

    def execute_sql(self, statement, *values):
        with closing(sqlite3.connect(self.home / "airflow.db", timeout=120)) as database, database:
            return database.execute(statement, values).fetchall()

    def read_records(self):
        return [tuple(json.loads(line)) for line in (self.home / "records.jsonl").read_text().splitlines()]

    def select_scheduled_dates(self, dag_id):
        query = f"select {self.date_column} from dag_run where dag_id = ? and run_id like 'scheduled%' order by 1"
        return [datetime.fromisoformat(text).replace(tzinfo=UTC) for (text,) in self.execute_sql(query, dag_id)]

    def perform_action(self, action, dag_id, date=None, end_date=None):
        if action in ("pause", "unpause"):
            self.execute_sql("update dag set is_paused = ? where dag_id = ?", action == "pause", dag_id)
        elif action == "backfill" and self.major == 2:
            dates = ["-s", date.isoformat(), "-e", end_date.isoformat()]
            self.run_cli("dags", "backfill", *dates, dag_id, AIRFLOW__CORE__EXECUTOR="SequentialExecutor")
        elif action == "backfill":
            dates = ["--from-date", date.isoformat(), "--to-date", end_date.isoformat()]
            self.run_cli("backfill", "create", "--dag-id", dag_id, *dates)
        else:
            failure_marker = self.home / f"fail-{dag_id}-{date:%Y-%m-%d}"
            if action == "fail":
                failure_marker.touch()
            else:
                failure_marker.unlink(missing_ok=True)
            request = [action if action in ("manual", "clear", "history") else "scheduled", dag_id, date.isoformat()]
            print(json.dumps(request), file=self.driver.stdin, flush=True)
            assert self.driver.stdout.readline(), (self.home / "driver.log").read_text()[-3000:]

    def wait_until_idle(self):
        """Wait until no run is active, except for rescheduled ones, and no event is about to start one."""
        queue = "dataset" if self.major == 2 else "asset"
        active_dags_query = f"""
            select dag_id from dag_run as run where state in ('queued', 'running') and not exists (
                select 1 from task_instance
                where dag_id = run.dag_id and run_id = run.run_id and state = 'up_for_reschedule'
            )
            union select target_dag_id from {queue}_dag_run_queue join dag on dag_id = target_dag_id where not is_paused
        """
        self.wait_until(lambda: not self.execute_sql(active_dags_query))

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            stopped = [process.args for process in self.services if process.poll() is not None]
            assert not stopped and time.monotonic() < deadline, (
                f"timed out or a service exited ({stopped}); see {self.home}"
            )
            time.sleep(0.3)

    def _is_api_listening(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0


def _stop_process_group(process):
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(10)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
