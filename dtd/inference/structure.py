"""The structure tree and its reference-node table."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from dtd import names
from dtd.inference import tree_file
from dtd.inference.builder import build
from dtd.inference.models.content_model import content_model
from dtd.inference.models.nodes import Node, references
from dtd.inference.stats import ElementStats, Place, combined
from dtd.names import EDGE
from dtd.reading.archives import unpack
from dtd.reading.documents import Document, Source, documents_in
from dtd.reading.parser import Progress, XmlReader
from dtd.reading.repairs import Repair


class Original:
    """The one node at which an element's content is defined. Every other use refers to it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.places: dict[Place, ElementStats] = {}
        """The statistics under each parent, which an XSD can tell apart and a DTD cannot."""

    def add(self, place: Place, stats: ElementStats) -> None:
        if place not in self.places:
            self.places[place] = ElementStats()
        self.places[place].merge(stats)
        vars(self).pop("stats", None)
        vars(self).pop("content", None)

    @cached_property
    def stats(self) -> ElementStats:
        """The statistics under all parents, with names as documents write them."""
        return combined((self.places[place] for place in sorted(self.places)), names.written)

    @cached_property
    def content(self) -> Node:
        """The temporary nodes that group this element's children."""
        return content_model(self.stats.chains)


class StructureTree:
    """The structure of a collection of XML documents.

    The result does not depend on the order of the documents, nor on how they were shared
    between trees that were then merged.
    """

    def __init__(self) -> None:
        self.originals: dict[str, Original] = {}
        """The reference-node table, by name as written."""

    def learn(self, source: Source, *, profile: bool = False) -> list[Repair]:
        """Learn from a file, a folder or a document's bytes, plain or compressed.

        Returns the repairs that were needed. Raises DocumentError if any document is refused,
        and then the tree is as it was. With `profile`, value statistics are collected too.
        """
        scratch, repairs = StructureTree(), []
        for packed in documents_in(source):
            for document in unpack(packed):
                repairs += learn_document(scratch, document, profile=profile)
        self.merge(scratch)
        return repairs

    def merge(self, other: "StructureTree") -> None:
        add_places(self, places_of(other))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tree to a file. A crash leaves the old file or the new one, whole."""
        tree_file.write_atomically(Path(path), self.dumps())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "StructureTree":
        """Read a saved tree, which can go on learning. Raises DocumentError if it is not one."""
        return cls.loads(b"".join(Document.from_file(Path(path)).chunks()), str(path))

    def dumps(self) -> bytes:
        """The saved form. Equal trees give equal bytes."""
        return tree_file.encode(places_of(self))

    @classmethod
    def loads(cls, data: bytes, source: str = "saved tree") -> "StructureTree":
        tree = cls()
        add_places(tree, tree_file.decode(data, source))
        return tree


def learn_document(
    tree: StructureTree,
    document: Document,
    progress: Progress | None = None,
    *,
    dtd_only: bool = False,
    profile: bool = False,
) -> list[Repair]:
    """Learn one plain document. If it is refused, the tree is as it was.

    `dtd_only` is faster, and gives the same DTD, but keeps no types and few sample values.
    `profile` overrules it, and collects value statistics.
    """

    def free_text(place: Place, attribute: str) -> bool:
        original = tree.originals.get(names.written(place[1]))
        stats = original.places.get(place) if original else None
        values = stats.attributes.get(attribute) if stats else None
        return values is not None and not values.complete

    reader = XmlReader(document, keep_blanks=False, progress=progress)
    add_places(
        tree, build(reader, free_text if dtd_only and not profile else None, profile=profile)
    )
    return reader.repairs


def add_places(tree: StructureTree, places: Mapping[Place, ElementStats]) -> None:
    for place, stats in places.items():
        name = names.written(place[1])
        if name not in tree.originals:
            tree.originals[name] = Original(name)
        tree.originals[name].add(place, stats)


def places_of(tree: StructureTree) -> dict[Place, ElementStats]:
    pairs = (pair for original in tree.originals.values() for pair in original.places.items())
    return dict(sorted(pairs, key=lambda pair: pair[0]))


def has_profiles(tree: StructureTree) -> bool:
    """Whether every value of the tree was learned with statistics."""
    fields = (values for stats in places_of(tree).values() for values in stats.fields)
    return all(values.profiler or values.count == values.empty for values in fields)


def without_profiles(tree: StructureTree) -> StructureTree:
    """A copy, with no value statistics."""
    copy = StructureTree()
    for place, stats in places_of(tree).items():
        text = replace(stats.text, profiler=None)
        attributes = {name: replace(one, profiler=None) for name, one in stats.attributes.items()}
        add_places(copy, {place: replace(stats, text=text, attributes=attributes)})
    return copy


def roots_of(tree: StructureTree) -> list[str]:
    counts = {
        name: sum(found.count for (parent, _), found in original.places.items() if parent == EDGE)
        for name, original in tree.originals.items()
    }
    return sorted(filter(counts.get, counts), key=lambda name: (-counts[name], name))


def level_by_level(tree: StructureTree) -> Iterator[tuple[str, Original]]:
    """Walk the tree from its roots. Yields each original once, with its first parent."""
    queue = [(EDGE, name) for name in roots_of(tree)]
    seen = {name for _, name in queue}
    for parent, name in queue:
        original = tree.originals[name]
        yield parent, original
        for child in references(original.content):
            if child not in seen:
                seen.add(child)
                queue.append((name, child))
