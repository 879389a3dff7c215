"""`no-timeout-alert`: the alert for a missing input cannot be carried over to the dispatcher.

The planner and placement detect most causes.
"""

from collections.abc import Iterator

from migrate.model import SourceRange
from migrate.model.analysis import DEADLINE
from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext
lazy from migrate.timing import get_timetable

DOCUMENTATION = RuleDocumentation(
    code="no-timeout-alert",
    level="ask",
    summary="The alert that a missing input raises today would be lost or delayed.",
    why=(
        "A consumer with such a callback or email converts to the dated form, and `keep_dates` receives the sensor's "
        "arguments. That is not possible if several sensors alert differently, if an argument is written where the "
        "call cannot refer to it, or if one side has no clock. A DAG's `deadline` is checked only for a run that "
        "exists, and none is created while an input is missing."
    ),
    next_step=(
        "Move the alert to the DAG's `default_args`, or give every sensor the same one. Accepting keeps what can be "
        "carried over. `--accept no-timeout-alert:DAG`, but not `--accept all`, also gives the plain form to a "
        "consumer that is dated only for its alert."
    ),
    example=build_example(
        {
            "report.py": """
                with DAG("report", schedule="0 4 * * *", start_date=START):
                    load = ExternalTaskSensor(task_id="load", external_dag_id="orders", email="data@example.com")
                    previous = ExternalTaskSensor(
                        task_id="previous",
                        external_dag_id="orders",
                        execution_delta=timedelta(days=1),
                        email="finance@example.com",
                    )
                    [load, previous] >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    if context.alert and not context.can_be_dated and None in map(get_timetable, context.linked_dags):
        message = f"{context.alert} would no longer report a missing input, since one side has no clock"
        yield Reason(RULE.code, message, context.links[0].location)


@RULE.register(hooks.CONSUMER)
def check_deadline(context: ConsumerContext) -> Iterator[Reason]:
    if context.is_triggered or context.dag.kept_dates:
        return
    for read in context.date_reads:
        if read.name == DEADLINE:
            message = "its deadline would no longer report a missing input, since no run would exist"
            yield Reason(RULE.code, message, read.location)


def build_alert_conflict_reason(keyword: str, location: SourceRange) -> Reason:
    return Reason(RULE.code, f"its sensors differ in {keyword}, and one dispatcher would replace them", location)


def build_unplaced_alert_reason(keyword: str, location: SourceRange) -> Reason:
    return Reason(RULE.code, f"the sensor's {keyword} cannot be written where `keep_dates` is called", location)
