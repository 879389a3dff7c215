"""`unproven`: the evidence for a stagger is not conclusive."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="unproven",
    level="ask",
    summary="One cron may feed another, but the evidence does not cover all that the later one needs.",
    why=(
        "Most crons that follow one another only spread the load, and a link makes the later one depend on the "
        "earlier. So a stagger converts by default only if everything that its consumer is seen to read has exactly "
        "one writer, which runs shortly before it and writes in every successful run. It is offered and not applied "
        "if the evidence is a name, a comment or an uncertain match, if the consumer only checks data, if the write "
        "is conditional or follows a failure, or if the writer is unregistered, paused on creation, past its "
        "`end_date` or in another deployment."
    ),
    next_step="If the link is real, confirm it with the `--link` that the summary prints.",
    example=build_example(
        {
            "report.py": """
                # Runs after orders.
                with DAG("report", schedule="0 5 * * *", start_date=START):
                    BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    for link in context.links:
        if not link.proven:
            evidence_text = link.evidence[0].text if link.evidence else "a weak sign"
            if link.unproven_cause:
                evidence_text += f", but {link.unproven_cause}"
            yield Reason(RULE.code, f"{link.producer_id} may feed it: {evidence_text}", link.location)
