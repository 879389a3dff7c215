"""The patterns of text that looks up or starts the runs of a DAG."""

import re
from functools import lru_cache

DAG_ID = re.compile(r"[\w.-]+")
RUN_QUERY_TEXT = re.compile(
    r"\bdagRuns\b"
    r"|\bairflow\s+(?:dags\s+(?:state|list-runs)|tasks\s+state)"
    r"|(?i:\b(?:from|join)\s+(?:\w+\.){0,2}\"?(?:dag_run|task_instance)\b(?s:.{0,2000}?)\bdag_id\s*(?:=|in\b|like\b))"
)
TRIGGER_TEXT = re.compile(r"\bairflow\s+(?:dags\s+(?:trigger|backfill)|backfill\s+create)\b")
FOREIGN_XCOM_TEXT = re.compile(
    r"xcom_pull\((?:[^()]{0,300}\bdag_id\s*=(?!\s*(?:dag|ti|task|dag_run)\.dag_id)|[^(),=\[]{0,200},[^(),=]{1,200}[,)])"
)
# The columns of the table `dag`, and the fields of the REST API, that hold the time of a DAG's next scheduled run.
NEXT_RUN_FIELD = re.compile(r"\bnext_dagrun(?:_create_after|_run_after|_logical_date|_data_interval_(?:start|end))?\b")
# Every source file that contains a lookup contains one of these, in lower case.
LOOKUP_WORDS = (
    *(b"dagrun", b"dag_run", b"taskinstance", b"task_instance", b"dagmodel", b"xcom", b"get_dag(", b"list-runs"),
    *(b"get_dr_count", b"get_ti_count", b"get_task_states", b"statetrigger", b"workflowtrigger", b"s state"),
    *(b"trigger_dag", b"s trigger", b"backfill", b".execute(c", b".poke("),
)


@lru_cache(maxsize=16_384)
def contains_lookup(text: str) -> bool:
    return any(pattern.search(text) for pattern in (RUN_QUERY_TEXT, TRIGGER_TEXT, FOREIGN_XCOM_TEXT, NEXT_RUN_FIELD))
