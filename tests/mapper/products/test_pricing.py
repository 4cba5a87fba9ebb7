"""The short cut for a row with one plain amount."""

import random

from mapper.convert.products import current_products
from mapper.products.mapping import Defaults, Mapping, Part, Rule
from mapper.products.price_quotes import QuoteReader
from tests.mapper.feeds import NOW, feed_of

AMOUNTS = [
    *["12.50", "9,9", "1200", "7 USD", "19.99 EUR", "1.299,00 €", "$5", "99p", "3 GBX"] * 3,
    *["1.234", "1,234", "1 234", "0.00", "1200.0", "n/a", "ask us", "", "1e3", "1 juta"],
    *["10 incl. VAT", "10 excl. VAT", "10 excl. 19% VAT"],
]
UNITS = ["", "", "EUR", "KWD", "GBX", "toman", "978", "points"]
PRICE_RULES = [
    *[Rule("price")] * 3,
    Rule("price", currency="price/@unit"),
    Rule("price", decimal=","),
    Rule("price", minor_units=True),
    Rule("price", terms={"per": "pieces"}),
    Rule("price", map={"1200": "1"}),
]
OTHER_RULES = {
    "sale_price": [Rule("sale"), Rule("sale[1]")],
    "regular_price": [Rule("old")],
    "discount_percent": [Rule("pieces")],
    "shipping_cost": [Rule("post")],
    "currency": [Rule("unit")],
    "currency_guess": [Rule(constant="CZK")],
}


def random_record(chance):
    names = chance.choices(["price", "sale", "old", "post", "other"], k=chance.choice([0, 0, 1, 2]))
    amounts = "".join(
        f'<{name} unit="{chance.choice(UNITS)}">{chance.choice(AMOUNTS)}</{name}>'
        for name in ["price", *names]
    )
    return f"<p><name>Mug</name><pieces>2</pieces><unit>{chance.choice(UNITS)}</unit>{amounts}</p>"


def test_a_literal_price_is_what_the_rows_quotes_give(monkeypatch):
    literal_price, found = QuoteReader.literal_price, []

    def counted(*arguments):
        found.append(literal_price(*arguments))
        return found[-1]

    chance = random.Random(18)
    for _ in range(60):
        fields = {n: (chance.choice(r),) for n, r in OTHER_RULES.items() if chance.random() < 0.4}
        fields |= {"title": (Rule("name"),), "price": (chance.choice(PRICE_RULES), Rule("other"))}
        mapping = Mapping((Part("/shop/p", fields),))
        text = f"<shop>{''.join(random_record(chance) for _ in range(30))}</shop>"
        defaults, results = Defaults(chance.choice([None, "USD", "IDR"])), []
        for short_cut in counted, lambda *_: None:
            monkeypatch.setattr(QuoteReader, "literal_price", short_cut)
            feed = feed_of(text, mapping=mapping, defaults=defaults)
            products = repr(list(current_products(feed, NOW)))
            results.append((products, feed.notices.all(), feed.questions, feed.irregular_count))
        assert results[0] == results[1]
    assert sum(map(bool, found)) > 200
