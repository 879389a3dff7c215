"""Plans the sensor arguments that `migrate check --fix` writes."""

from collections.abc import Iterable, Mapping, Sequence

from migrate.links import ProjectIndex
from migrate.model import Dag
from migrate.model.plan import Plan, SensorFix
from migrate.plan.failures import Mismatch, PlacementFailure, UnplacedFix
from migrate.rules import Finding


class SensorFixPlanner:
    """Builds plans of sensor fixes. The only fallback is to drop a fix."""

    def __init__(self, project_index: ProjectIndex, findings: Iterable[Finding]) -> None:
        self.project_index = project_index
        self._finding_by_fix: dict[SensorFix, Finding] = {}
        self._suspect_findings: dict[SensorFix, Finding] = {}
        for finding in findings:
            if fix := _build_fix(finding):
                self._finding_by_fix[fix] = finding

    def build_plan(self) -> Plan:
        return Plan(sensor_fixes=tuple(self._finding_by_fix))

    def get_finding(self, fix: SensorFix) -> Finding:
        return self._finding_by_fix[fix]

    def record_placement_failures(self, failures: Iterable[PlacementFailure]) -> bool:
        return self._drop_fixes([failure.fix for failure in failures if isinstance(failure, UnplacedFix)])

    def record_mismatches(
        self, plan: Plan, mismatches: Sequence[Mismatch], consumers_by_file: Mapping[str, set[Dag]]
    ) -> bool:
        """Drop the fixes of the sensors that a mismatched file helps to create, or all fixes if there are none."""
        mismatched_files = {mismatch.file for mismatch in mismatches}
        responsible_fixes = [fix for fix in plan.sensor_fixes if _get_creating_files(fix) & mismatched_files]
        suspect_fixes = responsible_fixes or plan.sensor_fixes
        self._suspect_findings.update({fix: self._finding_by_fix[fix] for fix in suspect_fixes})
        return self._drop_fixes(suspect_fixes)

    def group_suspect_findings(self) -> list[list[Finding]]:
        """Return the findings that `record_mismatches` dropped, grouped by the constructor call and the keyword."""
        groups: dict[object, list[Finding]] = {}
        for fix, finding in self._suspect_findings.items():
            groups.setdefault((fix.task.call_stack[0].location, fix.keyword), []).append(finding)
        return list(groups.values())

    def _drop_fixes(self, fixes: Sequence[SensorFix]) -> bool:
        for fix in fixes:
            del self._finding_by_fix[fix]
        return bool(fixes)


def _build_fix(finding: Finding) -> SensorFix | None:
    task = finding.task
    if finding.fix is None or task is None or task.mapped or task.ignored or finding.dag.ignored:
        return None
    keyword, value = finding.fix
    return SensorFix(finding.dag, task, keyword, value, field_name="delta" if keyword == "execution_delta" else keyword)


def _get_creating_files(fix: SensorFix) -> set[str]:
    return {fix.dag.entry_file, *(call.location.file for call in fix.task.call_stack)}
