"""Rewrites one kind of record to products, by a part of a mapping."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache, partial
from typing import NamedTuple
from urllib.parse import quote

from mapper.products.lookups import LEVEL_SEPARATOR
from mapper.products.mapping import FIELDS, Defaults, Part, Rule
from mapper.products.price_quotes import PriceContext, Unparsed
from mapper.products.pricing import Pricer
from mapper.products.product import Pairs, Price, PriceSchedule, Product
from mapper.products.records import Record
from mapper.products.rows import first_values, is_selector_path, path_label, record_rows
from mapper.products.rule_readers import (
    RowScope,
    direct_path,
    first_text,
    outside_paths,
    pairs_reader,
    rule_reader,
)
from mapper.values import codes
from mapper.values.text import (
    PLACEHOLDERS,
    collapse_spaces,
    keeps_tidy_text,
    link,
    one_line,
    plain_text,
)

_KEPT_AS_ATTRIBUTES = ("key", "details_id", "include")
_ACTIVE_TAG = re.compile(r"(?i)(?:<|&lt;)(?:script|style|iframe|img|svg)\b")
"""No formatting of a title, so it stays as text for the admin to see."""
_TEMPLATE_FIELD = re.compile(r"\{(id|gtin|mpn|title)\}")
_QUOTED = re.compile(r"""'([^']+)'|"([^"]+)\"""")
_OTHER_SEPARATORS = re.compile(r"~~|\\")
_INVALID_VALUE_NOTICES = {
    "gtin": "gtin has a wrong length or check digit, so it is kept only as an attribute",
    "availability": "availability has a value that is not known; a value map can name it",
    "url": "url is not a web address",
    "tracking_url": "tracking_url is not a web address",
}


class Offer(NamedTuple):
    """A rewritten row: the product, and what the store needs to know about it."""

    product: Product
    schedule: PriceSchedule
    identity: str
    """Identifies the product whatever its price: the id, or else the mapping's key."""
    hidden: bool
    details_id: str | None
    changes_only: bool
    states_price: bool
    """Whether the row says anything of its price, even that it has none."""
    place: str
    sale_only: bool = False
    """Whether the row says something of its sale price and nothing of the normal one."""
    expires: datetime | None = None
    stored_per: str | None = None
    """The attribute of the stored product that says how many pieces this price is for."""


class Rewriter:
    """Rewrites records by one part of a mapping. Fields that the part omits cost nothing."""

    def __init__(self, part: Part, context: PriceContext) -> None:
        self.part = part
        self._context = context
        tables = {"settings": {"base_url": context.defaults.base_url or ""}} | context.tables
        self._defaults = defaults = context.defaults
        self._notices = context.notices
        self._readers = {
            name: [rule_reader(rule, part.lists, tables) for rule in part.rules(name)]
            for name in FIELDS
        }
        self._rules = {
            name: list(zip(part.rules(name), readers, strict=True))
            for name, readers in self._readers.items()
        }
        self._single_values = tuple(
            (name, direct_path(rule, part.lists), reader, convert)
            for name, rules in self._rules.items()
            for rule, reader in rules
            if (convert := _converter(name, rule, defaults))
        )
        self._option_readers = [
            (
                reader,
                [rule_reader(Rule(rule.label), part.lists, tables)] if rule.label else [],
                path_label(rule.path or "option"),
            )
            for rule, reader in self._rules["option"]
        ]
        self._named_values = [pairs_reader(r, part.lists, tables) for r in part.rules("attribute")]
        self._pricer = Pricer(part, self._readers, context)
        rules = [(name, rule) for name, found in part.fields.items() for rule in found]
        self.outside_paths = sorted({path for _, rule in rules for path in outside_paths(rule)})
        self._used = {rule.full_path for name, rule in rules if name not in _KEPT_AS_ATTRIBUTES}
        self._used |= {path for _, rule in rules for path in (rule.currency, rule.label) if path}
        self._label_of = lru_cache(maxsize=8192)(partial(_attribute_label, self._used, part.ignore))
        self._may_hide = "visible" in part.fields or "hidden" in part.fields

    def offers(self, record: Record) -> list[Offer]:
        self._notices.line = record.element.sourceline
        offers = []
        for row in record_rows(record.element, self.part.variants, self.part.lists):
            scope = RowScope(record, row)
            if not self._readers["include"] or self._is_true("include", scope):
                offers.append(self._offer(scope))
        return offers

    def _offer(self, scope: RowScope) -> Offer:
        unparsed: Unparsed = []
        readers = self._readers
        pricing = self._pricer.price(scope, unparsed)
        unusable: Unparsed = []
        get = first_values(self._single_values, scope.values, scope, unusable).get
        if unusable:
            unparsed += self._reported(unusable)
        stock = self._stock(scope) if readers["stock"] else None
        availability = get("availability")
        if availability is None and stock is not None:
            availability = "in_stock" if stock > 0 else "out_of_stock"
        category = get("category", ())
        is_priced_without_sale = pricing.is_quoted and not readers["sale_price"]
        has_price_text = is_priced_without_sale or self._has_text("price", scope)
        (price, currency, regular_price, includes_tax), schedule = pricing.price, pricing.schedule
        if expires := self._expiry(scope) if readers["expires"] else None:
            earlier = (change for change in schedule if change[0] < expires)
            schedule = (*earlier, (expires, Price(None, currency)))
        product = Product(
            get("id"),
            get("title"),
            price,
            currency,
            get("url"),
            self._images(scope),
            get("brand"),
            get("gtin"),
            availability,
            self._with_subcategories(category, scope) if readers["subcategory"] else category,
            get("description"),
            regular_price,
            None,
            pricing.shipping_cost,
            stock,
            get("condition"),
            get("mpn"),
            get("variant_group") if scope.row.variant or not self.part.variants else None,
            self._options(scope) if readers["option"] else (),
            self._attributes(scope, unparsed),
            includes_tax,
            pricing.shipping,
            get("seller"),
            get("tracking_url"),
        )
        if (template := self._defaults.link_template) and not product.url:
            product = product._replace(url=_fill_link_template(template, product))
        return Offer(
            product,
            schedule,
            self._identity(scope, product),
            self._may_hide and self._is_hidden(scope),
            get("details_id"),
            get("changes_only", False),
            pricing.is_quoted
            or has_price_text
            or any(name == "sale_price" for name, _ in unparsed),
            self._notices.place,
            not has_price_text and self._has_text("sale_price", scope),
            expires,
            get("stored_per"),
        )

    def _expiry(self, scope: RowScope) -> datetime | None:
        text = first_text(self._readers["expires"], scope)
        try:
            return self._context.parse_date(text, end=True)
        except ValueError:
            self._notices.add("expires is not a date", text)
            return None

    def _reported(self, unusable: Unparsed) -> Unparsed:
        """Add the notices for some texts. A description is dropped: it was markup with no text."""
        for name, text in unusable:
            if name in _INVALID_VALUE_NOTICES:
                self._notices.add(_INVALID_VALUE_NOTICES[name], text)
        return [(name, text) for name, text in unusable if name != "description"]

    def _texts(self, name: str, scope: RowScope) -> list[str]:
        return [text for reader in self._readers[name] for text in reader(scope)]

    def _has_text(self, name: str, scope: RowScope) -> bool:
        for reader in self._readers[name]:  # noqa: SIM110
            if reader(scope):
                return True
        return False

    def _is_true(self, name: str, scope: RowScope) -> bool:
        return any(map(codes.yes_or_no, self._texts(name, scope)))

    def _is_hidden(self, scope: RowScope) -> bool:
        shown = map(codes.visibility, self._texts("visible", scope))
        return False in shown or self._is_true("hidden", scope)

    def _identity(self, scope: RowScope, product: Product) -> str:
        own_id, is_variant = product.id, scope.row.variant or self.part.family
        if own_id and not (is_variant and own_id == product.variant_group):
            return f"id:{own_id}"
        options = [value for _, value in product.options]
        if own_id:  # Variants with no id of their own share their parent's.
            return "id:" + LEVEL_SEPARATOR.join([own_id, *options])
        url = product.url or product.tracking_url
        key_texts = self._texts("key", scope) or [url or "", product.title or ""]
        return "key:" + LEVEL_SEPARATOR.join(map(collapse_spaces, [*key_texts, *options]))

    def _stock(self, scope: RowScope) -> int | None:
        """The sum over warehouses, from the first rule that has any."""
        for reader in self._readers["stock"]:
            counts = [n for n in map(codes.quantity, reader(scope)) if n is not None]
            if counts:
                return sum(max(count, 0) for count in counts)
        return None

    def _images(self, scope: RowScope) -> tuple[str, ...]:
        images: dict[str, None] = {}
        base = self._defaults.base_url
        for rule, reader in self._rules["image"]:
            texts = reader(scope)
            if rule.split or "[" in "".join(texts):
                texts = _split_cells(texts, rule.split)
            for text in texts:
                if text not in PLACEHOLDERS and (image := link(text, base)):
                    images[image] = None
        return tuple(images)

    def _with_subcategories(self, category: tuple[str, ...], scope: RowScope) -> tuple[str, ...]:
        lower = (
            level
            for rule, reader in self._rules["subcategory"]
            for text in reader(scope)
            if text not in PLACEHOLDERS
            for level in _split_levels(None if rule.lookup else rule.split, text)
        )
        return tuple(dict.fromkeys([*category, *lower]))

    def _options(self, scope: RowScope) -> Pairs:
        options = []
        for reader, label, default in self._option_readers:
            if texts := reader(scope):
                options.append((first_text(label, scope) or default, _clean_name(texts[0])))
        return tuple(options)

    def _attributes(self, scope: RowScope, unparsed: Unparsed) -> Pairs:
        if not (unparsed or self._named_values) and self._used.issuperset(scope.values):
            return ()
        kept = [(name, collapse_spaces(text)) for name, text in unparsed]
        values = scope.values
        kept += [
            (label, collapse_spaces(text))
            for label, texts in zip(map(self._label_of, values), values.values(), strict=True)
            if label
            for text in texts
        ]
        for read in self._named_values:
            kept += [(_clean_name(label), _clean_name(text)) for label, text in read(scope)]
        return tuple(kept)


def _converter(name: str, rule: Rule, defaults: Defaults) -> Callable[[str], object] | None:
    if name in ("id", "mpn", "variant_group", "details_id", "stored_per"):
        return collapse_spaces
    if name in ("url", "tracking_url"):
        return partial(link, base=defaults.base_url) if defaults.base_url else link
    if name in ("brand", "seller"):
        return lru_cache(maxsize=4096)(_clean_name)
    converters: dict[str, Callable[[str], object]] = {
        "title": _clean_name,
        "gtin": codes.gtin,
        "availability": codes.availability,
        "condition": codes.condition,
        "category": partial(_split_levels, None if rule.lookup else rule.split),
        "description": plain_text,
        "changes_only": codes.yes_or_no,
    }
    return converters.get(name)


def _listed(text: str) -> list[str]:
    """The entries of a list that a program wrote into one cell: `["a", "b"]`."""
    if not text.startswith(('["', "['", "[]")) or text[-1] != "]":
        return [text]
    return [(double or single).replace("\\/", "/") for single, double in _QUOTED.findall(text)]


def _split_cells(cells: Sequence[str], separator: str | None) -> list[str]:
    texts = [text for cell in cells for text in _listed(cell)]
    if not separator:
        return texts
    return [entry.strip() for text in texts for entry in text.split(separator)]


@keeps_tidy_text(unless="&<")
def _clean_name(text: str) -> str:
    if ("<" in text or "&lt;" in text) and not _ACTIVE_TAG.search(text):
        text = plain_text(text)
    if LEVEL_SEPARATOR in text:
        text = text.rpartition(LEVEL_SEPARATOR)[2]
    return one_line(text) if "&" in text else collapse_spaces(text)


@lru_cache(maxsize=8192)
def _split_levels(separator: str | None, text: str) -> tuple[str, ...]:
    text = LEVEL_SEPARATOR.join(_listed(text))
    if separator:
        text = _one_path(text.replace("&gt;", ">"), separator).replace(separator, LEVEL_SEPARATOR)
        text = _OTHER_SEPARATORS.sub(LEVEL_SEPARATOR, text)
    return tuple(filter(None, map(one_line, text.split(LEVEL_SEPARATOR))))


def _one_path(text: str, separator: str) -> str:
    """The deepest of several paths with one root: `Home, Home > Hall`. A name may hold a comma."""
    paths = text.split(",")
    roots = [path.partition(separator)[0].strip() for path in paths]
    is_list = separator in text and len(set(roots)) < len(roots)
    return max(paths, key=lambda path: path.count(separator)) if is_list else text


def _attribute_label(used: set[str], ignored: tuple[str, ...], path: str) -> str | None:
    if path in used:
        return None
    if any(path == other or path.startswith((f"{other}/", f"{other}[")) for other in ignored):
        return None
    return None if is_selector_path(path) else path_label(path)


def _fill_link_template(template: str, product: Product) -> str | None:
    values = [getattr(product, name) for name in _TEMPLATE_FIELD.findall(template)]
    if not all(values):
        return None
    return _TEMPLATE_FIELD.sub(lambda found: quote(getattr(product, found[1]), safe=""), template)
