"""Names and prefixes that do not clash within a schema."""

from collections import Counter
from collections.abc import Container
from functools import lru_cache
from itertools import count
from xml.parsers import expat

from dtd import names
from dtd.inference.structure import StructureTree, places_of


@lru_cache(maxsize=8192)
def is_portable(name: str) -> bool:
    """Whether a name was legal before XML's fifth edition. Validators take no other in a schema."""
    if name.isascii():
        return True
    try:
        expat.ParserCreate().Parse(f"<{name}/>", True)  # Expat keeps to the fourth edition.
    except expat.ExpatError:
        return False
    return True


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
            prefixes[uri] = unique_name(prefix if prefix and is_portable(prefix) else "ns", taken)
            taken.add(prefixes[uri])
    return prefixes
