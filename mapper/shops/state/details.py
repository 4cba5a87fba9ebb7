"""Reads the fields of a product in embedded state, other than its price and its link."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from mapper.html.links import absolute_url
from mapper.products.options import USUAL_OPTIONS, usual_name
from mapper.products.product import Pairs
from mapper.shops.product import PageProduct, stock_state
from mapper.shops.state.keys import fields, joined
from mapper.shops.state.objects import DEFAULT_VARIANT, Entry, as_text, members, text_of
from mapper.shops.words import brand_name, clean_name
from mapper.values import codes

_USUAL_OPTIONS = {name: name for name in USUAL_OPTIONS} | {"colour": "color"}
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
        usual_options=_usual(_texts(pair for pair in entry.items() if _is_stated(*pair))),
    )


def _is_stated(key: str, value: Any) -> bool:
    """Whether a field names a usual option. A number is an id, or the size of a file."""
    return usual_name(key) in USUAL_OPTIONS and isinstance(value, str) and value[:1].isalpha()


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


def variant_options(variant: Entry, product: Entry, title: str) -> list[tuple[str | None, Any]]:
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
    return pairs if _texts(pairs) else [(None, own.removeprefix(title).strip(" -–/,"))]


def with_options(product: PageProduct, pairs: Iterable[tuple[str | None, Any]]) -> PageProduct:
    """A variant whose usual options have their names, and the rest are one `variant`.

    Options are part of a variant's identity, so a name in another language counts only for its
    `usual_options`.
    """
    texts, options = _texts(pairs), dict[str, dict[str, None]]()
    for label, text in texts:
        options.setdefault(_USUAL_OPTIONS.get(joined(label), "variant"), {})[text] = None
    named = tuple((name, " / ".join(values)) for name, values in options.items())
    return replace(product, options=named, usual_options=_usual(texts) or product.usual_options)


def _texts(pairs: Iterable[tuple[str | None, Any]]) -> Pairs:
    texts = ((label or "", clean_name(as_text(value) or "")) for label, value in pairs)
    return tuple((label, text) for label, text in texts if text and text != DEFAULT_VARIANT)


def _usual(texts: Pairs) -> Pairs:
    named = ((usual_name(label) or "", text) for label, text in texts)
    return tuple(dict.fromkeys(pair for pair in named if pair[0] in USUAL_OPTIONS))
