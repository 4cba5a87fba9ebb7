"""The attributes in which a page names a picture, including those of lazy loading."""

import re

from mapper.html.elements import Attributes

_LAZY_ATTRIBUTE = re.compile(r"data-(?:[\w-]*(?:src|lazy|original|echo)[\w-]*|bg\w*|image|img)")
_SECOND_PICTURE = re.compile("hover|second|alt|fallback|error")
_ADDRESS = re.compile(r"/|\.[a-z]{3,4}\b")


def picture_addresses(attributes: Attributes) -> list[str]:
    """The addresses that an `img` or a `source` gives, as written. A lazy one comes first."""
    lazy = [name for name in attributes if _LAZY_ATTRIBUTE.fullmatch(name)]
    names = [*(name for name in lazy if not _SECOND_PICTURE.search(name)), "src", "srcset"]
    names.sort(key=lambda name: "set" in name)
    found = (_first_address(name, attributes.get(name) or "") for name in names)
    return list(filter(looks_like_address, found))


def looks_like_address(text: str) -> bool:
    return _ADDRESS.search(text) is not None


def _first_address(name: str, value: str) -> str:
    return value.strip().partition(" ")[0].rstrip(",") if "set" in name else value.strip()
