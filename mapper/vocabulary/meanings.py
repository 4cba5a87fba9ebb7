"""What a name means: `PRICE_VAT`, `Verkaufspreis` and `상품명` as sets of concepts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import translate
from functools import cache, lru_cache
from itertools import islice, product
from unicodedata import normalize

from dtd.xml_names import from_xml_name
from mapper.values.data_files import load_data
from mapper.values.money_words import currency_code
from mapper.values.text import fold

Concepts = frozenset[str]
UNKNOWN = "?"

_BOUNDARY = re.compile(
    r"(?<=[a-zß-ÿа-яё])(?!(?<=Mw)St)(?=[A-ZÀ-ÞА-ЯЁ])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
)
_SEPARATORS = re.compile(r"[@\s\d_.:;/\\()\[\]{}<>,'’\"·・、。【】「」*?¿!=&+|~$¥%°º–—-]+")
# What a header says about how to fill its column: `(0 = No, 1 = Yes)`, `(x,y,z...)`, `value(s)`.
_HINT = re.compile(
    r"\((?:[^()]{0,80}(?:=|\.\.\.|yyyy|\w\.\w{1,30}\.\w)[^()]{0,80}"
    r"|\w/\w|e?[ns]|optional|required)\)"
)
_NUMBER_SIGN = re.compile(r"[#№]|\b[Nn]\.?[°º]")
_IN_ABBREVIATION = re.compile(r'(?<=\b[^\W\d])\.(?=[^\W\d]\b)|(?<=[א-ת])["״](?=[א-ת])')
_PERCENT_SIGN = re.compile(r"(?<!\d)(?<!\d )%")
_SIGN_OR_WORD = re.compile(r"[€£₠-⃏฿]|(?<=[(\[ ,])[^\W\d_]{1,3}(?=\.?(?:[)\]]|$))")
_B2B = re.compile("b2b", re.IGNORECASE)
_MAX_READINGS = 48
_MAX_COMPOUND = 60
_MAX_WORD = 20
_SHORT_IN_COMPOUNDS = frozenset("id nr no vk ek ad ht sp".split())

_Parts = tuple[str, ...]


def words_of(name: str) -> list[str]:
    return list(_words_of(name))


@lru_cache(maxsize=8192)
def _words_of(name: str) -> tuple[str, ...]:
    name = _NUMBER_SIGN.sub(" nr ", _HINT.sub(" ", from_xml_name(name)))
    name = _IN_ABBREVIATION.sub("", name)
    if not name.isascii():
        name = _SIGN_OR_WORD.sub(_as_currency_code, normalize("NFKC", name))
    spaced = _BOUNDARY.sub(" ", _B2B.sub(" wholesale ", _PERCENT_SIGN.sub(" percent ", name)))
    return tuple(filter(None, _SEPARATORS.split(fold(spaced))))


def _as_currency_code(sign: re.Match[str]) -> str:
    """`€` and `zł` as the codes that the vocabulary knows."""
    code = "" if sign[0].isascii() else (currency_code(sign[0]) or "").lower()
    return f" {code} " if code in _currencies() else sign[0]


@lru_cache(maxsize=8192)
def readings(name: str) -> tuple[Concepts, ...]:
    """Each way to understand a name, as words may have several meanings."""
    choices = [_lexicon().get(word, (frozenset({UNKNOWN}),)) for word in _segment(words_of(name))]
    combined = (frozenset().union(*choice) for choice in product(*choices))
    return tuple(dict.fromkeys(islice(combined, _MAX_READINGS)))


def means(name: str, *concepts: str) -> bool:
    return any(not reading.isdisjoint(concepts) for reading in readings(name))


@lru_cache(maxsize=16384)
def has_role(name: str, role: str) -> bool:
    spec = load_data("mapper.vocabulary", "roles")[role]
    wanted = set(spec["is"].split())
    allowed = wanted.union(spec["beside"].split())
    return any(reading & wanted and reading <= allowed for reading in readings(name))


@lru_cache(maxsize=16384)
def mentions(text: str, kind: str) -> bool:
    """Whether a name or a short value has one of the words of a kind in qualifiers.toml."""
    words = words_of(text)
    runs = ("".join(words[at : at + size]) for at in range(len(words)) for size in (1, 2, 3))
    return any(map(_qualifier(kind).match, (fold(text), *runs)))


def qualifier_words(kind: str) -> list[str]:
    return str(load_data("mapper.vocabulary", "qualifiers")[kind]).split()


def is_price_unit(name: str) -> bool:
    return mentions("".join(words_of(name)), "price_unit")


def is_understood(name: str) -> bool:
    return any(reading and UNKNOWN not in reading for reading in readings(name))


def is_spelled_out(name: str) -> bool:
    """Whether a name is made of known words, letter for letter, with no ending or remainder."""
    words = words_of(name)
    return "".join(_segment(words)) == "".join(words)


def language_of(name: str, concept: str) -> str | None:
    """The code of the language in which a name carries a concept, unless that is English."""
    codes = (_languages().get((word, concept)) for word in _segment(words_of(name)))
    return next((code for code in codes if code and code != "en"), None)


def currency_in(name: str) -> str | None:
    """The currency that a name such as `price_eur` states."""
    return next((word for word in _segment(words_of(name)) if word in _currencies()), None)


def _segment(words: list[str]) -> list[str]:
    """Known words. Neighbours are joined (`para birimi`) and compounds split (`productname`)."""
    found: list[str] = []
    at = 0
    while at < len(words):
        for size in (3, 2):
            joined = "".join(words[at : at + size])
            if at + size <= len(words) and joined in _lexicon() and len(joined) > 4:
                found.append(joined)
                at += size
                break
        else:
            found += _split(words[at])
            at += 1
    return found


def _currencies() -> list[str]:
    return str(load_data("mapper.values", "money")["money"]["in_names"]).split()


@cache
def _qualifier(kind: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, fold(" ".join(qualifier_words(kind))).split())))


@cache
def _lexicon() -> dict[str, tuple[Concepts, ...]]:
    meanings: defaultdict[str, dict[Concepts, None]] = defaultdict(dict)
    for entries in load_data("mapper.vocabulary", "words").values():
        for concepts, words in entries.items():
            for word in fold(words).split():
                meanings[word][frozenset(concepts.split())] = None
    for word in _currencies():
        meanings[word][frozenset({"currency"})] = None
    return {word: tuple(senses) for word, senses in meanings.items()}


@cache
def _languages() -> dict[tuple[str, str], str]:
    return {
        (word, concept): code
        for code, entries in reversed(load_data("mapper.vocabulary", "words").items())
        for concepts, words in entries.items()
        for word in fold(words).split()
        for concept in concepts.split()
    }


@lru_cache(maxsize=8192)
def _split(word: str) -> _Parts:
    """Split a compound into known words, their endings, and at most one unknown stretch."""
    known = _lexicon()
    if word in known:
        return (word,)
    if len(word) > _MAX_COMPOUND:
        return (UNKNOWN,)
    if len(word) > 4 and word[-2:] in _SHORT_IN_COMPOUNDS and word[:-2] in known:
        return word[:-2], word[-2:]
    cheapest: dict[int, tuple[float, _Parts]] = {0: (0, ())}
    for start in range(len(word)):
        if start not in cheapest:
            continue
        spent, parts = cheapest[start]
        for end, cost, part in _next_parts(word, start, parts):
            if end not in cheapest or spent + cost < cheapest[end][0]:
                cheapest[end] = spent + cost, (*parts, part)
    return cheapest[len(word)][1] if len(word) in cheapest else (UNKNOWN,)


def _next_parts(word: str, start: int, parts: _Parts) -> Iterator[tuple[int, float, str]]:
    """Each part that may follow `parts`: where it ends, what it costs, and the part."""
    known = _lexicon()
    has_gap = UNKNOWN in parts
    for end in range(start + 1, len(word) + 1):
        piece = word[start:end]
        is_prefix = start == 0 and len(word) - end >= 4 and word[end:] in known
        if len(piece) > _MAX_WORD or piece not in known:
            if not has_gap and (is_prefix or _may_be_unknown(piece, parts)):
                yield end, 3 + 0.6 * len(piece), UNKNOWN
        elif not _is_short(piece):
            yield end, 1, piece
            for ending in _ending_lengths(piece, len(word) - end):
                if word[end : end + ending] not in _SHORT_IN_COMPOUNDS:
                    yield end + ending, 1.3 + 0.3 * ending, piece
        elif not has_gap and (len(piece) == 3 or piece in _SHORT_IN_COMPOUNDS or is_prefix):
            yield end, 1.4, piece


def _is_dense(piece: str) -> bool:
    """Whether the script is one in which a character or two make a word."""
    return piece[0] > "\u0e00"


def _is_short(piece: str) -> bool:
    """Short words turn up inside others by chance: "ean" in "clean", "cat" in "location"."""
    return len(piece) < 4 and not _is_dense(piece)


def _may_be_unknown(piece: str, parts: _Parts) -> bool:
    follows_a_short_word = bool(parts) and len(parts[-1]) < 4
    return _is_dense(piece) or (len(piece) >= 3 and not follows_a_short_word)


def _ending_lengths(piece: str, letters_left: int) -> range:
    """A word may take an ending of a letter or two. A short Latin one only at the very end."""
    shortest = 5 if piece.isascii() and letters_left > 1 else 4
    return range(1, min(2, letters_left) + 1) if len(piece) >= shortest else range(0)
