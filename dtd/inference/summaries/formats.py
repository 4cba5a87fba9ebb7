"""The format of a value: each digit as `9`, and each run of words as `A`."""

import string

from dtd.inference.summaries.counting import tally

TEXT = "text"
"""The format of any value of more than `MAX_LENGTH` characters that is no URL."""
URL = "URL"
MAX_LENGTH = 40

_LETTERS = string.ascii_letters.encode() + bytes(range(128, 256))
_CLASSES = bytes.maketrans(_LETTERS + b"012345678", b"a" * len(_LETTERS) + b"9" * 9)
_SCHEMES = ("http://", "https://")
_STAND_INS = {b"\1": URL, b"\2": TEXT}


def formats_of(counts: dict[str, int], shortest: int, longest: int) -> dict[str, int]:
    """The counts of the formats of some distinct values. Beyond ASCII, all counts as letters."""
    joined = "\0".join(counts)
    urls = f"\0{joined}".count("\0https://") if "/" in joined else 0
    if urls == len(counts):
        return {URL: sum(counts.values())}
    has_urls = urls or "http://" in joined
    if shortest > MAX_LENGTH and not has_urls:
        return {TEXT: sum(counts.values())}
    if longest > MAX_LENGTH or has_urls:
        joined = "\0".join(
            ["\1" if v.startswith(_SCHEMES) else "\2" if len(v) > MAX_LENGTH else v for v in counts]
        )
    # `title` marks the first letter of each word, and the other letters are then deleted.
    classes = joined.encode().translate(_CLASSES).title().translate(None, b"a")
    while b"A A" in classes:
        classes = classes.replace(b"A A", b"A")
    found = tally(classes.split(b"\0"), counts.values())
    return {_STAND_INS.get(form) or form.decode(): count for form, count in found.items()}
