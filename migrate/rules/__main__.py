"""Prints docs/codes.md, from the same text that `migrate explain` shows."""

from collections.abc import Iterator

from migrate.rules.documentation import PRODUCER_FILE, PRODUCER_SOURCE, Level, RuleDocumentation, format_file
from migrate.rules.findings import FINDINGS
from migrate.rules.reasons import REASONS

_INTRODUCTION = """\
# Reasons and findings

`migrate explain CODE` prints any one of these. `make docs` writes this page.

Each example is a project that gets the code. It is for Airflow 2.11 unless its `requirements.txt` says otherwise. \
Imports from Airflow and `datetime` are omitted, and `START` is `datetime(2024, 1, 1)`. An example that names the DAG \
`orders` without defining it also has this file:"""

_SECTION_HEADINGS: dict[Level, str] = {
    "ask": "Reasons to ask\n\nBehaviour would change in a way that the owner may want. `--accept CODE[:DAG]` converts.",
    "keep": "Reasons to keep\n\nNo right rewrite is known, and `--accept` does not override these.",
    "gate": "The time gate\n\nThis code prevents no conversion. It selects the form that changes no start time.",
    "error": "Errors of `migrate check`",
    "warning": "Warnings of `migrate check`",
    "hint": "Hints of `migrate check`",
}


def _format_page() -> Iterator[str]:
    """Yield the blocks of the Markdown page."""
    yield _INTRODUCTION
    yield _format_code_block(PRODUCER_FILE, PRODUCER_SOURCE)
    rules = sorted([*REASONS.values(), *FINDINGS.values()], key=lambda rule: rule.code)
    for level, heading in _SECTION_HEADINGS.items():
        yield f"## {heading}"
        for rule in rules:
            if rule.level == level:
                yield from _format_rule(rule)


def _format_rule(rule: RuleDocumentation) -> Iterator[str]:
    yield f"### {rule.code}"
    yield f"{rule.summary} {rule.why}"
    for file, source in rule.example.items():
        if (file, source) != (PRODUCER_FILE, PRODUCER_SOURCE):
            yield _format_code_block(file, source)
    yield f"**What to do.** {rule.next_step}"


def _format_code_block(file: str, source: str) -> str:
    language = "python" if file.endswith(".py") else "text"
    return f"```{language}\n{format_file(file, source)}\n```"


if __name__ == "__main__":
    print("\n\n".join(_format_page()))
