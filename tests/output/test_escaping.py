"""No output format interprets text from a DAG file as markup or as a terminal escape sequence."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

from migrate.output.escaping import quote_argument, sanitize_text
from tests.output.untrusted_input import DISPLAYED_NAME, UNSAFE_FILES, UNSAFE_NAME
from tests.projects import write_project


@pytest.fixture(autouse=True)
def unsafe_project(directory):
    write_project(directory, UNSAFE_FILES)


def test_svg_titles_are_escaped(run_migrate):
    titles = ElementTree.fromstring(run_migrate("graph", "--format", "svg").out).findall(".//{*}title")
    assert any(title.text.startswith(DISPLAYED_NAME) for title in titles)


def test_mermaid_labels_are_escaped(run_migrate):
    lines = run_migrate("graph", "--format", "mermaid").out.splitlines()[1:]
    assert lines
    for line in lines:
        assert re.fullmatch(r'  n\d(\["(<br>|[^"<>|`\\\[\]])*"\]| -->\|"[^"<>|`]*"\| n\d)', line)


def test_dot_labels_are_escaped(run_migrate):
    label = re.search(r'n0 \[label=("(?:[^"\\]|\\.)*")\]', run_migrate("graph", "--format", "dot").out)[1]
    assert json.loads(label).startswith(DISPLAYED_NAME.replace("&", "&amp;"))


@pytest.mark.parametrize(
    "arguments",
    [["graph"], ["explain", UNSAFE_NAME], ["check", "--format", "github"]],
    ids=["graph", "explain", "check"],
)
def test_stdout_has_no_escape_character(run_migrate, arguments):
    assert "\x1b" not in run_migrate(*arguments).out


def test_the_summary_has_no_escape_character(run_migrate):
    summary = run_migrate("--dry-run").err
    assert DISPLAYED_NAME in summary
    assert "\x1b" not in summary


def test_markdown_is_escaped_outside_code_blocks(directory, run_migrate):
    run_migrate("--dry-run", "--report", "review.md")
    prose = re.sub(r"(?ms)^(`{3,})\w+\n.*?^\1$", "", (directory / "review.md").read_text())
    assert "<script" not in prose
    assert not re.search(r"(?<!\\)(`a|\[c)", prose)
    for table in re.findall(r"(?m)(?:^\|.*\n)+", prose):
        delimiter_counts = {len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}
        assert len(delimiter_counts) == 1


CONTROL_CHARACTERS = "\n\r\t\x07\x1b\x7f\x85\x9b\u061c\u200b\u200f\u2028\u202e\u2066\ufeff\uffff"
ESCAPED_CONTROL_CHARACTERS = r"\n\r\t\x07\x1b\x7f\x85\x9b\u061c\u200b\u200f\u2028\u202e\u2066\ufeff\uffff"


@pytest.fixture
def control_characters(directory):
    """Adds files and ids that contain `CONTROL_CHARACTERS`, between `before` and `after`."""
    name = f"before{CONTROL_CHARACTERS}after"
    source = f"""
        NAME = {name!r}
        with DAG(NAME, schedule="0 7 * * *", start_date=START, default_args={{"owner": NAME}}):
            $WAIT >> $BUILD
        with DAG(NAME + "2", schedule="0 7 * * *", start_date=START):
            ExternalTaskSensor(task_id=NAME, external_dag_id="producer", external_task_id=NAME) >> $BUILD
        with DAG(NAME + "3", schedule="0 7 * * *", start_date=START):
            $WAIT >> $BUILD
            BashOperator(task_id=NAME, bash_command="make")
    """
    files = {f"{name}.py": source, f"{name}_invalid.py": "dag = (", "raw.py": "with $PRODUCER:\n    $COPY"}
    write_project(directory, files)
    return name


def assert_control_characters_are_escaped(output):
    assert "before" in output
    assert not re.search(f"[{CONTROL_CHARACTERS[1:]}]", output)
    assert not re.search("before\n", output)


@pytest.mark.parametrize(
    "arguments",
    [
        ["check"],
        ["check", "--format", "github"],
        ["check", "--format", "sarif"],
        ["--dry-run", "--format", "json"],
        *(["graph", "--format", name] for name in ("tree", "mermaid", "dot", "svg", "json")),
    ],
    ids=" ".join,
)
def test_control_characters_are_escaped_on_stdout_and_stderr(control_characters, run_migrate, arguments):
    outcome = run_migrate(*arguments)
    assert_control_characters_are_escaped(outcome.out + outcome.err)


def test_control_characters_are_escaped_in_the_summary_and_the_reports(control_characters, directory, run_migrate):
    summary = run_migrate("--dry-run", "--report", "review.md", "--report", "review.html").err
    assert f"  before{ESCAPED_CONTROL_CHARACTERS}after_invalid.py: " in summary
    for output in (
        summary,
        (directory / "review.md").read_bytes().decode(),
        (directory / "review.html").read_bytes().decode(),
    ):
        assert_control_characters_are_escaped(output)


def test_control_characters_are_escaped_in_explanations_and_errors(control_characters, run_migrate):
    assert_control_characters_are_escaped(run_migrate("explain", f"{control_characters}3").out)
    assert run_migrate(f"{control_characters}_missing").err.count("\n") == 1


def test_svg_with_control_characters_is_well_formed(control_characters, run_migrate):
    titles = ElementTree.fromstring(run_migrate("graph", "--format", "svg").out).findall(".//{*}title")
    assert any(title.text.startswith(f"before{ESCAPED_CONTROL_CHARACTERS}after") for title in titles)


@pytest.mark.parametrize(
    "argument", ["a b", "it's $HOME `id`", f"{CONTROL_CHARACTERS}1 \\n ' $(id)", "caf\udce9"], ids=ascii
)
def test_a_displayed_argument_has_its_original_value_in_a_shell(argument):
    command = sanitize_text(f"printf %s {quote_argument(argument)}")
    assert subprocess.check_output(["bash", "-c", command]).decode(errors="surrogateescape") == argument


@pytest.mark.parametrize("name", ["check", "-old"])
def test_a_suggested_path_is_not_parsed_as_a_command_or_an_option(directory, run_migrate, name):
    write_project(directory / name, {"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD"})
    assert run_migrate(f"./{name}", "--dry-run").err.endswith(f"To apply: migrate ./{name}\n")
