import random
from decimal import Decimal

import pytest

from gatherer.admin.names import set_alias
from gatherer.catalog.queries import SORTS, Query
from gatherer.catalog.search.results import search
from gatherer.errors import InvalidError
from tests.shops import KITCHEN, feed, gtin, item

WORDS = (
    item("cafe", "Café Łódź Straße"),
    item("korean", "여행용 캔버스가방"),
    item("kettle-ko", "무선 주전자"),
    item("chinese", "不锈钢水壶"),
    item("japanese", "ステンレスの電気ケトル"),
    item("russian", "Чайник стальной"),
    item("usb", "Braided USB-C cable"),
    item("usb-a", "USB hub, type A with C adapter"),
    item("phone15", "Phone 15 case"),
    item("phone150", "Phone 150 case", description="Fits NEAR any belt"),
    item("disk", "Men’s disk 256GB WH-1000XM5"),
    item("lead", "Phone lead 1.5 m, 500 ml"),
    item("model", "Turntable PSLX350H", gtin=gtin(7)),
)


def test_words_are_found_in_every_script_and_spelling(shops):
    shops.gather(feed(*WORDS))
    expected = {
        "cafe lodz strasse": ["cafe"],
        "CAFÉ": ["cafe"],
        "가방": ["korean"],
        "방": ["korean"],
        "무선주전자": ["kettle-ko"],
        "주전자 무선": ["kettle-ko"],
        "水壶": ["chinese"],
        "ｹﾄﾙ": ["japanese"],
        "чайн": ["russian"],
        "usb-c": ["usb"],
        "usbc": ["usb"],
        "brai cab": ["usb"],
        "phone 15": ["phone15"],
        "pslx35": ["model"],
        gtin(7): ["model"],
        **{text: ["disk"] for text in ("256 gb", "256gb", "wh-1000", "wh1000xm5", "mens")},
        **{text: ["lead"] for text in ("1.5", "1.5m", "500ml")},
        "near": ["phone150"],
        "samovar teapot": [],
    }
    assert {text: shops.found(text) for text in expected} == expected
    assert {text: shops.found(text, exact=True) for text in expected} == expected
    assert shops.found("kettle teapot", exact=True) == []


def test_no_character_is_an_operator(shops):
    shops.gather(feed(*WORDS))
    assert shops.found('"braided (cable)* ^') == ["usb"]
    for text in ("cable OR hub", "title:cable", "' OR 1=1 --", "%", "\\", "{names}: x", "a & !b"):
        assert shops.found(text, exact=True) == []
    assert shops.found("cable NOT braided") == ["usb"]


def test_title_outranks_brand_which_outranks_description(shops):
    shops.gather(
        feed(
            item("text", "Bulb", description="For any lamp"),
            item("brand", "Shade", brand="Lamp Works"),
            item("prefix", "Lampion"),
            item("long", "Tall floor lamp in brass"),
            item("title", "Desk lamp"),
        )
    )
    assert shops.found("lamp") == ["title", "long", "brand", "prefix", "text"]


def test_filters_and_facets(shops):
    shops.gather(feed(*KITCHEN, item("K5", "Gadget", category="Kitchenware")))
    shops.gather(feed(item("U1", "Steel kettle", "20.00 USD", brand="FJELLBY")), name="us")
    assert shops.found(brands=("fjellby",)) == ["K1", "K2", "U1"]
    assert shops.found(categories=("kitchen",)) == ["K1", "K3", "K2"]
    assert shops.found(categories=("Kitchen>Pans", "Home"), sort="-price") == ["K4", "K2"]
    assert shops.found(sites=("us",)) == ["U1"]
    assert shops.found(min_price=Decimal("34.90"), max_price=Decimal(54)) == ["K1", "K2"]
    assert shops.found(max_price=Decimal(25), currency="USD") == ["U1"]
    query = Query(brands=("Lumo",), sites=("shop",))
    facets = search(shops.database, query, facets=("brand", "site", "category")).facets
    assert facets == {
        "brand": [("Fjellby", 2), ("Lumo", 1), ("Northlight", 1)],
        "site": [("shop", 1)],
        "category": [("Home", 1)],
    }


def test_prices_sort_within_their_currency_and_no_price_comes_last(shops):
    prices = {"none": None, "usd": "10.00 USD", "dear": "100.00 EUR", "cheap": "9.00 EUR"}
    shops.gather(feed(*(item(key, "Thing", price) for key, price in prices.items())))
    assert shops.found(sort="price") == ["cheap", "dear", "usd", "none"]
    assert shops.found("thing", sort="-price") == ["dear", "cheap", "usd", "none"]


@pytest.mark.long
@pytest.mark.parametrize("text", ["", "thing"])
def test_pages_of_every_order_stay_whole_while_runs_are_published(shops, text):
    rng = random.Random(1)

    def publish():
        prices = [None, "1.00 EUR", "2.00 EUR", "3.00 USD", "3.00 USD", "4.00", "5.00"]
        numbers = rng.sample(range(24), 21)
        run = shops.gather(
            feed(*(item(f"P{n}", f"Thing {n % 5}", rng.choice(prices)) for n in numbers))
        )
        assert run.succeeded

    publish()
    for sort in SORTS:
        query, whole = Query(text, sort=sort), shops.found(text, sort=sort)
        page = search(shops.database, query, limit=4)
        paged = list(page.items)
        publish()
        while page.next:
            page = search(shops.database, query, limit=4, cursor=page.next)
            paged += page.items
        assert [stored.product.id for stored in paged] == whole
        assert len(whole) == 21


def test_cursor_of_another_query_is_refused(shops):
    shops.gather(feed(*KITCHEN))
    cursor = search(shops.database, Query(), limit=1).next
    with pytest.raises(InvalidError, match="same query"):
        search(shops.database, Query(sort="price"), cursor=cursor)


def test_offers_leave_search_after_the_sites_age_limit_and_return_when_confirmed(shops, clock):
    shops.add(max_age_hours=24)
    shops.gather(feed(*KITCHEN))
    clock.advance(hours=25)
    assert (shops.found(), len(shops.products())) == ([], 4)
    shops.gather()
    assert len(shops.found()) == 4


def test_shared_names_cover_every_shop_and_can_be_taken_back(shops):
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(item("D1", "Topf", brand="Fjellby AB", category="Küche > Töpfe")), name="de")
    set_alias(shops.database, "brand", "fjellby ab", "Fjellby")
    set_alias(shops.database, "category", "Küche", "Kitchen")
    shops.settle()
    assert shops.found(brands=("Fjellby",), categories=("Kitchen > Töpfe",)) == ["D1"]
    set_alias(shops.database, "brand", "Fjellby AB", "")
    shops.settle()
    assert shops.found(brands=("Fjellby",)) == ["K1", "K2"]
