"""Reads and mutations of lists, sets and dicts whose contents may be partly unknown.

An element or key that may be absent is a `ConditionalValue`. A known key that may be absent has a `UnionValue` with
MISSING among its options.
"""

from collections.abc import Callable, Iterable
from typing import TypeGuard

from migrate.interpreter.classes import unwrap_enum
from migrate.interpreter.core import Interpreter, Object
from migrate.interpreter.costs import CHARACTERS_PER_STEP, ELEMENTS_PER_STEP, OBJECTS_PER_STEP, charge_allocation
from migrate.interpreter.objects import find_unknown
from migrate.interpreter.values import (
    MAX_SIZE,
    MISSING,
    Condition,
    ConditionalValue,
    UnionValue,
    Value,
    copy_unknown,
    make_union,
)
from migrate.model import Unknown


def make_conditional(value: Value, condition: Condition | None) -> Value:
    """Return `value` as an element that is present only under `condition`."""
    if condition is None or type(value) is ConditionalValue:
        return value
    return ConditionalValue(condition.cause.cause, condition.cause.location, value=value, condition=condition)


def make_unknown_elements(cause: Unknown) -> ConditionalValue:
    """Return an element that represents any number of unknown elements."""
    return ConditionalValue(cause.cause, cause.location, value=copy_unknown(cause))


def find_conditional(values: Iterable[Value]) -> ConditionalValue | None:
    for value in values:
        if type(value) is ConditionalValue:
            return value
    return None


def map_elements(elements: list[Value], function: Callable[[Value], Value]) -> list[Value]:
    """Apply `function` to each of `elements`. A conditional element keeps its condition."""
    results = []
    for element in elements:
        if type(element) is ConditionalValue:
            value = function(element.value)
            results.append(ConditionalValue(element.cause, element.location, value=value, condition=element.condition))
        else:
            results.append(function(element))
    return results


def get_elements(interpreter: Interpreter, value: Value) -> list[Value]:
    """Return a new list of the elements that iteration over `value` yields. The strings of a set are sorted."""
    if isinstance(value, (list, tuple, dict, str, range, set, frozenset)):
        if isinstance(value, range) and value[MAX_SIZE:]:
            return [make_unknown_elements(interpreter.make_unknown("a range past the size limit"))]
        creates_objects = isinstance(value, (range, str))
        interpreter.consume_steps(len(value) // (OBJECTS_PER_STEP if creates_objects else ELEMENTS_PER_STEP))
        if isinstance(value, (set, frozenset)):
            return sorted(value, key=_get_sort_key)
        return list(value)
    if isinstance(value, UnionValue):
        return _get_union_elements(interpreter, value)
    if isinstance(value, Object) and (elements := value.get_elements(interpreter)) is not None:
        return elements
    cause = find_unknown(value) or interpreter.make_unknown("a value that cannot be listed")
    return [make_unknown_elements(cause)]


def _get_sort_key(element: Value) -> str:
    if type(element) is ConditionalValue:
        element = element.value
    return element if isinstance(element, str) else ""


def _get_union_elements(interpreter: Interpreter, union: UnionValue) -> list[Value]:
    elements = []
    for option in union.options:
        if option is not None and option is not MISSING:
            condition = Condition(union, interpreter.condition)
            elements += [make_conditional(element, condition) for element in get_elements(interpreter, option)]
            interpreter.consume_steps(len(elements) // OBJECTS_PER_STEP)
    return elements


def make_key(value: Value) -> Value:
    """Return `value` as a dict key or set element. An unknown or unhashable value becomes a `ConditionalValue`."""
    if type(value) is str or type(value) is ConditionalValue:
        return value
    if isinstance(value, Unknown):
        return ConditionalValue(value.cause, value.location, value.text, value=value)
    try:
        hash(value)
    except TypeError:
        return make_unknown_elements(Unknown("a key that cannot be hashed"))
    return unwrap_enum(value)


def make_set(interpreter: Interpreter, elements: list[Value]) -> Value:
    interpreter.consume_steps(len(elements) // OBJECTS_PER_STEP)
    return interpreter.register_container(set(map(make_key, elements)))


def charge_key_search(interpreter: Interpreter, mapping: dict[Value, Value], key: Value) -> None:
    """Consume the steps for `look_up_key`, which reads every key of `mapping` unless `key` is one of them."""
    if len(mapping) >= CHARACTERS_PER_STEP and make_key(key) not in mapping:
        interpreter.consume_steps(len(mapping) // CHARACTERS_PER_STEP)


def look_up_key(mapping: dict[Value, Value], key: Value, default: Value = MISSING) -> Value:
    """Return `mapping.get(key, default)`, where `key` and the keys of `mapping` may be unknown."""
    if type(key) is str and key not in mapping and ConditionalValue not in map(type, mapping):
        return default  # the most frequent case
    if isinstance(key, Unknown):
        return _look_up_unknown_key(mapping, key, default)
    value = mapping.get(make_key(key), MISSING)
    if value is MISSING:
        for candidate in mapping:
            if type(candidate) is ConditionalValue and (not isinstance(key, str) or candidate.may_equal(key)):
                return copy_unknown(candidate)
        return default
    if _may_be_missing(value):
        options = _replace_missing(value, default)
        return make_union(value, [option for option in options if option is not MISSING])
    return value


def _look_up_unknown_key(mapping: dict[Value, Value], key: Unknown, default: Value) -> Value:
    if isinstance(key, UnionValue):
        return make_union(key, [look_up_key(mapping, option, default) for option in key.options])
    values = [value for name, value in mapping.items() if not isinstance(name, str) or key.may_equal(name)]
    if not values:
        return copy_unknown(key)
    if default is not MISSING:
        values.append(default)
    return make_union(key, values)


def _may_be_missing(value: Value) -> TypeGuard[UnionValue]:
    return type(value) is UnionValue and any(option is MISSING for option in value.options)


def _replace_missing(union: UnionValue, replacement: Value) -> list[Value]:
    return [replacement if option is MISSING else option for option in union.options]


def get_entries(mapping: dict[Value, Value]) -> list[Value]:
    """Return the key-value pairs of `mapping`. A pair that may be absent is a `ConditionalValue`."""
    entries: list[Value] = []
    for key, value in mapping.items():
        if type(key) is ConditionalValue:
            entries.append(ConditionalValue(key.cause, key.location, value=(key.value, value), condition=key.condition))
        elif _may_be_missing(value):
            entries.append(ConditionalValue(value.cause, value.location, value=(key, look_up_key(mapping, key))))
        else:
            entries.append((key, value))
    return entries


def get_keys(mapping: dict[Value, Value]) -> list[Value]:
    if ConditionalValue not in map(type, mapping) and UnionValue not in map(type, mapping.values()):
        return list(mapping)  # the most frequent case: no key may be absent
    return map_elements(get_entries(mapping), lambda entry: entry[0])


def get_values(mapping: dict[Value, Value]) -> list[Value]:
    return map_elements(get_entries(mapping), lambda entry: entry[1])


def get_item(interpreter: Interpreter, container: Value, key: Value) -> Value:
    """Return `container[key]`, or an `Unknown` where Python would raise."""
    item = MISSING
    if isinstance(container, dict):
        charge_key_search(interpreter, container, key)
        item = look_up_key(container, key)
    elif isinstance(container, (list, tuple, str, range)):
        item = _index_sequence(interpreter, container, key)
    elif isinstance(container, UnionValue):
        return make_union(container, [get_item(interpreter, option, key) for option in container.options])
    elif isinstance(container, Object):
        item = container.get_item(interpreter, key)
    if item is not MISSING:
        return item
    if not isinstance(container, (dict, list, tuple)) and (unknown := find_unknown(container)):
        interpreter.possible_error_count += 1
        return Unknown(unknown.cause, unknown.location or interpreter.get_location())
    return interpreter.make_unknown("an item that is not there")


def _index_sequence(interpreter: Interpreter, sequence: Value, key: Value) -> Value:
    unknown = find_unknown(key)
    if unknown is None and isinstance(sequence, (list, tuple)):
        preceding_elements = _get_preceding_elements(sequence, key)
        interpreter.consume_steps(len(preceding_elements) // CHARACTERS_PER_STEP)
        unknown = find_conditional(preceding_elements)
    if unknown:
        return copy_unknown(unknown)
    try:
        item = sequence[key]
    except IndexError, TypeError, ValueError:
        return MISSING
    if isinstance(key, slice):
        charge_allocation(interpreter, item)
    return item


def _get_preceding_elements(sequence: Value, key: Value) -> Value:
    """Return the elements of `sequence` whose presence determines which elements the index or slice `key` selects."""
    if type(key) is not int:
        return sequence
    if key >= 0:
        return sequence[: key + 1]
    return sequence[key:]


def set_item(interpreter: Interpreter, container: Value, key: Value, value: Value) -> None:
    if isinstance(container, UnionValue):
        for option in container.options:
            interpreter.run_conditionally(container, set_item, interpreter, option, key, value)
    elif isinstance(container, dict):
        key = make_key(key)
        if type(key) is ConditionalValue:  # it may overwrite any key that matches its known text
            charge_allocation(interpreter, container)
            for name, old_value in container.items():
                if isinstance(name, str) and key.may_equal(name) and not isinstance(old_value, Object):
                    container[name] = make_union(key, (old_value, value))
        container[key] = interpreter.merge_write(container, container.get(key, MISSING), value)
    elif isinstance(container, list):
        if type(key) is int and -len(container) <= key < len(container):
            container[key] = interpreter.merge_write(container, container[key], value)
        else:
            invalidate_elements(interpreter, container)


def pop_key(interpreter: Interpreter, mapping: dict[Value, Value], key: Value, default: Value = MISSING) -> Value:
    charge_key_search(interpreter, mapping, key)
    value = look_up_key(mapping, key, default)
    if isinstance(key, Unknown):
        invalidate_elements(interpreter, mapping)
    elif (key := make_key(key)) in mapping:
        remaining_value = interpreter.merge_write(mapping, mapping.pop(key), MISSING)
        if remaining_value is not MISSING:
            mapping[key] = remaining_value
    if value is MISSING:
        return interpreter.make_unknown("a key that is not there")
    return value


def update_mapping(interpreter: Interpreter, mapping: dict[Value, Value], other: Value) -> None:
    """Apply `mapping.update(other)`. None counts as an empty mapping."""
    if isinstance(other, UnionValue):
        for option in other.options:
            interpreter.run_conditionally(other, update_mapping, interpreter, mapping, option)
    elif isinstance(other, dict):
        _update_from_mapping(interpreter, mapping, other)
    elif other is not None:
        _update_from_pairs(interpreter, mapping, get_elements(interpreter, other))


def _update_from_mapping(interpreter: Interpreter, mapping: dict[Value, Value], other: dict[Value, Value]) -> None:
    if not other:
        return
    charge_allocation(interpreter, other)
    if not mapping and ConditionalValue not in map(type, other) and interpreter.begin_mutation(mapping) is None:
        mapping.update(other)  # fast path for `**kwargs` and `default_args`, with nothing to merge
        return
    for key, value in list(other.items()):
        if type(value) is UnionValue and key in mapping:
            value = make_union(value, _replace_missing(value, mapping[key]))
        set_item(interpreter, mapping, key, value)


def _update_from_pairs(interpreter: Interpreter, mapping: dict[Value, Value], pairs: list[Value]) -> None:
    interpreter.consume_steps(len(pairs) // OBJECTS_PER_STEP)
    for pair in pairs:
        if isinstance(pair, (list, tuple)) and len(pair) == 2:
            set_item(interpreter, mapping, *pair)
        else:
            cause = find_unknown(pair) or interpreter.make_unknown("keys that are not known")
            set_item(interpreter, mapping, make_unknown_elements(cause), copy_unknown(cause))


def add_elements(interpreter: Interpreter, container: list[Value] | set[Value], elements: list[Value]) -> None:
    condition = interpreter.begin_mutation(container)
    if len(container) + len(elements) > MAX_SIZE:
        elements = [make_unknown_elements(interpreter.make_unknown("a list past the size limit"))]
    if condition:
        interpreter.consume_steps(len(elements) // OBJECTS_PER_STEP)
    if isinstance(container, list):
        container.extend([make_conditional(element, condition) for element in elements])
    else:
        container.update([make_conditional(make_key(element), condition) for element in elements])


def invalidate_elements(interpreter: Interpreter, container: Value) -> None:
    """Make every element of `container` conditional, after a mutation that may have removed or moved any of them."""
    interpreter.consume_steps(len(container) // OBJECTS_PER_STEP)
    interpreter.begin_mutation(container)
    cause = interpreter.make_unknown("a container that is changed in an unknown way")
    if isinstance(container, dict):
        container.update({key: make_union(cause, (value, MISSING)) for key, value in container.items()})
    else:
        condition = Condition(cause, interpreter.condition)
        replace_contents(container, [make_conditional(element, condition) for element in container])


def replace_contents(container: Value, contents: Value) -> None:
    """Replace the contents of a list, set or dict in place, regardless of the current condition."""
    container.clear()
    if isinstance(container, list):
        container.extend(contents)
    else:
        container.update(contents)
