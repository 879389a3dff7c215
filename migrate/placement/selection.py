"""Selects one candidate for each edit request. A shared call is edited only if every execution requests the edit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from migrate.links import ProjectIndex
from migrate.model import Call, Dag, SourceRange
from migrate.model.edits import Code, Edit
from migrate.placement.snippets import Snippet
from migrate.placement.unification import unify_snippets
from migrate.plan.failures import PlacementFailure
from migrate.scan import Analyzer

PENDING_CODE = Code("<pending>")
"""In an edit of a candidate, marks the field that receives the code of the candidate's only snippet."""

PENDING_STATEMENTS = (PENDING_CODE,)
"""In an edit of a candidate, marks the field that receives the code of all of the candidate's snippets."""


class EditCandidate(NamedTuple):
    """One way to satisfy a request. Its code depends on the other executions of `call`, so `edits` are templates."""

    call: Call
    role: str  # distinguishes the requests that a single execution of `call` can have
    execution_count: int  # the number of DAGs or tasks that an edit of `call` affects
    snippets: tuple[Snippet, ...]
    edits: tuple[Edit, ...]


@dataclass(frozen=True, eq=False)
class EditRequest:
    consumers: frozenset[Dag]
    candidates: Sequence[EditCandidate]  # in order of preference
    failure: PlacementFailure  # reported if no candidate can be selected
    is_preparatory: bool = False  # the edit changes no run until a consumer is scheduled on its dataset


class SelectedEdit(NamedTuple):
    edit: Edit
    consumers: frozenset[Dag]
    is_preparatory: bool


class Selection(NamedTuple):
    edits: list[SelectedEdit]
    failures: list[PlacementFailure]
    calls: dict[EditRequest, Call]  # for each satisfied request, the call of its selected candidate


def select_edits(requests: Sequence[EditRequest], project_index: ProjectIndex) -> Selection:
    """Give each request its first candidate for which one piece of code serves every execution of the call."""
    groups: dict[tuple[SourceRange, str], dict[EditRequest, EditCandidate]] = defaultdict(dict)
    for request in requests:
        for candidate in request.candidates:
            groups[candidate.call.location, candidate.role][request] = candidate

    edits: list[SelectedEdit] = []
    calls: dict[EditRequest, Call] = {}
    for request in requests:
        if request in calls:
            continue
        for candidate in request.candidates:
            # A group that is rejected once would be rejected for each of its members, so it is evaluated only once.
            group = groups.pop((candidate.call.location, candidate.role), {})
            if len(group) != candidate.execution_count or not calls.keys().isdisjoint(group):
                continue
            if not project_index.may_edit(candidate.call.location.file):
                continue
            codes = _build_shared_code(project_index.analyzer, list(group.values()))
            if codes is None:
                continue
            consumers = frozenset(consumer for member in group for consumer in member.consumers)
            for template in candidate.edits:
                edits.append(SelectedEdit(_fill_template(template, codes), consumers, request.is_preparatory))
            calls |= {member: member_candidate.call for member, member_candidate in group.items()}
            break
    return Selection(edits, [request.failure for request in requests if request not in calls], calls)


def _build_shared_code(analyzer: Analyzer, candidates: list[EditCandidate]) -> tuple[Code, ...] | None:
    """Return code that evaluates to the snippets of each candidate in its own execution, or None if there is none."""
    if len({len(candidate.snippets) for candidate in candidates}) > 1:
        return None
    scopes = []
    if len(candidates) > 1:  # variables are costly to compute, and a single execution needs none
        scopes = [analyzer.get_variables(candidate.call) for candidate in candidates]
    codes = []
    for snippets in zip(*(candidate.snippets for candidate in candidates), strict=True):
        code = unify_snippets(snippets, scopes)
        if code is None:
            return None
        codes.append(code)
    return tuple(codes)


def _fill_template(template: Edit, codes: tuple[Code, ...]) -> Edit:
    values: dict[str, Any] = {}
    for field in fields(template):
        if getattr(template, field.name) is PENDING_CODE:
            values[field.name] = codes[0]
        elif getattr(template, field.name) is PENDING_STATEMENTS:
            values[field.name] = codes
    return replace(template, **values)
