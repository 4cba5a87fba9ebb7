"""The name, price and currency of pages that say little, or whose markup is wrong."""

from decimal import Decimal

import pytest

from mapper.shops.page_products import page_products
from tests.mapper.shops.shop import page, product, script

MENU = "".join(f'<a href="/{word}">{word}</a><br>' for word in ("Home", "Tools", "Toys"))
BUY = '<input type="submit" value="Add to cart">'
SPECS = "<table>" + "<tr><td>Depth</td><td>40 cm</td></tr>" * 90 + "</table>"


def read(body, title="Oak Lamp", path="/a.html"):
    """The page's own product, in a layout table with a menu."""
    html = f"<title>{title}</title><table><tr><td>{MENU}</td><td>{body}</td></tr></table>"
    return next((each for each in page_products(page(html, path)) if each.main), None)


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Welcome", '<font size="5">Oak Lamp 1:24</font><br>'),
        ("Welcome", '<div class="ueberschrift">Oak Lamp 1:24</div>'),
        ("Welcome", "<div>Oak Lamp 1:24</div>"),
        ("Welcome", "<table><tr><td>Producto:</td><td>Oak Lamp 1:24</td></tr></table>"),
        ("Welcome", "<p>Název: Oak Lamp 1:24</p>"),
        ("Oak Lamp 1:24 and a great many other lights at low prices, sent the same day",
         '<p>/ <a href="/l">Lights</a> / Oak Lamp 1:24</p><p>Oak Lamp 1:24</p>'),
    ],
)  # fmt: skip
def test_a_name_needs_no_heading(title, name):
    found = read(f'{name}<img src="a.jpg"><p>Price: £18.50</p>{BUY}', title)
    assert (found.title, found.price) == ("Oak Lamp 1:24", Decimal("18.50"))


def test_a_price_may_end_the_heading():
    found = read(f"<h2>Oak Lamp - £6.50</h2>{BUY}", "Welcome")
    assert (found.title, found.price) == ("Oak Lamp", Decimal("6.50"))


@pytest.mark.parametrize(
    ("shown", "price", "currency"),
    [
        ('Price: £<input value="39.95" readonly>', "39.95", "GBP"),
        ('<form><input type="hidden" name="amount" value="12.00">'
         '<input type="hidden" name="currency_code" value="CAD"></form>', "12", "CAD"),
        ('<p>$12.00</p><input type="hidden" name="currency_code" value="NZD">', "12", "NZD"),
        ("<div><div>€</div><div>34,</div><div>95</div></div>", "34.95", "EUR"),
        ("<p><span>129</span><span>99</span><span>zł</span></p>", "129.99", "PLN"),
        ("<p><span>£400</span><span>12 bids</span></p>", "400", "GBP"),
        ("<table><tr><td>Price (GBP)</td><td>18.50</td></tr></table>", "18.50", "GBP"),
        ("<p>Our price: 18.50</p>", "18.50", None),
        ("<table><tr><th>RRP<th>Our price<th>You save<tr><td>£9.00<td>£7.20<td>£1.80</table>",
         "7.20", "GBP"),
        ("<table><tr><th>1-9<th>10-49<th>50+<tr><td>£2.40<td>£2.10<td>£1.80</table>"
         '<input name="qty">', "2.40", "GBP"),
        ("<table><tr><td>1+<td>£2.40<tr><td>10+<td>£2.10<tr><td>50+<td>£1.80</table>",
         "2.40", "GBP"),
        ("<p>3,000円（税込 3,300円）</p>", "3300", "JPY"),
        (f"{SPECS}<p><b>Preis: 2.450,00 €</b></p>", "2450", "EUR"),
        ("<p>Mo.-Fr. 9 bis 13 Uhr</p><p>€ 49,00</p>", "49", "EUR"),
        ("<p>Kaina: 89,00 Lt</p>", "89", "LTL"),
        ('<p class="price">2 lt</p><p>8,90 €</p>', "8.90", "EUR"),
        ("<p>4,500 Lekë</p>", "4500", "ALL"),
        ("<p>Gs. 349.000</p>", "349000", "PYG"),
        ("<p>RD$ 2,495.00</p>", "2495", "DOP"),
        ("<p>12 990 Ft</p>", "12990", "HUF"),
        ("<p>59,90 KM</p>", "59.90", "BAM"),
        ("<p>12 500 FCFA</p><p>Tél. +221 33 821 00 00</p>", "12500", "XOF"),
        ("<p>Cena sugerowana: 150,00 zł</p><p>Nasza cena: 119,00 zł</p>", "119", "PLN"),
        ("<p>Cena obok: 150,00 zł</p><p>Cena: 119,00 zł</p>", "119", "PLN"),
    ],
)  # fmt: skip
def test_a_price_is_read_however_it_is_shown(shown, price, currency):
    found = read(f"<h1>Oak Lamp</h1>{shown}{BUY}")
    assert (found.price, found.currency) == (Decimal(price), currency)


def test_two_prices_with_unknown_labels_give_none():
    shown = "<p>Blue price: £150.00</p><p>Gold price: £119.00</p><p>SKU: L-12</p><p>In stock</p>"
    assert read(f"<h1>Oak Lamp</h1>{shown}{BUY}").price is None


@pytest.mark.parametrize(
    "offer",
    [
        '<div class="slider-price">270,00 Kn</div><div class="slider-go">Kupi</div>',
        '<img src="a.jpg"><p>270,00 Kn</p><button>Ostavi u vreći</button>',
        '<p>270,00 Kn</p><input name="k" value="1"><input type="image" src="k.gif">',
        '<img src="a.jpg"><p>Cijena: 270,00 Kn</p>',
    ],
)
def test_a_product_needs_no_known_cart_button(offer):
    found = read(f"<h1>Oak Lamp</h1>{offer}")
    assert (found.price, found.currency) == (270, "HRK")


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("Doprava a platba", '<p>Cena: 99 Kč</p><a href="/kosik">Košík</a>'),
        ("Warehouse operative", "<p>£21,000</p><button>Apply</button>"),
        ("Sea view room", '<img src="a.jpg"><p>€120</p><button>Book now</button>'),
        ("Acme Corp", '<p class="price">$142.10</p><button>Add to watchlist</button>'),
        ("Oak Lamp review", '<img src="a.jpg"><p>Price: £48</p>'),
    ],
)
def test_a_name_and_an_amount_are_no_product(name, rest):
    assert read(f"<h1>{name}</h1>{rest}", name) is None


def test_an_offer_on_the_home_page_is_not_its_product():
    offer = f"<b>Garden hose</b><p>Price: £9.99</p><p>SKU: H-25</p><p>In stock</p>{BUY}"
    assert read(offer, "Welcome").title == "Garden hose"
    assert read(offer, "Welcome", "/") is None


@pytest.mark.parametrize(
    ("stated", "shown", "price"),
    [
        ("49.10", "<p>20% off</p><p>€39.30</p><p>€49.10 VAT included</p>", "39.30"),
        ("50", "<p>€50.00</p><p>€40.00</p><p>You save €10.00</p>", "40"),
        ("100", "<p>€100.00</p><p>€90.00</p><p>10% off when you subscribe</p>", "100"),
        ("300", "<p>€300.00</p><p>€95.00</p><p>for assembly</p>", "300"),
        ("100", "<p>100,00 € netto</p><p>123,00 € brutto</p>", "123"),
        ("41.658333", "<p>49,99 € TTC</p>", "49.99"),
        ("20", "<p>Starting bid: €20</p><p>Current bid: €65</p>", "65"),
        ("6", '<p class="price">€18.00</p><label>250 ml €6.00</label>', "18"),
    ],
)
def test_the_markups_price_yields_only_to_clear_evidence(stated, shown, price):
    markup = script(product("Oak Lamp", stated))
    assert read(f"{markup}<h1>Oak Lamp</h1>{shown}{BUY}").price == Decimal(price)
