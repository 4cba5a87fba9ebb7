"""How far decoded text is from anything that people write.

Statistical detectors need a paragraph. A feed may have one product name outside ASCII, and then
spelling decides: the wrong codec gives `Krzes³o`, `Cafй` or rare ideographs.
"""

import re
import unicodedata
from collections.abc import Iterator

_ALPHABETS = {
    "Czech and Slovak": "áäčďéěíĺľňóôŕřšťúůýž",
    "Danish, Finnish, Norwegian and Swedish": "åäæéöø",
    "Estonian, Latvian and Lithuanian": "āąäčēėęģīįķļņõöšūųüž",
    "French and Dutch": "àâæçéèêëîïôöœùûüÿ",
    "German": "äéöüß",
    "Hungarian": "áéíóöőúüű",
    "Icelandic": "áæðéíóöúýþ",
    "Italian and Catalan": "àçèéìíïòóùúü",
    "Polish": "ąćęłńóśźż",
    "Portuguese": "àáâãçéêíóôõúü",
    "Romanian": "ăâîşșţț",
    "Slovene and Croatian": "čćđšž",
    "Spanish": "áéíñóúü",
    "Turkish": "âçğıİîöşûü",
}
_LETTERS = [frozenset(letters + letters.upper()) for letters in _ALPHABETS.values()]

# The standards put their common characters first: (codec, lowest lead byte, highest).
_COMMON = {
    "cp949": ("euc_kr", 0xB0, 0xC8),
    "gb18030": ("gb2312", 0xB0, 0xD7),
    "big5hkscs": ("big5", 0xA4, 0xC6),
    "cp932": ("euc_jp", 0xB0, 0xCF),
    "euc_jis_2004": ("euc_jp", 0xB0, 0xCF),
}
_JAPANESE = ("cp932", "euc_jis_2004")

_WORD = re.compile(r"[A-Za-z\x80-\x9f\xa1-\U0010ffff]+")
_OPENING = "«“„‘‚‹¿¡"
_CLOSING = "»”“’‘›…®™©°²³ºª"
_JOINING = re.compile("[’´–—·•\xad®™]")
_SIGNS = "€£¥¢§©°±×÷½¼¾№µ"
_MISPLACED = re.compile("[ךםןףץς].|^[ьъыЬЪЫ]|[þÞ]$|ý$(?<!^ý)(?<![kntvlrh]ý)|^ð")


def oddness(text: str, codec: str) -> tuple[int, int]:
    """How many of the characters outside ASCII look wrong, and how many there are."""
    words = [word for word in _WORD.findall(text) if not word.isascii()]
    odd = sum(_odd_in(part, codec) for word in words for part in _parts(word))
    return odd, sum(map(_high, words))


def mixes_alphabets(text: str) -> bool:
    """Whether no one language has all the text's Latin letters: Hungarian `ő` misread as `õ`."""
    found = {char for char in set(text) if any(char in letters for letters in _LETTERS)}
    return not any(found <= letters for letters in _LETTERS)


def _high(word: str) -> int:
    return len(word) - len(word.encode("ascii", "ignore"))


def _parts(word: str) -> Iterator[str]:
    """A word without the punctuation and signs that may rightly touch it."""
    for part in _JOINING.split(word):
        bare = part.lstrip(_OPENING).rstrip(_CLOSING)
        if _high(bare) > 1 or not bare.strip(_SIGNS).isascii():
            yield bare


def _odd_in(word: str, codec: str) -> int:
    high = [char for char in word if not char.isascii()]
    if codec in _COMMON:
        inside_latin = re.search(r"[a-z][^A-Za-z]{1,2}[a-z]", word)
        return len(high) if inside_latin else sum(not _is_common(char, codec) for char in high)
    if codec == "utf-8" and min(high) >= "\u0800":
        return 0
    return 0 if _is_spelt_well(word, high) else len(high)


def _is_common(char: str, codec: str) -> bool:
    if "\u3041" <= char <= "\u30ff":
        return codec in _JAPANESE
    if "\u3000" <= char <= "\u301f" or "\uff01" <= char <= "\uff5e":
        return True
    standard, lowest, highest = _COMMON[codec]
    return lowest <= (char.encode(standard, "ignore") or b"\0")[0] <= highest


def _is_spelt_well(word: str, high: list[str]) -> bool:
    if any(unicodedata.category(char)[0] not in "LM" for char in high) or _MISPLACED.search(word):
        return False
    plain = word.replace("ß", "")
    if plain[1:] != plain[1:].lower() and plain != plain.upper() and not _camel_case(plain):
        return False
    scripts = {unicodedata.name(char, "").partition(" ")[0] for char in word}
    if scripts == {"LATIN"}:
        return any(letters.issuperset(high) for letters in _LETTERS)
    return len(scripts) == 1


def _camel_case(word: str) -> bool:
    """`CaféBar`: every capital after the first letter is in ASCII."""
    return all(char.isascii() for char in word[1:] if char.isupper())
