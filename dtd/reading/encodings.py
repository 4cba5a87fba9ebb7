"""Which encoding a document is really in."""

import codecs
import re

_SUPERSETS = {
    "ascii": "cp1252",
    "big5": "cp950",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "shift_jis": "cp932",
    "tis-620": "cp874",
    "utf-8-sig": "utf-8",
}
_ALIASES = {
    "ansi": "cp1252",
    "iso88598i": "iso8859-8",
    "ksc56011989": "cp949",
    "unicode": "utf-16",
    "ucs2": "utf-16",
    "iso10646ucs2": "utf-16",
    "utf8mb4": "utf-8",
    "windows31j": "cp932",
    "xeucjp": "euc_jp",
    "xgbk": "gb18030",
    "xsjis": "cp932",
}
_TEXT_CODECS = (
    "big5", "cp", "euc_", "gb", "iso2022", "iso8859", "johab", "koi8", "mac-", "shift_jis",
    "utf-8", "utf-16", "utf-32",
)  # fmt: skip
_MULTIBYTE = ("big5", "cp932", "cp949", "cp950", "euc_", "gb", "johab", "shift_jis")
_LIKELY = (
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874",
    "cp932", "cp949", "big5hkscs", "euc_jis_2004", "gb18030", "iso8859-2", "koi8-r",
)  # fmt: skip
_WIDE = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNMARKED = (
    (rb"(?:[\t\n\r -~]\0\0\0){2}", "utf-32-le"),
    (rb"(?:\0\0\0[\t\n\r -~]){2}", "utf-32-be"),
    (rb"[\t\n\r <]\0[^\0]", "utf-16-le"),
    (rb"\0[\t\n\r <][\0-\xff][^\0]", "utf-16-be"),
)
_DECLARED = re.compile(r"""<\?xml\s[^<>]*?encoding\s*=\s*["']([^"'<>]*)["']""", re.IGNORECASE)
_MARKUP = b"<?xml &#%;"
_HIGH_BYTES = bytes(range(128, 256))


def codec_for(label: str | None) -> str | None:
    """Python's codec for a label, read as its superset as browsers do. None if unknown."""
    squeezed = re.sub(r"[^a-z0-9]", "", (label or "").lower())
    code_page = re.sub(r"^(?:windows|win|ms|xcp)(?=\d+$)", "cp", squeezed)
    part = re.sub(r"^iso8859", "iso8859-", squeezed)
    for spelling in filter(None, (_ALIASES.get(squeezed), label, code_page, part)):
        try:
            name = codecs.lookup(spelling.strip()).name
        except (LookupError, ValueError):
            continue
        name = _SUPERSETS.get(name, name)
        usable = name.startswith(_TEXT_CODECS) and (
            name.startswith("utf") or _MARKUP.decode(name, "replace") == _MARKUP.decode()
        )
        return name if usable else None
    return None


def declared_label(head: str) -> str | None:
    """The encoding that the XML declaration names, if it stands before any CDATA."""
    found = _DECLARED.search(head.partition("<![CDATA[")[0])
    return found[1] if found else None


def wide_codec(head: bytes) -> str | None:
    """UTF-16 or UTF-32, when a byte order mark or the pattern of zero bytes says so."""
    marked = (codec for mark, codec in _WIDE if head.startswith(mark))
    unmarked = (codec for pattern, codec in _UNMARKED if re.match(pattern, head))
    return next(marked, None) or next(unmarked, None)


def high_bytes(data: bytes) -> int:
    """How many bytes are outside ASCII."""
    return len(data) - len(data.translate(None, _HIGH_BYTES))


def utf8_length(data: bytes) -> int | None:
    """The length of sound UTF-8, less a last character that is unfinished. None if unsound."""
    try:
        return len(data) if data.isascii() else codecs.utf_8_decode(data, "strict", False)[1]
    except UnicodeDecodeError:
        return None


def choose_codec(sample: bytes, claims: list[str], *, complete: bool) -> str:
    """The first claimed codec that the sample bears out, or else the one it looks like.

    `sample` holds the document's first bytes outside ASCII; `complete` says it holds them all.
    """
    if claims[:1] in ([], ["utf-8"]) and utf8_length(sample) is not None:
        return "utf-8"
    text, sound, broken = _trial(sample, "utf-8")
    # Other encodings hardly ever form valid UTF-8 by chance, except a few short CJK words.
    by_chance = sound < 8 and max(text) < "\u0800"
    for codec in claims:
        if codec == "utf-8":
            if sound >= broken:
                return codec
        elif sound >= 2 * broken and not (by_chance and codec.startswith(_MULTIBYTE)):
            return "utf-8"
        else:
            _, fitting, unfitting = _trial(sample, codec)
            if unfitting * 20 <= fitting or unfitting == 1:
                return codec
    if sound >= broken or (broken < 8 and not complete):
        return "utf-8"
    return _detect(sample)


def _trial(sample: bytes, codec: str) -> tuple[str, int, int]:
    """Decode, and count the characters outside ASCII that came out sound and broken."""
    text = codecs.getincrementaldecoder(codec)("surrogateescape").decode(sample)
    broken = len(re.findall("[\udc80-\udcff]{1,2}", text))
    text = re.sub("[\udc80-\udcff]", "", text)
    return text or " ", len(text) - len(text.encode("ascii", "ignore")), broken


def _detect(sample: bytes) -> str:
    import chardet

    passages = [text for text in re.split(rb"[<>\n]", sample) if not text.isascii()]
    prose = b" ".join(passages)[:100_000]
    guesses = chardet.detect_all(prose, ignore_threshold=True, include_encodings=_LIKELY)
    confidence = {codec_for(guess["encoding"]): guess["confidence"] for guess in guesses[::-1]}
    best = codec_for(guesses[0]["encoding"]) or "cp1252"
    # A few accents decide little, and Windows-1252 is by far the commonest of the Latin pages.
    latin = high_bytes(prose) * 3 < len(prose) and not re.search(rb"[\x80-\xff]{4}", prose)
    close = confidence.get("cp1252", 0) >= 0.8 * confidence.get(best, 0)
    sparse = high_bytes(prose) < 3 or not best.startswith(("cp1250", "cp1254", "cp1257", "iso"))
    return "cp1252" if latin and (close or sparse) and _trial(prose, "cp1252")[2] == 0 else best
