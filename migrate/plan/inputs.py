"""Groups a consumer's links into the datasets that it is scheduled on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from migrate.links import ConsumerContext
from migrate.links.emitter_checks import find_missing_event
from migrate.model import Dag, Task
from migrate.model.links import Link, Reason
from migrate.model.plan import Emitter, Input, PairingSummary
from migrate.plan.emitters import EmitterRegistry
from migrate.rules import find_emitter_reasons
from migrate.rules.subjects import PlannedEmitter
from migrate.timing import Pairing


@dataclass
class DraftInput:
    """An input during planning, with the links that it replaces."""

    emitter: Emitter
    task_ids: tuple[str, ...]  # empty for the whole DAG
    links: list[Link] = field(default_factory=list)


class _LinkGroupKey(NamedTuple):
    producer: Dag
    awaits_whole_dag: bool
    pairing: Pairing | None


def draft_inputs(
    context: ConsumerContext, registry: EmitterRegistry, placeholder_tasks: Collection[Task]
) -> list[DraftInput]:
    """Return one input for each emitter. Links to several tasks of one producer run form one input, not a fan-in."""
    groups: dict[_LinkGroupKey, list[Link]] = defaultdict(list)
    for link, producer in context.producers:
        pairing = context.run_mappings[link].pairing
        groups[_LinkGroupKey(producer, awaits_whole_dag=not link.task_ids, pairing=pairing)].append(link)

    drafts: dict[Emitter, DraftInput] = {}
    for key, links in groups.items():
        draft = _draft_input(key.producer, links, registry, placeholder_tasks)
        draft = drafts.setdefault(draft.emitter, draft)
        draft.links += links
    return list(drafts.values())


def find_input_reasons(
    context: ConsumerContext, drafts: Iterable[DraftInput], registry: EmitterRegistry
) -> Iterator[Reason]:
    for planned in _list_planned_emitters(context, drafts, registry):
        yield from find_emitter_reasons(planned)


def describe_missing_event(
    context: ConsumerContext, drafts: Iterable[DraftInput], registry: EmitterRegistry
) -> str | None:
    """Return why a sensor can pass without an event, if the dispatcher can find that run instead."""
    if not context.can_be_dated:
        return None
    for planned in _list_planned_emitters(context, drafts, registry):
        if find_missing_event(planned.graph, planned.emitter, awaits_whole_dag=planned.awaits_whole_dag):
            return f"a run of {planned.emitter.producer.name} can succeed without an event"
    return None


def _list_planned_emitters(
    context: ConsumerContext, drafts: Iterable[DraftInput], registry: EmitterRegistry
) -> Iterator[PlannedEmitter]:
    """Yield an emitter twice if it represents both a whole DAG and its last task."""
    deleted_ids = registry.get_deleted_task_ids(context.dag)
    has_placeholder = any(task.id not in deleted_ids for task, _ in context.sensors)
    for draft in drafts:
        producer = draft.emitter.producer
        extended_dags = [context.dag] if has_placeholder else []
        if draft.emitter.kind in ("added", "placeholder"):
            extended_dags.append(producer)
        for awaits_whole_dag in dict.fromkeys(not link.task_ids for link in draft.links):
            yield PlannedEmitter(context, draft.emitter, awaits_whole_dag, registry.get_graph(producer), extended_dags)


def build_input(context: ConsumerContext, draft: DraftInput) -> Input:
    mappings = [context.run_mappings[link] for link in draft.links]
    pairings = dict.fromkeys(mapping.pairing for mapping in mappings if mapping.pairing)
    return Input(
        dataset=draft.emitter.dataset,
        producer=draft.emitter.producer,
        task_ids=draft.task_ids,
        emitter_task_id=draft.emitter.task_id,
        pairings=tuple(map(_summarize_pairing, pairings)),
    )


def _draft_input(
    producer: Dag, links: list[Link], registry: EmitterRegistry, placeholder_tasks: Collection[Task]
) -> DraftInput:
    task_ids = tuple(dict.fromkeys(task_id for link in links for task_id in link.task_ids))
    task = links[0].task
    if task and task.trigger:
        if task in placeholder_tasks:
            return DraftInput(registry.build_placeholder_emitter(producer, task), task_ids)
        task_ids = tuple(sorted(task.upstream))  # the trigger is deleted, so the event follows its parents
    if not task_ids:
        return DraftInput(registry.get_dag_emitter(producer), task_ids)
    return DraftInput(registry.get_task_emitter(producer, task_ids, _get_awaited_group_id(links)), task_ids)


def _get_awaited_group_id(links: list[Link]) -> str | None:
    task = links[0].task
    if len(links) == 1 and task and task.sensor and isinstance(task.sensor.group_id, str):
        return task.sensor.group_id
    return None


def _summarize_pairing(pairing: Pairing) -> PairingSummary:
    return PairingSummary(
        consumer_schedule=pairing.consumer.schedule,
        constant_delta=pairing.constant_delta,
        is_one_to_one=pairing.is_one_to_one,
        min_advance=pairing.min_advance,
        max_advance=pairing.max_advance,
    )
