"""Chooses the task that emits each dataset, and the dataset's name."""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterable
from typing import NamedTuple
from urllib.parse import quote

from migrate.links import ProjectIndex, flow
from migrate.links.added_tasks import find_empty_task_violations
from migrate.links.emitter_checks import find_early_event, find_run_changes, find_setup_parent
from migrate.links.propagation import SKIPPING_KINDS
from migrate.links.run_graph import RunGraph
from migrate.model import Call, Dag, Task
from migrate.model.plan import Barrier, Emitter

_RESERVED_DATASET_NAMES = ("self", "context")
_BARRIER_ID = "tasks_finished"
_MAX_LABEL_LENGTH = 200  # Airflow limits a task id to 250 characters


class _Condition(NamedTuple):
    """A dataset is emitted when `trigger_rule` holds for the tasks `task_ids` of `dag`."""

    dag: Dag
    task_ids: tuple[str, ...]  # empty if the leaves are known only at import time
    trigger_rule: str = "all_success"
    finished_ids: tuple[str, ...] = ()  # these must have finished too, in any state

    @property
    def single_task(self) -> Task | None:
        """The task whose success is the whole condition, if there is one."""
        if len(self.task_ids) == 1 and self.trigger_rule == "all_success":
            return self.dag.tasks[self.task_ids[0]]
        return None


class EmitterRegistry:
    """The emitters of one plan. Equal conditions share an emitter, and new dataset names and task ids are unique."""

    def __init__(
        self, project_index: ProjectIndex, deleted_tasks: Iterable[Task], tasks_without_outlet: Collection[Task]
    ) -> None:
        self._project_index = project_index
        self._tasks_without_outlet = tasks_without_outlet
        self._deleted_task_ids: dict[Dag, set[str]] = defaultdict(set)
        for task in deleted_tasks:
            self._deleted_task_ids[project_index.dag_by_task[task]].add(task.id)
        self._emitters: dict[_Condition, Emitter] = {}
        self._graphs: dict[Dag, RunGraph] = {}
        self._dag_conditions: dict[Dag, _Condition] = {}
        self._new_dataset_names: set[str] = set()
        self._added_task_ids: dict[Dag, set[str]] = defaultdict(set)

    def get_dag_emitter(self, dag: Dag) -> Emitter:
        """Return the emitter for the success of a whole run of `dag`."""
        if dag not in self._dag_conditions:
            self._dag_conditions[dag] = self._build_dag_condition(dag)
        return self._get_emitter(self._dag_conditions[dag], label=None)

    def get_task_emitter(self, dag: Dag, task_ids: Iterable[str], group_id: str | None) -> Emitter:
        """Return the emitter for the success of `task_ids`. A new dataset is named after `group_id`, if given."""
        required_ids = flow.drop_implied_tasks(dag, task_ids)
        label = group_id or "_and_".join(required_ids[:2])
        return self._get_emitter(_Condition(dag, required_ids), label)

    def build_placeholder_emitter(self, dag: Dag, trigger: Task) -> Emitter:
        return Emitter(dag, self._reserve_dataset_name(dag, trigger.id), trigger.id, "placeholder")

    def get_deleted_task_ids(self, dag: Dag) -> Collection[str]:
        return self._deleted_task_ids.get(dag, ())

    def get_graph(self, dag: Dag) -> RunGraph:
        """Return the graph of `dag` without its deleted tasks."""
        if dag not in self._graphs:
            self._graphs[dag] = RunGraph(self._project_index.analyzer, dag, self.get_deleted_task_ids(dag))
        return self._graphs[dag]

    def _get_emitter(self, condition: _Condition, label: str | None) -> Emitter:
        if condition not in self._emitters:
            self._emitters[condition] = self._find_existing_emitter(condition) or self._build_emitter(condition, label)
        return self._emitters[condition]

    def _build_dag_condition(self, dag: Dag) -> _Condition:
        """Prefer a condition that holds exactly when a run succeeds, and then one that holds only if it does."""
        trigger_rule = "all_success" if dag.fails_fast else "none_failed"  # such a DAG refuses other rules
        if _has_unknown_leaves(dag):
            return _Condition(dag, (), trigger_rule)
        graph = self.get_graph(dag)
        last_task = _find_last_task(graph)
        if last_task and not _is_successor_useful(graph, last_task):
            return _Condition(dag, (last_task.id,))
        finished_ids = [] if dag.fails_fast else graph.find_unfinished_tasks(graph.leaf_ids, "success or skipped")
        condition = _Condition(dag, graph.leaf_ids, trigger_rule, tuple(finished_ids))
        if last_task and self._can_add_outlet(last_task) and not self._is_added_task_safe(graph, condition):
            return _Condition(dag, (last_task.id,))
        return condition

    def _is_added_task_safe(self, graph: RunGraph, condition: _Condition) -> bool:
        barrier = Barrier("", condition.finished_ids) if condition.finished_ids else None
        emitter = Emitter(condition.dag, "", "", "added", condition.task_ids, condition.trigger_rule, barrier)
        return not (
            find_early_event(graph, emitter)
            or find_setup_parent(graph, emitter)
            or any(find_run_changes(graph, emitter))
            or any(find_empty_task_violations(self._project_index.project, condition.dag))
        )

    def _find_existing_emitter(self, condition: _Condition) -> Emitter | None:
        for task in _find_equivalent_tasks(condition):
            if not task.takes_outlets or task.conditional:
                continue
            for dataset in task.outlets:
                if isinstance(dataset, str) and self._project_index.has_one_emitter(dataset):
                    return Emitter(condition.dag, dataset, task.id, "existing")
        return None

    def _build_emitter(self, condition: _Condition, label: str | None) -> Emitter:
        dag = condition.dag
        dataset = self._reserve_dataset_name(dag, label)
        task = condition.single_task
        if task and self._can_add_outlet(task):
            return Emitter(dag, dataset, task.id, "outlet")
        task_id = self._reserve_task_id(dag, _build_emitter_id(label or "dag"))
        barrier = None
        if condition.finished_ids:
            barrier = Barrier(self._reserve_task_id(dag, _BARRIER_ID), condition.finished_ids)
        return Emitter(dag, dataset, task_id, "added", condition.task_ids, condition.trigger_rule, barrier)

    def _can_add_outlet(self, task: Task) -> bool:
        if not task.takes_outlets or task in self._tasks_without_outlet:
            return False
        return any(self._creates_one_task_per_dag(call) for call in find_outlet_calls(task))

    def _creates_one_task_per_dag(self, call: Call) -> bool:
        tasks = self._project_index.tasks_by_call[call.location]
        return len({self._project_index.dag_by_task[task] for task in tasks}) == len(tasks)

    def _reserve_dataset_name(self, dag: Dag, label: str | None) -> str:
        """`label` fills `{task}` in the name template. It is None for the dataset of a whole DAG."""
        settings = self._project_index.settings
        template = settings.dag_dataset_name if label is None else settings.dataset_name
        name = _build_unique_name(
            template.format(dag=quote(dag.name), task=quote(label or "")),
            [self._new_dataset_names, self._project_index.dataset_names, _RESERVED_DATASET_NAMES],
        )
        self._new_dataset_names.add(name)
        return name

    def _reserve_task_id(self, dag: Dag, preferred_id: str) -> str:
        task_id = _build_unique_name(preferred_id, [dag.tasks, dag.groups, self._added_task_ids[dag]])
        self._added_task_ids[dag].add(task_id)
        return task_id


def find_outlet_calls(task: Task) -> list[Call]:
    """Return the calls that can pass `outlets` to `task`, outermost first so that helper functions stay unchanged."""
    construction = task.constructor_call
    if "outlets" in construction.arguments:
        return [source.call for source in construction.arguments["outlets"][:1]]
    calls = list(reversed(construction.open_calls))
    if task.decorated_call and all(call.location != task.decorated_call.location for call in calls):
        calls.append(task.decorated_call)
    return calls


def _has_unknown_leaves(dag: Dag) -> bool:
    if dag.incomplete or dag.has_library_call:
        return True
    return any(task.is_partially_known or task.conditional_upstream for task in dag.tasks.values())


def _find_last_task(graph: RunGraph) -> Task | None:
    """Return the task whose success implies that all others have finished, and that the run succeeds."""
    if len(graph.leaf_ids) != 1 or graph.find_unfinished_tasks(graph.leaf_ids, "success"):
        return None
    leaf = graph.dag.tasks[graph.leaf_ids[0]]
    return None if leaf.mapped else leaf


def _is_successor_useful(graph: RunGraph, last_task: Task) -> bool:
    """Return whether a `none_failed` task after `last_task` is a better emitter than `last_task`."""
    causes = graph.skips.get_causes(last_task.id)
    if last_task.kind == "empty" and last_task.trigger_rule == "none_failed":
        return any(cause.kind == "choice" for cause in causes)
    if graph.dag.fails_fast:
        return False
    if causes:
        return True
    # A skip that no scanned code shows does not justify a barrier. The dispatcher finds such a run instead.
    cautious_graph = graph.get_with_scope("unproven")
    needs_barrier = cautious_graph.find_unfinished_tasks([last_task.id], "success or skipped")
    return bool(cautious_graph.skips.get_causes(last_task.id)) and not needs_barrier


def _build_emitter_id(label: str) -> str:
    prefix = re.sub(r"\W", "_", label)[:_MAX_LABEL_LENGTH]
    return prefix + ("_event" if label.endswith("done") else "_done")


def _find_equivalent_tasks(condition: _Condition) -> list[Task]:
    """Return the existing tasks that succeed exactly when `condition` holds."""
    if not condition.task_ids or condition.finished_ids:
        return []
    dag = condition.dag
    tasks = []
    if condition.single_task:
        tasks.append(condition.single_task)
    if any(dag.tasks[task_id].kind in SKIPPING_KINDS for task_id in condition.task_ids):
        return tasks
    for child_id in dag.downstream[condition.task_ids[0]]:
        child = dag.tasks[child_id]
        if (
            child.kind == "empty"
            and child.upstream == frozenset(condition.task_ids)
            and child.trigger_rule == condition.trigger_rule
            and not (child.depends_on_past or child.conditional_upstream or any(child.date_limits))
        ):
            tasks.append(child)
    return tasks


def _build_unique_name(preferred_name: str, namespaces: Collection[Container[str]]) -> str:
    """Return `preferred_name`, with the suffix `_2`, `_3` and so on if one of `namespaces` contains it."""
    name = preferred_name
    number = 1
    while any(name in namespace for namespace in namespaces):
        number += 1
        name = f"{preferred_name}_{number}"
    return name
