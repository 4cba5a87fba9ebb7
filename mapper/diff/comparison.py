"""Compares two versions of a document."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from mapper.diff.alignment import Passage, align
from mapper.diff.counts import CELLS, KINDS, LEVELS, Amount, Counts
from mapper.diff.excerpts import first_edit, shorten
from mapper.diff.feeds import FeedItem, pair_items, record_kinds, split_feed
from mapper.diff.html_words import html_lines
from mapper.diff.ignore_rules import NO_RULES, RuleFilter, Rules
from mapper.diff.inputs import DiffInput, read_inputs
from mapper.diff.words import LEVEL_OF, Lines, text_words, word_text, words_in
from mapper.diff.xml_words import XmlWords
from mapper.html.page import read_page
from mapper.products.mapping import Part

Outcome = Literal["changed", "added", "removed"]
OUTCOMES: tuple[Outcome, ...] = ("changed", "added", "removed")

_BATCH = 100_000


@dataclass(frozen=True)
class ProductChange:
    """A product of a feed that was changed, added or removed."""

    outcome: Outcome
    id: str
    title: str
    passages: Sequence[Passage]


@dataclass(frozen=True)
class Difference:
    """The result of a comparison."""

    counts: Counts
    passages: Sequence[Passage]
    """The whole document, or for a feed what stands around the products."""
    is_xml: bool
    products: Sequence[ProductChange] | None
    """None unless the document is a feed."""

    @property
    def changed(self) -> bool:
        return self.counts.differs()

    @property
    def excerpt(self) -> str:
        """One short line on what changed. It is empty if nothing did."""
        if not self.products:
            return shorten(first_edit(self.passages, tags=self.is_xml))
        counts = Counter(product.outcome for product in self.products)
        tally = ", ".join(f"{counts[each]:,} {each}" for each in OUTCOMES if counts[each])
        first = self.products[0]
        what = first_edit(first.passages, tags=True) if first.outcome == "changed" else first.title
        name = "" if what == first.id else f"{shorten(first.id, 40)}: "
        return shorten(f"Products: {tally}. {name}{what}")


def compare(
    old: Document, new: Document, rules: Rules = NO_RULES, known: Sequence[Part] = ()
) -> Difference:
    """Raises DocumentError if either cannot be read, is past a limit, or defeats a pattern.

    `known` are the parts of a mapping. If they find any product, the matcher need not run.
    """
    versions = read_inputs(old, new)
    feeds = [version for version in versions if version.form == "xml"]
    parts = known if known and feeds else record_kinds(feeds)
    (old_lines, old_items), (new_lines, new_items) = (_words(v, rules, parts) for v in versions)
    if known and feeds and not (old_items or new_items):
        return compare(old, new, rules)
    passages = align(old_lines, new_lines)
    unchanged, products = [], []
    for before, after in pair_items(old_items, new_items):
        aligned = align(before.lines if before else (), after.lines if after else ())
        if (item := after or before) and any(passage.edits for passage in aligned):
            outcome: Outcome = "changed" if before and after else "added" if after else "removed"
            products.append(ProductChange(outcome, item.id, item.title, aligned))
        else:
            unchanged += aligned
    products.sort(key=lambda product: OUTCOMES.index(product.outcome))
    counts = _count_words(chain(passages, unchanged, *(product.passages for product in products)))
    return Difference(counts, passages, bool(feeds), products if parts else None)


def _words(version: DiffInput, rules: Rules, parts: Sequence[Part]) -> tuple[Lines, list[FeedItem]]:
    rule_filter = RuleFilter(rules, version.document)
    if version.form == "html":
        return html_lines(read_page(version.document).tree, rule_filter), []
    if version.form == "xml":
        root = XmlReader(version.document).whole()
        return split_feed(root, XmlWords(root, rule_filter), parts)
    lines = (text_words(rule_filter.apply(line)) for line in version.text().splitlines())
    return list(filter(None, lines)), []


def _count_words(passages: Iterable[Passage]) -> Counts:
    """An edit replaces at a level if it has words of that level on both sides."""
    counts = Counts()
    words: dict[str, list[str]] = {kind: [] for kind in KINDS}
    same, deleted, changed, updated, appended = words.values()
    pending = 0
    for passage in passages:
        old = words_in(passage.old)
        new = words_in(passage.new) if passage.edits else ()
        done = 0
        for i1, i2, j1, j2 in passage.edits:
            same += old[done:i1]
            done = i2
            removed, added = old[i1:i2], new[j1:j2]
            if len(removed) == len(added) == 1 and removed[0][0] == added[0][0]:
                changed += removed
                updated += added
                continue
            both = {LEVEL_OF[word[0]] for word in removed} & {LEVEL_OF[word[0]] for word in added}
            for word in removed:
                (changed if LEVEL_OF[word[0]] in both else deleted).append(word)
            for word in added:
                (updated if LEVEL_OF[word[0]] in both else appended).append(word)
        same += old[done:]
        if (pending := pending + len(old) + len(new)) > _BATCH:
            counts, pending = counts + _flush(words), 0
    return counts + _flush(words)


def _flush(words: dict[str, list[str]]) -> Counts:
    numbers, sizes = dict.fromkeys(CELLS, 0), dict.fromkeys(CELLS, 0)
    for kind, found in words.items():
        cells = {mark: (LEVELS[level], kind) for mark, level in LEVEL_OF.items()}
        for word, times in Counter(found).items():
            numbers[cells[word[0]]] += times
            sizes[cells[word[0]]] += times * len(word_text(word).encode())
        found.clear()
    return Counts(tuple(Amount(numbers[cell], sizes[cell]) for cell in CELLS))
