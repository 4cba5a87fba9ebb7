"""Parses amounts of money. A text that is not clearly one amount, for one piece, gives None."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from mapper.values import money_words
from mapper.values.money_words import MoneyWord, WordKind, currency_code, money_list
from mapper.values.numbers import is_well_grouped, ungrouped

MAX_AMOUNT = Decimal(10**12)
"""Amounts are below this, and have six decimals at most, so that a store can keep them exactly."""

_MAX_LENGTH = 80
_SIMPLE_AMOUNT = re.compile(r"([0-9]{1,12}(?:([.,])[0-9]{1,2})?)(?: ([A-Z]{3}))?")
_NUMBER = re.compile(
    r"((?:\d+(?:(?:[.,]|[' ](?=\d))\d+)*|(?<![^\s$€£])[.,]\d+)(?:[eE][+-]?\d{1,2}(?!\w))?)"
)
_IN_FOURS = re.compile(r"[1-9]\d{0,3}(?:,\d{4})+(?:\.\d\d?)?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_NO_CENTS = re.compile(r"(?<=\d) ?([.,:/]) ?[-–—=]{1,2}(?! ?\d)")
_RAISED = re.compile(r"(?<=\d)([.,]?)\s?([$€£]?)\s?([⁰¹²³⁴-⁹]{2})(?![⁰¹²³⁴-⁹)⁾])")
_FOOTNOTE = re.compile(r"(?:(?<=[.,]\d\d)|(?<=[$€£*]))\s?[⁰¹²³⁴-⁹]+[)⁾]?(?![\d.,])")
_SUP_TAG = re.compile(r"(?i)<sup[^<>]*>\s*([.,]?)(\d\d)\s*</sup>")
_RAISE = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_UNIT_PRICE = re.compile(r"(?<=\S) ?\([^()\d]*\d+[.,]\d\d[^()\d]*(?:/| per | pro )[^()]+\)$")
_MARKS = str.maketrans("٫·٬،’‘ʼ`−", "..,,''''-")
_MYRIADS = frozenset("백百천千만万萬억億亿")


class ParsedAmount(NamedTuple):
    """The result of parsing a price's text."""

    value: Decimal
    currency: str | None = None
    mark: str | None = None
    """The decimal mark that the text proves, if any."""
    ambiguous: bool = False
    """Whether the text, such as `1.234`, has two readings and nothing decided between them.

    `value` is then the reading as thousands, and must not be served.
    """
    includes_tax: bool | None = None
    """From a note such as `incl. VAT` or `HT`."""


class _Context(NamedTuple):
    """The currency and the currency signs that apply to an amount."""

    currency: str | None
    signs: frozenset[str] = frozenset()
    leading: frozenset[str] = frozenset()
    """The signs that stand before the number."""

    def is_in(self, section: str, key: str) -> bool:
        known = money_list(section, key)
        return self.currency in known or not self.signs.isdisjoint(known)


def parse_amount(
    text: str, mark: str | None = None, currency: str | None = None
) -> ParsedAmount | None:
    """Parse an amount, or return None.

    An ambiguous amount is resolved by its column's decimal `mark`, or else by its currency.
    """
    if simple := _SIMPLE_AMOUNT.fullmatch(text):
        number, own_mark, sign = simple.groups()
        code = currency_code(sign) if sign else None
        if code or not sign:
            return ParsedAmount(Decimal(number.replace(",", ".")), code, own_mark, False)
    return _parse_written(text, mark, currency) if len(text) <= _MAX_LENGTH else None


@lru_cache(maxsize=8192)  # A shop has far fewer prices than products.
def _parse_written(text: str, mark: str | None, currency: str | None) -> ParsedAmount | None:
    if not re.search(r"\d", text):
        return None
    if "<" in text:
        text = _SUP_TAG.sub(lambda cents: cents[1] + cents[2].translate(_RAISE), text)
        text = text.removeprefix("<div>").removesuffix("</div>")  # Put around inline markup.
    text = _UNIT_PRICE.sub("", text)
    if not text.isascii():
        # These marks have one meaning, except that Persian shops group thousands with either.
        if "٬" in text or "·" in text or ("٫" in text and text.count("٫") == 1):
            is_persian = currency == "IRR" or re.search("[۰-۹]|توم|ریال", text)
            mark = None if is_persian else "."
        text = normalise_digits(text)
    amount = _parse(text, mark, currency)
    if amount is None:
        rest, includes_tax = money_words.split_tax_note(text)
        if rest != text and (amount := _parse(rest, mark, currency)):
            return amount._replace(includes_tax=includes_tax)
    return amount


def normalise_digits(text: str) -> str:
    """The text with ASCII digits, marks and spaces, and raised cents after a decimal mark."""
    text = _RAISED.sub(_lower_cents, _FOOTNOTE.sub(_drop_footnote, text))
    # NFKC would turn what is left of `12²` or `1½` into more digits.
    kept = ("?" if unicodedata.category(c) == "No" else c for c in text)
    text = unicodedata.normalize("NFKC", "".join(kept)).translate(_MARKS)
    shown = (c for c in text if unicodedata.category(c) != "Cf")
    return "".join(str(int(c)) if c.isdecimal() else c for c in shown)


def unambiguous_text(value: Decimal) -> str:
    """An amount as text that parses in only one way: 1.299 is written `1.2990`."""
    text = format(value, "f")
    return f"{text}0" if _AMBIGUOUS.fullmatch(text) else text


def column_mark(texts: Iterable[str]) -> str | None:
    amounts = [(text, amount) for text in texts if (amount := parse_amount(text))]
    marks = {amount.mark for _, amount in amounts if amount.mark}
    if not marks:
        return _mark_of_whole_amounts([text for text, _ in amounts])
    # Each currency of a column may be written in its own way.
    proven = {amount.currency for _, amount in amounts if amount.mark}
    unproven = {amount.currency for _, amount in amounts if amount.ambiguous} - proven - {None}
    return marks.pop() if len(marks) == 1 and (not unproven or None in proven) else None


@cache
def minor_digits(currency: str | None) -> int:
    """How many decimals a currency's smallest unit has, by ISO 4217."""
    if currency is None:
        return 2
    from iso4217 import Currency

    try:
        digits: int | None = Currency(currency).exponent
    except ValueError:  # Withdrawn, so only the locale data still has it.
        from babel.numbers import get_currency_precision

        return get_currency_precision(currency)
    return 2 if digits is None else digits


@lru_cache(maxsize=256)
def numeric_currency(text: str) -> str | None:
    """The code for an ISO 4217 number, such as 978. Russian accounts also use 810."""
    from iso4217 import Currency

    numbers = {f"{each.number:03}": each.code for each in Currency} | {"810": "RUB"}
    return currency_code(numbers.get(text.strip(), ""))


def _mark_of_whole_amounts(texts: list[str]) -> str | None:
    """`990` beside `1.290` shows that the point groups thousands.

    A writer of decimals who leaves them off `990` would write `1.29`. Without such a zero, it takes
    several whole amounts to rule out that one of them is round by chance.
    """
    numbers = [found[0] for text in texts if (found := _NUMBER.search(normalise_digits(text)))]
    whole = [number for number in numbers if number.isdigit() and int(number)]
    ambiguous = [number for number in numbers if _AMBIGUOUS.fullmatch(number)]
    used = {number[-4] for number in ambiguous}
    if len(used) != 1 or max(map(len, whole), default=0) != 3:
        return None
    if len(whole) < 3 and not any(number.endswith("0") for number in ambiguous):
        return None
    return "," if used == {"."} else "."


def _drop_footnote(found: re.Match[str]) -> str:
    """The raised digits of `12,99 €¹` are a footnote, and those of `12€⁹⁹` are not."""
    has_cents = re.search(r"[.,]\d\d(?!\d)", found.string[: found.start()])
    return "" if has_cents or len(found[0].strip()) == 1 else found[0]


def _lower_cents(found: re.Match[str]) -> str:
    mark, sign, cents = found.groups()
    is_grouped_by_points = re.search(r"\d\.\d{3}$", found.string[: found.start()])
    mark = mark or ("," if is_grouped_by_points else ".")
    return mark + unicodedata.normalize("NFKC", cents) + sign


def _parse(text: str, mark: str | None, currency: str | None) -> ParsedAmount | None:
    text = " ".join(text.split())
    if dash := _NO_CENTS.search(text):
        # `5,-` proves a decimal comma, but `1.299.-` proves nothing.
        proves = dash[1] in ".," and not re.search(rf"\d[{dash[1]}]\d", text)
        amount = _parse_parts(text.replace(dash[0], " "), "", currency)
        return amount and amount._replace(mark=amount.mark or (dash[1] if proves else None))
    return _parse_parts(text, mark, currency)


def _parse_parts(text: str, mark: str | None, currency: str | None) -> ParsedAmount | None:
    """Read numbers and the words between them. An empty `mark` says that there are no decimals."""
    parts = _NUMBER.split(text)
    gaps, numbers = parts[::2], parts[1::2]
    if not numbers or re.search(r"[-–—]|\([^)]*$", gaps[0]):
        return None
    words = []
    for gap in gaps:
        if (found := money_words.money_words_in(gap)) is None:
            return None
        words.append([_word_for_currency(word, currency) for word in found])
    signs = [word for each in words for word in each if word.kind is WordKind.SIGN]
    names = frozenset(sign.text for sign in signs)
    codes = {sign.currency for sign in signs if sign.currency}
    if len(codes) > 1 or (len(names) > 1 and names & money_list("money", "also_units")):
        return None
    if any(word.kind is not WordKind.SIGN for word in words[0]):
        return None
    named = codes.pop() if codes else None
    context = _Context(named or currency, names, frozenset(word.text for word in words[0]))
    kinds = {word.kind for each in words for word in each}
    if WordKind.MULTIPLIER in kinds:
        amount = _parse_multiplied(numbers, gaps[1:], words[1:], mark, context)
    elif len(numbers) > 1:
        amount = _parse_whole_and_cents(numbers, gaps[1], words, context)
    elif WordKind.CENTS in kinds:
        amount = _parse_cents(numbers[0], words[1], context)
    else:
        amount = _parse_number(numbers[0], mark, context)
    if amount is None:
        return None
    value = amount.value * 10 if names & money_list("money", "toman") else amount.value
    return _validated(ParsedAmount(value, named or amount.currency, amount.mark, amount.ambiguous))


def _word_for_currency(word: MoneyWord, currency: str | None) -> MoneyWord:
    """`£` in a record whose currency is EGP is that pound, and `Rp.` with CHF is Rappen."""
    if word.text in money_list("cents", currency or ""):
        return MoneyWord(word.text, WordKind.CENTS)
    is_borrowed = currency in money_list("borrowed", word.text)
    return MoneyWord(word.text, WordKind.SIGN, currency) if is_borrowed else word


def _is_cents(word: MoneyWord, currency: str | None) -> bool:
    return any(word.text in money_list("cents", key) for key in ("any", currency or ""))


def _parse_cents(number: str, words: list[MoneyWord], context: _Context) -> ParsedAmount | None:
    """`99¢` or `50p`. `0.99¢` is a slip, and `500 p` may be roubles."""
    is_bare = len(words) == 1 and not context.signs and number.isdigit()
    if not is_bare or minor_digits(context.currency) != 2:
        return None
    is_pence = not context.currency and words[0].text in money_list("cents", "GBP")
    if not is_pence and not _is_cents(words[0], context.currency):
        return None
    if len(number) > 2 and words[0].text != "¢" and not context.currency:
        return None
    return ParsedAmount(Decimal(number).scaleb(-2), "GBP" if is_pence else None)


def _parse_whole_and_cents(
    numbers: list[str], gap: str, words: list[list[MoneyWord]], context: _Context
) -> ParsedAmount | None:
    """`12€99`, `12:50 kr` or `5 руб. 50 коп.`, but not `2 $10` or `€12 €15`."""
    if len(numbers) != 2 or not numbers[1].isdigit() or len(numbers[1]) > 2:
        return None
    before, between, after = words
    if any(word.kind is WordKind.CENTS for word in between):
        return None
    if any(word.kind is WordKind.CENTS for word in after):
        is_one = len(after) == 1 and _is_cents(after[0], context.currency) and bool(context.signs)
        is_one = is_one and not re.search("[-–—+]", gap)
    elif gap == ":":
        is_one = len(numbers[1]) == 2 and bool(context.signs & {"kr", "sek"})
    else:
        sign = gap.strip()
        is_mark = gap == sign or (sign in ("€", "$", "£") and gap.endswith(" "))
        is_sign = [word.text for word in between] == [sign.casefold()]
        is_one = len(numbers[1]) == 2 and is_mark and is_sign and not before and not after
    whole = re.sub("[.,' ]", "_", numbers[0])
    if not is_one or not is_well_grouped(whole):
        return None
    return ParsedAmount(Decimal(f"{whole}.{numbers[1]:0>2}"))


def _parse_multiplied(
    numbers: list[str],
    gaps: list[str],
    words: list[list[MoneyWord]],
    mark: str | None,
    context: _Context,
) -> ParsedAmount | None:
    """`1,5 juta`, `2 lakh 50 thousand` or `1만 2천원`."""
    total = Decimal(0)
    scales: list[int] = []
    known = {context.currency or "", *context.signs}
    for number, after in zip(numbers, words, strict=True):
        scaling = [word for word in after if word.kind is not WordKind.SIGN]
        if scaling:
            if scaling != after[:1] or scaling[0].kind is not WordKind.MULTIPLIER:
                return None
            scale = money_words.multiplier(scaling[0].text, known)
        else:
            # In speech, `1万2` is 12,000 and `1 triệu 200` is 1,200,000.
            is_rest = scales and gaps[len(scales) - 1].strip() in _MYRIADS
            scale = 1 if is_rest and len(number) >= max(len(str(scales[-1])) - 2, 2) else None
        # Three decimals are plausible in any currency once it is counted in millions.
        amount = _parse_number(number, mark, _Context(None))
        if amount and amount.ambiguous and "," in number and context.is_in("grouping", "in_fours"):
            amount = amount._replace(ambiguous=False)
        if not scale or not amount or amount.ambiguous:
            return None
        if scales and amount.value * scale >= scales[-1]:
            return None
        total += amount.value * scale
        scales.append(scale)
    if any(len(after) > 1 for after in words[:-1]) or re.search("[-–—,;]", "".join(gaps[:-1])):
        return None
    return ParsedAmount(Decimal(int(total)) if total == int(total) else total)


def _parse_number(text: str, mark: str | None, context: _Context) -> ParsedAmount | None:
    if "e" in text.lower():
        plain = re.fullmatch(r"\d+(\.\d+)?[eE].*", text)
        return ParsedAmount(Decimal(text)) if plain else None
    if _IN_FOURS.fullmatch(text):
        is_clear = text.count(",") > 1 or "." in text
        if is_clear or (mark != "," and context.is_in("grouping", "in_fours")):
            return ParsedAmount(Decimal(text.replace(",", "")))
    if spanish := re.fullmatch(r"(\d+|[1-9]\d{0,2}(?:\.\d{3})+)'(\d\d)", text):
        return ParsedAmount(Decimal(f"{spanish[1].replace('.', '')}.{spanish[2]}"))
    text = re.sub("[' ]", "_", text)
    signs = re.findall("[.,]", text)
    if not signs:
        return ParsedAmount(Decimal(text)) if is_well_grouped(text) else None
    last = signs[-1]
    other = "," if last == "." else "."
    whole, _, fraction = text.rpartition(last)
    is_one_mark = signs.count(last) == 1 and "_" not in fraction
    as_decimal = is_one_mark and is_well_grouped(whole.replace(other, "_") or "0")
    as_grouped = other not in signs and "_" not in text and is_well_grouped(text.replace(last, "_"))
    proven, ambiguous = None, False
    if as_decimal and as_grouped:
        settled = other if mark == "" else mark or _customary_mark(last, context)
        mark, ambiguous = settled or other, not settled
    elif as_decimal or as_grouped:
        proven = mark = last if as_decimal else other
    else:
        return None
    return ParsedAmount(Decimal(ungrouped(text.replace("_", ""), mark)), None, proven, ambiguous)


def _customary_mark(sign: str, context: _Context) -> str | None:
    """The decimal mark to read `1.234` or `1,234` with, if the currency settles it."""
    if context.is_in("grouping", "either"):
        return "," if sign == "." else "."
    if sign == ",":
        leads = not context.leading.isdisjoint(money_list("grouping", "comma_after"))
        return "." if leads or context.is_in("grouping", "comma") else None
    if context.is_in("grouping", "point"):
        return ","
    # Prices in dinars of a thousand fils always have three decimals. Iraq's fils is out of use.
    return "." if minor_digits(context.currency) == 3 and context.currency != "IQD" else None


def _validated(amount: ParsedAmount) -> ParsedAmount | None:
    """None for an amount that is too large. Drops digits added by floats or a column's scale."""
    if amount.value >= MAX_AMOUNT:
        return None
    whole, point, fraction = format(amount.value, "f").partition(".")
    if len(fraction) > 6:
        whole, point, fraction = format(round(amount.value, 6), "f").partition(".")
    fraction = fraction[:2] + fraction[2:].rstrip("0")
    return amount._replace(value=Decimal(whole + point + fraction))
