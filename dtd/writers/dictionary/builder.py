"""Makes a data dictionary from a structure tree."""

from collections.abc import Iterator
from dataclasses import replace

from dtd import names
from dtd.inference.chain_links import Chains
from dtd.inference.models.content_model import chain_model, child_cycles, content_model
from dtd.inference.models.nodes import Node, notation, references, renamed
from dtd.inference.stats import ElementStats, Place, Values, combined
from dtd.inference.structure import StructureTree, places_of
from dtd.names import EDGE
from dtd.writers.dictionary.labels import Anchors, label
from dtd.writers.dictionary.model import Dictionary, Entry, Field, Fill, Link, Name, ValueSummary
from dtd.writers.dictionary.outline import Outline, with_one_prefix
from dtd.writers.dictionary.relations import Relations
from dtd.writers.dictionary.values import lacks_statistics, summarise

_PATH_LENGTH = 4
_MAX_SEARCHED_CYCLE = 6
_MAX_SEARCHED_SAMPLE = 100
"""The names of the children, times their distinct sequences."""


def build_dictionary(tree: StructureTree, *, samples: bool) -> Dictionary:
    """Without `samples`, the result holds no value of any document."""
    return _Builder(with_one_prefix(tree), samples).build()


class _Builder:
    def __init__(self, tree: StructureTree, samples: bool) -> None:
        self._samples = samples
        self._tree = tree
        self._outline = Outline(places_of(tree))
        self._relations = Relations()
        self._anchors = Anchors()
        self._entries: dict[str, Entry] = {}
        self._index: dict[str, Name] = {}
        self._rows: dict[Place, Field] = {}
        for name, parent in self._outline.home.items():
            self._entries[name] = self._new_entry(name, parent)

    def build(self) -> Dictionary:
        outline = self._outline
        ordered = []
        waiting = list(reversed(outline.children[EDGE]))
        while waiting:
            name = waiting.pop()
            ordered.append(self._entries[name])
            children = self._fill_entry(name)
            waiting += (child for child in reversed(children) if outline.home.get(child) == name)
        self._make_index()
        record = outline.record()
        attributes = {
            (name, key) for (_, name), stats in outline.places.items() for key in _attributes(stats)
        }
        return Dictionary(
            entries=ordered,
            index=sorted(self._index.values(), key=lambda name: name.link.label.casefold()),
            attribute_count=len(attributes),
            record=self._record(record) if record else None,
            keys=self._relations.mark_keys(self._tree),
            references=self._relations.mark_references(self._tree),
            namespaces=_namespaces({*self._index, *(key for _, key in attributes)}),
            has_samples=self._samples,
            has_statistics=not any(
                lacks_statistics(values)
                for stats in outline.places.values()
                for values in (stats.text, *_attributes(stats).values())
            ),
        )

    def _new_entry(self, name: str, home: str) -> Entry:
        places = self._outline.groups[name]
        above = self._entries.get(home)
        is_shared = len(places.keys() - {name}) > 1
        return Entry(
            link=Link(label(name), self._anchors.new("e", name)),
            count=sum(stats.count for stats in places.values()),
            namespace=names.namespace(name)
            if names.namespace(name) != names.namespace(home)
            else "",
            path=[*above.path, above.link][-_PATH_LENGTH:] if above and not is_shared else [],
            depth=above.depth + 1 if above else 0,
            documents=places[EDGE].count if EDGE in places else 0,
        )

    def _fill_entry(self, name: str) -> list[str]:
        """Returns the names of its children, in their usual order."""
        entry, places = self._entries[name], self._outline.groups[name]
        entry.parents = [
            (self._entries[up].link, stats.count) for up, stats in places.items() if up
        ]
        own = [row for parent in places for row in self._own_fields(parent, name)]
        rank = {text: n for n, text in enumerate(dict.fromkeys(row.link.label for row in own))}
        entry.fields = sorted(own, key=lambda row: (row.kind == "text", rank[row.link.label]))
        whole = combined(ElementStats(chains=stats.chains) for stats in places.values())
        model = _content_model(whole.chains)
        children = list(dict.fromkeys(references(model)))
        by_parent: dict[str, list[tuple[str, int]]] = {child: [] for child in children}
        for parent, stats in places.items():
            for child, present in stats.chains.holders.items():
                by_parent[child].append((parent, present))
        entry.fields += (self._child_field(name, child, by_parent[child]) for child in children)
        if len(children) > 1:
            entry.content_model = _content_text(model, any(s.with_text for s in places.values()))
        return children

    def _own_fields(self, parent: str, name: str) -> Iterator[Field]:
        """The attributes and text of a group under one of its parents."""
        stats = self._outline.places[parent, name]
        under = self._parent_link(parent, name) if len(self._outline.groups[name]) > 1 else None
        for row in self._attribute_fields(parent, name):
            row.under = under
            yield row
        if stats.with_text:
            link = Link("text", self._anchors.new("t", parent, name))
            fill = Fill(stats.count, stats.with_text, stats.with_text)
            row = Field("text", link, fill, _text_values(stats, self._samples), under)
            self._relations.add(row, (parent, name))
            yield row

    def _attribute_fields(self, parent: str, name: str) -> Iterator[Field]:
        stats = self._outline.places[parent, name]
        for key, values in _attributes(stats).items():
            link = Link(f"@{label(key)}", self._anchors.new("a", parent, name, key))
            fill = Fill(stats.count, values.count, values.count, values.empty)
            row = Field("attribute", link, fill, summarise(values, self._samples))
            self._relations.add(row, (parent, name), key)
            yield row

    def _child_field(self, parent: str, name: str, holders: list[tuple[str, int]]) -> Field:
        """`holders` gives, for each grandparent, how many of its `parent` elements have `name`."""
        outline = self._outline
        stats, is_group = outline.places[parent, name], outline.is_group(parent, name)
        # An element that only ever has attributes is not meant to have content.
        has_data = any(names.namespace(key) != names.XSI for key in _attributes(stats))
        is_marker = has_data and (is_group or not stats.with_text)
        parents = self._entries[parent].count
        present = min(sum(count for _, count in holders), parents)
        fill = Fill(
            parents, present, stats.count, 0 if is_marker else stats.text.empty, stats.nilled
        )
        row = Field("element", Link(label(name), self._anchors.new("f", parent, name)), fill)
        self._rows[parent, name] = row
        if len(outline.groups[parent]) > 1 and fill.absent:
            for above, count in holders:
                part = Fill(outline.places[above, parent].count, count, count)
                row.fill_by_parent.append((self._parent_link(above, parent), part))
        if is_group:
            row.entry = self._entries[name]
            row.is_home = outline.home[name] == parent
            row.is_recursive = outline.is_recursive(parent, name)
        else:
            row.values = None if is_marker else summarise(stats.text, self._samples)
            row.attributes = list(self._attribute_fields(parent, name))
            self._relations.add(row, (parent, name))
        return row

    def _parent_link(self, parent: str, name: str) -> Link:
        if parent == EDGE:
            return Link("the document", self._entries[name].link.anchor)
        return self._entries[parent].link

    def _record(self, place: Place) -> tuple[Link, int]:
        """A record's count includes those that are nested in others."""
        places, name = self._outline.places, place[1]
        row = self._entries[name] if self._outline.is_group(*place) else self._rows[place]
        return row.link, sum(places[each].count for each in {place, (name, name)} if each in places)

    def _make_index(self) -> None:
        for parent, name in self._outline.places:
            if name not in self._index:
                self._index[name] = Name(Link(label(name), self._anchors.new("i", name)))
            row = self._rows.get((parent, name)) or self._entries[name]
            self._index[name].parents.append(
                Link(self._parent_link(parent, name).label, row.link.anchor)
            )
        for (_, name), row in self._rows.items():
            if self._index[name].is_shared:
                row.namesakes = self._index[name]


def _attributes(stats: ElementStats) -> dict[str, Values]:
    """The attributes that hold data, the commonest first."""
    ranked = sorted(stats.attributes.items(), key=lambda item: (-item[1].count, item[0]))
    return {key: values for key, values in ranked if not names.is_declaration(key)}


def _text_values(stats: ElementStats, samples: bool) -> ValueSummary:
    """Text that stands among child elements is counted, but its values are not kept."""
    alone = stats.text.count - stats.text.empty
    if not alone:
        return ValueSummary("mixed")
    values = summarise(stats.text, samples)
    if alone == stats.with_text:
        return values
    scope = f"of the {alone:,} with no child element"
    return replace(values, type="mixed", facts=(*values.facts, scope))


def _content_model(chains: Chains) -> Node:
    """Where many children come in many orders, the search is slow and its result unreadable."""
    cycles = child_cycles(chains)
    is_varied = len(chains.holders) * len(chains.words) > _MAX_SEARCHED_SAMPLE
    if is_varied or any(len(cycle) > _MAX_SEARCHED_CYCLE for cycle in cycles):
        return chain_model(cycles, chains.links)
    return content_model(chains)


def _content_text(model: Node, has_text: bool) -> str:
    text = notation(renamed(model, label))
    return f"{text}, with text" if has_text else text


def _namespaces(used: set[str]) -> list[tuple[str, str]]:
    pairs = {(names.prefix_of(name), names.namespace(name)) for name in used}
    return sorted((prefix, uri) for prefix, uri in pairs if uri and uri != names.XML)
