"""Shipping costs that are kept by the XML that they come from."""

import random

import pytest

from mapper.convert.products import current_products
from mapper.products import shipping
from mapper.products.mapping import Mapping, Part, Rule
from mapper.products.rule_readers import only_child_read
from tests.mapper.feeds import NOW, feed_of


@pytest.mark.parametrize(
    ("entries", "path", "name"),
    [
        ("post", "cost", "post"),
        ("post/rate[not((zip | area)/text())][@to = '../]']", "concat(cost, '/')", "post"),
        (None, "post/cost", None),
        ("post[a] | freight[b]", "cost", None),
        ("*", "cost", None),
        ("@post", ".", None),
        ("post[../weight > 2]", "cost", None),
        ("post[a or/p/b]", "cost", None),
        ("post", "/p/cost", None),
        ("post", "following-sibling::cost", None),
        ("post", "outer('/shop/cost')", None),
    ],
)
def test_the_only_child_that_a_rule_reads(entries, path, name):
    assert only_child_read(Rule(path, entries=entries)) == name


def random_record(chance):
    def rate():
        cost = chance.choice(["4.90", "4.90", "0", "7 CHF", "1.234", "ask us"])
        tag = chance.choice(["post", "post", "g:post", "undeclared:post"])
        return f"<{tag}><to>{chance.choice(['de', 'AT'])}</to><cost>{cost}</cost></{tag}>"

    price, unit = chance.choice(["5.50", "5 USD"]), chance.choice(["EUR", "GBX"])
    rates = "".join(rate() for _ in range(chance.randint(0, 2)))
    return f"<p><name>Mug</name><price>{price}</price><unit>{unit}</unit>{rates}</p>"


@pytest.mark.parametrize("variants", [None, "post"])
def test_kept_costs_are_those_that_each_record_gives(monkeypatch, variants):
    chance, results = random.Random(18), []
    text = f'<shop xmlns:g="urn:g">{"".join(random_record(chance) for _ in range(400))}</shop>'
    fields = {
        "title": (Rule("name"),),
        "price": (Rule("price"),),
        "currency": (Rule("unit"),),
        "shipping_cost": (Rule("cost", entries="post", terms={"market": "to"}),),
    }
    for child_read in only_child_read, lambda _: None:
        monkeypatch.setattr(shipping, "only_child_read", child_read)
        feed = feed_of(text, mapping=Mapping((Part("/shop/p", fields, variants=variants),)))
        products = list(current_products(feed, NOW))
        results.append((repr(products), feed.notices.all(), feed.irregular_count))
    assert results[0] == results[1]
    assert len({product.shipping for product in products}) > 10
