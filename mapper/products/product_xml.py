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
_START_TAG = re.compile(r"<([a-z-]+)([^>]*)>([^<]*)")
"""Its name, its attributes, and the text that follows it."""
_ATTRIBUTE = re.compile(r' ([a-z-]+)="([^"]*)"')


def product_dtd() -> str:
    return files("mapper.products").joinpath("product.dtd").read_text(encoding="utf-8")


def product_xml(product: Product, *, site: str | None = None, group: str | None = None) -> str:
    """The `<product>` element, on one line apart from the description's own line breaks."""
    # Spelled out, because this runs for every product and a loop over the fields doubles its cost.
    parts = ["<product"]
    if product.id:
        parts.append(f' id="{_escape_attr(product.id)}"')
    if site:
        parts.append(f' site="{_escape_attr(site)}"')
    if group:
        parts.append(f' group="{_escape_attr(group)}"')
    if product.currency:
        parts.append(f' currency="{_escape_name(product.currency)}"')
    if product.availability:
        parts.append(f' availability="{product.availability}"')
    if product.condition:
        parts.append(f' condition="{product.condition}"')
    parts.append(">" if product.stock is None else f' stock="{product.stock}">')
    if product.title:
        parts.append(f"<title>{_escape(product.title)}</title>")
    if product.description:
        parts.append(f"<description>{_escape(product.description)}</description>")
    if product.url:
        parts.append(f"<url>{_escape(product.url)}</url>")
    if product.tracking_url:
        parts.append(f"<tracking-url>{_escape(product.tracking_url)}</tracking-url>")
    if product.seller:
        parts.append(f"<seller>{_escape(product.seller)}</seller>")
    if product.images:
        parts.append(f"<image>{'</image><image>'.join(map(_escape, product.images))}</image>")
    if product.brand:
        parts.append(f"<brand>{_escape(product.brand)}</brand>")
    if product.gtin:
        parts.append(f"<gtin>{_escape(product.gtin)}</gtin>")
    if product.mpn:
        parts.append(f"<mpn>{_escape(product.mpn)}</mpn>")
    if product.category_path:
        parts.append(_write_category(product.category_path))
    if product.price is not None:
        until = f' until="{time_text(product.price_until)}"' if product.price_until else ""
        tax = _TAX_ATTR[product.includes_tax]
        parts.append(f"<price{until}{tax}>{amount_text(product.price)}</price>")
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
    text: dict[str, str] = {}
    attributes: dict[str, str] = {}
    lists: dict[str, list[str]] = {"image": [], "level": []}
    pairs: dict[str, list[tuple[str, str]]] = {"option": [], "attribute": []}
    shipping = []
    for tag, own, content in _START_TAG.findall(xml):
        if "&" in content:
            content = _unescape(content)
        if tag in lists:
            lists[tag].append(content)
        elif tag in pairs:
            pairs[tag].append((_read_value(own[len(' name="') : -1]), content))
        elif tag == "shipping":
            rate = _read_attributes(own)
            shipping.append(ShippingRate(rate["country"], Decimal(content), rate.get("currency")))
        else:
            text[tag] = content
            if own:
                attributes[tag] = own
    root = _read_attributes(attributes.get("product"))
    terms = _read_attributes(attributes.get("price"))
    return Product(
        id=root.get("id"),
        title=text.get("title"),
        price=Decimal(text["price"]) if "price" in text else None,
        currency=root.get("currency"),
        url=text.get("url"),
        images=tuple(lists["image"]),
        brand=text.get("brand"),
        gtin=text.get("gtin"),
        availability=root.get("availability"),
        category_path=tuple(lists["level"]),
        description=text.get("description"),
        regular_price=Decimal(text["regular-price"]) if "regular-price" in text else None,
        price_until=datetime.fromisoformat(terms["until"]) if "until" in terms else None,
        shipping_cost=Decimal(text["shipping-cost"]) if "shipping-cost" in text else None,
        stock=int(root["stock"]) if "stock" in root else None,
        condition=root.get("condition"),
        mpn=text.get("mpn"),
        variant_group=_read_attributes(attributes.get("variant")).get("group"),
        options=tuple(pairs["option"]),
        attributes=tuple(pairs["attribute"]),
        includes_tax=terms["includes-tax"] == "true" if "includes-tax" in terms else None,
        shipping=tuple(shipping),
        seller=text.get("seller"),
        tracking_url=text.get("tracking-url"),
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


@lru_cache(maxsize=8192)
def _write_category(path: tuple[str, ...]) -> str:
    return f"<category><level>{'</level><level>'.join(map(_escape, path))}</level></category>"


_escape_name = lru_cache(maxsize=4096)(_escape_attr)


def _write_pairs(tag: str, pairs: Pairs) -> str:
    return "".join([f'<{tag} name="{_escape_name(n)}">{_escape(v)}</{tag}>' for n, v in pairs])


def _read_attributes(text: str | None) -> dict[str, str]:
    if not text:
        return {}
    found = _ATTRIBUTE.findall(text)
    if "&" in text or not text.isprintable():
        return {name: _read_value(value) for name, value in found}
    return dict(found)


def _read_value(text: str) -> str:
    """In an attribute's value, XML takes a tab or a line break for a space."""
    return _unescape(text.replace("\t", " ").replace("\n", " ").replace("&quot;", '"'))


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
