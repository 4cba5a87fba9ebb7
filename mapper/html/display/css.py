"""Rewrites CSS so that it names nothing to load. All else is left as it is written."""

import re
from collections.abc import Callable
from typing import NamedTuple

PictureUrl = Callable[[str], str | None]
"""Gives the `data:` URL that stands for a picture's address as written, or None to drop it."""

_NOTHING = 'url("data:,")'
_ESCAPE = r"\\(?:[0-9a-f]{1,6}\s?|.)"
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_COMMENT = r"/\*.*?(?:\*/|\Z)"
_FLAGS = re.IGNORECASE | re.DOTALL
# A name with an escape in it may spell any of the others, as `\75rl(` does.
_TOKEN = re.compile(
    rf"(?P<comment>{_COMMENT})|{_STRING}|(?P<name>@(?:import|namespace|font-face)(?![\w\\-])"
    r"|(?<![\w-])(?:url|src|(?:-webkit-)?image-set)\("
    rf"|(?<![\w-])@?[\w-]*+{_ESCAPE}(?:[\w-]|{_ESCAPE})*+\(?)",
    _FLAGS,
)
_URL_REST = re.compile(rf"\s*+(?:({_STRING})[^)]*+|((?:[^)\\]|\\.)*+))\)?", _FLAGS)
_BRACKET = re.compile(rf"{_COMMENT}|{_STRING}|\\.|[(){{}};]", _FLAGS)
_FIRST_ADDRESS = re.compile(r"\s*+(?:(url\()|(?=[\"']))", _FLAGS)
_CONDITIONS = re.compile(
    r"\s*+(?P<layer>layer(?:\((?P<name>[^)]*)\)|\b))?\s*+"
    r"(?:supports(?P<supports>\((?:[^()]|\([^()]*+\))*+\)))?(?P<media>[^;]*)",
    _FLAGS,
)


class Import(NamedTuple):
    """A style sheet's address as written, and the at-rules that its own rules go inside."""

    address: str
    wrappers: tuple[str, ...]


class RewrittenCss(NamedTuple):
    """A style sheet without its `@import` rules, which are listed."""

    text: str
    imports: list[Import]


def rewrite_css(css: str, picture_url: PictureUrl) -> RewrittenCss:
    """Rewrite a style sheet or a `style` attribute. A font is kept only if it is embedded."""
    parts: list[str] = []
    imports: list[Import] = []
    done = position = font_end = 0
    while token := _TOKEN.search(css, position):
        position, name = token.end(), _unescape(token["name"] or "").lower()
        if token["comment"]:
            new = "/**/"
        elif name in ("url(", "src("):
            address, position = _read_url(css, position)
            new = _url(address, picture_url if position > font_end else lambda _: None)
        elif name in ("image-set(", "-webkit-image-set("):
            end = _end_of(css, position, ")")
            new, position = _url(_first_address(css[position:end])[0], picture_url), end
        elif name in ("@import", "@namespace"):
            end = _end_of(css, position, ";")
            if name == "@import":
                imports.append(_read_import(css[position:end]))
            new, position = " ", end
        else:
            if name == "@font-face" and position > font_end:
                font_end = _end_of(css, position, "}")
            continue
        parts += css[done : token.start()], new
        done = position
    return RewrittenCss("".join([*parts, css[done:]]), [each for each in imports if each.address])


def media_rule(query: str) -> tuple[str, ...]:
    """The at-rule for a media query, if it has a condition."""
    query = query.strip()
    return () if query.lower() in ("", "all") else (f"@media {query}",)


def _url(address: str, picture_url: PictureUrl) -> str:
    is_local = address.startswith("#") or address.lower().startswith("data:")
    url = address if is_local else picture_url(address) if address else None
    if url is None:
        return _NOTHING
    return 'url("{}")'.format(re.sub(r'["\\\n\r\f]', lambda c: f"\\{ord(c[0]):x} ", url))


def _read_url(css: str, start: int) -> tuple[str, int]:
    """The address after `url(`, and where the function ends."""
    rest = _URL_REST.match(css, start)
    assert rest, "the pattern matches the empty text"
    return _unescape(_unquote(rest[1]) if rest[1] else rest[2]).strip(), rest.end()


def _first_address(css: str) -> tuple[str, int]:
    """The string or `url()` that a text starts with, and where that ends."""
    start = _FIRST_ADDRESS.match(css)
    if start and start[1]:
        return _read_url(css, start.end())
    string = start and _TOKEN.match(css, start.end())
    return (_unescape(_unquote(string[0])).strip(), string.end()) if string else ("", 0)


def _read_import(prelude: str) -> Import:
    address, end = _first_address(prelude)
    found = _CONDITIONS.match(prelude, end)
    assert found, "the pattern matches the empty text"
    layer = [f"@layer {found['name'] or ''}"] if found["layer"] else []
    supports = [f"@supports {found['supports']}"] if found["supports"] else []
    return Import(address, (*media_rule(found["media"]), *supports, *layer))


def _end_of(css: str, start: int, closer: str) -> int:
    """The place after the next `closer` that is outside strings, comments and parentheses."""
    depth = 0
    for found in _BRACKET.finditer(css, start):
        if found[0] == closer and depth <= 0:
            return found.end()
        depth += (found[0] == "(") - (found[0] == ")")
    return len(css)


def _unquote(string: str) -> str:
    return string[1:].removesuffix(string[0])


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        try:
            code = int(escape[0][1:], 16)
        except ValueError:
            return escape[0][1:].strip("\n")
        return chr(code) if 0 < code < 0xD800 or 0xDFFF < code <= 0x10FFFF else "\ufffd"

    return re.sub(_ESCAPE, character, text, flags=_FLAGS) if "\\" in text else text
