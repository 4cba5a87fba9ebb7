"""A page's products."""

from mapper.pages.page import Page
from mapper.pages.products.found import Found
from mapper.pages.products.jsonld import jsonld_items
from mapper.pages.products.links import own_address
from mapper.products.values.money import parse_amount


def products_of(page: Page) -> list[Found]:
    """The page's main product first."""
    found = []
    for item in jsonld_items(page):
        if "product" in item.types and item.text("name"):
            amount = parse_amount(item.text("offers", inside=("price",)) or "", ".")
            found.append(
                Found(
                    title=item.text("name"),
                    sku=item.text("sku"),
                    price=amount.value if amount else None,
                    currency=item.text("offers", inside=("pricecurrency",)),
                    url=own_address(page),
                    main=True,
                )
            )
    return found
