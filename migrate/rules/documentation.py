"""The user documentation of a rule, from which `migrate explain`, the reports and docs/codes.md are written."""

import textwrap
from collections.abc import Mapping
from typing import Literal, NamedTuple

type Level = Literal["ask", "keep", "gate", "error", "warning", "hint"]

PRODUCER_FILE = "orders.py"
PRODUCER_SOURCE = """\
with DAG("orders", schedule="0 4 * * *", start_date=START):
    BashOperator(task_id="load", bash_command="load-orders")
"""


class RuleDocumentation(NamedTuple):
    code: str
    level: Level  # "ask", "keep" or "gate" for a reason; "error", "warning" or "hint" for a finding
    summary: str
    why: str
    next_step: str
    example: Mapping[str, str]  # source by file name, from `build_example`

    def format_example(self) -> str:
        """Return every file of `example` under a comment with its name, as unwrapped text without a final newline."""
        return "\n\n".join(format_file(file, source) for file, source in self.example.items())


def build_example(sources: Mapping[str, str], *, include_producer: bool = True) -> Mapping[str, str]:
    """Return a project that triggers a rule under the default settings.

    An example is for Airflow 2.11 unless it has a `requirements.txt`. It omits the imports from Airflow and `datetime`,
    and the definition of `START`.

    Args:
        sources: Indented source by file name.
        include_producer: Whether to add `PRODUCER_SOURCE`, if `sources` has no `PRODUCER_FILE`.
    """
    files = {PRODUCER_FILE: PRODUCER_SOURCE} if include_producer else {}
    for file, source in sources.items():
        files[file] = textwrap.dedent(source).strip() + "\n"
    return frozendict(files)


def format_file(file: str, source: str) -> str:
    return f"# {file}\n{source.rstrip()}"
