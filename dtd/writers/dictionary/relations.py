"""Marks the likely keys and references among a dictionary's fields."""

from collections import defaultdict

from dtd import names
from dtd.inference import keys
from dtd.inference.stats import Place
from dtd.inference.structure import StructureTree
from dtd.writers.dictionary.labels import label
from dtd.writers.dictionary.model import Field, Link, Reference


class Relations:
    """Finds the rows that show a field of `dtd.inference.keys`: one for each parent."""

    def __init__(self) -> None:
        self._rows: defaultdict[keys.Field, list[Field]] = defaultdict(list)

    def add(self, row: Field, place: Place, attribute: str = "") -> None:
        parent, element, key = map(names.written, (*place, attribute))
        for field in {keys.Field(element, key), keys.Field(element, key, parent)}:
            self._rows[field].append(row)

    def mark_keys(self, tree: StructureTree) -> list[Link]:
        found = [key for key in keys.find_keys(tree) if key.field in self._rows]
        for key in found:
            for row in self._rows[key.field]:
                row.key = "likely key in a document" if key.per_document else "likely key"
        return [self._link(key.field, " (in a document)" * key.per_document) for key in found]

    def mark_references(self, tree: StructureTree) -> list[Reference]:
        references = []
        for found in keys.find_references(tree):
            if found.field in self._rows and found.key.field in self._rows:
                references.append(Reference(self._link(found.field), self._link(found.key.field)))
                for row in self._rows[found.field]:
                    row.reference = references[-1].target
        return references

    def _link(self, field: keys.Field, note: str = "") -> Link:
        steps = [label(name) for name in (field.parent, field.element) if name]
        steps += [f"@{label(field.attribute)}"] if field.attribute else []
        commonest = max(self._rows[field], key=lambda row: row.fill.count)
        return Link("/".join(steps) + note, commonest.link.anchor)
