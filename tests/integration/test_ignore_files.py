"""Random `.airflowignore` files select the same files in the scan as in real Airflow."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from migrate.model import Airflow
from migrate.scan.file_discovery import discover_files
from migrate.scan.files import ProjectFiles
from migrate.settings import Settings

DIRECTORIES = ["", "old", "team", "team/old", "team/old/team"]
FILE_NAMES = ["new.py", "old.py", "old_1.py"]
FRAGMENTS = {
    "glob": ["old", "team", "new.py", "old*", "*.py", "*", "**", "old_?.py", "[no]*"],
    "regexp": ["old", "team", "new", r"\.py$", ".*", "^old", r"_\d", "(?!team)o", "*.py", "old$"],
}
PREFIXES = {"glob": ["", "", "", "/", "!", "!", "!/", " ", "\ufeff"], "regexp": ["", "", "^", " ", "\ufeff"]}
SUFFIXES = ["", "", "", "/", " ", "  # comment", "\r"]


def write_random_directory(directory, syntax, generator):
    for name in DIRECTORIES:
        (directory / name).mkdir(parents=True, exist_ok=True)
        for file_name in FILE_NAMES:
            (directory / name / file_name).touch()
    for name in generator.sample(DIRECTORIES, 2):
        lines = []
        for _ in range(generator.randint(1, 3)):
            pattern = "/".join(generator.choices(FRAGMENTS[syntax], k=generator.choice([1, 1, 2])))
            lines.append(generator.choice(PREFIXES[syntax]) + pattern + generator.choice(SUFFIXES))
        (directory / name / ".airflowignore").write_bytes("\n".join(generator.choices(lines, k=4)).encode())


def find_differences(root, venv, version):
    generator = random.Random(14)
    for syntax in FRAGMENTS:
        for index in range(120):
            write_random_directory(root / syntax / str(index) / "dags", syntax, generator)
    command = [venv / "bin/python", Path(__file__).with_name("list_dag_files.py"), root, root / "files.json"]
    environment = os.environ | {"AIRFLOW_HOME": str(root / "home"), "PYTHONPATH": "", "PYTHONUTF8": "1"}
    subprocess.run(command, env=environment, check=True, capture_output=True, timeout=300)
    expected_files = json.loads((root / "files.json").read_text())
    assert len(expected_files) == 240
    for directory, expected in expected_files.items():
        airflow = Airflow(version, dag_ignore_file_syntax=Path(directory).parts[-3])
        settings = Settings(directory, directory, directory, airflow)
        discovered = discover_files(directory, ProjectFiles(directory), settings)
        if sorted(discovered.python_files) != expected or discovered.uncertain_paths:
            yield directory


@pytest.mark.airflow
@pytest.mark.parametrize("version", [(2, 11), (3, 4)], ids=["2", "3"])
def test_the_scan_ignores_the_same_files_as_airflow(tmp_path, airflow_venv, version):
    assert list(find_differences(tmp_path, airflow_venv(version[0]), version)) == []
