import pytest

from migrate.transform.passes.fix_imports import FixImports
from migrate.transform.passes.remove_sensors import RemoveSensors
from migrate.transform.passes.set_schedule import SetSchedule
from tests.transform.helpers import assert_edited, build_context, insert_emitter, remove_statement, replace_schedule

DATASET_IMPORT = "from airflow.datasets import Dataset"
ALIASED_IMPORT = f"{DATASET_IMPORT} as AirflowDataset"
BINDING_CASES = {
    "reused": (f"{DATASET_IMPORT}\nx", f"{DATASET_IMPORT}\nDataset"),
    "reused under an alias": ("from airflow import Dataset as D\nx", "from airflow import Dataset as D\nD"),
    "extended": ("from airflow.datasets import A, Z\nx", "from airflow.datasets import A, Dataset, Z\nDataset"),
    "extended, one per line": (
        "from airflow.datasets import (\n    A,  # a\n    Z,\n)\nx",
        "from airflow.datasets import (\n    A,  # a\n    Dataset,\n    Z,\n)\nDataset",
    ),
    "sorted": (
        "import os\n\nfrom airflow import DAG\nfrom airflow.models import V\n\nx",
        f"import os\n\nfrom airflow import DAG\n{DATASET_IMPORT}\nfrom airflow.models import V\n\nDataset",
    ),
    "first of its section": (
        "from airflow.models import V\nx",
        f"{DATASET_IMPORT}\nfrom airflow.models import V\nDataset",
    ),
    "after the standard library": ("import os\n\nx", f"import os\n\n{DATASET_IMPORT}\n\nDataset"),
    "after the docstring": ('"""Doc."""\n\nx', f'"""Doc."""\n\n{DATASET_IMPORT}\n\nDataset'),
    "after the future": (
        "from __future__ import annotations\nx",
        f"from __future__ import annotations\n\n{DATASET_IMPORT}\n\nDataset",
    ),
    "after the cookie": (
        "#!/bin/python\n# coding: utf-8\nx",
        f"#!/bin/python\n# coding: utf-8\n{DATASET_IMPORT}\n\nDataset",
    ),
    "imported after the use": (f"x\n{DATASET_IMPORT}", f"{DATASET_IMPORT}\n\nDataset\n{DATASET_IMPORT}"),
    "imported conditionally": (
        f"if c:\n    {DATASET_IMPORT}\nx",
        f"{DATASET_IMPORT}\n\nif c:\n    {DATASET_IMPORT}\nDataset",
    ),
    "another import": (
        "from torch import Dataset\nx",
        f"{ALIASED_IMPORT}\n\nfrom torch import Dataset\nAirflowDataset",
    ),
    "a parameter": ("def f(Dataset): x", f"{ALIASED_IMPORT}\n\n\ndef f(Dataset): AirflowDataset"),
    "rebound": (
        f"{DATASET_IMPORT}\nDataset = 1\nx",
        f"{DATASET_IMPORT}, Dataset as AirflowDataset\nDataset = 1\nAirflowDataset",
    ),
    "lazy import is reused": (f"lazy {DATASET_IMPORT}\nx", f"lazy {DATASET_IMPORT}\nDataset"),
    "lazy import is not extended": (
        "lazy from airflow.datasets import A\nx",
        f"lazy from airflow.datasets import A\n{DATASET_IMPORT}\nDataset",
    ),
    "lazy import of another name": (
        "lazy from torch import Dataset\nx",
        f"{ALIASED_IMPORT}\n\nlazy from torch import Dataset\nAirflowDataset",
    ),
    "a star": ("from common import *\nx", f"{ALIASED_IMPORT}\n\nfrom common import *\nAirflowDataset"),
}


@pytest.mark.parametrize(("before", "expected"), BINDING_CASES.values(), ids=BINDING_CASES)
def test_name_is_bound_before_its_first_use(before, expected):
    assert_edited(before, [replace_schedule("x", "__Dataset__")], expected)


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("import datetime\nx", "import datetime\ndatetime.timedelta"),
        ("import datetime as dt\nx", "import datetime as dt\ndt.timedelta"),
        ("from datetime import datetime\nx", "from datetime import datetime, timedelta\ntimedelta"),
        (
            "import datetime\nfrom datetime import datetime\nx",
            "import datetime\nfrom datetime import datetime, timedelta\ntimedelta",
        ),
        ("import airflow\n\nx", "from datetime import timedelta\n\nimport airflow\n\ntimedelta"),
    ],
)
def test_timedelta_uses_the_import_style_of_the_file(before, expected):
    assert_edited(before, [replace_schedule("x", "__timedelta__")], expected)


@pytest.mark.parametrize(
    ("imports", "expected"),
    [
        ("import airflow\nimport requests", "import airflow\nimport requests\n\n{}"),
        (
            "import airflow\n\nfrom a import b\nfrom z import y",
            "import airflow\n\nfrom a import b\n{}\nfrom z import y",
        ),
        ("import os\nimport airflow", "import os\nimport airflow\n{}"),
    ],
)
def test_local_module_is_imported_after_the_libraries(imports, expected):
    expected = expected.format("from dataset_dates import keep_dates")
    assert_edited(f"{imports}\n\nx", [replace_schedule("x", "__keep_dates__")], f"{expected}\n\nkeep_dates")


def test_new_imports_replace_a_removed_import():
    assert_edited(
        "import os\n\nfrom airflow.sensors import S\n\nS()",
        [remove_statement("S()"), insert_emitter("S()", "__keep_dates__(__Dataset__, __timedelta__)")],
        f"import os\nfrom datetime import timedelta\n\n{DATASET_IMPORT}\n\nfrom dataset_dates import keep_dates\n\n"
        "keep_dates(Dataset, timedelta)",
    )


UNUSED_CASES = {
    "statement": ("import os\nfrom m import S\n\nS()\nb", "import os\n\nb"),
    "one name": ("from m import A, S, Z\nS()", "from m import A, Z"),
    "one line of several": ("from m import (\n    A,\n    S,  # s\n)\nS()", "from m import (\n    A,\n)"),
    "continued": ("from m import A, \\\n    S\nS()", "from m import A"),
    "module": ("import os, m.n as S\nS()", "import os"),
    "in a function": (
        "def f():\n    from m import S\n\n    S()\n    a\ndef g():\n    from m import S\n    S(1)",
        "def f():\n    a\ndef g():\n    from m import S\n    S(1)",
    ),
    "lazy statement": ("lazy import m as S\nS()\nb", "b"),
    "lazy name": ("lazy from m import (A, S)\nS()", "lazy from m import (A)"),
    "other noqa": ("from m import S  # noqa: E402\nS()\nb", "b"),
}


@pytest.mark.parametrize(("before", "expected"), UNUSED_CASES.values(), ids=UNUSED_CASES)
def test_import_is_removed_with_its_last_use(before, expected):
    assert_edited(before, [remove_statement("S()")], expected)


@pytest.mark.parametrize(
    "remaining_code",
    [
        "from m import S\nS(1)",
        "from m import S\nf'{S}'",
        "from m import S\n__all__ = ['S']",
        "from m import S\ndef f(a: 'list[S]'): ...",
        "from m import S  # noqa",
        "from m import S  # noqa: E402, F401",
        "from m import S as S",
        "try:\n    from m import S\nexcept ImportError:\n    from n import S",
    ],
)
def test_used_or_intentional_import_is_kept(remaining_code):
    assert_edited(f"{remaining_code}\nS()", [remove_statement("S()")], remaining_code)


@pytest.mark.parametrize("options", [{"keep_imports": ["S"]}, {"keep_imports": ["*"]}, {"file": "/dags/__init__.py"}])
def test_exported_import_is_kept(options):
    assert_edited("from m import S\nS()", [remove_statement("S()")], "from m import S", **options)


def test_import_that_new_code_uses_is_kept():
    assert_edited(
        "from m import S\nS()", [remove_statement("S()"), insert_emitter("S()", "f(S)")], "from m import S\nf(S)"
    )


def test_safe_mode_words_are_kept():
    before = "from airflow.sensors import S\nfrom m import T, dag\nS(T)"
    assert_edited(before, [remove_statement("S(T)")], "from airflow.sensors import S\nfrom m import dag")
    comment = "# Airflow only looks for a DAG in files that mention both words."
    assert_edited("import airflow\nf(external_dag_id=1)", [remove_statement("f(...")], f"import airflow\n{comment}")


def test_pass_alone_changes_only_the_imports():
    context = build_context(
        "from m import A, S\nS()\nx", remove_statement("S()"), replace_schedule("x", "__timedelta__")
    )
    RemoveSensors(context)
    SetSchedule(context)
    expected = "from datetime import timedelta\n\nfrom m import A\nS()\nx\n"
    assert context.module.visit(FixImports(context)).code == expected
