"""One shared list of brands and categories, onto which the shops' own names are mapped."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

from gatherer.catalog.name_keys import OWN_NAME_ATTRIBUTES, category_text, name_key
from gatherer.errors import InvalidError
from gatherer.store.digests import text_digest
from mapper.products.product import Product

FIELDS = ("brand", "category")
MAX_NAME_LENGTH = 400
MAX_PATTERNS = 2000
WILDCARDS = re.compile(r"[*?]")

_MAX_CACHED = 100_000

AliasKey = tuple[str, str, bool, str]


class Alias(NamedTuple):
    """A shop's name for a brand or category, or a pattern for such names, and the shared name."""

    field: str
    source: str
    target: str
    site: str | None = None
    """The name of the only site that it holds for."""
    is_pattern: bool = False

    @property
    def key(self) -> AliasKey:
        """What an alias has in common with the one that it replaces."""
        return self.field, self.site or "", self.is_pattern, name_key(self.source)


class Resolved(NamedTuple):
    """The name under which a shop's own is served, and the alias that gives it."""

    name: str
    alias: Alias | None = None


class _Pattern(NamedTuple):
    longest_part: str
    regex: re.Pattern[str]
    alias: Alias


class _Scope:
    """One field's aliases for one site, or for all sites."""

    def __init__(self, entries: list[Alias]) -> None:
        self._names = {name_key(each.source): each for each in entries if not each.is_pattern}
        patterns = sorted((each for each in entries if each.is_pattern), key=_precedence)
        self._patterns = list(map(_compile, patterns))
        self._cache: dict[str, Resolved | None] = {}

    def resolve(self, field: str, name: str) -> Resolved | None:
        if name not in self._cache:
            if len(self._cache) >= _MAX_CACHED:
                self._cache.clear()
            self._cache[name] = self._find(field, levels(field, name))
        return self._cache[name]

    def _find(self, field: str, path: list[str]) -> Resolved | None:
        """An alias covers all below it, so a category's parents are tried too, nearest first."""
        starts = [
            (name_key(normalised(field, " > ".join(path[:depth]))), path[depth:])
            for depth in range(len(path), 0, -1)
        ]
        for key, rest in starts:
            if alias := self._names.get(key):
                return Resolved(" > ".join([alias.target, *rest]), alias)
        whole = starts[0][0]
        for part, regex, alias in self._patterns:
            if part in whole:
                for key, rest in starts:
                    if regex.match(key):
                        return Resolved(" > ".join([alias.target, *rest]), alias)
        return None


def _precedence(pattern: Alias) -> tuple[int, str]:
    key = name_key(pattern.source)
    return -len(WILDCARDS.sub("", key)), key


def _compile(pattern: Alias) -> _Pattern:
    """`fnmatch` never backtracks past a star, so the time is at most pattern times name."""
    key = name_key(pattern.source)
    regex = re.compile(fnmatch.translate(key.replace("[", "[[]")))
    return _Pattern(max(WILDCARDS.split(key), key=len), regex, pattern)


class Aliases:
    """Some aliases, ready to apply. `site` is the one whose products `apply` is given."""

    def __init__(self, entries: Iterable[Alias], site: str | None = None) -> None:
        self.entries, self._site = list(entries), site
        scopes = defaultdict(list)
        for alias in self.entries:
            scopes[alias.field, alias.site].append(alias)
        self._scopes = {scope: _Scope(own) for scope, own in scopes.items()}
        # Stored fingerprints depend on this text, so a plain alias must keep its short form.
        targets = {
            a.key if a.site or a.is_pattern else (a.field, name_key(a.source)): a.target
            for a in self.entries
        }
        self.digest = text_digest(repr(targets))

    def resolve(self, field: str, name: str, site: str | None) -> Resolved:
        """A site's own aliases come before those for all sites, and names before patterns."""
        for owner in (site, None):
            scope = self._scopes.get((field, owner))
            if scope and (found := scope.resolve(field, name)):
                return found
        return Resolved(name)

    def apply(self, product: Product) -> Product:
        """A product under the shared names. The shop's own are kept as attributes."""
        if not self._scopes:
            return product
        if own := product.brand:
            brand = self.resolve("brand", own, self._site).name
            if brand != own:
                kept = (*product.attributes, (OWN_NAME_ATTRIBUTES["brand"], own))
                product = product._replace(brand=brand, attributes=kept)
        if own := " > ".join(product.category_path):
            category, alias = self.resolve("category", own, self._site)
            if alias:
                kept = (*product.attributes, (OWN_NAME_ATTRIBUTES["category"], own))
                path = tuple(levels("category", category))
                product = product._replace(category_path=path, attributes=kept)
        return product


def levels(field: str, name: str) -> list[str]:
    """A category's path. A brand has one level."""
    return name.split(" > ") if field == "category" else [name]


def make_alias(
    field: str, source: str, target: str, site: str | None = None, *, is_pattern: bool = False
) -> Alias:
    """A checked alias from what an admin typed. An empty `target` stands for its removal."""
    if field not in FIELDS:
        raise InvalidError("field", "Only a brand or a category can have a shared name.")
    source, target = normalised(field, source), normalised(field, target)
    limit = f"in up to {MAX_NAME_LENGTH} printable characters"
    if not name_key(source) or not is_valid_name(source):
        raise InvalidError("source", f"Give the shop's {field}, {limit}.")
    if not is_valid_name(target):
        raise InvalidError("target", f"Give the shared name {limit}.")
    if is_pattern and not WILDCARDS.search(source):
        raise InvalidError("source", "A pattern needs * for any text, or ? for one character.")
    return Alias(field, source, target, site, is_pattern)


def is_valid_name(name: str) -> bool:
    """Whether an alias can hold it. The joiners that Persian and Indic words need are allowed."""
    visible = name.replace("\u200c", "").replace("\u200d", "")
    return len(name_key(name)) <= MAX_NAME_LENGTH and visible.isprintable()


def normalised(field: str, name: str) -> str:
    """A name as an alias holds it."""
    name = normalize("NFC", name)
    return category_text(name) if field == "category" else " ".join(name.split())
