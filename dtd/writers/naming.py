"""Names and prefixes that do not clash within a schema."""

from collections import Counter
from collections.abc import Container
from itertools import count

from dtd import names
from dtd.inference.structure import StructureTree, places_of


def unique_name(name: str, taken: Container[str]) -> str:
    candidates = (f"{name}{number if number > 1 else ''}" for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def choose_prefixes(tree: StructureTree) -> dict[str, str]:
    """Keep the documents' own prefixes, where they do not clash."""
    uses: Counter[tuple[str, str]] = Counter()
    for (_, name), found in places_of(tree).items():
        for used in (name, *found.attributes, *found.xsi_types):
            uses[names.namespace(used), names.prefix_of(used)] += found.count
    prefixes = {names.XS: "xs", names.XML: "xml", names.XSI: "xsi", "": ""}
    taken = set(prefixes.values())
    for uri, prefix in sorted(uses, key=lambda use: (not use[1], -uses[use], use)):
        if uri not in prefixes:
            prefixes[uri] = unique_name(prefix or "ns", taken)
            taken.add(prefixes[uri])
    return prefixes
