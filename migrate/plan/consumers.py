"""Separates the sensors that must stay in a consumer from the links that can convert without them."""

from typing import NamedTuple

from migrate.links import ConsumerContext, ProjectIndex
from migrate.model import Dag
from migrate.model.links import Link, Reason
from migrate.plan.alerts import find_alert_reasons
from migrate.plan.verdicts import get_verdict
from migrate.rules import REASONS, find_consumer_reasons


class LinkGroup(NamedTuple):
    """Links into one consumer that share a verdict, with the reasons that do not depend on a plan."""

    context: ConsumerContext
    reasons: list[Reason]

    @property
    def must_stay(self) -> bool:
        return get_verdict(self.context, self.reasons) == "keep"


class ConsumerLinks(NamedTuple):
    candidate: LinkGroup
    staying: LinkGroup | None = None


def split_links(project_index: ProjectIndex, dag: Dag) -> ConsumerLinks:
    """Return all links into `dag` as the candidate, unless only some of its sensors prevent a conversion."""

    def build_group(links: list[Link]) -> LinkGroup:
        context = ConsumerContext(project_index, dag, links)
        return LinkGroup(context, [*find_consumer_reasons(context), *find_alert_reasons(context)])

    links = project_index.links_into[dag]
    whole = build_group(links)
    # A user who excludes one sensor or producer expects the consumer to stay as it is.
    if len(links) == 1 or not whole.must_stay or any(reason.code == "ignored" for reason in whole.reasons):
        return ConsumerLinks(whole)
    staying_links = [link for link in links if link.sensor and build_group([link]).must_stay]
    other_links = [link for link in links if link not in staying_links]
    if not staying_links or not other_links:
        return ConsumerLinks(whole)
    candidate = build_group(other_links)
    if candidate.must_stay:
        return ConsumerLinks(whole)
    staying = build_group(staying_links)
    keep_reasons = [reason for reason in staying.reasons if REASONS[reason.code].level == "keep"]
    return ConsumerLinks(candidate, LinkGroup(staying.context, keep_reasons))
