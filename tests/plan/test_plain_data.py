"""A `Plan` is frozen, picklable data, and the planner does not depend on syntax or edits."""

import dataclasses
import io
import pickle

import pytest

from migrate import pipeline
from migrate.links import ProjectIndex
from migrate.placement import Placer
from tests.conftest import ROOT
from tests.plan.helpers import PLAIN_CONSUMER, build_planner
from tests.projects import VERSIONS, read_cases, write_project
from tests.test_layout import find_imported_names

DATA_PACKAGES = ("builtins.", "datetime.", "zoneinfo.", "pendulum.", "migrate.model.")


class DataUnpickler(pickle.Unpickler):
    """Fails on an edit, and on any class from outside `DATA_PACKAGES`."""

    def find_class(self, module, name):
        assert f"{module}.".startswith(DATA_PACKAGES), f"{module}.{name}"
        assert module != "migrate.model.edits", name
        return super().find_class(module, name)


@pytest.mark.parametrize("case", list(read_cases()), ids=lambda case: f"{case.name}-{case.major}")
def test_an_unpickled_plan_gives_the_same_edits(case, directory, run_migrate, monkeypatch):
    migrations = []
    migration_class = pipeline.Migration

    def record_migration(**fields):
        migrations.append(migration_class(**fields))
        return migrations[-1]

    monkeypatch.setattr(pipeline, "Migration", record_migration)
    write_project(directory, case.files, case.major)
    run_migrate("--dry-run", "--format", "json", *case.arguments, "--airflow-version", VERSIONS[case.major])
    (migration,) = migrations

    # One pickle holds both values, so that the plan still refers to the DAGs and tasks of the project.
    project, plan = DataUnpickler(io.BytesIO(pickle.dumps((migration.project, migration.plan)))).load()
    assert [decision.reasons for decision in plan.decisions] == [
        decision.reasons for decision in migration.plan.decisions
    ]
    placement = Placer(ProjectIndex(project, migration.analyzer, migration.settings, [])).place_edits(plan)
    assert placement.failures == []
    assert list(placement.edits) == list(migration.edits)


def test_a_plan_is_frozen(directory):
    plan = build_planner(directory, PLAIN_CONSUMER).build_plan()
    for value in (plan, plan.decisions[0], plan.conversions[0], plan.conversions[0].emitters[0]):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, dataclasses.fields(value)[0].name, None)


@pytest.mark.parametrize(
    ("package", "forbidden_modules"),
    [
        ("plan", ("ast.", "migrate.trees.", "migrate.model.edits.", "migrate.placement.")),
        ("placement", ("migrate.interpreter.", "migrate.rules.", "migrate.transform.")),
    ],
)
def test_a_package_imports_no_forbidden_module(package, forbidden_modules):
    imported_names = set()
    for file in (ROOT / "migrate" / package).rglob("*.py"):
        imported_names.update(find_imported_names(file.read_bytes(), ".".join(file.parent.relative_to(ROOT).parts)))
    assert "migrate.model.plan.Plan" in imported_names
    assert [name for name in imported_names if f"{name}.".startswith(forbidden_modules)] == []
