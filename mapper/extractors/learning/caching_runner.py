"""A runner for learning, which tries the same rules again after each new example."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from mapper.extractors.model import FieldRule
from mapper.extractors.runner import Runner
from mapper.extractors.values import FoundValue
from mapper.html.text_tree import Node, TextTree

T = TypeVar("T")

_MAX_RESULTS = 200_000


class CachingRunner(Runner):
    """Keeps what it works out for each record. Never alter what it returns."""

    def __init__(self, tree: TextTree) -> None:
        super().__init__(tree)
        self._results: dict[Hashable, Any] = {}

    def apply_rule(self, rule: FieldRule, scope: Node, many: bool) -> list[FoundValue]:
        if not scope.tag and scope is not self.tree.root:
            return super().apply_rule(rule, scope, many)  # Groups of siblings are made anew.
        return self.cached((rule, scope, many), lambda: Runner.apply_rule(self, rule, scope, many))

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gives, which must depend on nothing but the page and the key."""
        result: T | None = self._results.get(key)
        if result is None:
            if len(self._results) >= _MAX_RESULTS:
                self._results = {}
            result = self._results[key] = compute()
        return result
