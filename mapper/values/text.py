"""Normalises text (case, white space, HTML markup, links), and finds listed phrases in it."""

import hashlib
import html
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import filterfalse
from typing import TypeVar
from urllib.parse import urljoin

from dtd.compiled import load_compiled

_Cleaner = TypeVar("_Cleaner", bound=Callable[..., str | None])
_compiled = load_compiled("mapper.values._text")

_REFERENCE = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WITHOUT_CONTROLS = bytes(32 if NOT_IN_XML.match(chr(byte)) else byte for byte in range(256))
_BLOCKS = "blockquote|br|dd|div|dl|dt|h[1-6]|hr|li|ol|p|pre|section|table|tr|ul"
_INLINE = (
    "a|b|body|center|em|font|html|i|iframe|img|mark|meta|script|span|strong|style|sub|sup|td|th|u"
)
_MARKUP = re.compile(rf"</?(?:{_BLOCKS}|{_INLINE})(?:\s[^<>]*)?/?>|<!--", re.IGNORECASE)
_BLOCK_TAG = re.compile(rf"<(?=/?(?:{_BLOCKS})[\s/>])", re.IGNORECASE)
_CELL_TAG = re.compile(r"<(?=t[dh][\s>])", re.IGNORECASE)
_LINE_MARK = "\ue000"
_AFTER_DIGIT = re.compile(r"\d[^\d\s]")
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_PLAIN_LETTERS = dict(zip("łøđðıħæœþ", "l o d d i h ae oe th".split(), strict=True))
_UNPLAIN_LETTER = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")

PLACEHOLDERS = frozenset(r"nan NaN null Null NULL nil None n/a N/A #N/A undefined - -- \N".split())
"""What exports write where they have no value."""
# The scripts that put spaces between words. The others' ranges are long, and slow to compile.
_SPACED = "A-\u06ff\u0900-\u0dff\u10a0-\u10ff\u1200-\u137f\u1e00-\u1fff"
LETTER = rf"(?:(?=[{_SPACED}])[^\W\d_])"
WORD_EDGE = rf"(?:(?<!{LETTER})|(?!{LETTER}))"


def keeps_tidy_text(*, unless: str = "", prefix: str = "") -> Callable[[_Cleaner], _Cleaner]:
    """Declare that a function returns tidy text as it is, so that `_text.c` may skip the call.

    Tidy text is printable words with single spaces between them. Here it must also start with
    `prefix`, and have none of the characters in `unless`.
    """
    return lambda function: _compiled.screened(function, prefix, unless) if _compiled else function


def fold(text: str) -> str:
    """Text without case, accents or width, for comparing: `Łódź` is `lodz`."""
    if text.isascii():
        return text.lower()
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    if bare.isascii():
        return bare
    plain = _UNPLAIN_LETTER.sub(lambda letter: _PLAIN_LETTERS[letter[0]], bare)
    return unicodedata.normalize("NFC", plain)


def _fits_xml(text: str) -> bool:
    """Whether XML allows every character. Several times quicker than searching by NOT_IN_XML."""
    try:
        data = text.encode()
    except UnicodeError:
        return False
    has_controls = data.translate(_WITHOUT_CONTROLS) != data
    return not (has_controls or "\ufffe" in text or "\uffff" in text)


def _mixed_words(text: str) -> list[str]:
    """The words with a sign, or with a letter after a digit: `USB-C` and `8GB`, but not `A4`."""
    if not _AFTER_DIGIT.search(text):
        return list(filterfalse(str.isalnum, text.split()))
    words = filterfalse(str.isalpha, text.split())
    return [word for word in words if not word.isalnum() or _AFTER_DIGIT.search(word)]


fits_xml, mixed_words = _fits_xml, _mixed_words
if _compiled:
    fits_xml, mixed_words = _compiled.fits_xml, _compiled.mixed_words


@keeps_tidy_text()
def collapse_spaces(text: str) -> str:
    if "  " not in text and text.isprintable():
        return text.strip()
    return " ".join(text.split())


@keeps_tidy_text(unless="&")
def one_line(text: str) -> str:
    """Collapse white space, and undo a second round of escaping such as `&amp;amp;`."""
    return collapse_spaces(_unescape(text) if "&" in text else text)


@keeps_tidy_text(unless="&<")
def plain_text(text: str) -> str:
    """A description without its HTML, with paragraphs as lines."""
    if "<" not in text and "&" not in text and text.isprintable():
        return " ".join(text.split()) if "  " in text else text.strip()
    return _lines_without_markup(text)


@lru_cache(maxsize=1)  # The variants of a product repeat its description.
def _lines_without_markup(text: str) -> str:
    if "&lt;" in text and not _MARKUP.search(text):
        text = _unescape(text)
    if "<" in text and _MARKUP.search(text):
        from selectolax.lexbor import LexborHTMLParser

        marked = _BLOCK_TAG.sub(f"{_LINE_MARK}<", f"<body>{text}")
        page = LexborHTMLParser(_CELL_TAG.sub(" <", marked))
        page.strip_tags(["script", "style", "noscript", "iframe", "template"])
        lines = _fitted_to_xml(page.body.text() if page.body else "").split(_LINE_MARK)
    else:
        lines = (_unescape(text) if "&" in text else text).splitlines()
    return "\n".join(filter(None, map(collapse_spaces, lines)))


@keeps_tidy_text(unless=" ;", prefix="https://")
def link(text: str, base: str | None = None) -> str | None:
    """A web address, or a relative one. Any other scheme, such as `javascript:`, is no link."""
    if " " in text or "\n" in text or "\t" in text or "\r" in text:
        text = re.sub(r"\s*[\t\r\n]\s*", "", text).replace(" ", "%20")
    if "&amp;" in text:
        text = text.replace("&amp;", "&")
    if text.startswith(("https://", "http://")):
        return text
    if scheme := _SCHEME.match(text):
        return text if scheme[1].lower() in ("http", "https") else None
    try:
        return urljoin(base, text) if base else text
    except ValueError:
        return None


def _unescape(text: str) -> str:
    return _fitted_to_xml(_REFERENCE.sub(lambda found: html.unescape(found[0]), text))


def _fitted_to_xml(text: str) -> str:
    return text if fits_xml(text) else NOT_IN_XML.sub(" ", text)


def split_phrases(phrases: str) -> list[str]:
    return [" ".join(fold(phrase).split()) for phrase in phrases.split(",") if phrase.strip()]


def longest_of(words: Iterable[str]) -> str:
    """A pattern for the longest of some words. It tries only those with the right first letter."""
    endings: dict[str, list[str]] = {}
    for word in sorted(words, key=lambda word: (-len(word), word)):
        first = "..." if word.startswith("...") else word[0]
        endings.setdefault(first, []).append(re.escape(word[len(first) :]))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items())


def phrase_pattern(phrases: str) -> re.Pattern[str]:
    """A pattern for the longest phrase of a comma-separated list, as whole words in folded text.

    In a phrase, `*` stands for any letters and `...` for any words.
    """
    either = (
        longest_of(split_phrases(phrases))
        .replace(r"\*", r"\w{0,20}")
        .replace(r"\.\.\.", ".{0,100}")
    )
    return re.compile(f"{WORD_EDGE}(?:{either}){WORD_EDGE}")


def fold_prose(text: str) -> str:
    """Folded text with plain apostrophes, as the word lists have them."""
    return fold(text).replace("’", "'")


def hash64(text: str) -> int:
    """A hash that is the same in every process, and fits a BIGINT."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
