"""The words around an amount: currency signs and codes, cents, multipliers and notes on tax."""

import re
import unicodedata
from decimal import Decimal
from enum import Enum, auto
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from mapper.values.data_files import load_data
from mapper.values.text import WORD_EDGE, longest_of

_PUNCTUATION = frozenset(" .,:;*()[]=!\"'|†-–—")
_MAX_WORD_LENGTH = 20
_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
_RATE = r"(?:\(?\d\d?(?:[.,]\d\d?)? ?%\)?)"

_data = partial(load_data, "mapper.values", "money")
_sign_data = partial(load_data, "mapper.values", "currency_signs")


class WordKind(Enum):
    """The role of a word beside a number."""

    SIGN = auto()
    CENTS = auto()
    MULTIPLIER = auto()
    PER = auto()
    PIECE = auto()
    HARMLESS = auto()


_SCALES = (WordKind.CENTS, WordKind.MULTIPLIER)


class MoneyWord(NamedTuple):
    """A known word in lower case, and the one currency that it names, if any."""

    text: str
    kind: WordKind
    currency: str | None = None


class CurrencyUnit(NamedTuple):
    """The unit of a feed's amounts: a currency, or a fraction or multiple of one."""

    currency: str
    worth: Decimal = Decimal(1)
    """The unit's value in that currency: 0.01 for pence."""


@cache
def money_list(section: str, key: str) -> frozenset[str]:
    text = unicodedata.normalize("NFKC", _data()[section].get(key, ""))
    return frozenset(" ".join(each.split()) for each in text.split("," if "," in text else None))


@lru_cache(maxsize=1024)
def currency_code(text: str) -> str | None:
    """The ISO code for a code, sign or name that can mean only one currency."""
    text = unicodedata.normalize("NFKC", text).strip().rstrip(".")
    if code := _signs().get(text.casefold()):
        return code
    # Codes such as ALL and TOP are also words, so only capitals count for the rarer ones.
    return text if re.fullmatch("[A-Z]{3}", text) and text in iso_codes() else None


@lru_cache(maxsize=1024)
def currency_unit(text: str) -> CurrencyUnit | None:
    """The unit that a currency field names, such as EUR, GBX or toman."""
    units = _data()["other_units"]
    if other := units.get(text) or units.get(text.upper()):
        return CurrencyUnit(other[0], Decimal(other[1]))
    if text.casefold() in money_list("money", "toman"):
        return CurrencyUnit("IRR", Decimal(10))
    code = currency_code(text) or currency_code(text.upper())
    return CurrencyUnit(code) if code else None


@lru_cache(maxsize=4096)
def money_words_in(text: str) -> tuple[MoneyWord, ...] | None:
    """The signs, cents and multipliers in a text between numbers.

    None if a word is unknown, or is a unit other than a piece.
    """
    text = re.sub(r"\b(?<=[A-Z]{2}) (?=\$)|(?<=\$) (?=[A-Z]{2}\b)", "", text)  # US $5, 5 $ CA
    words: list[MoneyWord] = []
    at = 0
    while at < len(text):
        if text[at] in _PUNCTUATION:
            at += 1
        elif found := _word_at(text, at):
            word, at = found
            words.append(word)
        else:
            return None
    for kind, following in pairwise([*(word.kind for word in words), None]):
        if kind is WordKind.PER and following is not WordKind.PIECE:
            return None
    return tuple(word for word in words if word.kind in (WordKind.SIGN, *_SCALES))


def leading_scale(text: str) -> WordKind | None:
    """CENTS or MULTIPLIER, if the text after a number starts with such a word."""
    text = text.partition("\n")[0].lstrip()
    found = _word_at(text, 0) if text.casefold().startswith(_scale_words()) else None
    return found[0].kind if found and found[0].kind in _SCALES else None


@cache
def _scale_words() -> tuple[str, ...]:
    return tuple(text for text, word in _vocabulary().items() if word.kind in _SCALES)


def multiplier(word: str, money: set[str]) -> int | None:
    """What a word scales by, given the amount's currency and signs."""
    if local := _data()["local_multipliers"].get(word):
        return next((int(by) for by, where in local.items() if money & set(where.split())), None)
    return next(int(by) for by in _data()["multipliers"] if word in money_list("multipliers", by))


def split_tax_note(text: str) -> tuple[str, bool | None]:
    """The text without its notes on tax and delivery, and whether they include tax."""
    lowered = text.lower()
    if not any(word in lowered for word in _note_words()):  # The pattern is slow to search.
        return text, None
    kinds = {note.lastgroup for note in _note_pattern().finditer(text)}
    kinds.discard("delivery")
    rest = re.sub(r"\([ ,.]*\)", " ", _note_pattern().sub(" ", text))
    return rest, kinds == {"gross"} if len(kinds) == 1 else None


def _word_at(text: str, start: int) -> tuple[MoneyWord, int] | None:
    """The longest known word that starts here, and its end."""
    for end in range(min(len(text), start + _MAX_WORD_LENGTH), start, -1):
        piece = text[start:end]
        if _is_spaced_letter(piece[-1]) and _is_spaced_letter(text[end : end + 1]):
            continue
        if word := _vocabulary().get(piece.casefold()):
            return word, end
        if len(piece) == 3 and piece.isupper() and piece in iso_codes():
            return MoneyWord(piece.lower(), WordKind.SIGN, piece), end
    return None


def _is_spaced_letter(character: str) -> bool:
    return character.isalpha() and not _UNSPACED_SCRIPTS.match(character)


@cache
def _vocabulary() -> dict[str, MoneyWord]:
    data = _data()
    lists = [
        (WordKind.HARMLESS, money_list("words", "harmless")),
        (WordKind.PER, money_list("words", "per")),
        (WordKind.PIECE, money_list("words", "piece")),
        *((WordKind.CENTS, money_list("cents", key)) for key in data["cents"]),
        *((WordKind.MULTIPLIER, money_list("multipliers", key)) for key in data["multipliers"]),
        (WordKind.MULTIPLIER, data["local_multipliers"]),
        (WordKind.SIGN, money_list("money", "vague_signs")),
    ]
    words = [MoneyWord(text.casefold(), kind) for kind, texts in lists for text in texts]
    words += [MoneyWord(text, WordKind.SIGN, "IRR") for text in money_list("money", "toman")]
    words += [MoneyWord(text, WordKind.SIGN, code) for text, code in _signs().items()]
    return {word.text: word for word in words}


@cache
def _note_words() -> tuple[str, ...]:
    keys = ("names", "delivery", "gross", "net")
    return tuple(word for key in keys for word in money_list("tax", key))


@cache
def _note_pattern() -> re.Pattern[str]:
    def bounded(word: str) -> str:
        before = r"(?<![^\W\d])" if _is_spaced_letter(word[0]) else ""
        after = r"(?![^\W\d])" if _is_spaced_letter(word[-1]) else ""
        return before + re.escape(word) + after

    def any_of(key: str) -> str:
        words = sorted(money_list("tax", key), key=len, reverse=True)
        return f"(?:{'|'.join(map(bounded, words))})"

    tax = rf"(?:{_RATE} ?)?(?:(?:gesetzl?|ges|sales)\.? ?)?{any_of('names')}\.?(?: ?{_RATE})?"
    with_, without = (rf"{any_of(key)}\.? ?" for key in ("with_before", "without_before"))
    return re.compile(
        rf"(?P<net>{without}{tax}|{tax} ?{any_of('without_after')}|{any_of('net')})"
        rf"|(?P<gross>{with_}{tax}|{tax} ?{any_of('with_after')}|{any_of('gross')})"
        rf"|(?P<delivery>(?:{with_}|{without}){any_of('delivery')})",
        re.IGNORECASE,
    )


@cache
def _signs() -> dict[str, str]:
    return {
        sign.casefold(): code
        for code in _data()["currencies"]
        for sign in [code, *money_list("currencies", code)]
    }


@cache
def iso_codes() -> frozenset[str]:
    """Every ISO 4217 code, current or withdrawn, that names a currency."""
    from babel.core import get_global

    return frozenset(get_global("all_currencies")) - {"XXX", "XTS"}


def named_currency(text: str) -> str | None:
    text = text.strip()
    if " " in _sign_data()["shared"].get(text.casefold().rstrip("."), ""):
        return None
    own: str | None = _sign_data()["own"].get(text.casefold())
    return own or currency_code(text) or currency_code(text.upper())


def possible_currencies(sign: str) -> list[str]:
    if shared := _sign_data()["shared"].get(sign.casefold()) or rare_sign_currencies(sign):
        return str(shared).split()
    return [code] if (code := named_currency(sign)) else []


def rare_sign_currencies(sign: str) -> str | None:
    """The codes for a sign, such as `Lt`, that is far more often a unit or an initial."""
    codes: str | None = _sign_data()["rare"].get(sign.casefold())
    return codes


def is_also_a_unit(sign: str) -> bool:
    return sign.casefold() in _sign_data()["pages"]["also_units"].split()


def is_also_a_word(sign: str) -> bool:
    """Whether a sign, such as `ft`, needs more evidence that it stands for money."""
    is_listed = sign.casefold() in _sign_data()["pages"]["also_words"].split()
    return is_listed or rare_sign_currencies(sign) is not None


@cache
def _page_signs() -> tuple[str, ...]:
    data = _sign_data()
    plain = " ".join(_data()["currencies"].values()).split()
    signs = {*plain, *data["shared"], *data["own"], *data["pages"]["codes"].lower().split()}
    return tuple({sign.lower() for sign in signs})


@cache
def sign_pattern() -> re.Pattern[str]:
    return re.compile(rf"{WORD_EDGE}(?:{longest_of(_page_signs())}){WORD_EDGE}", re.IGNORECASE)


def may_end_with_sign(text: str) -> bool:
    """A quick test, which spares most texts a search with `sign_pattern`."""
    lowered = text.lower()
    return lowered.endswith(_page_signs()) or lowered.removesuffix(".").endswith(_page_signs())


def may_mean(sign: str, currency: str) -> bool:
    """Whether a currency is written with a sign, as the Egyptian pound is with `£`."""
    return currency in (*possible_currencies(sign), *money_list("borrowed", sign.casefold()))
