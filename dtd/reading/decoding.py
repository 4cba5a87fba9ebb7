"""Any encoding to sound UTF-8, as a stream."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading import encodings
from dtd.reading.documents import at_least, skipping
from dtd.reading.repairs import RepairLog

_SAMPLE_HIGH_BYTES = 4000
_SAMPLE_BYTES = 4 * limits.MIB
_DECLARATION_BYTES = 64 * 1024
_UNDECODED = re.compile("[\ud800-\udfff]+")
_COMMON_LEAD_BYTES = b"\xc2\xc3\xc5\xd0\xd1\xfe\xff"


def decode(chunks: Iterator[bytes], charset: str | None, log: RepairLog) -> Iterator[bytes]:
    """Yield the document as UTF-8 with no byte order mark.

    The mark is believed first, then the declaration, then `charset`, each only if the bytes
    bear it out. ASCII reads the same in all of them, so the choice waits for the first other
    byte, however late it comes.
    """
    first = at_least(_DECLARATION_BYTES, chunks)
    head = b"".join(first)
    if wide := encodings.wide_codec(head):
        label = encodings.declared_label(head[:_DECLARATION_BYTES].decode(wide, "ignore"))
        if label and not (encodings.codec_for(label) or "").startswith(wide[:6]):
            log.note(_overruled(label, wide), 1)
        yield from _transcode(chain(first, chunks), wide, 1, log)
        return

    marked = head.startswith(codecs.BOM_UTF8)
    chunks = chain(skipping(len(codecs.BOM_UTF8) if marked else 0, first), chunks)
    label = encodings.declared_label(head[:_DECLARATION_BYTES].decode("latin-1"))
    declared = _checked(label, log)
    claims = [
        codec
        for codec in ("utf-8" if marked else None, declared, encodings.codec_for(charset))
        if codec and not codec.startswith(("utf-16", "utf-32"))
    ]
    if claims and claims[0].startswith("iso2022"):
        yield from _transcode(chunks, claims[0], 1, log)
        return

    line = 1
    for chunk in chunks:
        if chunk.isascii():
            line += chunk.count(b"\n")
            yield chunk
            continue
        sample, complete = _sample(chunk, chunks)
        codec = encodings.choose_codec(b"".join(sample), claims, complete=complete)
        if declared and codec != declared:
            log.note(_overruled(label, codec), 1)
        elif codec != "utf-8" and codec not in claims:
            log.note(f"the document is not UTF-8 and names no encoding; read it as {codec}", 1)
        yield from _transcode(chain(sample, chunks), codec, line, log)


def _checked(label: str | None, log: RepairLog) -> str | None:
    """The declared codec of a document whose markup is plain ASCII."""
    if label is None:
        return None
    codec = encodings.codec_for(label)
    if codec is None:
        log.note(f'ignored the unknown encoding "{label}"', 1)
    elif codec.startswith(("utf-16", "utf-32")):
        log.note(f'ignored the declared encoding "{label}", which the bytes are not in', 1)
        return None
    elif not re.fullmatch(r"[A-Za-z][\w.-]*", label):
        log.note(f'read the misspelt encoding "{label}" as {codec}', 1)
    return codec


def _overruled(label: str | None, codec: str) -> str:
    return f'the declared encoding is "{label}" but the bytes are not; read them as {codec}'


def _sample(first: bytes, chunks: Iterator[bytes]) -> tuple[list[bytes], bool]:
    """Enough chunks to judge the encoding by, and whether they reach the end."""
    sample = [first]
    high, size = encodings.high_bytes(first), len(first)
    while high < _SAMPLE_HIGH_BYTES and size < _SAMPLE_BYTES:
        chunk = next(chunks, None)
        if chunk is None:
            return sample, True
        sample.append(chunk)
        high, size = high + encodings.high_bytes(chunk), size + len(chunk)
    return sample, False


def _transcode(chunks: Iterator[bytes], codec: str, line: int, log: RepairLog) -> Iterator[bytes]:
    # A character that the end of the file cuts in half is dropped: the parser reports the cut.
    errors = "surrogateescape"
    if codec.startswith(("utf-16", "utf-32", "iso2022")):
        errors = "surrogatepass" if codec.startswith("utf-16") else "replace"
    decoder = codecs.getincrementaldecoder(codec)(errors)
    for chunk in chunks:
        between_characters = codec == "utf-8" and not decoder.getstate()[0]
        if between_characters and encodings.utf8_length(chunk) == len(chunk):
            line += chunk.count(b"\n")
            yield chunk
            continue
        try:
            text = decoder.decode(chunk)
        except UnicodeError as error:
            raise DocumentError(log.source, f"the bytes are not valid {codec}.", line) from error
        if errors == "replace":
            text = text.replace("\ufffd", "\udcff")
        try:
            data = text.encode()
        except UnicodeEncodeError:
            data = _replace_undecoded(text, codec, line, log).encode()
        line += data.count(b"\n")
        yield data


def _replace_undecoded(text: str, codec: str, line: int, log: RepairLog) -> str:
    def replacement(found: re.Match[str]) -> str:
        before = text[found.start() - 1 : found.start()]
        raw = bytes(ord(char) & 0xFF for char in found[0])
        cut_character = raw[0] in _COMMON_LEAD_BYTES or (
            len(raw) > 1 and raw[0] >= 0xE0 and raw[1] < 0xC0
        )
        if codec == "utf-8" and before.isascii() and len(raw) <= 2 and not cut_character:
            return raw.decode("cp1252", "replace")  # Latin-1 text pasted into UTF-8.
        return "\ufffd"

    first = next(_UNDECODED.finditer(text)).start()
    mended, count = _UNDECODED.subn(replacement, text)
    log.note(f"replaced bytes that are not valid {codec}", line + text.count("\n", 0, first), count)
    return mended
