"""How the names of brands, categories and sellers are compared and kept."""

from functools import lru_cache

from mapper.values.text import fold

OWN_NAME_ATTRIBUTES = {"brand": "shop's brand", "category": "shop's category"}
"""Where a product keeps the names that aliases have replaced."""


@lru_cache(maxsize=8192)
def name_key(name: str) -> str:
    """The normalised form by which brands, categories and sellers are compared."""
    return " ".join(fold(name).split())


def category_levels(text: str) -> list[str]:
    """The levels of a typed category. The API writes `>` between them, and the pages `›`."""
    parts = text.replace("›", ">").split(">")
    return list(filter(None, (" ".join(part.split()) for part in parts)))


def category_text(text: str) -> str:
    """A typed category as it is stored."""
    return " > ".join(category_levels(text))


def seller_key(seller: str | None) -> str | None:
    return (seller and name_key(seller)[:200]) or None
