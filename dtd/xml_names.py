"""Column names and keys as XML names, by the SQL/XML escape, which needs no context to undo."""

import re
from functools import lru_cache

# NameStartChar and NameChar of XML 1.0, less the colon, which would begin a namespace prefix.
_FIRST = (
    "A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    "\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd"
)
_LATER = _FIRST + r"\-.0-9" + "\xb7\u0300-\u036f\u203f\u2040"
_CODE = "x([0-9A-F]{4}|0[0-9A-F]{5}|10[0-9A-F]{4})"
# Names may hold the currency signs and two blank characters, but XML's older editions forbid them.
_UNSAFE = f"\\A[^{_FIRST}]|[^{_LATER}]|[\u1680\u20a0-\u20cf\ufeff]|_(?={_CODE})|\\A(?=xmlns\\Z)x"
"""It is slow to compile, so that waits for its first use."""
_ESCAPED = re.compile(f"_{_CODE}_")
_EMPTY = "_x_"


@lru_cache(maxsize=8192)
def to_xml_name(name: str) -> str:
    """`Variant Price` gives `Variant_x0020_Price`. Different names give different results."""
    if name == _EMPTY:
        return "_x005F_x_"
    return re.sub(_UNSAFE, _escape, name) or _EMPTY


def from_xml_name(name: str) -> str:
    """Undoes `to_xml_name`, in one name or in every name of a path or message."""
    if "_x" not in name:
        return name
    return "" if name == _EMPTY else _ESCAPED.sub(_unescape, name)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"_x{code:04X}_" if code <= 0xFFFF else f"_x{code:06X}_"


def _unescape(match: re.Match[str]) -> str:
    code = int(match[1], 16)
    return match[0] if code == 0 or 0xD800 <= code <= 0xDFFF else chr(code)
