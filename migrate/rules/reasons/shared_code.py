"""`shared-code`: no edit changes only the intended DAGs.

Placement and the self-check detect this, so it has no check.
"""

from migrate.model import SourceRange
from migrate.model.links import Reason
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule

DOCUMENTATION = RuleDocumentation(
    code="shared-code",
    level="keep",
    summary="The edit would also change a DAG that must not change.",
    why=(
        "A factory or helper is edited only when every DAG that it makes converts in the same way. An edit is also "
        "dropped when reading the result back does not give exactly the planned DAGs."
    ),
    next_step=(
        "Give this DAG, sensor or trigger code of its own, outside the loop or helper. For a factory, pass the "
        "schedule as an argument."
    ),
    example=build_example(
        {
            "reports.py": """
                # Only sales_report could convert: erp_export is in another repository.
                for dag_id, producer_id in [("sales_report", "orders"), ("stock_report", "erp_export")]:
                    with DAG(dag_id, schedule="0 4 * * *", start_date=START):
                        wait = ExternalTaskSensor(task_id="wait", external_dag_id=producer_id)
                        wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


def build_no_location_reason(edit_description: str, location: SourceRange) -> Reason:
    return Reason(RULE.code, f"there is no place for {edit_description} that changes nothing else", location)


def build_dropped_edit_reason(mismatch_message: str, file: str) -> Reason:
    return Reason(RULE.code, f"the edit was dropped, since {mismatch_message}", SourceRange(file, 1))
