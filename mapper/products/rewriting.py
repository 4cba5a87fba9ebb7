"""Rewrites one kind of record to products, by a part of a mapping."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from mapper.products.lookups import LEVEL, Tables
from mapper.products.mapping import FIELDS, Defaults, Part
from mapper.products.notices import Notices
from mapper.products.pricing import Pricer
from mapper.products.product import Pairs, Product, Sale
from mapper.products.records import Record
from mapper.products.rows import label_of, rows_of, steps_of
from mapper.products.sources import Subject, is_outside, path_source, rule_source
from mapper.products.values import codes
from mapper.products.values.text import is_placeholder, link, one_line, plain_text

T = TypeVar("T")

_KEPT_AS_ATTRIBUTES = ("key", "details_id")
_PLACEHOLDER = re.compile(r"\{(id|gtin|mpn|title)\}")
_COMPLAINTS = {
    "gtin": "gtin has a wrong length or check digit, so it is kept only as an attribute",
    "availability": "availability has a value that is not known; a value map can name it",
    "url": "url is not a web address",
}


class Offer(NamedTuple):
    """A rewritten row, with what the store needs to know about it."""

    product: Product
    sale: Sale | None
    identity: str
    """Tells products apart without their price: the id, or what the mapping names as the key."""
    hidden: bool
    details_id: str | None
    changes_only: bool
    states_price: bool
    """Whether the row says anything of its price, even that it has none."""
    place: str


class Rewriter:
    """One part of a mapping, compiled."""

    def __init__(self, part: Part, tables: Tables, defaults: Defaults, notices: Notices) -> None:
        self.part = part
        self._defaults = defaults
        self._notices = notices
        self._sources = {
            name: [rule_source(rule, part.lists, tables) for rule in part.fields.get(name, ())]
            for name in FIELDS
        }
        at_path = partial(path_source, lists=part.lists, tables=tables)
        self._pricer = Pricer(part, self._sources, at_path, defaults, notices)
        rules = [(name, rule) for name, found in part.fields.items() for rule in found]
        paths = {path for _, rule in rules for path in (rule.path, rule.currency) if path}
        self.outside_paths = sorted(filter(is_outside, paths))
        used = {rule.path for name, rule in rules if name not in _KEPT_AS_ATTRIBUTES}
        used |= {rule.currency for _, rule in rules} | set(part.ignore)
        self._labels: dict[str | None, str | None] = dict.fromkeys(used)
        self._link: Callable[[str], str | None] = partial(link, base=defaults.base_url)

    def offers(self, record: Record) -> Iterator[Offer]:
        """The record's product, or one for each of its variants."""
        self._notices.line = record.element.sourceline
        for row in rows_of(record.element, self.part.variants, self.part.lists):
            yield self._offer(Subject(record, row))

    def _offer(self, subject: Subject) -> Offer:
        unread: list[tuple[str, str]] = []
        sources = self._sources

        def first(name: str, convert: Callable[[str], T | None]) -> T | None:
            for source in sources[name]:
                for text in source(subject):
                    if is_placeholder(text):
                        continue
                    if (value := convert(text)) is not None and value != "":
                        return value
                    unread.append((name, text))
                    if name in _COMPLAINTS:
                        self._notices.note(_COMPLAINTS[name], text)
            return None

        pricing = self._pricer.price(subject, unread)
        stock = self._stock(subject) if sources["stock"] else None
        availability = first("availability", codes.availability)
        if availability is None and stock is not None:
            availability = "in_stock" if stock > 0 else "out_of_stock"
        own_id = first("id", _code)
        group = first("variant_group", _code)
        product = Product(
            id=own_id,
            title=first("title", _name),
            price=pricing.price,
            currency=pricing.currency,
            url=first("url", self._link),
            images=self._images(subject),
            brand=first("brand", _name),
            gtin=first("gtin", codes.gtin),
            availability=availability,
            category_path=self._category(subject),
            description=first("description", plain_text),
            regular_price=pricing.regular_price,
            shipping_cost=pricing.shipping_cost,
            stock=stock,
            condition=first("condition", codes.condition),
            mpn=first("mpn", _code),
            variant_group=group if subject.row.variant or not self.part.variants else None,
            options=self._options(subject) if sources["option"] else (),
            attributes=self._attributes(subject, unread),
        )
        if self._defaults.link_template and not product.url:
            product = product._replace(url=_from_template(self._defaults.link_template, product))
        hidden = any(codes.visibility(text) is False for text in self._all("visible", subject))
        hidden = hidden or any(map(codes.yes_or_no, self._all("hidden", subject)))
        identity = f"id:{own_id}" if own_id else self._derived_identity(subject, product)
        details_id = first("details_id", _code)
        changes_only = bool(first("changes_only", codes.yes_or_no))
        priced = product.price is not None or bool(self._all("price", subject))
        place = self._notices.place
        return Offer(
            product, pricing.sale, identity, hidden, details_id, changes_only, priced, place
        )

    def _all(self, name: str, subject: Subject) -> list[str]:
        return [text for source in self._sources[name] for text in source(subject)]

    def _derived_identity(self, subject: Subject, product: Product) -> str:
        named = self._all("key", subject) or [product.url or "", product.title or ""]
        return "key:" + LEVEL.join(map(_code, [*named, *(value for _, value in product.options)]))

    def _stock(self, subject: Subject) -> int | None:
        """The sum over warehouses, from the first rule that has any."""
        for source in self._sources["stock"]:
            counts = [n for n in map(codes.quantity, source(subject)) if n is not None]
            if counts:
                return sum(max(count, 0) for count in counts)
        return None

    def _images(self, subject: Subject) -> tuple[str, ...]:
        images: dict[str | None, None] = {}
        for rule, source in zip(
            self.part.fields.get("image", ()), self._sources["image"], strict=True
        ):
            for text in source(subject):
                for entry in map(str.strip, text.split(rule.split)) if rule.split else (text,):
                    if entry and not is_placeholder(entry):
                        images[self._link(entry)] = None
        return tuple(filter(None, images))

    def _category(self, subject: Subject) -> tuple[str, ...]:
        rules = self.part.fields.get("category", ())
        for rule, source in zip(rules, self._sources["category"], strict=True):
            for text in source(subject):
                if rule.split and not rule.lookup:
                    text = text.replace("&gt;", ">").replace(rule.split, LEVEL)
                levels = tuple(filter(None, map(one_line, text.split(LEVEL))))
                if levels and not is_placeholder(text):
                    return levels
        return ()

    def _options(self, subject: Subject) -> Pairs:
        return tuple(
            (label_of(rule.path or "option"), _name(text))
            for rule, source in zip(
                self.part.fields["option"], self._sources["option"], strict=True
            )
            for text in source(subject)[:1]
        )

    def _attributes(self, subject: Subject, unread: list[tuple[str, str]]) -> Pairs:
        """Every value that no field took."""
        labels = self._labels
        kept = [(name, _code(text)) for name, text in unread]
        for path, texts in subject.values.items():
            if path not in labels:
                labels[path] = None if _is_selector(path) else label_of(path)
            if label := labels[path]:
                kept += [(label, _code(text)) for text in texts]
        return tuple(kept)


def _code(text: str) -> str:
    return " ".join(text.split())


def _name(text: str) -> str:
    if text.startswith("<div>") and text.endswith("</div>"):
        text = plain_text(text)
    return one_line(text.rpartition(LEVEL)[2])


def _is_selector(path: str) -> bool:
    """Whether a path is that of a list entry's own name, which is already in its label."""
    steps = steps_of(path) or []
    return len(steps) > 1 and steps[-2]["selector"] == steps[-1]["name"]


def _from_template(template: str, product: Product) -> str | None:
    values = [getattr(product, name) for name in _PLACEHOLDER.findall(template)]
    if not all(values):
        return None
    return _PLACEHOLDER.sub(lambda found: quote(getattr(product, found[1]), safe=""), template)
