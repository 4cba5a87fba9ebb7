"""Template filters for numbers, times, money and code."""

import re
from datetime import datetime, timedelta
from decimal import Decimal

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import RegexLexer, bygroups
from pygments.lexers import RNCCompactLexer, XmlLexer
from pygments.token import Comment, Keyword, Name, Operator, String, Text

from dtd.wording import plural
from dtd.xml_names import from_xml_name
from gatherer.catalog.priced_offers import cheapest_offer
from mapper.products.path_names import path_text, with_own_names
from web.context import database

_HIGHLIGHTED_CHARACTERS = 300_000
_SPANS = (("day", 86400), ("hour", 3600), ("minute", 60))


class _DtdLexer(RegexLexer):
    """Pygments' own DTD lexer takes `*`, `+` and `?` for parts of names."""

    tokens = {  # noqa: RUF012
        "root": [
            (r"<!--[\s\S]*?-->", Comment),
            (r"(<!\w+)(\s+)([^\s>]+)", bygroups(Keyword, Text, Name.Tag)),  # type: ignore[no-untyped-call]
            (r'"[^"]*"', String),
            (r"#[A-Z]+|\b(?:EMPTY|CDATA|NMTOKEN)\b", Keyword.Constant),
            (r"[?*+|]", Operator),
            (r">", Keyword),
            (r'[^\s<>"#?*+|(),]+|\s+|.', Text),
        ]
    }


def highlighted(code: str, language: str) -> Markup:
    """A DTD, compact RELAX NG or XML as escaped, coloured HTML."""
    if len(code) > _HIGHLIGHTED_CHARACTERS:
        return escape(code)
    lexer = {"dtd": _DtdLexer, "rnc": RNCCompactLexer}.get(language, XmlLexer)()
    return Markup(highlight(code, lexer, HtmlFormatter(nowrap=True)))


def inline_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(with_own_names(text)))))


def sentence(text: str) -> str:
    """A message with a capital, unless it starts with an address or a file's name."""
    is_name = re.match(r"\S*[:/.`]\S", text) or ":" in text.split(" ")[0]
    return text if is_name else text[:1].upper() + text[1:]


def number(count: int) -> str:
    """`12,345`"""
    return f"{count:,}"


def money(amount: Decimal | None, currency: str | None) -> str:
    """`1,299.00 EUR`, with the digits that the shop gave."""
    return "No price" if amount is None else f"{amount:,f}\u00a0{currency or ''}".strip()


def ago(moment: datetime) -> Markup:
    """`3 hours ago`, with the exact time on hover."""
    span = _span(database().now() - moment)
    return _time(moment, f"{span} ago" if span else "just now")


def until(moment: datetime) -> Markup:
    """`in 3 hours`, with the exact time on hover."""
    span = _span((moment - database().now()) * 1.02)  # An hour less a moment is not 59 minutes.
    return _time(moment, f"in {span}" if span else "within a minute")


def _span(length: timedelta) -> str | None:
    seconds = length.total_seconds()
    spans = (plural(int(seconds // size), unit) for unit, size in _SPANS if seconds >= size)
    return next(spans, None)


def _time(moment: datetime, text: str) -> Markup:
    template = Markup('<time datetime="{}" title="{}">{}</time>')
    return template.format(moment.isoformat(), utc(moment), text)


def utc(moment: datetime) -> str:
    """`2026-03-01 12:00 UTC`"""
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def web_address(url: str | None) -> str | None:
    """A gathered link, if a browser can safely be sent to it."""
    return url if url and url.lower().startswith(("http://", "https://")) else None


FILTERS = (
    highlighted,
    inline_code,
    sentence,
    number,
    plural,
    money,
    ago,
    until,
    utc,
    web_address,
    cheapest_offer,
    from_xml_name,
    path_text,
)
