"""Reads colour, size, material and pattern from a product's table of details."""

from mapper.products.options import USUAL_OPTIONS, usual_name
from mapper.products.product import Pairs
from mapper.shops.visible.labels import LabelledValue
from mapper.shops.visible.shown_product import ShownProduct

_MAX_WORDS = 8
_CONTROLS = ("select", "option", "button", "label", "legend", "form")


def shown_options(visible: ShownProduct | None) -> Pairs:
    """The options for which the page states one value. A choice that it offers is none."""
    if visible is None:
        return ()
    page = visible.area.page

    def is_stated(name: str, value: LabelledValue) -> bool:
        words = value.text.split()
        is_prompt = name in map(usual_name, words)  # "Size chart", "Choose a colour"
        is_value = 0 < len(words) <= _MAX_WORDS and not is_prompt and ":" not in value.text
        return is_value and not any(b.tag in _CONTROLS for b in page.box_at(value.start).lineage())

    found = {
        name: {each.text.rstrip(".") for each in visible.labelled[name] if is_stated(name, each)}
        for name in USUAL_OPTIONS
    }
    return tuple((name, texts.pop()) for name, texts in found.items() if len(texts) == 1)
