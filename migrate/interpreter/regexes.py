"""The functions of `re`. A call is made only if an upper bound of its backtracking is small."""

import math
import re
from collections.abc import Iterable
from functools import partial
from re import _parser  # `re` has no public access to a pattern's structure
from typing import NamedTuple

from migrate.interpreter.classes import unwrap_enum
from migrate.interpreter.core import CallHandler, Interpreter
from migrate.interpreter.frames import Invocation
from migrate.interpreter.objects import find_unknown
from migrate.interpreter.pure_calls import call_pure
from migrate.interpreter.values import MAX_SIZE, Value, derive_unknown

_MAX_PATTERN_LENGTH = 1_000
_MAX_MATCH_ATTEMPTS = 10_000_000
_ATTEMPTS_PER_STEP = 2_000
_MAX_GROUP_REPETITIONS = 64  # keeps the bound itself cheap to compute
# `flags` is omitted: the flags of `re` are unknown values, and some of them change how a pattern is parsed.
_PARAMETERS_BY_FUNCTION = {
    **dict.fromkeys(("match", "search", "fullmatch", "findall"), ("pattern", "string")),
    "split": ("pattern", "string", "maxsplit"),
    "sub": ("pattern", "repl", "string", "count"),
}


class _Ambiguity(NamedTuple):
    """A pattern can be matched in at most `choice_count` ways for each division of the text among its repeats."""

    choice_count: int = 1
    unbounded_repeat_count: int = 0


def _call_regex_function(name: str, interpreter: Interpreter, call: Invocation) -> Value:
    if not find_unknown([call.args, call.kwargs]):
        try:
            attempt_count = _estimate_attempts(_PARAMETERS_BY_FUNCTION[name], call)
        except re.PatternError, OverflowError, ValueError:
            attempt_count = math.inf
        if attempt_count > _MAX_MATCH_ATTEMPTS:
            return derive_unknown(interpreter.make_unknown("a regular expression", call.node), call.args, call.kwargs)
        interpreter.consume_steps(int(attempt_count) // _ATTEMPTS_PER_STEP)
    return call_pure(interpreter, getattr(re, name), call)


def _estimate_attempts(parameters: tuple[str, ...], call: Invocation) -> float:
    """Return an upper bound of the alternatives that `call` tries, or infinity if its arguments are not supported."""
    if len(call.args) > len(parameters) or "flags" in call.kwargs:
        return math.inf
    arguments = {name: unwrap_enum(call.get_argument(index, name, "")) for index, name in enumerate(parameters)}
    pattern = arguments["pattern"]
    text = arguments["string"]
    replacement = arguments.get("repl", "")
    if not isinstance(pattern, str) or not isinstance(text, str) or not isinstance(replacement, str):
        return math.inf
    if len(pattern) > _MAX_PATTERN_LENGTH or len(text) * len(replacement) > MAX_SIZE:
        return math.inf
    ambiguity = _measure_sequence(_parser.parse(pattern), len(text))
    boundary_count = ambiguity.unbounded_repeat_count + 1  # the start of the match varies too
    return ambiguity.choice_count * math.comb(len(text) + boundary_count, boundary_count)


def _measure_sequence(items: Iterable[Value], text_length: int) -> _Ambiguity:
    parts = [_measure_item(str(opcode), operands, text_length) for opcode, operands in items]
    return _Ambiguity(
        math.prod(part.choice_count for part in parts), sum(part.unbounded_repeat_count for part in parts)
    )


def _measure_item(opcode: str, operands: Value, text_length: int) -> _Ambiguity:
    """Raise ValueError if the item has no useful bound."""
    match opcode:
        case "LITERAL" | "NOT_LITERAL" | "IN" | "ANY" | "AT" | "CATEGORY" | "GROUPREF":
            return _Ambiguity()
        case "SUBPATTERN" | "ASSERT" | "ASSERT_NOT":
            return _measure_sequence(operands[-1], text_length)
        case "BRANCH":
            branches = [_measure_sequence(branch, text_length) for branch in operands[-1]]
            return _Ambiguity(
                sum(branch.choice_count for branch in branches),
                max(branch.unbounded_repeat_count for branch in branches),
            )
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            minimum, maximum, items = operands
            return _measure_repeat(_measure_sequence(items, text_length), minimum, maximum, text_length)
    raise ValueError(f"opcode {opcode} is not supported")


def _measure_repeat(body: _Ambiguity, minimum: int, maximum: int, text_length: int) -> _Ambiguity:
    if body == _Ambiguity() and maximum > text_length:
        return _Ambiguity(max(minimum, 1), unbounded_repeat_count=1)
    repetitions = min(maximum, minimum + text_length)
    if body == _Ambiguity():
        return _Ambiguity(repetitions + 1)
    repeat_count = body.unbounded_repeat_count * repetitions
    if max(repetitions, repeat_count) > _MAX_GROUP_REPETITIONS or body.choice_count > _MAX_MATCH_ATTEMPTS:
        raise ValueError(f"an ambiguous group is repeated up to {repetitions} times")
    return _Ambiguity((repetitions + 1) * body.choice_count**repetitions, repeat_count)


REGEX_FUNCTIONS: dict[str, CallHandler] = {
    f"re.{name}": partial(_call_regex_function, name) for name in _PARAMETERS_BY_FUNCTION
}
