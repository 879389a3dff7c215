"""Who is notified today when a consumer's input is missing."""

from collections.abc import Mapping, Sequence

from migrate.model import ALERT_DEFAULTS, Dag, Project, SensorArgument, format_id
from migrate.model.links import Link


def get_alert_argument(arguments: Mapping[str, SensorArgument], keyword: str) -> SensorArgument:
    return arguments.get(keyword, ALERT_DEFAULTS[keyword])


def describe_alert(project: Project, consumer: Dag, links: Sequence[Link]) -> str | None:
    """Return a noun phrase for the first callback, email or listener that reports a missing input, or else None.

    A stagger has no sensor. Its consumer runs without the input, and alerts if a task then fails.
    """
    if links[0].kind == "trigger":
        return None
    for link in links:
        if link.task and link.sensor:
            if keyword := _find_alerting_keyword(link.sensor.alert_arguments):
                return f"the {keyword} of {format_id(link.task.id)}"
        elif keyword := _find_alerting_keyword(consumer.default_alert_arguments):
            return f"the {keyword} in its default_args"
    if consumer.has_failure_callback:
        return "its on_failure_callback"
    if project.has_failure_listener:
        return "a listener plugin"
    return None


def _find_alerting_keyword(arguments: Mapping[str, SensorArgument]) -> str | None:
    def is_set(keyword: str) -> bool:
        return bool(get_alert_argument(arguments, keyword))

    if is_set("on_failure_callback"):
        return "on_failure_callback"
    if is_set("email") and (is_set("email_on_failure") or (is_set("retries") and is_set("email_on_retry"))):
        return "email"
    if is_set("retries") and is_set("on_retry_callback"):
        return "on_retry_callback"
    return None
