"""Weak evidence of a stagger: pipeline stage words in DAG ids, and remarks such as "runs after X" in the source."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import decode_source
from typing import NamedTuple

from migrate.links.neighbours import runs_shortly_after
from migrate.model import Dag, Project, SourceRange
from migrate.model.links import Evidence, Link

_WORDS_BY_STAGE = (
    "ingest ingestion extract extraction fetch collect scrape import raw landing bronze",
    "stage staging stg ods clean cleanse transform transformation process processing silver",
    "load dds dwh aggregate aggregation mart marts dm gold",
    "report reporting export publish dashboard",
)
_RANK_BY_WORD = {word: rank for rank, words in enumerate(_WORDS_BY_STAGE) for word in words.split()}
_STOP_WORDS = {"dag", "to", "from", "data", "etl", "pipeline", "job", "layer", "daily", "hourly", "weekly", "the"}
_MAX_DAGS_PER_SUBJECT = 20
_WORD_IN_ID = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")

_REMARK = re.compile(r"(?:[Aa]fter|[Dd]epends on|[Ww]aits? for|#[^#\n]*external_dag_id)\b([^\n]{1,100})")
# Every match of `_REMARK` contains one of these, and a substring search is much faster than the pattern.
_REMARK_SUBSTRINGS = (b"fter", b"epends on", b"ait for", b"aits for", b"external_dag_id")
_DAG_ID = re.compile(r"[\w.-]*\w")


class _Stage(NamedTuple):
    rank: int  # an index into `_WORDS_BY_STAGE`
    subject: frozenset[str]  # the other significant words of the DAG id


class _Remark(NamedTuple):
    line: int
    text: str  # what follows the keyword
    is_commented_out_sensor: bool


class NameHints:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._dags_by_file: dict[str, list[Dag]] = defaultdict(list)
        self._dags_by_subject: dict[frozenset[str], list[Dag]] = defaultdict(list)
        self._stages: dict[Dag, _Stage] = {}
        self._remarks_by_file: dict[str, dict[Dag, list[_Remark]]] = {}
        for dag in project.dags:
            self._dags_by_file[dag.entry_file].append(dag)
            if isinstance(dag.id, str) and (stage := _parse_stage(dag.name)):
                self._stages[dag] = stage
                self._dags_by_subject[stage.subject].append(dag)

    def suggest_links(self, consumer: Dag) -> list[Link]:
        """Return unproven staggers into `consumer`. Remarks take precedence over stage words."""
        evidence_by_producer = self.find_remarked_producers(consumer) or self._find_previous_stage(consumer)
        return [
            Link("stagger", producer.name, producer, consumer, consumer.location, proven=False, evidence=(evidence,))
            for producer, evidence in evidence_by_producer.items()
            if len(self._project.dags_by_id[producer.name]) == 1
        ]

    def find_remarked_producers(self, consumer: Dag) -> dict[Dag, Evidence]:
        """Return the DAGs that run shortly before `consumer` and that a remark on it names, with the last remark."""
        evidence_by_producer: dict[Dag, Evidence] = {}
        for remark in self._get_remarks(consumer):
            location = SourceRange(consumer.entry_file, remark.line)
            for dag_id in _DAG_ID.findall(remark.text):
                for producer in self._project.dags_by_id.get(dag_id, ()):
                    if runs_shortly_after(consumer, producer):
                        evidence_by_producer[producer] = Evidence(
                            _describe_remark(remark, dag_id), producer.location, location
                        )
        return evidence_by_producer

    def _get_remarks(self, dag: Dag) -> Sequence[_Remark]:
        file = dag.entry_file
        if file not in self._remarks_by_file:
            self._remarks_by_file[file] = _parse_remarks(self._project.sources[file], self._dags_by_file[file])
        return self._remarks_by_file[file].get(dag, ())

    def _find_previous_stage(self, consumer: Dag) -> dict[Dag, Evidence]:
        """Return at most one DAG: the latest earlier stage of the same subject that runs shortly before `consumer`."""
        stage = self._stages.get(consumer)
        if stage is None:
            return {}
        peers = self._dags_by_subject[stage.subject]
        if len(peers) > _MAX_DAGS_PER_SUBJECT:
            return {}
        candidates = [
            peer for peer in peers if self._stages[peer].rank < stage.rank and runs_shortly_after(consumer, peer)
        ]
        if not candidates:
            return {}
        producer = max(candidates, key=lambda candidate: self._stages[candidate].rank)
        return {producer: Evidence("their names are stages of one subject", producer.location, consumer.location)}


def _parse_stage(dag_id: str) -> _Stage | None:
    words = [word.lower() for word in _WORD_IN_ID.findall(dag_id.lstrip("0123456789"))]
    ranks = [_RANK_BY_WORD[word] for word in words if word in _RANK_BY_WORD]
    if not ranks:
        return None
    subject_words = [word for word in words if word not in _RANK_BY_WORD and word not in _STOP_WORDS]
    return _Stage(max(ranks), frozenset(word.removesuffix("s") for word in subject_words))


def _parse_remarks(source: bytes, dags: Sequence[Dag]) -> dict[Dag, list[_Remark]]:
    """Assign each remark in `source` to one of `dags`.

    A remark on an indented line belongs to the DAG that starts above it, and any other to the DAG that starts below it.
    """
    if not any(substring in source for substring in _REMARK_SUBSTRINGS):
        return {}
    text = decode_source(source)
    dags = sorted(dags, key=lambda dag: dag.location.line)
    start_lines = [dag.location.line for dag in dags]
    remarks_by_dag: dict[Dag, list[_Remark]] = defaultdict(list)
    line = 1
    previous_offset = 0
    for match in _REMARK.finditer(text):
        line += text.count("\n", previous_offset, match.start())
        previous_offset = match.start()
        line_offset = text.rfind("\n", 0, match.start()) + 1
        if text[line_offset : line_offset + 1].isspace():
            dag_index = max(bisect_right(start_lines, line) - 1, 0)
        else:
            dag_index = min(bisect_left(start_lines, line), len(dags) - 1)
        remark = _Remark(line, match[1], is_commented_out_sensor="external_dag_id" in match[0])
        remarks_by_dag[dags[dag_index]].append(remark)
    return remarks_by_dag


def _describe_remark(remark: _Remark, dag_id: str) -> str:
    if remark.is_commented_out_sensor:
        return f"a commented-out sensor names {dag_id}"
    return f"a remark says that it runs after {dag_id}"
