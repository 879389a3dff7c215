"""The loop that plans, places, transforms and confirms, and that plans again with a fallback after each failure."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from migrate.confirm import find_mismatches
from migrate.errors import MigrateError
from migrate.links import ProjectIndex
from migrate.model import Dag, Project
from migrate.model.edits import Change, Edit
from migrate.model.plan import Plan
from migrate.placement import Placement, Placer, build_module_changes
from migrate.plan import ConversionPlanner, SensorFixPlanner
from migrate.plan.failures import Mismatch, PlacementFailure
from migrate.rules import Finding
from migrate.scan import Analyzer, Rescan
from migrate.settings import Settings
from migrate.transform import EditFailedError, apply_edits
from migrate.writer import write_changes


class Planner(Protocol):
    """A source of plans. Each `record_` method returns whether it found a fallback for the next plan."""

    project_index: ProjectIndex

    def build_plan(self) -> Plan: ...

    def record_placement_failures(self, failures: Iterable[PlacementFailure]) -> bool: ...

    def record_mismatches(
        self, plan: Plan, mismatches: Sequence[Mismatch], consumers_by_file: Mapping[str, set[Dag]]
    ) -> bool: ...


class ConfirmedPlan(NamedTuple):
    plan: Plan
    placement: Placement
    changes: list[Change]


class FixResult(NamedTuple):
    findings: list[Finding]  # those that `changes` repair
    changes: list[Change]


@dataclass(frozen=True, eq=False)
class Migration:
    """A confirmed plan of conversions, with the file changes that implement it."""

    settings: Settings
    project: Project
    analyzer: Analyzer
    plan: Plan
    placement: Placement
    source_changes: tuple[Change, ...]  # the user's files
    module_changes: tuple[Change, ...]  # copies of the runtime module

    @property
    def changes(self) -> tuple[Change, ...]:
        return (*self.source_changes, *self.module_changes)

    @property
    def edits(self) -> Mapping[Edit, frozenset[Dag]]:
        """Each edit, with the consumers that need it."""
        return self.placement.edits

    @cached_property
    def rescanned_project(self) -> Project:
        """The `Project` obtained by rescanning with `self.source_changes` applied."""
        return Rescan(self.project, self.settings, self.source_changes).scan_project()

    def write(self, output_changes: Sequence[Change] = ()) -> None:
        """Write `self.changes`, in one transaction with `output_changes`, such as reports."""
        write_changes([*output_changes, *self.build_write_steps()])

    def build_write_steps(self) -> list[Change]:
        """Return the writes in an order in which every prefix leaves working DAGs, which another run can finish.

        The runtime modules and all outlets come first. Then the consumers switch, the last of a chain first, so that
        no sensor ever waits for a converted DAG. A file with edits of both phases is written twice.
        """
        switch_ranks = self._rank_switching_files()
        preparatory_edits = [
            edit
            for edit in self.edits
            if edit in self.placement.preparatory_edits and edit.location.file in switch_ranks
        ]
        intermediate_changes = transform_files(self.project, self.settings, preparatory_edits)
        intermediate_sources = {change.file: change.after for change in intermediate_changes}

        preparatory_changes = []
        switching_changes = []
        for change in self.source_changes:
            if change.file in switch_ranks:
                before = intermediate_sources.get(change.file, change.before)
                switching_changes.append(Change(change.file, before, change.after))
            else:
                preparatory_changes.append(change)
        switching_changes.sort(key=lambda change: switch_ranks[change.file], reverse=True)
        return [*self.module_changes, *preparatory_changes, *intermediate_changes, *switching_changes]

    def _rank_switching_files(self) -> dict[str, int]:
        """Map each file that switches consumers to the least index of one of them in `plan.converted`."""
        consumer_ranks = {decision.consumer: index for index, decision in enumerate(self.plan.converted)}
        file_ranks: dict[str, int] = {}
        for edit, consumers in self.edits.items():
            if edit not in self.placement.preparatory_edits:
                rank = min(consumer_ranks[consumer] for consumer in consumers)
                file_ranks[edit.location.file] = min(rank, file_ranks.get(edit.location.file, rank))
        return file_ranks


def migrate(project: Project, analyzer: Analyzer, settings: Settings) -> Migration:
    """Convert the links of `project` in memory. No file is written before `Migration.write`."""
    plan, placement, changes = find_confirmed_plan(ConversionPlanner(project, analyzer, settings))
    coupled_consumers = tuple(consumers for consumers in placement.edits.values() if len(consumers) > 1)
    module_changes = []
    if plan.module_files or not settings.no_runtime_module:
        module_changes = build_module_changes(project, plan)
    return Migration(
        settings=settings,
        project=project,
        analyzer=analyzer,
        plan=copy.replace(plan, coupled_consumers=coupled_consumers),
        placement=placement,
        source_changes=tuple(sorted(changes)),
        module_changes=tuple(module_changes),
    )


def fix_findings(project_index: ProjectIndex, findings: Iterable[Finding]) -> FixResult:
    """Repair in memory those of `findings` that have a safe fix."""
    planner = SensorFixPlanner(project_index, findings)
    result = _confirm_fixes(planner)
    # A mismatch names a file, and not the fix that caused it. Confirm each fix of that file separately.
    restored_findings = [
        finding
        for group in planner.group_suspect_findings()
        for finding in _confirm_fixes(SensorFixPlanner(project_index, group)).findings
    ]
    if restored_findings:
        return _confirm_fixes(SensorFixPlanner(project_index, [*result.findings, *restored_findings]))
    return result


def _confirm_fixes(planner: SensorFixPlanner) -> FixResult:
    confirmed = find_confirmed_plan(planner)
    return FixResult([planner.get_finding(fix) for fix in confirmed.plan.sensor_fixes], confirmed.changes)


def find_confirmed_plan(planner: Planner) -> ConfirmedPlan:
    """Return the first plan of `planner` whose transformed files rescan as planned.

    Raise `MigrateError` if `planner` has no fallback for a mismatch.
    """
    project = planner.project_index.project
    settings = planner.project_index.settings
    placer = Placer(planner.project_index)
    while True:
        plan = planner.build_plan()
        placement = placer.place_edits(plan)
        if planner.record_placement_failures(placement.failures):
            continue

        try:
            changes = transform_files(project, settings, placement.edits)
        except EditFailedError as error:
            mismatches = [Mismatch(error.file, str(error))]
        else:
            mismatches = find_mismatches(project, plan, Rescan(project, settings, changes))
            if not mismatches:
                return ConfirmedPlan(plan, placement, changes)

        if not planner.record_mismatches(plan, mismatches, placement.consumers_by_file):
            mismatch = mismatches[0]
            raise MigrateError(f"Nothing was written: in {os.path.relpath(mismatch.file)}, {mismatch.message}.")


def transform_files(project: Project, settings: Settings, edits: Iterable[Edit]) -> list[Change]:
    return apply_edits(edits, project.sources, settings.line_length, project.exported_names)
