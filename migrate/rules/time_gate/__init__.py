"""The conditions under which a consumer must not start before its old time.

A consumer starts early only if it was fully analysed, its inputs cover the data that it reads, and no other DAG is
affected.
"""

from migrate.rules.time_gate.conditions import GateEvaluator
from migrate.rules.time_gate.subject import GateCause

__all__ = ["GateCause", "GateEvaluator"]
