"""Runs on Airflow's interpreter: `describe_projects.py SCRIPT DIRECTORY...` writes `DIRECTORY.json` for each project.

SCRIPT is the one that `migrate verify` runs. All projects share one process, because Airflow is slow to import.
"""

import importlib
import json
import runpy
import sys
from pathlib import Path

script, *project_directories = sys.argv[1:]
describe_dags = runpy.run_path(script)["describe_dag_bag"]

for project_directory in project_directories:
    dags_directory = Path(project_directory, "dags")
    if not dags_directory.is_dir():
        dags_directory = Path(project_directory)
    sys.path.insert(0, str(dags_directory))
    importlib.invalidate_caches()
    description = describe_dags(str(dags_directory), project_directory)
    Path(f"{project_directory}.json").write_text(json.dumps(description))

    # The next project may have modules with the same names.
    sys.path.remove(str(dags_directory))
    for module_name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(project_directory):
            del sys.modules[module_name]
