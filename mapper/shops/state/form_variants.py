"""Variants in a product's cart form: WooCommerce's and Magento's data, or its labelled choices."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from mapper.html.elements import attribute, name_words
from mapper.html.page import Page
from mapper.shops.product import PageProduct
from mapper.shops.product_code import with_page_code
from mapper.shops.scripts import parse_lenient_json
from mapper.shops.state.decoding import containers, embedded_values
from mapper.shops.state.details import with_options
from mapper.shops.state.objects import as_text, members
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.words import has_phrase
from mapper.values import codes
from mapper.values.money import parse_amount
from mapper.values.money_words import sign_pattern

_VARIANTS_ATTRIBUTE = "data-product_variations"
_PARTS = re.compile(r"\s[-–—|/=]\s|[()\[\]]|:\s|\s(?=\+)")
_MAX_CHOICES = 200
_MAX_DISTANCE = 60
"""In lines from the product's name."""


class _Choice(NamedTuple):
    """An option of a select, or a radio button."""

    label: str
    amount: Decimal | None
    is_surcharge: bool
    sku: str | None
    availability: str | None
    is_selected: bool


def form_variants(
    page: Page, parent: PageProduct, visible: ShownProduct | None
) -> list[PageProduct]:
    """The variants that a shop platform keeps as data for the form."""
    return (_woocommerce(page, parent, visible) or _magento(page)) if visible else []


def _woocommerce(page: Page, parent: PageProduct, visible: ShownProduct) -> list[PageProduct]:
    if not page.tree.css_first(f"form[{_VARIANTS_ATTRIBUTE}]"):
        return []
    area = visible.area
    forms = (box for box in area.page.boxes if box.tag == "form")
    own = (box.node for box in forms if area.is_own(box, box.start))
    form = next((node for node in own if _VARIANTS_ATTRIBUTE in node.attrs), None)
    if form is None:
        return []
    data = next(iter(parse_lenient_json(attribute(form, _VARIANTS_ATTRIBUTE))), None)
    entries = [each for each in data if isinstance(each, dict)] if isinstance(data, list) else []
    return [
        replace(_variation(entry, parent.sku), variant_group=form.attrs.get("data-product_id"))
        for entry in entries
        if False not in (entry.get("variation_is_active"), entry.get("variation_is_visible"))
    ]


def _variation(entry: dict[str, Any], parent_sku: str | None) -> PageProduct:
    price, regular = (_amount(entry.get(key)) for key in ("display_price", "display_regular_price"))
    sku, in_stock = entry.get("sku"), entry.get("is_in_stock")
    state = None if in_stock is None else "in_stock" if in_stock else "out_of_stock"
    is_on_backorder = "available-on-backorder" in str(entry.get("availability_html"))
    options = (
        (key.removeprefix("attribute_").removeprefix("pa_"), value)
        for key, value in _mapping(entry, "attributes").items()
    )
    return replace(
        with_options(_priced(price, regular), options),
        sku=sku if isinstance(sku, str) and sku != parent_sku else None,
        availability="backorder" if is_on_backorder else state,
    )


def _magento(page: Page) -> list[PageProduct]:
    """The products of a configurable one. A page with several such settings is a list."""
    values = embedded_values(page, lambda text: '"optionPrices"' in text)
    objects = (each for _, value in values for each in containers(value) if isinstance(each, dict))
    configs = {str(each.get("productId")): each for each in objects if "optionPrices" in each}
    if len(configs) != 1:
        return []
    group, config = configs.popitem()
    options = defaultdict(list)
    for choice in members(config.get("attributes")):
        for option in members(choice.get("options")):
            for child in option["products"] if isinstance(option.get("products"), list) else ():
                options[str(child)].append((as_text(choice.get("code")), option.get("label")))
    rows = []
    for child, pairs in options.items():
        prices = _mapping(_mapping(config, "optionPrices"), child)
        final, old = (_mapping(prices, key).get("amount") for key in ("finalPrice", "oldPrice"))
        row = with_options(_priced(_amount(final), _amount(old)), pairs)
        sku = as_text(_mapping(config, "sku").get(child))
        rows.append(replace(row, sku=sku, variant_group=group))
    return rows


def _mapping(entry: dict[str, Any], key: str) -> dict[str, Any]:
    return entry[key] if isinstance(entry.get(key), dict) else {}


def _amount(value: object) -> Decimal | None:
    amount = parse_amount(str(value), ".") if isinstance(value, str | int | Decimal) else None
    return (amount.value or None) if amount else None


def _priced(price: Decimal | None, regular: Decimal | None = None) -> PageProduct:
    higher = regular if price and regular and regular > price else None
    return PageProduct(price=price, regular_price=higher, readings=(price,) if price else ())


def choice_variants(
    page: Page, parent: PageProduct, visible: ShownProduct | None
) -> list[PageProduct]:
    """The options of the one select or radio group that has prices, skus or "sold out"."""
    if visible is None or not page.tree.css_first('select, input[type="radio" i]'):
        return []
    groups = [(name, each) for name, each in _choice_groups(page, visible) if len(each) > 1]
    telling = [(name, each) for name, each in groups if any(c.amount or c.sku for c in each)]
    sold_out = [(name, each) for name, each in groups if any(c.availability for c in each)]
    if len(telling) != 1 and (telling or len(groups) != 1 or not sold_out):
        return []
    code = with_page_code([parent], page, visible)[0].sku
    if code and not telling:
        return []  # One product with one code and one price, whatever sizes are left.
    name, choices = (telling or sold_out)[0]
    price = visible.price.value if visible.price else parent.price
    rows = [
        replace(
            with_options(_priced(amount), [(name, choice.label)]),
            sku=choice.sku,
            availability=choice.availability,
            variant_group=code,
        )
        for choice, amount in zip(choices, _choice_prices(choices, price), strict=False)
        if amount
    ]
    if rows and not any(row.sku for row in rows):  # The page's code is that of the one it shows.
        shown = next((at for at, row in enumerate(rows) if row.price == price), 0)
        rows[shown] = replace(rows[shown], sku=code)
    return rows


def _choice_prices(choices: list[_Choice], shown: Decimal | None) -> list[Decimal | None]:
    """The prices of the choices, or none if they do not fit the price that the page shows."""
    amounts = [choice.amount for choice in choices]
    if any(choice.is_surcharge for choice in choices) or not any(amounts):
        is_mixed = any(choice.amount and not choice.is_surcharge for choice in choices)
        may_be_included = any(choice.is_selected and choice.amount for choice in choices)
        if not shown or is_mixed or may_be_included:
            return []
        return [total if (total := shown + (each or 0)) > 0 else None for each in amounts]
    for scale in (1, 100):
        if shown and shown * scale in amounts:
            return [each and each / scale for each in amounts]
    return []


def _choice_groups(page: Page, visible: ShownProduct) -> Iterator[tuple[str, list[_Choice]]]:
    """The product's own selects and radio groups, each with what its label or name calls it."""
    area = visible.area
    boxes = {box.node.mem_id: box for box in area.page.boxes}
    labels = {attribute(node, "for"): node for node in page.tree.css("label[for]")}
    groups: dict[str, list[tuple[LexborNode, str]]] = defaultdict(list)
    for node in page.tree.css('select, input[type="radio" i]')[: 5 * _MAX_CHOICES]:
        box = boxes.get(node.parent.mem_id) if node.parent else None
        if not box or box.aside or not area.is_own(box, box.start):
            continue
        if abs(area.distance(box.start)) > _MAX_DISTANCE:
            continue
        label = labels.get(node.id) if node.id else None
        name = attribute(node, "name") or node.id or ""
        if node.tag == "select":
            name = f"{label.text()[:60] if label else ''} {name}"
            options = (each for each in node.css("option") if each.attrs.get("value", "-"))
            groups[name] = [(each, each.text()) for each in options]
        else:
            label = label or (box.node if box.tag == "label" else None)
            groups[name].append(
                (node, label.text(separator=" ") if label else attribute(node, "value"))
            )
    for name, options_texts in groups.items():
        words = name_words(name)
        texts = " | ".join([" ".join(words), *(text[:80] for _, text in options_texts[:4])])
        if len(options_texts) <= _MAX_CHOICES and not has_phrase(texts, "not_variants", "state"):
            kind = next((w for w in words if w in ("size", "color", "colour", "material")), "")
            choices = (_choice(node, text) for node, text in options_texts)
            yield kind, [choice for choice in choices if choice.label]


def _choice(node: LexborNode, text: str) -> _Choice:
    """Read a label such as `Large (+$5.00) - sold out`, and the element's data."""
    names, amounts, state = [], [], None
    for part in filter(None, map(str.strip, _PARTS.split(" ".join(text.split())[:200]))):
        name, amount = _split_amount(part)
        if amount:
            amounts.append(amount)
        is_flag = codes.yes_or_no(name) is not None or len(name) < 3
        if found := None if is_flag else codes.availability(name):
            state = found
        elif name:
            names.append(name)
    value, is_surcharge = amounts[0] if len(amounts) == 1 else (None, False)
    if not amounts:
        value = _amount(node.attrs.get("data-price"))
    elif value is None:
        names = []  # With two amounts, its price is not known.
    is_selected = "selected" in node.attrs or "checked" in node.attrs
    sku = attribute(node, "data-sku").strip() or None
    return _Choice(" / ".join(names), value, is_surcharge, sku, state, is_selected)


def _split_amount(text: str) -> tuple[str, tuple[Decimal | None, bool] | None]:
    """A text less the amount of money that ends it, and that amount and whether it is added."""
    words = text.split()
    for count in (4, 3, 2, 1):
        tail = " ".join(words[-count:])
        if len(words) < count or not sign_pattern().search(tail.lower()):
            continue
        if amount := parse_amount(tail.lstrip("+-− ")):
            value = -amount.value if tail[0] in "-−" else amount.value
            return " ".join(words[:-count]), (None if amount.ambiguous else value, tail[0] in "+-−")
    return text, None
