"""Suggests a mapping from a structure tree and its documents: the matcher's entry point."""

from collections.abc import Iterable
from dataclasses import replace

from dtd.inference.structure import StructureTree, roots_of
from dtd.reading.documents import Document
from dtd.reading.parser import Element
from mapper.matching.candidates import Candidate, find_candidates, with_variants
from mapper.matching.product_detection import are_products, keep_product_types
from mapper.matching.profiles import matching_profile, overlay_profile, pages_part, record_names
from mapper.matching.references import are_nested, find_join
from mapper.matching.row_families import with_family
from mapper.matching.rule_builder import build_part
from mapper.matching.sampler import sample_documents
from mapper.products.mapping import Lookup, Mapping

_MIN_SIMILARITY = 0.6
_PAGE_RECORDS = "page-products"


def suggest_mapping(
    tree: StructureTree, documents: Iterable[Document], *, profiles: bool = True
) -> Mapping:
    """Return the mapping that fits best. It has no parts if the documents hold no products."""
    root_names = set(roots_of(tree))
    if _PAGE_RECORDS not in root_names:
        return _suggest_for_feeds(tree, documents, profiles=profiles)
    if len(root_names) == 1:
        return Mapping((pages_part(),))
    start = f"<{_PAGE_RECORDS}>".encode()
    feeds = (document for document in documents if start not in document.head(100))
    mapping = _suggest_for_feeds(tree, feeds, profiles=profiles)
    return replace(mapping, parts=(*mapping.parts, pages_part()))


def _suggest_for_feeds(
    tree: StructureTree, documents: Iterable[Document], *, profiles: bool
) -> Mapping:
    profile, fitted = (profiles and matching_profile(tree)) or (None, Mapping())
    if profile and profile.complete:
        return fitted
    roots = sample_documents(tree, documents)
    candidates = _without_envelopes(list(find_candidates(tree, roots)), fitted, len(roots))
    found = [with_variants(keep_product_types(each)) for each in candidates]
    products = sorted(filter(are_products, found), key=lambda candidate: -candidate.score)
    lookups: dict[str, Lookup] = {}
    if join := find_join(products, found):
        offers = build_part(join.offers, roots, lookups)
        parts = [
            replace(offers, fields=offers.fields | {"details_id": (join.reference,)}),
            replace(build_part(join.details, roots, lookups), details=True),
        ]
    else:
        parts = [build_part(with_family(c), roots, lookups) for c in _choose_candidates(products)]
    mapping = Mapping(tuple(parts), lookups)
    return overlay_profile(mapping, profile, fitted) if profile else mapping


def _without_envelopes(found: list[Candidate], fitted: Mapping, documents: int) -> list[Candidate]:
    """Leave out `rss` and the like, around a standard's products. They cost most to judge."""
    names = {name for part in fitted.parts for name in record_names(part)}
    records = [each for each in found if each.name in names and are_products(each)]
    around = {outer for each in records for outer in each.elements[0].iterancestors()}
    return [
        each
        for each in found
        if each in records or each.count > documents or not around.issuperset(each.elements)
    ]


def _choose_candidates(products: list[Candidate]) -> list[Candidate]:
    """The best kind of record, others like it, and the best of each other kind of document."""
    chosen: list[Candidate] = []
    covered: set[Element] = set()
    for candidate in products:
        roots = {element.getroottree().getroot() for element in candidate.elements}
        if roots.isdisjoint(covered) or _is_similar_list(candidate, chosen):
            chosen.append(candidate)
            covered |= roots
    return chosen


def _is_another_sheet(candidate: Candidate, chosen: list[Candidate]) -> bool:
    """Whether rows with other columns are more products, and not a report on the same ones."""
    assignment = candidate.assignment
    if not (assignment.named("title") and assignment.score("price") > _MIN_SIMILARITY):
        return False
    titles = {text for each in chosen for text in each.assignment.chosen["title"][0].column.values}
    is_as_full = assignment.named("id") or not chosen[0].assignment.named("id")
    return is_as_full and not assignment.chosen["title"][0].column.share(titles.__contains__)


def _is_similar_list(candidate: Candidate, chosen: list[Candidate]) -> bool:
    if any(are_nested(candidate, other) for other in chosen):
        return False
    if candidate.is_table_row and _is_another_sheet(candidate, chosen):
        return True
    own, best_paths = ({c.path for c in each.assignment.columns} for each in (candidate, chosen[0]))
    is_similar = len(own & best_paths) >= _MIN_SIMILARITY * len(own | best_paths)
    shared = {f for f, m in candidate.assignment.chosen.items() if m[0].column.path in best_paths}
    titled = candidate.assignment.named("title") and {"title", "price"} <= shared
    return (is_similar or titled) and candidate.assignment.named("price")
