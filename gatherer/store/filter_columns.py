"""The columns that hold a version's options, condition and sale, and link it to its variants.

Options are one text, `|color:Blue|size:M|`, as a table of them would add several rows and index
entries to the load of every product. A change here needs a migration that fills the columns again.
"""

import json
from functools import lru_cache

from mapper.products.options import USUAL_OPTIONS, all_options, split_values, usual_name
from mapper.products.product import Pairs, Product
from mapper.values.text import fold, hash64

FILTER_COLUMNS = ("option_values", "option_keys", "condition", "on_sale")

_MAX_LENGTH = 1000
_MAX_VALUE_LENGTH = 100


def filter_columns(product: Product) -> tuple[str | None, str | None, str | None, bool]:
    price, regular = product.price, product.regular_price
    shown, keys = option_columns(all_options(product.options, product.attributes))
    on_sale = regular is not None and price is not None and price < regular
    return shown, keys, product.condition, on_sale


def variant_name(product: Product) -> str | None:
    """What the variants of one product share within a site. Each seller has its own."""
    return product.variant_group and f"{fold(product.seller or '')}\n{product.variant_group}"


def variant_hash(name: str | None, site_id: int, origin: str | None) -> int | None:
    """A `variant_name` for all sites. Another Gatherer's products keep to their first site."""
    if not name:
        return None
    first = origin and json.loads(origin)
    site = f"{first['installation']} {first['site']}" if first else site_id
    return hash64(f"{site}\n{name}")


@lru_cache(maxsize=4096)
def option_name(label: str) -> str:
    """The name by which an option is filtered and counted: `Farbe` is `color`, `Fit` is `fit`."""
    name = usual_name(label)
    if name in USUAL_OPTIONS:
        return name
    return " ".join(label.lower().replace(":", " ").replace("|", " ").split())[:_MAX_VALUE_LENGTH]


@lru_cache(maxsize=8192)
def option_columns(options: Pairs) -> tuple[str | None, str | None]:
    """The options as shown, and folded for comparing. What does not fit is left out."""
    shown = keys = "|"
    for label, text in options:
        name = option_name(label)
        for value in split_values(name, text) if name else ():
            entry = f"{name}:{value[:_MAX_VALUE_LENGTH].replace('|', '/')}"
            key = fold(entry).replace("|", "/")
            fits = max(len(shown + entry), len(keys + key)) < _MAX_LENGTH
            if fits and f"|{key}|" not in keys:
                shown, keys = f"{shown}{entry}|", f"{keys}{key}|"
    return (None, None) if keys == "|" else (shown, keys)


def read_options(column: str | None) -> list[tuple[str, str]]:
    """The names and values in either of the `option_columns`."""
    parts = (entry.partition(":") for entry in (column or "").split("|") if entry)
    return [(name, value) for name, _, value in parts]
