"""Where the runtime module is written, and how the converted DAGs import it."""

import re

import pytest

from tests.projects import DEFAULT_PRODUCER, write_project

CONSUMER = 'with $CONSUMER:\n    $WAIT >> BashOperator(task_id="build", bash_command="make {{ ds }}")\n'
CONSTANTS = "OWNER = 'finance'\n"


def build_files(directory, imports="", **other_files):
    return {f"{directory}/raw.py": DEFAULT_PRODUCER, f"{directory}/mart.py": f"{imports}\n{CONSUMER}", **other_files}


def set_option(line):
    return {"pyproject.toml": f"[tool.migrate]\n{line}\n"}


def mount(volume):
    return {"compose.yaml": f"services:\n  scheduler:\n    volumes:\n      - {volume}\n"}


@pytest.fixture
def locate_module(directory, run_migrate):
    """A function that rewrites a project, and returns the module's path and import name, or else the verdict."""

    def locate_module(files, *arguments, links=None):
        write_project(directory, {"raw.py": None, **files})
        for link, target in (links or {}).items():
            (directory / link).parent.mkdir(exist_ok=True)
            (directory / link).symlink_to(target)
        outcome = run_migrate("--format", "json", "--airflow-version", "2.11", *arguments)
        assert outcome.status == 0, outcome.err
        if outcome.verdicts["mart"][0] != "convert":
            assert not outcome.json["changed_files"]
            return outcome.verdicts["mart"]
        (module,) = directory.rglob("dataset_dates.py")
        source = next(directory.rglob("mart.py")).read_text()
        return str(module.relative_to(directory)), re.search(r"from (\S+) import keep_dates", source)[1]

    return locate_module


IN_DAGS = ("dags/dataset_dates.py", "dataset_dates")
IN_DAGS_PACKAGE = ("dags/dataset_dates.py", "dags.dataset_dates")
IN_ROOT = ("dataset_dates.py", "dataset_dates")
ADD_ROOT = "import os, sys\nsys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))\n"
ADD_OWN_DIRECTORY = "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\n"
ASKS = ("ask", "import-path")
LAYOUTS = {
    "named-directory": (build_files("dags/team"), IN_DAGS),
    "import-through-dags": (build_files("dags", "from dags.common import OWNER") | {"dags/common.py": CONSTANTS}, IN_DAGS_PACKAGE),
    "import-after-a-path-change": (build_files("dags", "import sys\nsys.path.append('..')\nfrom dags.common import OWNER") | {"dags/common.py": CONSTANTS}, IN_DAGS),
    "import-after-a-module-that-changes-the-path": (build_files("dags", "import setup_path\nfrom lib.common import OWNER") | {"dags/setup_path.py": "import sys\nsys.path.append('..')", "lib/common.py": CONSTANTS}, IN_DAGS),
    "guarded-import": (build_files("dags", "try:\n    from dags.common import OWNER\nexcept ImportError:\n    pass") | {"dags/common.py": CONSTANTS}, IN_DAGS),
    "import-from-the-root": (build_files("dags", "from lib import common") | {"lib/common.py": CONSTANTS}, IN_DAGS_PACKAGE),
    "import-from-the-root-beside-an-ignore-file": (build_files("dags", "from lib import common") | {"lib/common.py": CONSTANTS, "dags/.airflowignore": ""}, IN_DAGS),
    "import-from-astro-include": (build_files("dags", "from include.common import OWNER") | {"include/common.py": CONSTANTS}, IN_DAGS),
    "import-from-plugins": (build_files("dags", "from common import OWNER") | {"plugins/common.py": CONSTANTS}, IN_DAGS),
    "library-with-the-name-of-a-directory": (build_files("dags", "import docker") | {"docker/Dockerfile": ""}, IN_DAGS),
    "test-imports-through-dags": (build_files("dags") | {"dags/common.py": CONSTANTS, "tests/test_a.py": "from dags.common import OWNER\nDAG('test')"}, IN_DAGS),
    "import-from-a-subdirectory": (build_files("dags/prod", "from common import OWNER") | {"dags/prod/common.py": CONSTANTS}, ASKS),
    "repository-is-the-dag-directory": ({"a/dags/raw.py": "from a.dags import common\n" + DEFAULT_PRODUCER, "a/dags/common.py": "", "b/dags/mart.py": CONSUMER}, ("b/dags/dataset_dates.py", "b.dags.dataset_dates")),
    "directory-name-is-no-identifier": (build_files("b-team/dags", "from common import OWNER") | {"common.py": CONSTANTS}, ("dataset_dates.py", "dataset_dates")),
    "producer-in-another-dag-directory": ({"a/dags/raw.py": DEFAULT_PRODUCER, "b/dags/mart.py": CONSUMER}, ASKS),
    "checkout-is-a-package": (build_files("flows", "from shop.common import OWNER") | {"__init__.py": "", "common.py": CONSTANTS}, ("flows/dataset_dates.py", "shop.flows.dataset_dates")),
    "checkout-has-the-name-of-the-package": (build_files("flows", "import project.common") | {"common.py": CONSTANTS}, ("flows/dataset_dates.py", "project.flows.dataset_dates")),
    "checkout-is-synchronised-into-a-directory": (build_files("dags", "from repo.dags.common import OWNER") | {"dags/common.py": CONSTANTS}, ("dags/dataset_dates.py", "repo.dags.dataset_dates")),
    "dag-directory-may-be-a-package": (build_files("dags", "from team.common import OWNER") | {"dags/common.py": CONSTANTS}, ASKS),
    "library-with-a-similar-module": (build_files("dags", "from vendor.common import Client") | {"dags/__init__.py": "", "dags/common.py": "from vendor.common import Client"}, IN_DAGS),
    "only-a-package-is-deployed": (build_files("src", "from src.common import OWNER") | {"src/common.py": CONSTANTS, "tests/test_a.py": "DAG('test')"}, ("src/dataset_dates.py", "src.dataset_dates")),
    "unnamed-directory-is-mounted": (build_files("flows") | mount("${HOME_DIRECTORY:-.}/flows:/opt/airflow/dags:ro"), ("flows/dataset_dates.py", "dataset_dates")),
    "named-directory-is-mounted": (build_files("dags") | mount("./dags/:/opt/airflow/dags/"), IN_DAGS),
    "root-is-mounted": (build_files("dags") | mount("{type: bind, source: ., target: /opt/airflow/dags}"), ASKS),
    "dag-directory-is-mounted-as-a-subdirectory": (build_files("dags") | mount("./dags:/usr/local/airflow/dags/team"), ASKS),
    "root-is-copied": (build_files("dags") | {"Dockerfile": "FROM base\nCOPY --chown=airflow . ${AIRFLOW_HOME}/dags/"}, ASKS),
    "root-is-copied-to-dags-folder": (build_files("dags") | {"Dockerfile": "FROM base\nCOPY . /srv/repo", "airflow.cfg": "[core]\ndags_folder = /srv/repo/"}, ASKS),
    "root-is-mounted-as-dags-folder": (build_files("dags") | mount(".:/srv/repo") | {".env": "AIRFLOW__CORE__DAGS_FOLDER=/srv/repo"}, ASKS),
    "dags-folder-is-in-the-copied-root": (build_files("dags") | {"Dockerfile": "FROM base\nCOPY . /srv/repo\nENV AIRFLOW__CORE__DAGS_FOLDER /srv/repo/dags"}, IN_DAGS),
    "dag-directory-is-copied": (build_files("dags") | {"Dockerfile": "FROM base\nCOPY dags/ /opt/airflow/dags"}, IN_DAGS),
    "unnamed-directory-is-copied": (build_files("flows") | {"Dockerfile": "FROM base\nCOPY flows /opt/airflow/dags"}, ("flows/dataset_dates.py", "dataset_dates")),
    "root-is-synchronized": (build_files("dags") | {"helm/values.yaml": 'dags: {gitSync: {enabled: true, subPath: ""}}'}, ASKS),
    "root-is-synchronized-by-default": (build_files("dags") | {"values.yaml": "airflow: {dags: {gitSync: {enabled: true}}}"}, ASKS),
    "root-is-synchronized-only-in-production": (build_files("dags") | mount("./dags:/opt/airflow/dags") | {"values.yaml": "dags: {gitSync: {enabled: true}}"}, ASKS),
    "dag-directory-is-synchronized": (build_files("dags") | {"values.yaml": "dags: {gitSync: {enabled: true, repoSubPath: dags}}"}, IN_DAGS),
    "git-sync-is-disabled": (build_files("dags") | {"values.yaml": "dags: {gitSync: {enabled: false}}"}, IN_DAGS),
    "unnamed-directory": (build_files("flows"), ASKS),
    "unnamed-directory-with-an-import": (build_files("flows", "from common import OWNER") | {"flows/common.py": CONSTANTS}, ("flows/dataset_dates.py", "dataset_dates")),
    "unnamed-directory-with-an-ignore-file": (build_files("flows") | {"flows/.airflowignore": ""}, ("flows/dataset_dates.py", "dataset_dates")),
    "linked-dags-in-sibling-directories": ({"a/raw.py": DEFAULT_PRODUCER, "b/mart.py": CONSUMER}, ("dataset_dates.py", "dataset_dates")),
    "another-file-adds-the-root": ({"a/raw.py": ADD_ROOT + DEFAULT_PRODUCER, "b/mart.py": CONSUMER, ".airflowignore": ""}, ASKS),
    "another-file-adds-the-deployed-root": ({"a/raw.py": "import sys\nsys.path.append('/srv/dags/team')\nfrom common import OWNER\n" + DEFAULT_PRODUCER, "b/mart.py": CONSUMER, "common.py": CONSTANTS}, ASKS),
    "consumer-adds-only-its-own-directory": ({"a/raw.py": ADD_ROOT + DEFAULT_PRODUCER, "b/mart.py": ADD_OWN_DIRECTORY + CONSUMER}, ASKS),
    "consumer-imports-its-own-module-with-a-name-of-the-root": ({"a/raw.py": ADD_ROOT + DEFAULT_PRODUCER, "b/mart.py": f"{ADD_OWN_DIRECTORY}import common\n{CONSUMER}", "common.py": "", "b/common.py": ""}, ASKS),
    "consumer-adds-the-root": ({"a/raw.py": ADD_ROOT + DEFAULT_PRODUCER, "b/mart.py": ADD_ROOT + CONSUMER}, IN_ROOT),
    "another-file-adds-its-own-directory": ({"a/raw.py": ADD_OWN_DIRECTORY + DEFAULT_PRODUCER, "b/mart.py": CONSUMER}, IN_ROOT),
    "another-file-adds-the-named-directory": ({"dags/raw.py": ADD_OWN_DIRECTORY + DEFAULT_PRODUCER, "dags/mart.py": CONSUMER}, IN_DAGS),
    "another-file-adds-the-stated-checkout": ({"a/raw.py": ADD_ROOT + DEFAULT_PRODUCER, "b/mart.py": CONSUMER} | set_option('runtime-module = "team.dataset_dates"'), ("dataset_dates.py", "team.dataset_dates")),
    "dags-folder-setting": (build_files("flows") | set_option('dags-folder = "flows"'), ("flows/dataset_dates.py", "dataset_dates")),
    "stated-package": (build_files("dags") | {"dags/lib/common.py": ""} | set_option('runtime-module = "lib.dataset_dates"'), ("dags/lib/dataset_dates.py", "lib.dataset_dates")),
    "stated-checkout": (build_files("dags") | set_option('runtime-module = "repo.dags.dataset_dates"'), ("dags/dataset_dates.py", "repo.dags.dataset_dates")),
    "stated-name-of-the-dag-directory": (build_files("dags") | set_option('runtime-module = "team.dataset_dates"'), ("dags/dataset_dates.py", "team.dataset_dates")),
}  # fmt: skip


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_layout_selects_the_location(locate_module, files, expected):
    assert locate_module(files) == expected


@pytest.mark.parametrize("path", [".", "dags", "src/team"])
def test_the_module_is_in_the_target_of_a_linked_dag_directory(locate_module, path):
    files = build_files("src/team") | {"pyproject.toml": ""}
    assert locate_module(files, path, links={"dags": "src"}) == ("src/dataset_dates.py", "dataset_dates")


def test_a_linked_dag_directory_is_imported_by_the_name_of_the_link(locate_module):
    files = build_files("src", "from dags.common import OWNER") | {"src/common.py": CONSTANTS}
    assert locate_module(files, links={"dags": "src"}) == ("src/dataset_dates.py", "dags.dataset_dates")


def test_files_that_the_dag_directory_links_to_import_from_it(locate_module):
    assert locate_module(build_files("team"), links={"dags/team": "../team"}) == IN_DAGS


def test_the_path_argument_names_an_unnamed_directory(locate_module):
    files = build_files("flows/team") | {"flows/other/a.py": "DAG('a')", "pyproject.toml": ""}
    assert locate_module(files, "flows") == ("flows/dataset_dates.py", "dataset_dates")


def test_a_later_run_uses_the_accepted_location(locate_module, directory, run_migrate):
    assert locate_module(build_files("flows"), "--accept", "import-path") == ("dataset_dates.py", "dataset_dates")
    write_project(directory, {"raw.py": None, "flows/mail.py": CONSUMER.replace("$CONSUMER", "DAG('mail', schedule='0 7 * * *', start_date=START)")})  # fmt: skip
    assert run_migrate("--format", "json", "--airflow-version", "2.11").json["changed_files"] == ["flows/mail.py"]


def test_a_checkout_resolves_the_imports_of_its_own_package(directory, run_migrate):
    consumer = "from shop.common import PRODUCER\nwith $CONSUMER:\n    ExternalTaskSensor(task_id='wait', external_dag_id=PRODUCER, execution_delta=timedelta(hours=3)) >> $BUILD"
    write_project(directory, {"__init__.py": "", "common.py": "PRODUCER = 'raw'", "flows/mart.py": consumer})
    assert run_migrate("--dry-run", "--format", "json").json["links"][0]["producer"] == "raw"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lib.dates", "expected an import name that ends with dataset_dates"),
        ("my-lib.dataset_dates", "expected an import name that ends with dataset_dates"),
        ("lbi.dataset_dates", "no directory is the package lbi"),
    ],
)
def test_an_invalid_runtime_module_is_an_error(directory, run_migrate, name, expected):
    files = build_files("dags", "import lib.common") | {"raw.py": None, "dags/lib/common.py": ""}
    write_project(directory, files | set_option(f'runtime-module = "{name}"'))
    outcome = run_migrate("--airflow-version", "2.11")
    assert outcome.status == 2
    assert expected in outcome.err


IMPORT = "from dataset_dates import keep_dates"
PATH_CHANGES = {
    "call": ("import sys\nsys.path.append('/srv')", f"import sys\nsys.path.append('/srv')\n\n{IMPORT}\n"),
    "before-imports": ("import sys\nsys.path += ['/srv']\nimport common", f"sys.path += ['/srv']\nimport common\n{IMPORT}\n"),
    "conditional": ("import sys\nif '/srv' not in sys.path:\n    sys.path.append('/srv')", f"    sys.path.append('/srv')\n\n{IMPORT}\n"),
    "function": ("import sys\ndef add_root():\n    sys.path.append('/srv')\nadd_root()", f"\nadd_root()\n\n{IMPORT}\n"),
    "imported-name": ("from sys import path\npath.append('/srv')", f"path.append('/srv')\n\n{IMPORT}\n"),
    "site": ("import site; site.addsitedir('/srv')", f"site.addsitedir('/srv')\n\n{IMPORT}\n"),
    "only-in-a-task": ("import sys\ndef load():\n    sys.path.append('/srv')", f"{IMPORT}\n\nSTART"),
}  # fmt: skip


@pytest.mark.parametrize(("statements", "expected"), PATH_CHANGES.values(), ids=PATH_CHANGES)
def test_the_module_is_imported_after_a_path_change(locate_module, directory, statements, expected):
    assert locate_module(build_files("dags", statements)) == IN_DAGS
    assert expected in (directory / "dags/mart.py").read_text()
