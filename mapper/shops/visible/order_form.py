"""Tells the parts of a form that orders a product, whatever its button says."""

from mapper.html.elements import attribute, name_words
from mapper.shops.visible.page_text import TextBox
from mapper.shops.visible.product_area import ProductArea
from mapper.shops.words import phrases


def has_quantity_field(area: ProductArea) -> bool:
    fields = (box for box in area.boxes_in_reach if box.tag == "input")
    return any(area.is_near(box, box.start) and _is_for_quantity(box) for box in fields)


def has_cart_form(area: ProductArea) -> bool:
    """Whether a form that ends below the name posts to the cart."""
    forms = (box for box in area.page.boxes if box.tag == "form" and box.end > area.heading.end)
    near = (box for box in forms if area.is_near(box, max(box.start, box.end - 1)))
    return any(phrases("cart_links").search(attribute(b.node, "action").lower()) for b in near)


def _is_for_quantity(field: TextBox) -> bool:
    node = field.node
    is_typed = attribute(node, "type").lower() in ("number", "text", "tel", "")
    if is_typed and attribute(node, "value") == "1":
        return True
    names = name_words(" ".join(attribute(node, key) for key in ("name", "id", "class")))
    return phrases("quantity_fields", "page_kinds").search(" ".join(names)) is not None
