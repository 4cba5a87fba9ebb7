"""Reads the fields of a product in embedded state, other than its price and its link."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from mapper.html.links import absolute_url
from mapper.products.product import Pairs
from mapper.shops.product import PageProduct, stock_state
from mapper.shops.state.keys import fields, joined
from mapper.shops.state.objects import DEFAULT_VARIANT, Entry, as_text, members, text_of
from mapper.shops.words import brand_name, clean_name
from mapper.values import codes

_USUAL_OPTIONS = {name: name for name in ("color", "size", "material", "pattern")} | {
    "colour": "color"
}
_OPTION_HOLDERS = (
    "selectedoptions",
    "options",
    "attributes",
    "optionvalues",
    "variationvalues",
    "choices",
)
_MAX_IMAGES = 10


def read_details(entry: Entry, base: str | None) -> PageProduct:
    code = text_of(entry, "sku") or text_of(entry, "code")
    return PageProduct(
        sku=code if code and len(code) <= 60 else None,
        gtin=codes.gtin(text_of(entry, "gtin") or ""),
        mpn=text_of(entry, "mpn"),
        brand=brand_name(text_of(entry, "brand") or ""),
        images=tuple(dict.fromkeys(islice(_images(fields(entry, "image"), base), _MAX_IMAGES))),
        description=clean_name(text_of(entry, "description") or "") or None,
        availability=_availability(entry),
    )


def _images(values: Iterable[Any], base: str | None, depth: int = 3) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            if "/" in value and (url := absolute_url(value, base)):
                yield url
        elif isinstance(value, list) and depth:
            yield from _images(value[:_MAX_IMAGES], base, depth - 1)
        elif isinstance(value, dict) and depth:
            inner = fields(value, "url") or fields(value, "image")
            listed = members(value) if "edges" in value or "nodes" in value else []
            yield from _images(inner[:1] or listed[:_MAX_IMAGES], base, depth - 1)


def _availability(entry: Entry, depth: int = 1) -> str | None:
    if True in fields(entry, "soldout"):
        return "out_of_stock"
    for value in (*fields(entry, "availability"), *fields(entry, "stock")):
        if isinstance(value, dict) and depth and (state := _availability(value, depth - 1)):
            return state
        text = str(value) if isinstance(value, bool) else as_text(value) or ""
        if state := stock_state(text) or codes.availability(text):
            return state
    return "in_stock" if False in fields(entry, "soldout") else None


def variant_options(variant: Entry, product: Entry, title: str) -> Pairs:
    """What tells a variant from the others: its options, or else its name."""
    names = [
        as_text(each)
        for each in product.get("options") or ()
        if isinstance(product["options"], list)
    ]
    pairs: list[tuple[str | None, Any]] = []
    for key, value in variant.items():
        if joined(key) in _USUAL_OPTIONS:
            pairs.append((key, value))
        elif joined(key) not in _OPTION_HOLDERS:
            continue
        elif isinstance(value, dict):
            pairs += value.items()
        elif isinstance(value, list):
            for at, each in enumerate(value):
                if isinstance(each, dict):
                    name = as_text(each.get("name") or each.get("code") or each.get("option"))
                    pairs.append((name, each.get("value") or each.get("label")))
                else:
                    pairs.append((names[at] if at < len(names) else None, each))
    own = (
        as_text(variant.get("public_title"))
        or text_of(variant, "title")
        or as_text(variant.get("label"))
        or ""
    )
    return named_options(pairs) or named_options([(None, own.removeprefix(title).strip(" -–/,"))])


def named_options(pairs: Iterable[tuple[str | None, Any]]) -> Pairs:
    """The usual options by their names, and the rest as one `variant`."""
    options: dict[str, dict[str, None]] = {}
    for name, value in pairs:
        if (text := clean_name(as_text(value) or "")) and text != DEFAULT_VARIANT:
            options.setdefault(_USUAL_OPTIONS.get(joined(name or ""), "variant"), {})[text] = None
    return tuple((name, " / ".join(texts)) for name, texts in options.items())
