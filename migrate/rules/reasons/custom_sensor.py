"""`custom-sensor`: a subclass of `ExternalTaskSensor` overrides how it waits."""

from collections.abc import Iterator

from migrate.model.links import Reason
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.registry import Rule
lazy from migrate.links import ConsumerContext

DOCUMENTATION = RuleDocumentation(
    code="custom-sensor",
    level="keep",
    summary="A class of your own changes how the sensor waits.",
    why=(
        "It may wait for more than the producer, or for another run of it. A subclass that only sets arguments in "
        "`__init__` does convert."
    ),
    next_step="Split it into a plain `ExternalTaskSensor` and a task for the rest.",
    example=build_example(
        {
            "report.py": """
                class LenientSensor(ExternalTaskSensor):
                    def poke(self, context):
                        return context["params"].get("force") or super().poke(context)


                with DAG("report", schedule="0 4 * * *", start_date=START):
                    wait = LenientSensor(task_id="wait", external_dag_id="orders")
                    wait >> BashOperator(task_id="build", bash_command="build-report")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.CONSUMER)
def check_consumer(context: ConsumerContext) -> Iterator[Reason]:
    for task, sensor in context.sensors:
        if sensor.custom:
            yield Reason(RULE.code, sensor.custom, task.location)
