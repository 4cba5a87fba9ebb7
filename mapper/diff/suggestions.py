"""Suggests ignore rules for what changes on every fetch.

Rules are drafted from what looks like noise in the latest version. One is suggested only if, in
every version, all that it would hide is noise too, and differs from the version before.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import eq

from dtd.errors import InvalidError
from dtd.reading.documents import Document
from mapper.diff.excerpts import shorten
from mapper.diff.ignore_rules import NO_RULES, Rules, Selector, parse_rules
from mapper.diff.inputs import DiffInput, read_input
from mapper.diff.noise import Noise, TextValue, noise_in, text_values
from mapper.values.data_files import load_data

MAX_VERSIONS = 6
_MAX_DRAFTS = 100
_MAX_VISIBLE = 3
"""A page shows a clock or a counter only a few times. More of them are its data."""

_LEADS = tuple(re.compile(rf"(?:\W?\b[^\W\d]+\b\W*){{1,{words}}}$") for words in (2, 4))
_TRAIL = re.compile(r"\W*[^\W\d]+(?: [^\W\d]+)?\b")


@dataclass(frozen=True)
class Suggestion:
    """A rule, a value that it hides in each version, and why that is taken for noise."""

    rule: str
    examples: tuple[str, ...]
    reason: str


class _Scan:
    """One version's values, and the noise in those that the neighbouring version lacks."""

    def __init__(self, version: DiffInput, rules: Rules) -> None:
        self.is_xml = version.form == "xml"
        self.tree, self.values = text_values(version, rules)
        self.noise: dict[tuple[int, int, int], Noise] = {}
        """By the value's index, and the start and end in it."""
        self._numbers: dict[tuple[int, str | None], list[int]] = defaultdict(list)
        for number, source in enumerate(self.values):
            if source.element is not None:
                self._numbers[source.element.mem_id, source.attribute].append(number)

    def find_noise(self, neighbour: "_Scan") -> None:
        known = {(source.attribute, source.value) for source in neighbour.values}
        fresh = {n: s for n, s in enumerate(self.values) if (s.attribute, s.value) not in known}
        tags = load_data("mapper.diff", "noise")["content"]["lists"].split()
        lists = {n: source.nearest(tags) for n, source in fresh.items() if source.is_visible}
        changes = Counter(filter(None, lists.values()))
        for number, source in fresh.items():
            if changes[lists.get(number) or 0] < _MAX_VISIBLE:
                self.noise |= {(number, n.start, n.end): n for n in noise_in(source)}

    def hidden_by(self, rules: Rules) -> list[Noise]:
        """The noise that one rule hides. Empty if the rule also hides anything else."""
        found = []
        spans = self._selected(rules.selectors[0]) if rules.selectors else self._matched(rules)
        for span in spans:
            if span not in self.noise:
                return []
            found.append(self.noise[span])
        visible = sum(noise.source.is_visible for noise in found)
        return found if self.is_xml or visible <= _MAX_VISIBLE else []

    def _selected(self, selector: Selector) -> Iterator[tuple[int, int, int] | None]:
        for node in self.tree.css(selector.css):
            if not selector.attribute and any(child.is_element_node for child in node.iter()):
                yield None
            for number in self._numbers.get((node.mem_id, selector.attribute), ()):
                yield number, 0, len(self.values[number].value)

    def _matched(self, rules: Rules) -> Iterator[tuple[int, int, int]]:
        pattern = re.compile(rules.patterns[0].compiled.pattern)  # Ours, so it needs no time limit.
        for number, source in enumerate(self.values):
            for found in pattern.finditer(source.value):
                yield number, found.start(), found.end()


def suggest_rules(versions: Sequence[Document], rules: Rules = NO_RULES) -> list[Suggestion]:
    """Rules to add to `rules`, from the last few versions, which are given oldest first.

    Raises DocumentError as `compare` does.
    """
    if len(versions) < 2:
        return []
    scans = [_Scan(read_input(version), rules) for version in versions[-MAX_VERSIONS:]]
    for scan, neighbour in zip(scans, [scans[1], *scans], strict=False):
        scan.find_noise(neighbour)
    constant = {(noise.before, noise.text) for noise in scans[-2].noise.values()}
    suggestions = []
    tried: set[str] = set()
    covered: set[int] = set()
    for noise in scans[-1].noise.values():
        if id(noise) in covered or (noise.before, noise.text) in constant:
            continue
        for rule in _drafts(noise, scans[-1].is_xml):
            if rule in tried or len(tried) == _MAX_DRAFTS:
                continue
            tried.add(rule)
            if (hidden := _always_noise(rule, scans)) and id(noise) in map(id, hidden[-1]):
                examples = tuple(shorten(found[0].text, 60) for found in hidden)
                suggestions.append(Suggestion(rule, examples, noise.kind.reason))
                covered.update(map(id, hidden[-1]))
                break
    return suggestions


def _always_noise(rule: str, scans: list[_Scan]) -> list[list[Noise]]:
    """What the rule hides in each version, if every part of that changes every time."""
    try:
        parsed = parse_rules([rule])
    except InvalidError:  # A name in the document may be too odd or too long for a rule.
        return []
    hidden = [scan.hidden_by(parsed) for scan in scans]
    texts = [[noise.text for noise in found] for found in hidden]
    stays = any(any(map(eq, before, after)) for before, after in pairwise(texts))
    return hidden if all(hidden) and not stays else []


def _drafts(noise: Noise, is_xml: bool) -> Iterator[str]:
    """Selectors if the noise is the whole value, and patterns that know it by its neighbours."""
    if noise.text == noise.source.value:
        yield from _selectors(noise.source, is_xml)
    form = noise.kind.rule or pattern_of_form(noise.text)
    leads = [f"(?<={escape_pattern(m[0])})" for lead in _LEADS if (m := lead.search(noise.before))]
    trails = [f"(?={escape_pattern(found[0])})" for found in [_TRAIL.match(noise.after)] if found]
    yield from (f"/{lead}{form}/" for lead in leads)
    yield from (rf"/{lead}{form}{trail}/" for lead in (r"(?<![\w+/-])", *leads) for trail in trails)
    if not noise.kind.rule:  # A date or a time can be told by its form alone.
        yield rf"/\b{form}/"


def _selectors(source: TextValue, is_xml: bool) -> Iterator[str]:
    for selector in source.selectors():
        if source.attribute:
            yield f"{selector}@{source.attribute}"
        elif is_xml or not selector.isalnum():  # Tomorrow's page may well have another <span>.
            yield selector


def pattern_of_form(text: str) -> str:
    """A pattern for texts like this one, with any other digits and letters."""
    return "".join(
        r"\d+" if digits else "[A-Za-z]+" if letters else escape_pattern(other)
        for digits, letters, other in re.findall(r"(\d+)|([A-Za-z]+)|(.)", text)
    )


def escape_pattern(text: str) -> str:
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
