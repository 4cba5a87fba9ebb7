"""Fields that stand outside the record: on its ancestors, in a header, or behind an id."""

from collections.abc import Iterator

from dtd.reading.parsing import Element
from mapper.products.lookups import tables_from
from mapper.products.mapping import Lookup, Rule
from mapper.products.matching.candidates import Candidate
from mapper.products.matching.columns import Column
from mapper.products.matching.naming import name_fit
from mapper.products.matching.signals import is_prose
from mapper.products.matching.vocabulary import means, means_only
from mapper.products.records import Outer, local_name, records_in
from mapper.products.values.money import currency_code

_GROUPS = {"category": "category group", "brand": "brand"}
_BESIDE_A_KEY = "id code number wrapper main product value list"


def outer_rule(field: str, candidate: Candidate) -> Rule | None:
    """A currency that the document states once, or a category or brand that encloses records."""
    for path, names, text in _around(candidate.outers[0]):
        if field == "currency":
            fits = (
                name_fit(field, names[-2:]).score > 0.4 or name_fit(field, names[-1:]).score > 0.8
            )
            fits = fits and bool(currency_code(text)) and not _is_listed(candidate, path)
        else:
            grouping = len(names) > 1 and means_only(names[-2], _GROUPS[field], "product sub")
            fits = grouping and means_only(names[-1], "name", _GROUPS[field]) and is_prose(text)
            fits = fits and path.replace("../", "").count("/") == 0
        if fits:
            return Rule(
                path, confidence=0.8, reason="it is stated outside the records, for all of them"
            )
    return None


def lookup_rule(
    field: str, candidate: Candidate, roots: list[Element]
) -> tuple[Rule, Lookup] | None:
    """A column of ids, and the table elsewhere in the documents that gives their names."""
    concepts = _GROUPS[field]
    for column in candidate.assignment.columns:
        if means_only(" ".join(column.names[-2:]), concepts, f"{_BESIDE_A_KEY} {concepts}"):
            for lookup in _tables(concepts, candidate, roots):
                if (share := _resolved(column, lookup, roots)) > 0:
                    reason = f"{share:.0%} of its sampled values are ids in {lookup.record}"
                    return Rule(column.path, lookup=field, confidence=0.9, reason=reason), lookup
    return None


def _around(outer: Outer) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """Each value outside a record, nearest first: its path, its names and its text."""
    node: Outer | None = outer
    came_from, up = None, "../"
    while node and node.parent:
        level = [
            (up, (node.name,), child) for child in node.children.values() if child is not came_from
        ]
        for path, names, child in level:
            if child.text:
                yield path + child.name, (*names, child.name), child.text
            below = child.children.values()
            level += [(f"{path}{child.name}/", (*names, child.name), inner) for inner in below]
        came_from, node, up = node, node.parent, up + "../"


def _is_listed(candidate: Candidate, path: str) -> bool:
    """Whether the document has several at that path, as in a table of exchange rates."""
    steps = (
        s if s == ".." else f"{'@' * (s[0] == '@')}*[local-name()='{s.lstrip('@')}']"
        for s in path.split("/")
    )
    found = candidate.records[0].xpath("/".join(steps))
    return isinstance(found, list) and len(found) > 1


def _tables(concepts: str, candidate: Candidate, roots: list[Element]) -> Iterator[Lookup]:
    seen = set()
    for entry in _outside(roots, candidate.name):
        name, parent = local_name(entry.tag), entry.getparent()
        above = local_name(parent.tag) if parent is not None else ""
        if (above, name) in seen or not above:
            continue
        seen.add((above, name))
        if not any(means_only(n, concepts, "wrapper list product path") for n in (name, above)):
            continue
        alike = [e for e in entry.getroottree().iter(entry.tag)][:200]
        leaves = dict.fromkeys(
            leaf
            for e in alike
            for leaf in (
                *(f"@{local_name(k)}" for k in e.keys()),
                *(local_name(c.tag) for c in e.iterchildren("*")),
            )
        )
        key = next((leaf for leaf in leaves if means_only(leaf, "id code", concepts)), None)
        named = (leaf for leaf in leaves if means_only(leaf, "name", f"{concepts} long"))
        value = "." if (entry.text or "").strip() else next(named, None)
        if key and value:
            up = next((leaf for leaf in leaves if means(leaf, "parent")), None)
            if next(entry.getparent().iterfind(f"{entry.tag}//{entry.tag}"), None) is not None:  # type: ignore[union-attr]
                yield Lookup(
                    f"//{above}/{name}",
                    key,
                    value,
                    f"ancestor::{name}[1]/{key}",
                    f"descendant-or-self::{name}[{key}]",
                )
            else:
                yield Lookup(f"//{above}/{name}", key, value, up)


def _outside(roots: list[Element], record: str) -> Iterator[Element]:
    queue = list(roots)
    for element in queue:
        yield element
        queue += [child for child in element.iterchildren("*") if local_name(child.tag) != record]


def _resolved(column: Column, lookup: Lookup, roots: list[Element]) -> float:
    records = (record for root in roots for record in records_in(root, [lookup.record]))
    entries = tables_from(records, [lookup.record], {"": lookup}).get("", {})
    return column.share(entries.__contains__)
