"""What a shop's pages repeat is no product, and pages of one template help each other."""

import random
from dataclasses import replace
from decimal import Decimal

import pytest

from tests.mapper.shops.shop import detail, mapped, product, records_of_site, script
from tests.mapper.shops.site.made_up_shops import GOODS, THEMES, Shop

MODERN = THEMES["utility classes"]
DEAL = (
    '<div class="x"><b>Deal of the day</b><p>Garden hose</p><p class="price">Price: £9.99</p>'
    "<p>SKU: HOSE-25</p><p>In stock</p><button>Add to basket</button></div>"
)


def products(pages, reopened=None):
    found = mapped(records_of_site(list(pages.items()), reopened))
    by_title = {each["title"]: each for each in found}
    assert len(by_title) == len(found)
    return by_title


def prices(pages, reopened=None):
    found = products(pages, reopened)
    return {title: each["price"] and Decimal(each["price"]) for title, each in found.items()}


def product_pages(shop):
    return {shop.path(name): shop.product_page(name) for name in shop.goods}


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
@pytest.mark.parametrize("has_product_pages", [pytest.param(True, marks=pytest.mark.long), False])
def test_each_product_comes_once_at_its_price(theme, has_product_pages):
    pages = Shop(theme, has_product_pages=has_product_pages).pages(with_listed_links=True)
    found = {t: (Decimal(p["price"]), p["currency"]) for t, p in products(pages).items()}
    assert found == {title: (price, theme.currency) for title, price in GOODS.items()}


def test_ordinary_pages_are_read_once():
    reopened = []
    prices(Shop(MODERN).pages(), reopened)
    assert reopened == []


def test_a_deal_box_gives_no_page_its_price_code_or_stock():
    shop = Shop(replace(MODERN, detail="<h1>{name}</h1><p>{price}</p>"), extra=DEAL)
    pages = shop.pages() | {"/loom": shop.page("Loom", "<h1>Loom</h1><p>Ask for a quote</p>")}
    assert prices(pages) == GOODS
    assert {(each["id"], each["availability"]) for each in products(pages).values()} == {
        (None, None)
    }


def test_a_deal_box_is_found_among_product_pages_alone():
    shop = Shop(
        replace(MODERN, detail="<h1>{name}</h1><p>{price}</p><button>Buy</button>"), extra=DEAL
    )
    assert prices(product_pages(shop)) == GOODS


def test_markup_that_every_page_has_is_not_their_product():
    shop = Shop(MODERN, extra=script(product("Garden hose", "9.99", sku="H")))
    assert prices(shop.pages()) == GOODS


@pytest.mark.long
def test_all_products_may_cost_the_same():
    goods = dict.fromkeys(GOODS, Decimal(5))
    assert prices(Shop(THEMES["old tables"], goods).pages()) == goods


@pytest.mark.parametrize("pages_of", [Shop.pages, product_pages])
def test_all_products_may_be_in_stock_at_one_price(pages_of):
    found = products(pages_of(Shop(MODERN, dict.fromkeys(GOODS, Decimal(5)))))
    assert [(p["price"], p["availability"]) for p in found.values()] == [("5.00", "in_stock")] * 12


def test_a_strip_of_bestsellers_is_no_list_but_its_products_may_be_in_one():
    strip = Shop(MODERN, GOODS | {"Voucher card": Decimal(25), "Gift wrap": Decimal(3)})
    tiles = strip.tiles(["Lamp Norda", "Rug Norda", "Voucher card", "Gift wrap"])
    shop = Shop(
        MODERN, extra=f'<div class="row">{tiles}</div>', has_product_pages=False, page_size=8
    )
    assert prices(shop.pages()) == GOODS


def test_one_list_in_several_orders_is_no_boilerplate():
    shop, names = Shop(MODERN), list(GOODS)
    lists = {
        f"/?sort={at}": MODERN.grid.format(title="All", tiles=shop.tiles(each), pager=at)
        for at, each in enumerate((names, names[::-1], sorted(names)))
    }
    assert prices({path: shop.page("All", body) for path, body in lists.items()}) == GOODS


def test_a_refused_page_is_read_where_the_others_have_their_values():
    def body(name, price, code, more=""):
        return (
            f'<div class="a"><div class="b">{name}</div><div class="c">{price}</div>'
            f'<div class="d">Wzór {code}</div><img src="/i.jpg"></div>{more}'
        )

    shop = Shop(MODERN)
    pages = {
        f"/{at}": shop.page(
            name, body(name, f"£{price}", f"W{at}", script(product(name, str(price), sku=f"W{at}")))
        )
        for at, (name, price) in enumerate(GOODS.items())
    }
    pages["/loom"] = shop.page("Norda", body("Table loom", "£240.00", "W77"))
    pages["/post"] = shop.page("Post", '<div class="a"><div class="b">Post</div><p>£4.00</p></div>')
    reopened = []
    found = products(pages, reopened)
    assert found.keys() == {*GOODS, "Table loom"}
    loom = found["Table loom"]
    assert (loom["price"], loom["currency"], loom["id"]) == ("240.00", "GBP", "W77")
    assert reopened == ["/loom"]


@pytest.mark.long
def test_the_order_of_pages_does_not_matter():
    pages = list((Shop(THEMES["old tables"], extra=DEAL).pages() | {"/m": detail("Mug")}).items())
    results = set()
    for seed in range(2):
        random.Random(seed).shuffle(pages)
        results.add(tuple((each.name, each.head(99999)) for each in records_of_site(pages)))
    assert len(results) == 1


BARE = replace(
    MODERN,
    tile='<div class="p-4"><h3>{name}</h3><span>{price}</span><button>Add to basket</button></div>',
    listed_link="",
)


@pytest.mark.parametrize("theme", [BARE, THEMES["old tables"]], ids=["no links", "links"])
def test_the_last_page_of_a_category_may_have_one_tile(theme):
    goods = dict(list(GOODS.items())[:9])
    pages = Shop(theme, goods, has_product_pages=False).pages()
    assert prices({path: html for path, html in pages.items() if "sort" not in path}) == goods


def test_a_lone_tile_with_an_amount_of_unknown_meaning_gets_no_price_from_the_others():
    pages = Shop(BARE, dict(list(GOODS.items())[:9]), has_product_pages=False).pages()
    pages = {path: html for path, html in pages.items() if "sort" not in path}
    last = "/gifts?page=2"
    pages[last] = pages[last].replace("£68.90</span>", "£68.90</span> <b>now £55.00</b>")
    assert Decimal("68.90") not in prices(pages).values()


def test_a_page_with_no_price_completes_the_title_that_its_tiles_cut_short():
    theme = replace(THEMES["old tables"], detail="<b>{name}</b><p>Handarbeit.</p>", listed_link="")
    pages = Shop(theme).pages()
    assert prices({k: v.replace(" Norda</a>", " No...</a>") for k, v in pages.items()}) == GOODS


def test_the_parameter_that_names_a_list_is_learned():
    theme = replace(THEMES["old tables"], listed_link="/artikel.php?gruppe={category}&id={slug}")
    assert prices(Shop(theme, has_product_pages=False).pages()) == GOODS


def test_a_product_that_is_in_every_list_is_no_boilerplate():
    strip = Shop(MODERN, dict.fromkeys(("Voucher card", "Gift wrap", "Gift tag"), Decimal(3)))
    shop, names = Shop(MODERN, extra=f'<div class="row">{strip.tiles(strip.goods)}</div>'), [*GOODS]
    lists = {
        f"/{at}": MODERN.grid.format(
            title=at, tiles=shop.tiles([names[0], *names[at::3]]), pager=""
        )
        for at in (1, 2, 3)
    }
    assert prices({path: shop.page("All", body) for path, body in lists.items()}) == GOODS


def test_a_box_with_a_changing_offer_gives_no_page_its_price():
    detail = "<b>{name}</b><br><input type=submit value='In den Warenkorb'>"
    theme = replace(THEMES["old tables"], detail=detail, listed_link="")
    shop, names = Shop(theme, extra="OFFER"), [*GOODS]
    pages = {}
    for at, (path, html) in enumerate(shop.pages().items()):
        name = names[5 * at % len(names)]
        link = f'<a href="{shop.path(name)}">{name}</a>'
        price = f'<span class="price">{theme.amount(GOODS[name])}</span>'
        offer = f'<div><img src="/s.gif">{link}<br>{price}</div>'
        pages[path] = html.replace("OFFER", offer)
    assert prices(pages) == GOODS
