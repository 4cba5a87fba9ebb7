"""Bytes to text, for every format: UTF-8 or the guess of chardet, then a strict codec."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain
from operator import ne

import webencodings

from dtd.errors import DocumentError
from dtd.reading.documents import Document, take_bytes
from dtd.reading.repairs import RepairLog

_HEAD_BYTES = 4096
_SAMPLE_BYTES = 256 * 1024
_LABEL = re.compile(rb"""(?i)<(?:\?xml|meta)\s[^>]*?(?:encoding|charset)\s*=\s*["']?([\w.: -]+)""")
_SEPARATOR = re.compile(rb'[<>"\r\n\t,;]')
_FOREIGN_WORD = re.compile(rb"[A-Za-z\x80-\xff][\x80-\xff]|[\x80-\xff][A-Za-z]")
_CANDIDATES = """
    utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
    cp874 cp932 cp949 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 big5 gb18030
""".split()
"""What Excel and Notepad save. Any other encoding needs a label."""
_NOT_TEXT = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7")
_MIN_CONFIDENCE = 0.01
_OVERRULING_CONFIDENCE = 0.25
_ADVICE = "Name the right one with --encoding or the site setting encoding"


def codec_for(label: str | None) -> str | None:
    """Python's codec for a label as browsers read it (EUC-KR is cp949), or None if unknown."""
    web = webencodings.lookup((label or "").strip().replace(" ", "-"))
    if web and not web.name.startswith(("utf-16", "replacement", "x-user-defined")):
        return web.codec_info.name
    try:
        codec = codecs.lookup(label or "")
        return codec.name if "<".encode(codec.name) and codec.name not in _NOT_TEXT else None
    except (LookupError, ValueError):
        return None


def check_encoding(name: str) -> str:
    """Return `name` if it can be a document's `encoding`, or raise ValueError."""
    if not (name.isascii() and codec_for(name.removesuffix(":replace"))):
        raise ValueError(f'"{name[:40]}" is not an encoding such as utf-8 or windows-1252.')
    return name


def detect_encoding(data: bytes, charset: str | None = None) -> tuple[str, float | None]:
    """The codec of a document's first bytes, with chardet's confidence if it is a guess.

    Unicode is read as such, and other bytes by the document's label or the server's. Of two
    labels, UTF-8 and Latin-1 count for less, since templates and servers give them by default.
    """
    declared = _LABEL.search(data)
    labels = [codec_for(declared and declared[1].decode()), codec_for(charset)]
    label = min(filter(None, labels), key=lambda codec: codec in ("utf-8", "cp1252"), default=None)
    if declared and label == "utf-8":
        return label, None
    if _is_utf8_beyond_ascii(data):
        return "utf-8", None

    import chardet

    # Markup, English and signs such as £ would outweigh the words that tell code pages apart.
    words = b" ".join(filter(_FOREIGN_WORD.search, _SEPARATOR.split(data)))
    found = chardet.detect(
        data if b"\0" in data[:4] else words,
        include_encodings=_CANDIDATES,
        empty_input_encoding="cp1252",
    )
    guess = codec_for(found["encoding"]) or "cp1252"
    if guess.startswith("utf"):
        return guess, None
    if label == "cp1252" != guess and found["confidence"] > _OVERRULING_CONFIDENCE:
        return guess, 0  # Any bytes are valid Latin-1, so only chardet can tell that it is false.
    return (label, None) if label else (guess, found["confidence"])


def _is_utf8_beyond_ascii(data: bytes) -> bool:
    """Text in another encoding is next to never valid UTF-8. The last character may be cut."""
    try:
        return b"\0" not in data and not codecs.utf_8_decode(data)[0].isascii()
    except UnicodeDecodeError:
        return False


def _is_iso_2022(chunk: bytes) -> bool:
    return b"\x1b" in chunk and b"\x1b$" in chunk  # The search for one byte is far quicker.


def _is_unsound(data: bytes, guess: str, confidence: float) -> bool:
    """A few accents always score low, so an unsure guess is refused only where it matters."""
    readings = (data.decode(codec, "replace") for codec in (guess, "cp1252"))
    return confidence < _MIN_CONFIDENCE and sum(map(ne, *readings)) > 1


def decode(
    document: Document,
    log: RepairLog | None = None,
    *,
    chunks: Iterator[bytes] | None = None,
    errors: str = "strict",
) -> Iterator[bytes]:
    """Stream a plain document, or its `chunks`, as UTF-8 with no byte order mark.

    Raises DocumentError if the encoding is unclear, or at a byte that is not in it. With `errors`
    "replace" such a byte becomes U+FFFD. "ignore" refuses nothing, and is for sniffing.
    """
    log, chunks = log or RepairLog(document.name), chunks or document.chunks()
    label, _, handler = (document.encoding or "").partition(":")
    codec, line = codec_for(label), 1
    chunk, head = b"".join(take_bytes(_HEAD_BYTES, chunks)), b""
    if codec is None:
        # ASCII needs no decoding, except where it carries UTF-16 or ISO-2022.
        while chunk.isascii() and (head or b"\0" not in chunk[:2]) and not _is_iso_2022(chunk):
            yield chunk
            head, line = head or chunk[:_HEAD_BYTES], line + chunk.count(b"\n")
            if not (chunk := next(chunks, b"")):
                return
        chunk += b"".join(take_bytes(_SAMPLE_BYTES, chunks))
        codec, confidence = detect_encoding(head + chunk, document.charset)
        if confidence is not None:
            if errors != "ignore" and _is_unsound(chunk, codec, confidence):
                cause = f"its encoding is unclear, and may be {codec}. {_ADVICE}."
                raise DocumentError(document.name, cause)
            log.note(f"no label names the encoding; read it as {codec} (see --encoding)", 1)
    to_utf8 = _transcoder(codec.removesuffix("-sig"), handler or errors)
    start = b"" if head else codecs.BOM_UTF8
    for data in chain([chunk], chunks):
        try:
            text = to_utf8(data, False)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].count(b"\n")
            cause = f"the bytes are not valid in the encoding {codec}. {_ADVICE}"
            cause += f"; {codec}:replace reads past bad bytes."
            raise DocumentError(document.name, cause, line) from error
        yield text.removeprefix(start)
        start, line = b"", line + text.count(b"\n")
    try:
        yield to_utf8(b"", True)
    except UnicodeError as error:
        cause = f"the document ends inside a character of {codec}, so it was cut off."
        raise DocumentError(document.name, cause, line) from error


def _transcoder(codec: str, errors: str) -> Callable[[bytes, bool], bytes]:
    """Turns the next bytes, and whether they are the last, into whole characters of UTF-8."""
    if (codec, errors) != ("utf-8", "strict"):
        decoder = codecs.getincrementaldecoder(codec)(errors)
        return lambda data, final: decoder.decode(data, final).encode()
    held = b""

    def check(data: bytes, final: bool) -> bytes:
        nonlocal held
        data = held + data
        end = len(data) if data.isascii() else codecs.utf_8_decode(data, errors, final)[1]
        held = data[end:]
        return data[:end]

    return check


def decode_text(document: Document, errors: str = "strict") -> str:
    return b"".join(decode(document, errors=errors)).decode()
