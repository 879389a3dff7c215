"""`misaligned`: the sensor misses its producer."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.rules.subjects import MappedLink

DOCUMENTATION = RuleDocumentation(
    code="misaligned",
    level="ask",
    summary="The sensor does not match today, on some days or on all.",
    why=(
        "On those days the DAG has done no scheduled work, and after a conversion it would begin to. Today's run of "
        "the producer, yesterday's, or only some days could also be meant."
    ),
    next_step="`migrate check` shows the dates. Mend the sensor first, or accept the pairing that the message names.",
    example=build_example(
        {
            "report.py": """
                # The delta leads to 07:00 a week earlier, and orders runs at 04:00.
                with DAG("report", schedule="0 7 * * *", start_date=START):
                    wait = ExternalTaskSensor(
                        task_id="wait",
                        external_dag_id="orders",
                        execution_delta=timedelta(days=7),
                    )
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.LINK)
def check_link(mapped_link: MappedLink) -> Iterator[Reason]:
    link = mapped_link.link
    mismatch = mapped_link.run_mapping.mismatch
    if repair := mapped_link.run_mapping.repair:
        yield Reason(
            RULE.code, repair.replace("each run now follows", "accepting makes each run follow"), link.location
        )
    elif mismatch == "never-matches":
        message = (
            f"the sensor never matches; accepting makes each run follow the latest run of {link.producer_id} before it"
        )
        yield Reason(RULE.code, message, link.location)
    elif mismatch == "sometimes-misses":
        message = "the sensor misses on some days; accepting runs only the days on which it matches"
        yield Reason(RULE.code, message, link.location)
