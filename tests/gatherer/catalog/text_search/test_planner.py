"""Forgiving search, on a real index."""

from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.catalog.text_search import planner, ranking, related
from tests.shops import feed, gtin, item

HOME = feed(
    item("kettle", "Fjellby steel kettle", "30.00 EUR", brand="Fjellby"),
    item("glass", "Lumo glass kettle", "20.00 EUR", brand="Lumo"),
    item("descaler", "Kettle descaler", "3.00 EUR"),
    item("spoon", "Steel spoon", "2.00 EUR"),
    item("nettle", "Nettle tea", "4.00 EUR", brand="Teekamp"),
    item("washer", "Fjellby SMS46MI05G dishwasher", "400.00 EUR", brand="Fjellby"),
    item("phone", "Novaphone 15 128GB", "500.00 EUR"),
    item("sofa", "Corner sofa", "700.00 EUR"),
    item("blanket", "Heating blanket", "25.00 EUR"),
    item("jacket", "Women's leather jacket", "90.00 EUR"),
    item("russian", "Чайник стальной", "15.00 EUR"),
)


def answer(shops, text, synonyms=None, **filters):
    page = search(shops.database, Query(text, **filters), synonyms=synonyms)
    said = [page.corrected] * bool(page.corrected) + [f"-{word}" for word in page.ignored_words]
    return " ".join([*(found.product.id for found in page.items), *(f"[{s}]" for s in said)])


def test_no_more_is_forgiven_than_must_be(shops):
    shops.gather(HOME)
    expected = {
        "kettles": "glass kettle descaler",
        "steel kettle": "kettle",
        "dish washers": "washer",
        "SMS 46MI05G": "washer",
        "Steel ketlte": "kettle [Steel kettle]",
        "jellby dishwahsers": "washer [fjellby dishwasher]",
        "mettle tea": "nettle [nettle tea]",
        "steel mettle": "kettle [steel kettle]",
        "heated blanket": "blanket [heating blanket]",
        "чайнек": "russian [чайник]",
        "fjellby-kettle": "kettle [fjellby kettle]",
        "fjellbykettle": "kettle [fjellby kettle]",
        "dishwasher for corner": "washer [-for] [-corner]",
        "cheap red glass kettle": "glass [-cheap] [-red]",
        "corner fjellby dishwasher": "washer [-corner]",
        "novaphoen 15 6.1in": "phone [novaphone 15 6.1in] [-6.1in]",
        # What is left would be another thing.
        **dict.fromkeys(["novaphone 15 512gb", "men's jacket", "leather wallet", "pixel 15"], ""),
        "women's wallet": "",
        "quiet tall xylophonic SMS46MI05G": "washer [-quiet] [-tall] [-xylophonic]",
        **dict.fromkeys(["novaphone 16", "fjellby SMS46MI06G", "fjellby SMV 46MI05G"], ""),
        **dict.fromkeys(
            ["qwzx", "xyzzy spoom", "blorf snargle", "the blorf", "blorf snargle wug kettle"], ""
        ),
    }
    assert {text: answer(shops, text) for text in expected} == expected

    # A filter only narrows.
    assert answer(shops, "steel kettle", brands=("Lumo",)) == ""
    assert answer(shops, "red kettle", brands=("Lumo",)) == "glass [-red]"
    assert answer(shops, "kettle", brands=("Teekamp",)) == ""
    assert answer(shops, "steel kettle", sort="price") == "kettle"
    assert [answer(shops, text, exact=True) for text in ("ketlte", "kettles", "red sofa")] == [
        ""
    ] * 3
    assert answer(shops, "coutch", {"couch": ["sofa"]}) == "sofa [couch]"


def test_offer_is_found_by_its_group_and_later_pages_keep_to_the_first(shops):
    shops.gather(feed(item("named", "Samovar Deluxe, used", "9.00 EUR", gtin=gtin(1))))
    for name in ("a", "b"):
        shops.gather(feed(item(name, f"Deluxe SV-{name}", "8.00 EUR", gtin=gtin(1))), name)
    assert answer(shops, "samovar") == "named a b"
    assert answer(shops, "samovar", sites=("b",)) == "b"
    assert answer(shops, "used samovar") == answer(shops, "samovar", exact=True) == "named"

    first = search(shops.database, Query("samovr"), limit=1)
    shops.gather(feed(item("named", "Samovr", "9.00 EUR", gtin=gtin(2))))
    rest = search(shops.database, Query("samovr"), cursor=first.next)
    assert [found.product.id for found in first.items + rest.items] == ["named", "a", "b"]
    assert (rest.corrected, rest.total) == ("samovar", 3)
    # A word that only past versions have is unknown.
    assert answer(shops, "samovar") == "named [samovr]"

    # A group's row ranks by the offer that has the words, though it shows a cheaper one.
    urn = item("urn", "Deluxe tea urn", "9.00 EUR", gtin=gtin(1))
    shops.gather(feed(urn, item("tray", "Tea urn tray", "1.00 EUR")), "c")
    assert answer(shops, "tea urn") == "urn tray a b"
    assert answer(shops, "tea urn", one_per_group=True) == "a tray"


def test_near_matches_follow_a_few_results_and_many_are_paged_in_order(shops, monkeypatch):
    shops.gather(
        feed(
            item("all", "Lumo Z7 64GB dual sim"),
            item("near", "Lumo Z7 64GB"),
            item("larger", "Lumo Z7 128GB"),
            item("other", "Lumo Z8 64GB dual sim"),
            *(item(f"case{n}", f"Nova case {n}") for n in range(6)),
            *(item(f"nova{n}", f"Nova {n} in a long title, dual sim") for n in range(12)),
        )
    )
    assert answer(shops, "lumo z7 64gb dual sim") == "all"
    monkeypatch.setattr(related, "MIN_CATALOGUE", 20)
    page = search(shops.database, Query("lumo z7 64gb dual sim"))
    assert [(i.product.id, i.key in page.near_matches) for i in page.items] == [
        ("all", False),
        ("near", True),
    ]
    for sort in ("price", "-price", "title", "newest"):
        query = Query("lumo z7 64gb dual sim", sort=sort)
        first = search(shops.database, query, limit=1)
        rest = search(shops.database, query, cursor=first.next)
        assert [found.product.id for found in first.items + rest.items] == ["all", "near"]
        assert first.total == 2

    whole = shops.found("nova")
    assert [key[:4] for key in whole] == ["nova"] * 12 + ["case"] * 6
    for module in (planner, ranking):
        monkeypatch.setattr(module, "RESCORED", 5)
    paged, cursor = [], None
    while not paged or cursor:
        page = search(shops.database, Query("nova"), limit=3, cursor=cursor)
        paged, cursor = paged + [found.product.id for found in page.items], page.next
    assert paged == whole


def test_near_matches_have_the_code_without_its_ending_or_no_code(shops, monkeypatch):
    titles = {
        "full": "Fjellby WQ714XS tabletop slimline dishwasher, 8 litres, white",
        "short": "Fjellby WQ714X dishwasher",
        "alike": "Fjellby table top slimline dishwasher in white",
        "ending": "Fjellby WQ714XB tabletop slimline dishwasher, 8 litres, white",
        "number": "Fjellby WQ715X tabletop slimline dishwasher, 8 litres, white",
        "black": "Fjellby table top slimline dishwasher in black",
        "larger": "Fjellby table top slimline dishwasher, 9 litres",
        "vague": "Fjellby dishwasher",
        "cover": "Cover for Fjellby WQ714X tabletop slimline dishwasher",
    }
    shops.gather(feed(*(item(key, title) for key, title in titles.items())))
    assert [answer(shops, text) for text in ("WQ714XS", "WQ714XT")] == ["full", ""]
    monkeypatch.setattr(related, "MIN_CATALOGUE", 5)
    expected = {
        "fjellby WQ714XS": "full short alike",
        "fjellby WQ 714XS": "full short alike",
        "fjelby WQ714XT": "short [fjellby WQ714XT]",
        "WQ714XT cover": "cover",
        "fjellby WQ716XS": "",
    }
    assert {text: answer(shops, text) for text in expected} == expected
    assert answer(shops, "WQ714XT", exact=True) == ""

    query = Query("WQ714XS-80", sort="title")
    first = search(shops.database, query, limit=1)
    rest = search(shops.database, query, cursor=first.next)
    assert [found.product.id for found in first.items + rest.items] == ["short", "full"]
    assert first.near_matches and rest.near_matches
