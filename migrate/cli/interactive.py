"""`--interactive`: prompts for each `ask` verdict, and offers to save the answers."""

import sys
from collections.abc import Collection, Sequence
from copy import replace
from typing import NamedTuple

from migrate.cli import options
from migrate.errors import MigrateError
from migrate.model import Dag
from migrate.model.edits import Change
from migrate.model.plan import Decision, Plan
from migrate.output.escaping import sanitize_text
from migrate.output.explain import explain_decision
from migrate.output.formatting import format_consumer_name, format_location, format_path, group_reasons_by_code
from migrate.output.hunks import HunkIndex
from migrate.output.patch import highlight_diff
from migrate.output.terminal import StyledLine, print_stderr, write_text
from migrate.pipeline import Migration, migrate
lazy from migrate.settings.saving import add_accepted_choices


class ReviewResult(NamedTuple):
    migration: Migration
    accepted_choices: list[str]  # values for `--accept`
    settings_changes: list[Change]  # saves `accepted_choices`; empty if the user declined


class _QuestionKey(NamedTuple):
    """Identifies a question across plans. A consumer is asked about again only if its reason codes change."""

    consumer: Dag | None
    codes: frozenset[str]


def require_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise MigrateError("--interactive needs a terminal on stdin and stderr. Without one, use --accept CODE:DAG.")


def review_decisions(migration: Migration) -> ReviewResult:
    """Prompt for each `ask` verdict. Plan again after each "yes", since one conversion can change other verdicts."""
    accepted_choices: list[str] = []
    asked_keys: set[_QuestionKey] = set()
    while decision := _find_unasked_decision(migration.plan, asked_keys):
        asked_keys.add(_get_question_key(decision))
        consumer_name = format_consumer_name(decision)
        choices = [f"{code}:{consumer_name}" for code in group_reasons_by_code(decision.reasons)]
        settings = replace(migration.settings, accept=(*migration.settings.accept, *choices))
        preview = migrate(migration.project, migration.analyzer, settings)
        _print_preview(decision, preview)
        question = f"\nConvert {sanitize_text(consumer_name)}? [y]es, [n]o, [q]uit asking: "
        answer = _prompt_for_answer(question, ("yes", "no", "quit"))
        if answer == "quit":
            break
        if answer == "yes":
            migration = preview
            accepted_choices += choices
    settings_changes = []
    config_file = migration.settings.config_file
    if accepted_choices and config_file and _confirm_saving(config_file):
        settings_changes.append(add_accepted_choices(config_file, accepted_choices))
    return ReviewResult(migration, accepted_choices, settings_changes)


def _find_unasked_decision(plan: Plan, asked_keys: Collection[_QuestionKey]) -> Decision | None:
    for decision in plan.decisions:
        if decision.verdict == "ask" and _get_question_key(decision) not in asked_keys:
            return decision
    return None


def _get_question_key(decision: Decision) -> _QuestionKey:
    return _QuestionKey(decision.consumer, frozenset(reason.code for reason in decision.reasons))


def _print_preview(decision: Decision, preview: Migration) -> None:
    """Print the explanation of `decision`, and the diffs that `preview` has for its consumer."""
    heading = f"{format_consumer_name(decision)}  ({format_location(decision.links[0].location)})"
    print_stderr("", StyledLine(heading, "bold"), *explain_decision(decision, options.get_current_time()))
    for file, diff in HunkIndex(preview).format_diffs(decision.consumer).items():
        print_stderr("", StyledLine(file, "bold"), *highlight_diff(diff))


def _confirm_saving(config_file: str) -> bool:
    question = f"Save these answers in {sanitize_text(format_path(config_file))}? [y]es, [n]o: "
    return _prompt_for_answer(question, ("yes", "no")) == "yes"


def _prompt_for_answer(question: str, answers: Sequence[str]) -> str:
    """Repeat `question` until the reply is a prefix of one of `answers`, and return that answer."""
    while True:
        write_text(sys.stderr, question)
        line = sys.stdin.readline()
        if not line:
            raise MigrateError("--interactive reached the end of stdin before an answer. Nothing was written.")
        reply = line.strip().lower()
        for answer in answers:
            if reply and answer.startswith(reply):
                return answer
