"""Parses ignore rules, which say what a comparison leaves out, and applies them to a document."""

import math
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dtd import limits
from dtd.errors import DocumentError, InvalidError
from dtd.reading.documents import Document
from mapper.html.selector_cost import LIMIT_MESSAGE, backtracks_too_far

if TYPE_CHECKING:
    import regex


MAX_RULES = 100
MAX_RULE_LENGTH = 500
_MAX_REPEATS = 100_000

_PATTERN = re.compile(r"/(.+)/(i?)")
_SCOPED = re.compile(r"([^/].*?) (/[^*].*/i?)")  # `/*` starts a comment in CSS.
_ATTRIBUTE = re.compile(r"(.*?)\s*@(?:[\w.-]+:)?([\w.-]+)")
_MIN_COUNT = re.compile(r"\{(\d+)[,}]")

PATTERN_SECONDS = 2.0
"""What all patterns together may take on a document, and half as much again for each MiB."""


@dataclass(frozen=True)
class Selector:
    """Leaves out the elements that match, or only one attribute of theirs."""

    css: str
    attribute: str | None = None


@dataclass(frozen=True)
class Pattern:
    """Leaves out what it matches in any text, attribute value, script or comment."""

    rule: str
    compiled: "regex.Pattern[str]"
    within: str | None = None
    """A selector that limits it to the own texts of some elements."""


@dataclass(frozen=True)
class Rules:
    """A site's rules. `Rules()` ignores nothing."""

    selectors: tuple[Selector, ...] = ()
    patterns: tuple[Pattern, ...] = ()

    @property
    def select_elements(self) -> bool:
        return bool(self.selectors) or any(pattern.within for pattern in self.patterns)


NO_RULES = Rules()


def parse_rules(lines: Iterable[str]) -> Rules:
    """One rule a line: `selector`, `selector@attribute`, `/pattern/` or `selector /pattern/`."""
    rules = list(dict.fromkeys(filter(None, map(str.strip, lines))))
    if len(rules) > MAX_RULES:
        raise InvalidError("ignore", f"There are more than {MAX_RULES} rules, which is the limit.")
    for rule in rules:
        if len(rule) > MAX_RULE_LENGTH:
            raise _error(f"{rule[:40]}…", f"is longer than {MAX_RULE_LENGTH} characters")
    parsed = list(map(_parse_rule, rules))
    return Rules(
        tuple(each for each in parsed if isinstance(each, Selector)),
        tuple(each for each in parsed if isinstance(each, Pattern)),
    )


def _parse_rule(rule: str) -> Selector | Pattern:
    if rule.startswith("/"):
        return _parse_pattern(rule)
    if not (scoped := _SCOPED.fullmatch(rule)):
        return _parse_selector(rule)
    if (selector := _parse_selector(scoped[1])).attribute:
        raise _error(rule, "has a pattern after an attribute. Leave out one of the two")
    return replace(_parse_pattern(scoped[2]), rule=rule, within=selector.css)


def _parse_selector(rule: str) -> Selector:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    found = _ATTRIBUTE.fullmatch(rule)
    selector = Selector(found[1] or "*", found[2].lower()) if found else Selector(rule)
    try:
        LexborHTMLParser("").css(selector.css)
    except SelectolaxError as error:
        cause = "is no CSS selector. Write a pattern as /pattern/, and an XML name without a prefix"
        raise _error(rule, cause) from error
    return selector


def _parse_pattern(rule: str) -> Pattern:
    import regex  # Unlike `re`, it can be given a time limit.

    if not (found := _PATTERN.fullmatch(rule)):
        raise _error(rule, "starts like a pattern, so it must have the form /pattern/")
    source = found[1]
    try:
        re.compile(source)  # Keeps out what only `regex` has, such as endless recursion.
        if _repeat_count(source) > _MAX_REPEATS:
            raise _error(rule, "repeats too much. Write + in place of the large counts")
        return Pattern(rule, regex.compile(source, regex.IGNORECASE if found[2] else 0))
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        raise _error(rule, f"is no regular expression: {error}") from error


def _repeat_count(source: str) -> int:
    """A bound on the copies that compiling makes: counts multiply where groups are counted."""
    of_groups = (int(count) or 1 for count in re.findall(r"\)\s*\{(\d+)", source))
    singles = re.sub(r"\)\s*\{", "", source)
    return math.prod(of_groups) * max(1, sum(map(int, _MIN_COUNT.findall(singles))))


def _error(rule: str, cause: str) -> InvalidError:
    return InvalidError("ignore", f"The ignore rule {rule} {cause}.")


class RuleFilter:
    """Applies ignore rules to one document, within a time limit."""

    def __init__(self, rules: Rules, document: Document) -> None:
        self.rules = rules
        self.elements: set[int] = set()
        self.attributes: dict[int, set[str]] = {}
        """Both are by `mem_id`, and are filled by `select`."""
        self._owners: dict[str, set[int]] = {}
        self.name = document.name
        self._seconds_left = PATTERN_SECONDS * (1 + document.size / limits.MIB / 2)

    def select(self, tree: LexborHTMLParser) -> None:
        for selector in self.rules.selectors:
            for node in self._matches(tree, selector.css):
                if selector.attribute:
                    self.attributes.setdefault(node.mem_id, set()).add(selector.attribute)
                else:
                    self.elements.add(node.mem_id)
        for css in filter(None, (pattern.within for pattern in self.rules.patterns)):
            self._owners[css] = {node.mem_id for node in self._matches(tree, css)}

    def _matches(self, tree: LexborHTMLParser, css: str) -> list[LexborNode]:
        if backtracks_too_far(css):
            raise DocumentError(self.name, f"the ignore rule {css} {LIMIT_MESSAGE}")
        return tree.css(css)

    def apply(self, text: str, owner: int | None = None) -> str:
        """A text or value without what the patterns match. They see white space as one space.

        `owner` is the `mem_id` of the element whose own text it is.
        """
        if not self.rules.patterns or not (text := " ".join(text.split())):
            return text
        for pattern in self.rules.patterns:
            if pattern.within and owner not in self._owners.get(pattern.within, ()):
                continue
            start = time.perf_counter()
            try:
                text = pattern.compiled.sub("", text, timeout=max(self._seconds_left, 0))
            except (TimeoutError, MemoryError) as error:
                cause = f"the ignore rule {pattern.rule} takes too long on it. Make it simpler."
                raise DocumentError(self.name, cause) from error
            self._seconds_left -= time.perf_counter() - start
        return text
