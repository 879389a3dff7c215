"""Prints, as JSON, the files that Airflow's discovery keeps in each directory of the given parent and syntax."""

import json
import sys
from pathlib import Path

try:
    from airflow._shared.module_loading import find_path_from_directory
except ImportError:
    from airflow.utils.file import find_path_from_directory

files = {
    str(directory): sorted(find_path_from_directory(str(directory), ".airflowignore", directory.parts[-3]))
    for directory in Path(sys.argv[1]).glob("*/*/dags")
}
Path(sys.argv[2]).write_text(json.dumps(files))
