"""Finds the elements that may be product records, and judges each."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import log10

from dtd import names
from dtd.reading.parsing import Element
from dtd.tree.structure import StructureTree, places_of
from mapper.products.matching.assigning import Assignment, assign
from mapper.products.matching.columns import columns_of, find_lists, nested, repeats
from mapper.products.matching.scoring import Match, score_columns
from mapper.products.matching.vocabulary import means, means_only
from mapper.products.records import Outer, local_name, records_in
from mapper.products.rows import rows_of

_WEIGHTS = {"title": 3.0, "price": 3.0, "id": 1.0, "url": 1.0, "image": 1.0, "description": 1.0}
_OTHER_WEIGHT = 0.5
_MOST_RECORDS = 400
_MOST_CANDIDATES = 60
_NOT_PRODUCTS = "shipping brand category image seller order related param price currency tax other"
_NOT_VARIANTS = "shipping related seller order other price sale tax discount image category brand"
_WRAPPING = "wrapper list id value main selling type group ?"


@dataclass(eq=False)
class Candidate:
    """One kind of element, read as if it were the product record."""

    pattern: str
    records: list[Element]
    outers: list[Outer]
    count: int
    variants: str | None = None

    @property
    def name(self) -> str:
        """The element's name, or its parent's if each has a name of its own."""
        steps = self.pattern.split("/")
        return steps[-1] if steps[-1] != "*" else steps[-2]

    @cached_property
    def inside(self) -> dict[str, list[Element]]:
        """The elements inside the records, by path."""
        return nested(self.records)

    @cached_property
    def lists(self) -> dict[str, str]:
        """Its name/value lists and coded lists."""
        return find_lists(self.inside, self.variants)

    @cached_property
    def assignment(self) -> Assignment:
        """Its columns' fields."""
        rows = [
            row for record in self.records for row in rows_of(record, self.variants, self.lists)
        ]
        columns = columns_of(rows[: 3 * _MOST_RECORDS], self.variants)
        matches = [m for m in score_columns(columns, self.name) if not self._is_anothers(m)]
        return assign(matches, columns, product_named=self.product_named)

    @property
    def product_named(self) -> bool:
        """Whether the element's own name says that it is a product."""
        return means_only(self.name, "product", "item wrapper list seller selling ?")

    @property
    def ancestors(self) -> list[str]:
        """The names above the first record, nearest first."""
        return [local_name(element.tag) for element in self.records[0].iterancestors()]

    @property
    def sells(self) -> bool:
        """Whether these are products, and not news, categories, order lines or fees."""
        found = self.assignment
        if not found.score("title") or self._is_something_else():
            return False
        signs = sum(map(found.named, ("gtin", "brand", "stock", "availability", "mpn")))
        if found.named("price"):
            return True
        if found.score("price"):
            return (
                self.product_named or signs > 0 or bool(found.score("gtin") or found.score("image"))
            )
        facts = sum(found.score(f) > 0.5 for f in ("id", "description", "image", "url", "category"))
        has_sku = any("sku" in match.name.head for match in found.chosen.get("id", ()))
        signs += has_sku and means(self.name, "item", "product")
        if self.product_named:
            return facts + signs >= 1 and found.named("title")
        return signs >= 2 or (means(self.name, "item") and signs >= 1)

    @property
    def prices_only(self) -> bool:
        """Whether these are offers that have an id and a price, and their details elsewhere."""
        found = self.assignment
        return found.named("price") and found.named("id") and not self._in_an_order()

    @cached_property
    def score(self) -> float:
        """How much of a product its fields make up."""
        found = self.assignment
        total = sum(_WEIGHTS.get(f, _OTHER_WEIGHT) * min(found.score(f), 1) for f in found.chosen)
        total += 1.0 if self.product_named else 0.5 if means(self.name, "item") else 0
        return total + 0.6 * min(log10(self.count), 2)

    def with_variants(self) -> "Candidate":
        """The same records, split by the nested elements that carry prices of their own."""
        for path, elements in sorted(self.inside.items(), key=lambda item: -item[0].count("/")):
            if path.count("/") < 4 and self._may_be_variants(path, elements):
                split = Candidate(self.pattern, self.records, self.outers, self.count, path)
                if any(m.column.in_variant for m in split.assignment.chosen.get("price", ())):
                    return split
        return self

    def _may_be_variants(self, path: str, elements: list[Element]) -> bool:
        steps = path.split("/")
        if any(
            means_only(step, _NOT_VARIANTS, f"{_WRAPPING} product item option") for step in steps
        ):
            return False
        leaves = {
            local_name(k)
            for e in elements[:50]
            for k in (*e.keys(), *(c.tag for c in e.iterchildren("*")))
        }
        named = any(means(step, "variant", "option", "sku") for step in steps)
        if not any(means(leaf, "price") for leaf in leaves):
            return False
        if any(means_only(step, "param", _WRAPPING) for step in steps) and not named:
            return False
        identified = any(means(leaf, "id", "sku", "code", "gtin", "option") for leaf in leaves)
        titled = any(means_only(leaf, "name", "product item long") for leaf in leaves)
        if not (named or (identified and repeats(elements))):
            return False
        if not identified:  # An option with only a name and a price is a surcharge.
            return means(steps[-1], "variant") or not self.assignment.score("price")
        grouping = means_only(self.name, "category seller group brand", _WRAPPING)
        own_product = titled and not means(self.name, "product", "item", "model", "parent")
        return (
            not grouping
            and (named or not own_product)
            and not (titled and means_only(steps[-1], "product") and not named)
        )

    def _is_anothers(self, match: Match) -> bool:
        """Whether a column belongs to a list of other records inside this one."""
        if match.field not in ("title", "id", "price", "url", "description", "gtin"):
            return False
        column = match.column
        if column.in_variant:
            return False
        inner = (n for n in column.names[:-1] if means_only(n, "product item", "wrapper list"))
        return column.multiple > 0.3 and (
            not match.named
            or any(inner)
            or (
                match.field != "price"
                and column.container != ""
                and match.field != "description"
                and match.field != "title"
            )
            or self._lists_records(column.container)
        )

    def _lists_records(self, container: str) -> bool:
        elements = self.inside.get(container.rstrip("/"), [])
        return (
            bool(elements)
            and repeats(elements)
            and len(elements[0]) + len(elements[0].attrib) > 1
            and not means(container, "price", "description", "name", "language", "text")
        )

    def _is_something_else(self) -> bool:
        wrong_name = means_only(self.name, _NOT_PRODUCTS, f"{_WRAPPING} option group")
        holders = [
            a for a in self.ancestors[:1] if means_only(a, "shipping related", "option list")
        ]
        priced_list = means_only(self.name, "price", "list wrapper") and self.assignment.named(
            "title"
        )
        return (wrong_name and not priced_list) or bool(holders) or self._in_an_order()

    def _in_an_order(self) -> bool:
        around = [self.name, *self.ancestors]
        return any(
            means_only(name, "order", f"{_WRAPPING} purchase sale item")
            for name in around[:-1] or around
        ) or means_only(around[-1], "order", "wrapper list purchase sale")


def candidates(tree: StructureTree, roots: list[Element]) -> Iterator[Candidate]:
    """A candidate for each place in the tree whose elements hold two values or more."""
    counts: Counter[str] = Counter()
    families: defaultdict[str, list[frozenset[str]]] = defaultdict(list)
    for (parent, name), evidence in places_of(tree).items():
        attributes = [key for key in evidence.attributes if not names.is_declaration(key)]
        if len(evidence.chains.holders) + len(attributes) >= 2:
            above = f"//{names.local(parent)}" if parent else ""
            counts[f"{above}/{names.local(name)}"] += evidence.count
            families[above].append(frozenset([*evidence.chains.holders, *attributes]))
    for above, kinds in families.items():
        # Siblings named <item_0>, <item_1>, or <book>, <dvd>, that all hold much the same.
        shared = frozenset.intersection(*kinds)
        if above and len(kinds) > 1 and len(shared) >= max(2, 0.4 * max(map(len, kinds))):
            members = [pattern for pattern in counts if pattern.rpartition("/")[0] == above]
            counts[f"{above}/*"] = sum(counts[pattern] for pattern in members)
            for pattern in members if len(members) > 5 else ():
                del counts[pattern]
    ranked = sorted(
        counts, key=lambda p: (not means(p.rpartition("/")[2], "product", "item"), -counts[p], p)
    )
    for pattern in ranked[:_MOST_CANDIDATES]:
        found = [
            r
            for root in roots
            for r in records_in(root, [pattern])
            if len(r.element) or r.element.keys()
        ]
        found = found[:: len(found) // _MOST_RECORDS + 1]
        if found:
            yield Candidate(
                pattern, [r.element for r in found], [r.outer for r in found], counts[pattern]
            )
