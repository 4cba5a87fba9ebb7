"""Resolves a currency sign with several meanings, such as `$`, from clues to the shop's country."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from mapper.html.links import absolute_url, phone_links, preferred_url, url_key
from mapper.html.page import Page
from mapper.shops.product import PageProduct
from mapper.shops.scripts import scripted_currency
from mapper.shops.visible.amounts import ShownAmount, is_english
from mapper.values.data_files import load_data
from mapper.values.money_words import possible_currencies
from mapper.values.text import fold, phrase_pattern

_CLUES = load_data("mapper.shops", "countries")
_PRICES_IN = r"(?i:\b(?:prices?|precios?|prix|preise|priser)\b[^.\n]{0,30}\b(?:in|en|i) )"
_DOMAIN = re.compile(r"https?://[^/?#]*?(\.com?)?\.([a-z]{2})(?::\d+)?(?:[/?#]|$)")
_EDITION = re.compile(r"(?i)https?://[^/?#]*/[a-z]{2}[-_]([a-z]{2})(?:[/?#]|$)")
_LOCALE = re.compile(r"([a-z]{2})[-_]([a-z]{2})")
_PHONE = re.compile(r"\+\d[\d ().-]{7,18}\d")
_BRITISH = re.compile(_CLUES["spellings"]["british"])
_AMERICAN = re.compile(_CLUES["spellings"]["american"])
_CURRENCY_FIELD = 'input[type="hidden" i][name="currency_code"]'
"""What a payment button posts with the amount."""
_HEADER_FOOTER_LENGTH = 1500
_MAX_PHONES = 20


def resolve_currency(sign: str, page: Page, text: str) -> str | None:
    """The currency that a sign means on a page with this shown text, if the page's clues agree."""
    choices = possible_currencies(sign)
    if len(choices) == 1:
        return choices[0]
    if scripted := scripted_currency(page, choices):
        return scripted
    posted = {field.attrs.get("value") for field in page.tree.css(_CURRENCY_FIELD)}
    if len(posted) == 1 and (code := posted.pop()) in choices:
        return code
    written = {code for code in choices if re.search(rf"\b{code}\b", text)}
    declared = {code for code in written if re.search(_PRICES_IN + code, text)}
    if len(declared) == 1:
        return declared.pop()
    for rank, countries in enumerate(_country_clues(page, text)):
        named = {code for code in choices for country in countries if _is_used_in(code, country)}
        if rank == 0 and len(written) == 1:
            named |= written
        if named:
            return named.pop() if len(named) == 1 else None
    return None


def with_currency_guess(
    products: list[PageProduct], page: Page, text: str, amounts: list[ShownAmount]
) -> list[PageProduct]:
    """The products, with a guess where the sign beside a price did not settle its currency."""
    signs = {each.value: each.sign for each in reversed(amounts) if each.sign}
    guess = cache(lambda sign: _guess_currency(sign, page, text))
    # Variants and unshown products take the sign of the first product that has one.
    sign = next((signs[each.price] for each in products if each.price in signs), None)
    return [
        replace(each, currency_guess=guess(signs.get(each.price, sign)))
        if sign and each.price and not each.currency
        else each
        for each in products
    ]


def _guess_currency(sign: str, page: Page, text: str) -> str | None:
    """What a sign most often means in the page's language, if no clue points to another."""
    language = (page.language or "").partition("-")[0]
    usual: str | None = _CLUES["guesses"].get(f"{fold(sign).rstrip('.')} {language}".strip())
    if usual is None:
        return None
    others = [code for code in possible_currencies(sign) if code != usual]
    countries = set().union(*_country_clues(page, text))
    if any(_is_used_in(code, country) for code in others for country in countries):
        return None
    written = set(re.findall(r"\b[A-Z]{3}\b", text))
    if usual not in written and not written.isdisjoint(others):
        return None
    is_british = len(_BRITISH.findall(text)) > len(_AMERICAN.findall(text))
    is_foreign = is_british or not (language or is_english(text))
    return None if usual == "USD" and is_foreign else usual


def _is_used_in(currency: str, country: str) -> bool:
    union = next((code for code, each in _CLUES["unions"].items() if country in each.split()), None)
    return currency == union if union else currency[:2].lower() == country


def _country_clues(page: Page, text: str) -> Iterator[set[str]]:
    """Sets of countries, the most trusted first: by URL, location, shipping, then language."""
    url = preferred_url(page) or ""
    domain = _DOMAIN.match(url)
    is_national = domain and (domain[1] or domain[2] not in _CLUES["pages"]["open_domains"].split())
    yield _edition_countries(page, url) or ({domain[2]} if domain and is_national else set())
    locale = (page.language or "").lower()
    language, _, region = locale.partition("-")
    is_default = locale in _CLUES["pages"]["default_locales"].split()
    declared = {region} if region and not is_default else set()
    head, foot = text[:_HEADER_FOOTER_LENGTH], text[-_HEADER_FOOTER_LENGTH:]
    postal = {code for code, shape in _CLUES["addresses"].items() if re.search(shape, foot)}
    yield declared | postal | _title_countries(page) | _phone_countries(page, head + foot)
    margins = fold(head + foot)
    yield {c for c, each in _CLUES["shipping"].items() if phrase_pattern(each).search(margins)}
    yield {_CLUES["languages"].get(language, "")}


def _edition_countries(page: Page, url: str) -> set[str]:
    """The country of a shop's edition: `/en-ca/`, or the page's own among several `hreflang`."""
    if edition := _EDITION.match(url):
        return {edition[1].lower()}
    editions = {
        (locale[1], locale[2], url_key(absolute_url(link.attrs["href"], page.base or url)))
        for link in page.tree.css("link[hreflang][href]")
        if (locale := _LOCALE.fullmatch((link.attrs["hreflang"] or "").lower()))
    }
    # Mere translations are labelled en-US and fr-FR too, so one language must have several.
    if not url or len({language for language, _, _ in editions}) == len(editions):
        return set()
    return {region for _, region, target in editions if target == url_key(url)}


def _title_countries(page: Page) -> set[str]:
    """Countries that the title adds to the product's name, as in "Mug | Acme Canada"."""
    heading = page.tree.css_first("h1")
    name, title = fold(heading.text()) if heading else "", fold(page.title)
    patterns = {c: phrase_pattern(names) for c, names in _CLUES["countries"].items()}
    return {
        c for c, each in patterns.items() if name and each.search(title) and not each.search(name)
    }


def _phone_countries(page: Page, text: str) -> set[str]:
    """The countries of the page's international phone numbers, except shared toll-free ones."""
    import phonenumbers

    countries = set()
    for written in _PHONE.findall(" | ".join([text, *phone_links(page)]))[:_MAX_PHONES]:
        with suppress(phonenumbers.NumberParseException):
            number = phonenumbers.parse(written)
            is_free = phonenumbers.number_type(number) == phonenumbers.PhoneNumberType.TOLL_FREE
            if phonenumbers.is_valid_number(number) and not is_free:
                countries.add((phonenumbers.region_code_for_number(number) or "").lower())
    return countries
