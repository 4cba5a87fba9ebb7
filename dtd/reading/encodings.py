"""Which encoding a document is really in."""

import codecs
import re

from dtd.reading.plausibility import mixes_alphabets, oddness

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
_DETECTED_AS = {"cp950": "big5hkscs", "euc_jp": "euc_jis_2004", "shift_jis_2004": "cp932"}
_HEAD_START = {"cp1252": 0.12, "cp1251": 0.08, "cp949": 0.04, "cp1250": 0.02}
"""When a few letters decide little, the commoner code page wins."""
_FEW = 8
_PROSE_BYTES = 100_000
_SPELLING_BYTES = 4_000
_LONG_ASCII = re.compile(rb"([ -~]{40})[ -~]+([ -~]{40})")
_SURELY_UTF8 = re.compile(
    "[\u0800-\U0010ffff]|[A-Za-z][^\0-\x7f]|[^\0-\x7f][a-z]|[\u0370-\u06ff]{3}"
)
_KANA = re.compile("[\u3041-\u30ff]")
_SIGN = re.compile(r"[^\0-\x7f](?<=[\W¹²³])\w|\w(?=[\W¹²³])[^\0-\x7f]")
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
    prose = b"\n".join(text for text in re.split(rb"[<>\n]", sample) if not text.isascii())
    prose = _LONG_ASCII.sub(rb"\1 \2", prose)[:_PROSE_BYTES]
    text, sound, broken = _trial(prose, "utf-8")
    # Other encodings hardly ever form valid UTF-8 by chance, except in a few short CJK words.
    by_chance = sound < _FEW and _odd_share(text, "utf-8") > 0.5
    for codec in claims:
        if codec == "utf-8":
            if sound >= broken and not by_chance:
                return codec
            continue
        multibyte = codec.startswith(_MULTIBYTE)
        doubtful = by_chance or (sound < _FEW and not _SURELY_UTF8.search(text))
        if sound >= 2 * broken and not (doubtful and (multibyte or broken)):
            return "utf-8"
        claimed, fitting, unfitting = _trial(prose, codec)
        if unfitting * 20 <= fitting or unfitting == 1:
            return codec if multibyte else _unless_gibberish(codec, claimed, prose)
    if (sound >= broken and not (by_chance and broken)) or (broken < _FEW and not complete):
        return "utf-8"
    return _detect(prose)


def _unless_gibberish(codec: str, text: str, prose: bytes) -> str:
    """Any bytes fit a one-byte codec, so only their spelling can show that the label is wrong."""
    odd, high = oddness(text[:_SPELLING_BYTES], codec)
    if odd < _FEW // 2 or odd * 4 < high:
        return codec
    other = _detect(prose)
    convincing = _odd_share(prose[:_SPELLING_BYTES].decode(other, "ignore"), other) <= 0.1
    # Letters alone may be a test of accents, unless there are whole phrases of them.
    return other if convincing and (odd > 10 or _SIGN.search(text)) else codec


def _odd_share(text: str, codec: str) -> float:
    odd, high = oddness(text, codec)
    return odd / max(high, 1)


def _trial(prose: bytes, codec: str) -> tuple[str, int, int]:
    """Decode, and count the characters outside ASCII that came out sound and broken."""
    text = codecs.getincrementaldecoder(codec)("surrogateescape").decode(prose)
    text, broken = re.subn("[\udc80-\udcff]{1,2}", " ", text)
    return text, len(text) - len(text.encode("ascii", "ignore")), broken


def _detect(prose: bytes) -> str:
    """Of the codecs that spell the text best, the one whose language it is most like."""
    import chardet

    confidence = dict.fromkeys(_LIKELY, 0.0)
    for guess in chardet.detect_all(prose, ignore_threshold=True, include_encodings=_LIKELY):
        name = codec_for(guess["encoding"]) or ""
        name = _DETECTED_AS.get(name, name)
        if name in confidence:
            confidence[name] = max(confidence[name], guess["confidence"])

    def doubt(codec: str) -> float:
        text, sound, broken = _trial(prose[:_SPELLING_BYTES], codec)
        odd = (oddness(text, codec)[0] + 2 * broken) / max(sound + broken, 1)
        odd += mixes_alphabets(text) / 6
        # Kana in EUC-JP are common ideographs in Big5, but no Chinese text has those only.
        kana = len(_KANA.findall(text)) / max(sound, 1)
        return odd - confidence[codec] / 2 - kana / 4 - _HEAD_START.get(codec, 0)

    return min(_LIKELY, key=doubt)
