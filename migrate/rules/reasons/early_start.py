"""`early-start`: the consumer is time-gated, because starting before its old time could change its result."""

from datetime import timedelta

from migrate.model.links import Reason
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.rules.time_gate import GateCause
lazy from migrate.timing import describe_duration

DOCUMENTATION = RuleDocumentation(
    code="early-start",
    level="gate",
    summary="The consumer is time-gated: it starts when its inputs are done, and never before its old time.",
    why=(
        "A consumer starts early only if it was fully analysed, its inputs cover the data that it reads, and no other "
        "DAG is affected. So it is gated if the start would move to an earlier day; a task picks data by the time of "
        "day; it reads data that its inputs are not known to write; it writes what another DAG reads or writes in the "
        "time that it would gain; a DAG that follows it would need the gate; a sensor stays in it; the analysis of "
        "its tasks, or of a DAG that runs in that time, is incomplete; or it is a stagger's consumer and has a task "
        "whose inputs are not known. Airflow 3 starts no run before its logical date, so there every dated consumer "
        "is time-gated."
    ),
    next_step=(
        "Nothing, if the old time suits you. `--accept early-start:DAG` lifts the gate, and `--accept all` does not. "
        "On Airflow 3 it moves a dated consumer's cron to the time of its last input, if its tasks read only the day."
    ),
    example=build_example(
        {
            "report.py": """
                # Without the gate it would start on the day before, as soon as orders has finished.
                with DAG("report", schedule="0 1 * * *", start_date=START):
                    wait = ExternalTaskSensor(
                        task_id="wait",
                        external_dag_id="orders",
                        execution_delta=timedelta(hours=21),
                    )
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


def build_early_start_reason(advance: timedelta, cause: GateCause) -> Reason:
    message = f"it could start up to {describe_duration(advance)} earlier, and {cause.description}"
    return Reason(RULE.code, message, cause.location)
