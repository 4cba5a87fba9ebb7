"""Writes, parses and validates a product's XML form, which product.dtd defines."""

import io
import re
import threading
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files

from lxml import etree

from mapper.products.product import Pairs, Product, ShippingRate, amount_text, time_text
from mapper.values.text import fits_xml, keeps_tidy_text

_DTD_LOCK = threading.Lock()
"""A DTD object keeps the errors of its latest validation."""
_TAX_ATTR = {None: "", True: ' includes-tax="true"', False: ' includes-tax="false"'}
_ATTRIBUTE = re.compile(r' ([a-z-]+)="([^"]*)"')
_PAIR = re.compile(r' name="([^"]*)">([^<]*)')
_SHIPPING = re.compile(r"<shipping([^>]*)>([^<]*)")
_PRODUCT = re.compile(
    r"""<product(?:\ id="([^"]*)"|)(?:\ site="[^"]*"|)(?:\ group="[^"]*"|)
    (?:\ currency="([^"]*)"|)(?:\ availability="([^"]*)"|)(?:\ condition="([^"]*)"|)
    (?:\ stock="([^"]*)"|)>
    (?:<title>([^<]*)</title>|)
    (?:<description>([^<]*)</description>|)
    (?:<url>([^<]*)</url>|)
    (?:<tracking-url>([^<]*)</tracking-url>|)
    (?:<seller>([^<]*)</seller>|)
    (?:<image>([^<]*(?:</image><image>[^<]*)*)</image>|)
    (?:<brand>([^<]*)</brand>|)
    (?:<gtin>([^<]*)</gtin>|)
    (?:<mpn>([^<]*)</mpn>|)
    (?:<category><level>([^<]*(?:</level><level>[^<]*)*)</level></category>|)
    (?:<price(?:\ until="([^"]*)"|)(?:\ includes-tax="([^"]*)"|)>([^<]*)</price>|)
    (?:<regular-price>([^<]*)</regular-price>|)
    (?:<shipping-cost>([^<]*)</shipping-cost>|)
    ((?:<shipping\ [^<]*</shipping>)*)
    (?:<variant(?:\ group="([^"]*)"|)>((?:<option[^<]*</option>)*)</variant>|)
    (?=<attribute|</product>)""",
    re.VERBOSE,
)
"""All but the attributes, which come last. `(?:x|)` is quicker than `(?:x)?`."""


def product_dtd() -> str:
    return files("mapper.products").joinpath("product.dtd").read_text(encoding="utf-8")


def product_xml(product: Product, *, site: str | None = None, group: str | None = None) -> str:
    """The `<product>` element, on one line apart from the description's own line breaks."""
    # Spelled out, because this runs for every product and a loop over the fields doubles its cost.
    parts = ["<product"]
    if text := product.id:
        parts.append(f' id="{_escape_attr(text)}"')
    if site:
        parts.append(f' site="{_escape_attr(site)}"')
    if group:
        parts.append(f' group="{_escape_attr(group)}"')
    parts.append(_write_states(product.currency, product.availability, product.condition))
    parts.append(">" if product.stock is None else f' stock="{product.stock}">')
    if text := product.title:
        parts.append(f"<title>{_escape(text)}</title>")
    if text := product.description:
        parts.append(f"<description>{_escape(text)}</description>")
    if text := product.url:
        parts.append(f"<url>{_escape(text)}</url>")
    if text := product.tracking_url:
        parts.append(f"<tracking-url>{_escape(text)}</tracking-url>")
    if text := product.seller:
        parts.append(f"<seller>{_escape(text)}</seller>")
    for text in product.images:
        parts.append(f"<image>{_escape(text)}</image>")
    if text := product.brand:
        parts.append(f"<brand>{_escape(text)}</brand>")
    if text := product.gtin:
        parts.append(f"<gtin>{_escape(text)}</gtin>")
    if text := product.mpn:
        parts.append(f"<mpn>{_escape(text)}</mpn>")
    if path := product.category_path:
        parts.append(_write_category(path))
    if (price := product.price) is not None:
        until = f' until="{time_text(product.price_until)}"' if product.price_until else ""
        tax = _TAX_ATTR[product.includes_tax]
        parts.append(f"<price{until}{tax}>{amount_text(price)}</price>")
    if product.regular_price is not None:
        parts.append(f"<regular-price>{product.regular_price:f}</regular-price>")
    if product.shipping_cost is not None:
        parts.append(f"<shipping-cost>{product.shipping_cost:f}</shipping-cost>")
    for country, cost, currency in product.shipping:
        own = f' currency="{_escape_attr(currency)}"' if currency else ""
        parts.append(f'<shipping country="{_escape_attr(country)}"{own}>{cost:f}</shipping>')
    if product.variant_group or product.options:
        shared = f' group="{_escape_attr(product.variant_group)}"' if product.variant_group else ""
        parts.append(f"<variant{shared}>{_write_pairs('option', product.options)}</variant>")
    if product.attributes:
        parts.append(_write_pairs("attribute", product.attributes))
    parts.append("</product>")
    return "".join(parts)


def from_xml(xml: str) -> Product:
    """The inverse of `product_xml`, and for its output alone. An XML parser is much slower."""
    if "\r" in xml:  # As a parser reads it.
        xml = xml.replace("\r\n", "\n").replace("\r", "\n")
    if not (found := _PRODUCT.match(xml)):
        raise ValueError(f"this is not the XML of a product: {xml[:80]}")
    parts = found.groups()
    key, currency, availability, condition, stock = parts[:5]
    title, description, url, tracking_url, seller, images, brand, gtin, mpn, levels = parts[5:15]
    until, tax, price, regular_price, shipping_cost, shipping, variant_group, options = parts[15:]
    if "&" in xml:
        texts = [text and _unescape(text) for text in parts[5:15]]
        title, description, url, tracking_url, seller, _, brand, gtin, mpn, _ = texts
    return Product(
        key and _read_value(key),
        title,
        None if price is None else Decimal(price),
        currency and _read_value(currency),
        url,
        _read_list(images, "</image><image>"),
        brand,
        gtin,
        availability,
        _read_list(levels, "</level><level>"),
        description,
        None if regular_price is None else Decimal(regular_price),
        None if until is None else datetime.fromisoformat(until),
        None if shipping_cost is None else Decimal(shipping_cost),
        None if stock is None else int(stock),
        condition,
        mpn,
        variant_group and _read_value(variant_group),
        _read_pairs(options) if options else (),
        _read_pairs(rest) if (rest := xml[found.end() :]) != "</product>" else (),
        None if tax is None else tax == "true",
        _read_shipping(shipping) if shipping else (),
        seller,
        tracking_url,
    )


def product_error(product: Product, xml: str) -> str | None:
    """Why a product is not valid against product.dtd, if it is not. `xml` is its `product_xml`.

    That is valid by construction but for its characters and the few fields that the DTD
    restricts. Those take few values, so the DTD is asked once for each combination.
    """
    shipping = tuple([rate.currency for rate in product.shipping]) if product.shipping else ()
    restricted = product.currency, product.availability, product.condition, shipping
    if product.title and _are_valid(*restricted) and fits_xml(xml):
        return None
    return dtd_error(xml)


@lru_cache(maxsize=1024)
def _are_valid(
    currency: str | None,
    availability: str | None,
    condition: str | None,
    shipping_currencies: tuple[str | None, ...],
) -> bool:
    shipping = tuple(ShippingRate("any", Decimal(0), each) for each in shipping_currencies)
    sample = Product(title="any", currency=currency, availability=availability, condition=condition)
    return dtd_error(product_xml(sample._replace(shipping=shipping))) is None


def dtd_error(xml: str) -> str | None:
    """Parse `<product>` elements and validate them against product.dtd."""
    parser = etree.XMLParser(huge_tree=True, collect_ids=False)
    try:
        root = etree.fromstring(f"<products>{xml}</products>".encode(), parser)
    except (etree.XMLSyntaxError, UnicodeError) as error:
        return f"it cannot be written as XML ({error})"
    if any(product.find("title") is None for product in root):
        return "it has no title"
    with _DTD_LOCK:
        if (dtd := _parsed_dtd()).validate(root):
            return None
        return f"it is not valid against product.dtd ({dtd.error_log[0].message})"


@cache
def _parsed_dtd() -> etree.DTD:
    return etree.DTD(io.StringIO(product_dtd()))


@keeps_tidy_text(unless="&<>")
def _escape(text: str) -> str:
    if "&" in text or "<" in text or ">" in text:
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text


@keeps_tidy_text(unless='&<>"')
def _escape_attr(text: str) -> str:
    return _escape(text).replace('"', "&quot;")


@lru_cache(maxsize=1024)
def _write_states(currency: str | None, availability: str | None, condition: str | None) -> str:
    values = {
        "currency": currency and _escape_attr(currency),
        "availability": availability,
        "condition": condition,
    }
    return "".join(f' {name}="{value}"' for name, value in values.items() if value)


@lru_cache(maxsize=8192)
def _write_category(path: tuple[str, ...]) -> str:
    return f"<category><level>{'</level><level>'.join(map(_escape, path))}</level></category>"


_escape_name = lru_cache(maxsize=4096)(_escape_attr)


def _write_pairs(tag: str, pairs: Pairs) -> str:
    return "".join([f'<{tag} name="{_escape_name(n)}">{_escape(v)}</{tag}>' for n, v in pairs])


def _read_list(text: str | None, separator: str) -> tuple[str, ...]:
    if text is None:
        return ()
    items = text.split(separator)
    return tuple(map(_unescape, items) if "&" in text else items)


def _read_pairs(text: str) -> Pairs:
    pairs = _PAIR.findall(text)
    if "&" in text or "\t" in text or "\n" in text:
        return tuple([(_read_value(name), _unescape(value)) for name, value in pairs])
    return tuple(pairs)


def _read_shipping(text: str) -> tuple[ShippingRate, ...]:
    rates = []
    for attributes, cost in _SHIPPING.findall(text):
        own = {name: _read_value(value) for name, value in _ATTRIBUTE.findall(attributes)}
        rates.append(ShippingRate(own["country"], Decimal(cost), own.get("currency")))
    return tuple(rates)


def _read_value(text: str) -> str:
    """In an attribute's value, XML takes a tab or a line break for a space."""
    if "&" not in text and text.isprintable():
        return text
    return _unescape(text.replace("\t", " ").replace("\n", " ").replace("&quot;", '"'))


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
