"""Runs the example in the documentation of each rule through the command."""

import re

import pytest

from migrate.rules import FINDINGS, REASONS
from migrate.rules.documentation import PRODUCER_FILE, build_example
from tests.projects import expand_source

HEADER_COMMENT = re.compile(r"(?:# Generated .*\n)?")  # must stay above the imports


def write_example(directory, example):
    """Write `example` to `directory`, with the imports that the documentation omits."""
    requirements = example.get("requirements.txt", "apache-airflow==2.11.2\n")
    major_version = 3 if "apache-airflow==3" in requirements else 2
    for file, source in {**example, "requirements.txt": requirements}.items():
        if file.endswith(".py"):
            header = HEADER_COMMENT.match(source)[0]
            source = header + expand_source(source.removeprefix(header), major_version)
        (directory / file).parent.mkdir(parents=True, exist_ok=True)
        (directory / file).write_text(source, encoding="utf-8")


@pytest.mark.parametrize("code", [code for code in REASONS if code != "early-start"])
def test_the_example_of_a_reason_reports_its_code(code, directory, run_migrate):
    write_example(directory, REASONS[code].example)
    flags = ["--no-runtime-module"] if code == "needs-runtime-module" else []
    links = run_migrate("--dry-run", "--format", "json", *flags).json["links"]
    reported = [(link["verdict"], reason) for link in links for reason in link["reasons"]]
    assert (REASONS[code].level, code) in reported


def test_the_example_of_early_start_is_time_gated_unless_accepted(directory, run_migrate):
    write_example(directory, REASONS["early-start"].example)
    (link,) = run_migrate("--dry-run", "--format", "json").json["links"]
    assert (link["verdict"], link["time_gated"], link["accepted"]) == ("convert", True, [])
    (link,) = run_migrate("--dry-run", "--format", "json", "--accept", "early-start").json["links"]
    assert (link["verdict"], link["time_gated"], link["accepted"]) == ("convert", False, ["early-start"])


@pytest.mark.parametrize("code", FINDINGS)
def test_the_example_of_a_finding_reports_its_code(code, directory, run_migrate):
    write_example(directory, FINDINGS[code].example)
    reported_codes = {finding["code"] for finding in run_migrate("check", "--format", "json").json["findings"]}
    assert code in reported_codes


def test_a_formatted_example_includes_the_shared_producer():
    documentation = REASONS["manual"]._replace(example=build_example({"report.py": "\n    if x:\n        y()\n    "}))
    assert documentation.format_example() == (
        "# orders.py\n"
        'with DAG("orders", schedule="0 4 * * *", start_date=START):\n'
        '    BashOperator(task_id="load", bash_command="load-orders")\n'
        "\n"
        "# report.py\n"
        "if x:\n"
        "    y()"
    )


def test_an_example_can_replace_or_omit_the_shared_producer():
    assert build_example({PRODUCER_FILE: "pass"}) == {PRODUCER_FILE: "pass\n"}
    assert build_example({"report.py": "pass"}, include_producer=False) == {"report.py": "pass\n"}
