"""Chooses the code that a page goes by, from its text, markup, address, forms and scripts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, unquote

from mapper.html.elements import attribute
from mapper.html.links import preferred_url, url_key
from mapper.html.page import Page
from mapper.products.product import Pairs
from mapper.shops.product import PageProduct, without_codes
from mapper.shops.ranking import Features, load_ranker
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.visible.sizes import is_size
from mapper.shops.words import bare
from mapper.values import codes

OTHER_SKUS = "other skus"
"""The property that keeps the markup's skus when the page goes by another code."""

_SKU_NAME = r"(?:product|item)?(?:sku|artnr|articlenumber)|(?:product|item|goods)(?:code|cd)"
_ID_NAME = r"(?:products?|produkt|prod|item|goods|article|art)(?:id|no)|idprodu[ck]to?|pid"
_FIELD_NAME = re.compile(rf"(?:data)?(?:(?P<sku>{_SKU_NAME})|{_ID_NAME}|product|addtocart)")
_FIELDS = (
    "input[type=hidden], button[name], meta[itemprop=sku], [data-sku], [data-product-sku], "
    "[data-product_sku], [data-product-code], [data-product-id], [data-product_id], "
    "[data-productid], [data-pid], [data-item-id]"
)
_SCRIPTED = re.compile(r"""(?:sku|Sku|SKU)["']? ?: ?["']([\w./-]{3,40})["']""")
_CODE = re.compile(r"[\w./-]{1,40}")
_PATH_CODE = re.compile(
    r"^(?:[A-Z\d]+[-_.]){0,2}[A-Z\d]{4,}$|(?<=[-_]p)\d{4,}$"
    r"|(?<![^\W_])(?!p\d)[A-Za-z]{0,4}\d{4,}$|^\d+(?=-)"
)
_MEASURE = re.compile(
    r"(?i)[\d.,/-]+(?:[x×х][\d.,]+)+\w{0,2}|\d+[.,]\d{1,2}"
    r"|\d{1,4}[./-]\d\d?[./-](?:20)?\d\d|(?:19|20)\d\d|(?:ss|aw|fw)-?(?:20)?\d\d"
    r"|[\d.,/-]{1,7}(?:[kmcd]?[glmwv]|[kmg]?hz|[kmgt]b|m?ah|oz|lbs?|in|ft|pcs?|pk|rpm|lm|h"
    r"|мм|см|кг|мл|шт|вт)"
)
_COUNT = re.compile(r"[1-9](?:\d{0,4}|\d*000|\d{0,2}(?:[.,]\d{3})+)")
_PHONE = re.compile(r"0\d{1,4}[-/. ][\d. -]{6,12}|(?:1-)?[2-9]\d\d([-.])\d{3}\1\d{4}")
_PLACEHOLDER = re.compile(r"(?i)0+|\W+|.*(?:\{\{|\$\{|<%).*|(?:product[ _-]?)?(?:sku|id)")
_DIGIT = re.compile(r"\d")
_OPTION_PARTS = re.compile(r" [/|–-] |, ")
_OTHER_MEANINGS = ("label_model", "label_mpn", "label_gtin", "label_other", "in_name", "in_link")
_MIN_SHARED_LENGTH = 4


@dataclass(frozen=True)
class CodeCandidate:
    text: str
    features: Features


def with_page_code(
    rows: list[PageProduct], page: Page, visible: ShownProduct | None
) -> list[PageProduct]:
    """A page's product and its variants, with the code that the page goes by as the first's sku.

    Sizes at one price become one product under that code. Of other variants, the one that the page
    opens with takes a shown code, and the rest keep their own skus. All keep theirs if they differ
    in price and the code is a part of each sku.
    """
    rows = list(map(_without_placeholder, rows))
    candidates = code_candidates(rows, page, visible)
    best = load_ranker("code").rank([each.features for each in candidates]).best
    if best is None:
        return rows
    code, first = candidates[best], rows[0]
    if len(rows) == 1:
        title = _without_code(first.title, code.text, visible)
        return [_with_sku(replace(first, title=title), code.text, rows)]
    if own := next((row for row in rows if bare(row.sku or "") == bare(code.text)), None):
        is_alike = (own.price, own.availability) == (first.price, first.availability)
        is_shown = is_alike and code.features.get("shown")
        return sorted(rows, key=lambda row: row is not own) if is_shown else rows
    if not (code.features.get("shown") or code.features.get("group_in_address")):
        return rows
    if merged := _merge_sizes(rows, code.text):
        return merged
    # Markup with no code for the group lends it that of the cheapest variant.
    has_group = first.variant_group not in (None, *(row.sku for row in rows))
    first, *others = rows if has_group else [replace(row, variant_group=code.text) for row in rows]
    names_all = code.features.get("stem_of_skus") and len({row.price for row in rows}) > 1
    is_of_first = code.features.get("shown") and not names_all
    return [_with_sku(first, code.text, [first]) if is_of_first else first, *others]


def code_candidates(
    rows: list[PageProduct], page: Page, visible: ShownProduct | None
) -> list[CodeCandidate]:
    """Every code that the page may go by, once for each place where it is shown."""
    first = rows[0]
    address = unquote(url_key(preferred_url(page)).partition("/")[2])
    stated = [(row.sku, "markup_sku") for row in rows]
    stated += [(first.variant_group, "markup_group"), (first.mpn, "markup_mpn")]
    if not first.sku and len(rows) == 1:  # Beside a sku, these only repeat internal ids.
        stated += [*_in_fields(page, visible), *_in_address(address), *_in_scripts(page)]
    sources: dict[str, dict[str, float]] = {}
    for text, source in stated:
        sources.setdefault(bare(text or ""), {})[source] = 1
    texts = dict.fromkeys(text for text, _ in stated if text)
    shown = [(each.text, each.features) for each in (visible.shown_codes if visible else ())]
    skus = [bare(row.sku) for row in rows if row.sku]
    is_sku_shown = any(bare(text) in skus for text, _ in shown)
    link, name, title = bare(address), bare(first.title or ""), bare(page.title)
    images = bare(" ".join(url.rpartition("/")[2] for url in first.images[:3]))

    def features(text: str, own: Features) -> Features:
        key = bare(text)
        found = sources.get(key, {})
        if "markup_sku" in found and not own:
            return {"markup_sku": 1, "variant_sku": len(rows) > 1, "internal_id": text.isdigit()}
        is_telling = len(key) >= _MIN_SHARED_LENGTH and key not in name
        is_stem = is_telling and bool(skus) and all(key in sku and key != sku for sku in skus)
        is_in_address = is_telling and key in link
        is_in_image = is_telling and key in images
        has_no_meaning = bool(own) and not any(own.get(name) for name in _OTHER_MEANINGS)
        return {
            **own,
            **found,
            "words_only": own.get("has_words", False) and not found and not _DIGIT.search(text),
            "variant_sku": "markup_sku" in found and len(rows) > 1,
            **_shape(text, own),
            "in_name": own.get("in_name", len(key) > 2 and key in name),
            "in_address": is_in_address,
            "in_title": is_telling and key in title,
            "in_image": is_in_image,
            "echoed": has_no_meaning and len(key) > 4 and (is_in_address or is_in_image),
            "stem_of_skus": is_stem and (len(rows) > 1 or not is_sku_shown),
            "group_in_address": is_in_address and "markup_group" in found,
        }

    mentions = [*((text, {}) for text in texts), *shown]
    return [CodeCandidate(text, features(text, own)) for text, own in mentions]


def _shape(text: str, shown: Features) -> Features:
    digits = sum(map(str.isdigit, text))
    is_in_doubt = bool(shown) and not shown.get("label_sku")
    is_unlabelled = shown.get("label_unknown") or shown.get("alone")
    return {
        "no_digit": not digits,
        "short": bool(shown) and len(text) <= 3,
        "tiny": bool(shown) and len(text) <= 2,
        "code_shape": digits >= 5 or (digits >= 3 and len(text) >= 6 and text.isupper()),
        "measure": is_in_doubt and bool(_MEASURE.fullmatch(text)),
        "count": bool(is_unlabelled and _COUNT.fullmatch(text)),
        "phone": bool(is_unlabelled and _PHONE.fullmatch(text)),
        "is_gtin": digits >= 12 and bool(codes.gtin(text)),
    }


def _in_fields(page: Page, visible: ShownProduct | None) -> Iterator[tuple[str, str]]:
    """The product's sku and id in form fields and data attributes, where there is just one."""
    if visible is None:
        return
    area = visible.area
    found: dict[str, dict[str, bool]] = {"field_sku": {}, "field_id": {}}
    for node in page.tree.css(_FIELDS):
        box = area.page.box_around(node)
        if box is None or not area.is_own(box, box.start, with_hidden=True):
            continue
        name = attribute(node, "name") or attribute(node, "itemprop") or attribute(node, "id")
        own = (name, attribute(node, "value") or attribute(node, "content"))
        pairs = [own, *(pair for pair in node.attributes.items() if pair[0].startswith("data-"))]
        is_central = box.covers(area.heading.start) or visible.is_in_cart_form(box)
        for key, value in pairs:
            named = _FIELD_NAME.fullmatch(bare(key))
            if named and value and _CODE.fullmatch(value) and re.search("[1-9]", value):
                values = found["field_sku" if named["sku"] else "field_id"]
                values[value] = values.get(value) or is_central
    for source, values in found.items():
        central = [value for value, is_central in values.items() if is_central] or list(values)
        if len(central) == 1:
            yield central[0], source


def _in_address(address: str) -> Iterator[tuple[str, str]]:
    """A product's id in the query or, failing that, the last code in the path."""
    path, _, query = address.partition("?")
    values = [(bare(key), value) for key, value in parse_qsl(query) if _CODE.fullmatch(value)]
    named = [v for key, v in values if _FIELD_NAME.fullmatch(key) and re.search(r"\d", v)]
    named = named or [value for key, value in values if key == "id"]
    if named and re.search(r"\d", named[0]):
        yield named[0], "address_parameter"
    elif not query:  # Otherwise the query may be what tells the shop's products apart.
        steps = re.sub(r"\.[a-z]{3,5}$", "", path).split("/")
        is_product_step = len(steps) > 1 and re.fullmatch(
            r"p|dp|products?|item|goods", "".join(steps[-3:-2])
        )
        for step in reversed(steps[-2 if is_product_step else -1 :]):
            if (found := _PATH_CODE.search(step)) and re.search(r"\d", found[0]):
                yield found[0], "address_code"
                return


def _in_scripts(page: Page) -> Iterator[tuple[str, str]]:
    scripts = (each.text() for each in page.tree.css('script:not([src], [type*="ld+json" i])'))
    named = {value for text in scripts for value in _SCRIPTED.findall(text)}
    if len(named) == 1:
        yield named.pop(), "script_sku"


def _without_placeholder(product: PageProduct) -> PageProduct:
    """The product, less a sku that is a template's leftover or only repeats its name."""
    sku = product.sku or ""
    is_name = sku == product.title and " " in sku and not _DIGIT.search(sku)
    return replace(product, sku=None) if is_name or _PLACEHOLDER.fullmatch(sku) else product


def _without_code(title: str | None, code: str, visible: ShownProduct | None) -> str | None:
    """A title that is the heading, less a labelled code at its end."""
    if visible is None or title != visible.heading.text:
        return title
    heading, text = visible.heading, visible.area.page
    for each in visible.shown_codes:
        is_last = each.text == code and 0 <= heading.end - each.end <= 2
        if is_last and heading.start < each.start < each.end - len(code):
            return text.excerpt(heading.start, each.start).rstrip(" -–—|,([") or title
    return title


def _with_sku(product: PageProduct, sku: str, former: list[PageProduct]) -> PageProduct:
    others = ", ".join(sorted({each.sku for each in former if each.sku and each.sku != sku}))
    kept = ((OTHER_SKUS, others),) if others else ()
    return replace(product, sku=sku, properties=(*product.properties, *kept))


def _merge_sizes(rows: list[PageProduct], code: str) -> list[PageProduct] | None:
    """One product for the sizes at the first's price, if those are most of what the code names.

    A code that is a part of only some skus names those, such as the sizes of one colour.
    """
    first = rows[0]
    named = [row for row in rows if bare(code) in bare(row.sku or "")]
    if not named or named[0] is not first:
        named = rows
    same = [row for row in named if (row.price, row.currency) == (first.price, first.currency)]
    kinds = {_split_options(row)[1] for row in named}
    if len(kinds) > 1 or 2 * len(same) <= len(named):
        return None
    offered = [row for row in same if row.availability != "out_of_stock"]
    sizes = ", ".join(size for row in offered for size in _split_options(row)[0])
    merged = replace(
        without_codes(first),
        options=kinds.pop(),
        usual_options=tuple(pair for pair in first.usual_options if pair[0] != "size"),
        availability=next((row.availability for row in offered), "out_of_stock"),
        url=first.url if len({row.url for row in same}) == 1 else None,
        properties=(*first.properties, *([("sizes", sizes)] if sizes else ())),
    )
    taken = set(map(id, same))
    return [_with_sku(merged, code, same), *(row for row in rows if id(row) not in taken)]


def _split_options(product: PageProduct) -> tuple[list[str], Pairs]:
    """A variant's sizes, and its other options. A name such as "Black / M" holds both."""
    sizes, others = [], []
    for option, value in product.options:
        parts = _OPTION_PARTS.split(value) if option == "variant" else [value]
        own = [p for p in parts if option == "size" or (option == "variant" and is_size(p))]
        sizes += own
        if rest := [part for part in parts if part not in own]:
            others.append((option, " / ".join(rest) if own else value))
    return sizes, tuple(others)
