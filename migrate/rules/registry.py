"""How a rule declares its checks, and the order in which the checks of all rules run."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import groupby
from typing import Any, NamedTuple

from migrate.rules.documentation import RuleDocumentation

type CheckFunction[Subject, Result] = Callable[[Subject], Iterable[Result]]


class Hook[Subject, Result]:
    """A point at which checks run. Each check takes one `Subject` and yields any number of `Result`s."""


class _Check(NamedTuple):
    hook: Hook[Any, Any]
    function: CheckFunction[Any, Any]
    before: str | None


class _Pass(NamedTuple):
    hook: Hook[Any, Any]
    functions: list[CheckFunction[Any, Any]]


class Rule:
    """The module of each reason and finding defines one, as `RULE`."""

    def __init__(self, documentation: RuleDocumentation) -> None:
        self.documentation = documentation
        self.code = documentation.code
        self.checks: list[_Check] = []

    def register[Subject, Result](
        self, hook: Hook[Subject, Result], *, before: str | None = None
    ) -> Callable[[CheckFunction[Subject, Result]], CheckFunction[Subject, Result]]:
        """Return a decorator that adds a check to this rule.

        Args:
            hook: Determines the check's argument and result.
            before: The code of another rule. The check then runs immediately before that rule's checks, instead of at
                this rule's position in the registry.
        """

        def add_check(function: CheckFunction[Subject, Result]) -> CheckFunction[Subject, Result]:
            self.checks.append(_Check(hook, function, before))
            return function

        return add_check


class Registry:
    """An ordered set of rules.

    Checks run in the order of their rules, and within a rule in the order of definition. Consecutive checks on the same
    hook form one pass: all of them run on one subject before any runs on the next.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.documentation: Mapping[str, RuleDocumentation] = {rule.code: rule.documentation for rule in rules}
        self._passes = [
            _Pass(hook, [check.function for check in checks])
            for hook, checks in groupby(_order_checks(rules), key=lambda check: check.hook)
        ]

    def run_checks[Result](self, subjects_by_hook: Mapping[Hook[Any, Result], Sequence[Any]]) -> Iterator[Result]:
        """Run the checks of each hook in `subjects_by_hook` on that hook's subjects."""
        for hook, functions in self._passes:
            for subject in subjects_by_hook.get(hook, ()):
                for function in functions:
                    yield from function(subject)


def load_registry(package: str, codes: Iterable[str]) -> Registry:
    """Import the module of each of `codes` from `package`. Its name is the code with underscores for hyphens."""
    return Registry([import_module(f"{package}.{code.replace('-', '_')}").RULE for code in codes])


def _order_checks(rules: Sequence[Rule]) -> Iterator[_Check]:
    checks_before: dict[str, list[_Check]] = {rule.code: [] for rule in rules}
    for rule in rules:
        for check in rule.checks:
            if check.before is None:
                continue
            if check.before not in checks_before:
                raise ValueError(f"A check of {rule.code} has before={check.before!r}, which is not a registered code.")
            checks_before[check.before].append(check)
    for rule in rules:
        yield from checks_before[rule.code]
        yield from (check for check in rule.checks if check.before is None)
