"""Which fields to take from a source that has just been added to a view."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from gatherer.views.plan import ChosenField, Reads, ViewSource
from gatherer.views.records import Record, key_of
from gatherer.views.samples import Sample
from gatherer.views.stored_sources import PRODUCT_FIELDS

_MAIN_FIELDS = "title", "price", "currency"
_MAX_ATTRIBUTES = 12
_MIN_ATTRIBUTE_SHARE = 0.2
_MAX_FIELDS = 90


def with_usual_fields(source: ViewSource, sample: Sample, shared: Collection[str]) -> ViewSource:
    """A source with its usual fields, and without identifiers that do not tell its records apart.

    `shared` are the fields of the union that it will be in.
    """
    if source.reads is Reads.PRODUCTS:
        names = _product_fields(sample.records, {*_MAIN_FIELDS, *shared})
    else:  # With no list, it takes all, also those that come later.
        names = sample.names[:_MAX_FIELDS] if sample.names[_MAX_FIELDS:] else []
    keys = {key_of(record, source.identifiers) for record in sample.records}
    identifies = None not in keys and len(keys) == len(sample.records)
    fields = tuple(ChosenField(name, name) for name in names)
    return replace(source, fields=fields, identifiers=source.identifiers if identifies else ())


def _product_fields(products: list[Record], always: set[str]) -> list[str]:
    """The fields that some products have, and the commonest attributes."""
    filled = Counter(name for product in products for name, value in product.items() if value)
    common = (name for name, n in filled.most_common() if n >= _MIN_ATTRIBUTE_SHARE * len(products))
    attributes = [name for name in common if name not in PRODUCT_FIELDS][:_MAX_ATTRIBUTES]
    return [name for name in PRODUCT_FIELDS if filled[name] or name in always] + attributes
