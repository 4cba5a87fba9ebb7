"""A small copy of the documents, with enough of every kind of element to judge it by."""

from collections import Counter
from collections.abc import Iterable

from dtd import names
from dtd.reading.documents import Document
from dtd.reading.parsing import Element, Reading
from dtd.tree.structure import StructureTree, places_of

_OF_EACH = 150
"""This many of each repeated element from the start, and as many again from all through."""

_OF_EACH_SMALL = 2000
"""Small ones are the rows of look-up tables, which are needed more nearly whole."""

_OF_EACH_NAME = 5
_MOST_ELEMENTS = 120_000
_MOST_DOCUMENTS = 300


def sample_documents(tree: StructureTree, documents: Iterable[Document]) -> list[Element]:
    """Root elements, thinned out. The tree says which rare elements must not be missed."""
    sampler = _Sampler(tree)
    roots: list[Element] = []
    for document in documents:
        if len(roots) >= _MOST_DOCUMENTS and not sampler.wanted:
            break
        wanted = sampler.wanted.total()
        root = sampler.thinned(Reading(document))
        if len(roots) < _MOST_DOCUMENTS or sampler.wanted.total() < wanted:
            roots.append(root)
    return roots


class _Sampler:
    def __init__(self, tree: StructureTree) -> None:
        self._totals: Counter[str] = Counter()
        for (_, name), evidence in places_of(tree).items():
            self._totals[names.local(name)] += evidence.count
        filled: Counter[str] = Counter()
        for (_, name), evidence in places_of(tree).items():
            filled[names.local(name)] += evidence.with_text
        self.wanted = +Counter({name: min(count, _OF_EACH_NAME) for name, count in filled.items()})
        """How many more elements with text are wanted, by name."""
        self._seen: Counter[str] = Counter()
        self._elements = 0

    def thinned(self, reading: Reading) -> Element:
        judged: dict[Element, int] = {}
        for root in reading:
            self._thin(root, judged, whole=reading.done)
        return root

    def _thin(self, element: Element, judged: dict[Element, int], *, whole: bool) -> None:
        """Drop unwanted children. `judged` says how many of an open element's have been kept."""
        kept = judged.pop(element, 0)
        children = element[kept:]
        for child in children:
            is_open = not whole and child is children[-1]
            if is_open or child in judged:
                self._thin(child, judged, whole=not is_open)
                kept += not is_open
            elif isinstance(child.tag, str) and self._keeps(child, child.tag):
                kept += 1
            else:
                element.remove(child)
        if not whole:
            judged[element] = kept

    def _keeps(self, element: Element, tag: str) -> bool:
        name = names.local(tag)
        self._seen[name] += 1
        seen = self._seen[name]
        first = _OF_EACH_SMALL if len(element) <= 3 else _OF_EACH
        due = seen <= first or seen % max(self._totals[name] // _OF_EACH, 1) == 0
        due = due and (self._elements < _MOST_ELEMENTS or seen <= _OF_EACH_NAME)
        rare = []
        if self.wanted:
            found = element.iter(*(f"{{*}}{wanted}" for wanted in self.wanted))
            rare = [names.local(str(node.tag)) for node in found if (node.text or "").strip()]
            self.wanted -= Counter(rare)
        if due or rare:
            self._elements += sum(1 for _ in element.iter())
        return due or bool(rare)
