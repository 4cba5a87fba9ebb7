"""From a structure tree and its documents to a mapping."""

from collections.abc import Iterable
from dataclasses import replace

from dtd.reading.documents import Document
from dtd.reading.parsing import Element
from dtd.tree.structure import StructureTree
from mapper.products.mapping import FIELDS, Lookup, Mapping, Part, Rule
from mapper.products.matching.candidates import Candidate, candidates
from mapper.products.matching.profiles import Profile, matching_profile
from mapper.products.matching.sampling import sample_documents
from mapper.products.matching.scoring import score_columns
from mapper.products.matching.surroundings import lookup_rule, outer_rule
from mapper.products.matching.vocabulary import means_only
from mapper.products.values.money import parse_amount


def suggest_mapping(
    tree: StructureTree, documents: Iterable[Document], *, profiles: bool = True
) -> Mapping:
    """The mapping that best fits. It has no parts if the documents hold no products."""
    profile = matching_profile(tree) if profiles else None
    if profile and profile.complete:
        return profile.mapping
    roots = sample_documents(tree, documents)
    found = [candidate.with_variants() for candidate in candidates(tree, roots)]
    selling = sorted((c for c in found if c.sells), key=lambda candidate: -candidate.score)
    lookups: dict[str, Lookup] = {}
    chosen = _side_by_side(selling)
    parts = [_part(candidate, roots, lookups) for candidate in chosen]
    if joined := _joined(selling, found):
        offers, details, reference = joined
        own = _part(offers, roots, lookups)
        parts = [
            replace(own, fields=own.fields | {"details_id": (reference,)}),
            replace(_part(details, roots, lookups), details=True),
        ]
    mapping = Mapping(tuple(parts), lookups)
    return _overlaid(mapping, profile) if profile else mapping


def _side_by_side(selling: list[Candidate]) -> list[Candidate]:
    """The best kind of record, and the best of each other kind of document."""
    chosen: list[Candidate] = []
    covered: set[Element] = set()
    for candidate in selling:
        roots = {record.getroottree().getroot() for record in candidate.records}
        if roots.isdisjoint(covered) or _is_more_of_the_same(candidate, chosen):
            chosen.append(candidate)
            covered |= roots
    return chosen


def _is_more_of_the_same(candidate: Candidate, chosen: list[Candidate]) -> bool:
    """Whether these are like the chosen records, but in another list of the same document."""
    first = candidate.records[0]
    for other in chosen:
        theirs = set(other.records) | {
            a for record in other.records for a in record.iterancestors()
        }
        if first in theirs or not set(other.records).isdisjoint(first.iterancestors()):
            return False
    best = chosen[0]
    own, usual = ({column.path for column in c.assignment.columns} for c in (candidate, best))
    alike = len(own & usual) >= 0.6 * len(own | usual)
    return alike and candidate.assignment.named("price") and candidate.name != "*"


def _joined(
    selling: list[Candidate], found: list[Candidate]
) -> tuple[Candidate, Candidate, Rule] | None:
    """Products with no prices, and a list elsewhere that prices them by id."""
    for details in selling:
        if details.assignment.score("price") or "id" not in details.assignment.chosen:
            continue
        ids = set(details.assignment.chosen["id"][0].column.values)
        for offers in found:
            if offers is details or not offers.prices_only or not _is_apart(offers, details):
                continue
            keys = [
                column
                for column in offers.assignment.columns
                if means_only(column.names[-1], "id sku code number product item", "parent wrapper")
                and column.share(ids.__contains__) >= min(0.5, 0.5 * len(ids) / details.count)
            ]
            keys.sort(key=lambda column: not means_only(column.names[-1], "product", "id code"))
            if keys and (not offers.assignment.score("title") or details.product_named):
                reason = f"its values are the ids of {details.pattern}"
                return offers, details, Rule(keys[0].path, confidence=0.9, reason=reason)
    return None


def _is_apart(one: Candidate, other: Candidate) -> bool:
    inside = set(one.records[0].iterancestors()), set(other.records[0].iterancestors())
    return inside[0].isdisjoint(other.records) and inside[1].isdisjoint(one.records)


def _part(candidate: Candidate, roots: list[Element], lookups: dict[str, Lookup]) -> Part:
    assignment = candidate.assignment
    fields = assignment.rules()
    for field in ("category", "brand"):
        if looked_up := lookup_rule(field, candidate, roots):
            rule, lookup = looked_up
            if lookups.setdefault(field, lookup) == lookup:
                fields[field] = (rule, *fields.get(field, ()))
    prices = [text for match in assignment.chosen.get("price", ()) for text in match.column.values]
    stated = all((amount := parse_amount(text)) and amount.currency for text in prices)
    for field in ("category", "brand", *(() if stated else ("currency",))):
        if field not in fields and (outer := outer_rule(field, candidate)):
            fields[field] = (outer,)
    if candidate.variants and "variant_group" not in fields:
        whole = replace(candidate, variants=None).assignment
        parents = (m for m in score_columns(whole.columns, candidate.name) if m.field == "id")
        own = [m for m in parents if not m.column.path.startswith(f"{candidate.variants}/")]
        fields["variant_group"] = tuple(match.rule() for match in own[:1])
    what = ", ".join(field for field in ("title", "price", "id") if field in fields)
    return Part(
        record=candidate.pattern,
        fields={field: fields[field] for field in FIELDS if fields.get(field)},
        variants=candidate.variants,
        lists=candidate.lists,
        ignore=assignment.private_paths(),
        reason=f"of all the elements, this has the most of what a product has ({what})",
    )


def _overlaid(mapping: Mapping, profile: Profile) -> Mapping:
    """Put a profile's rules in place of the matcher's, for the records that it speaks of."""
    fixed = profile.mapping.parts[0]
    records = {choice.strip().rpartition("/")[2] for choice in fixed.record.split("|")}
    parts = []
    for part in mapping.parts:
        if part.record.rpartition("/")[2] in records and not part.variants:
            fields = dict(part.fields)
            for field, rules in fixed.fields.items():
                paths = {rule.path for rule in rules}
                # The matcher's rule for the same path knows this site's decimal mark.
                own = {rule.path: rule for rule in fields.get(field, ())}
                first = (
                    replace(own.get(r.path, r), confidence=1.0, reason=r.reason) for r in rules
                )
                rest = (rule for path, rule in own.items() if path not in paths)
                fields[field] = (*first, *rest)
            ordered = {field: fields[field] for field in FIELDS if field in fields}
            parts.append(replace(part, fields=ordered, reason=fixed.reason))
        else:
            parts.append(part)
    return replace(mapping, parts=tuple(parts))
