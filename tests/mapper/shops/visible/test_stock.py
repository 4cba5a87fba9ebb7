"""Whether a page's product can be bought."""

import pytest

from tests.mapper.shops.panel import BUY, offer, panel_product

IN, OUT = "in_stock", "out_of_stock"
DISABLED = "<button disabled>Add to cart</button>"
SCRIPT = '<script src="/app.js"></script>'
STYLES = '<link rel="stylesheet" href="/theme.css">'
SIZES = '<ul class="sizes"><li class="disabled">S</li><li>M</li></ul>'

SHOWN = [
    (BUY, IN),
    ("", IN),
    ('<input type="image" src="/buy.gif" alt="In den Warenkorb">', IN),
    (f'<p style="display:none">Sold out</p>{BUY}', IN),
    (f'{STYLES}<span class="badge">Sold out</span>{BUY}', IN),
    (f'{STYLES}<p class="stock">In stock</p><p class="stock">Out of stock</p>{BUY}', IN),
    (f'{SCRIPT}<p ng-if="!item.stock">This product is out of stock</p>{BUY}', IN),
    (f'{SCRIPT}<p v-show="soldOut" class="stock">Ausverkauft</p>{BUY}', IN),
    (f"<style>.a {{ display: none }}</style><p class=a>Sold out</p>{BUY}", IN),
    (f"{BUY}<form><p>Notify me when available</p><input type=email></form>", IN),
    (f"{SCRIPT}{BUY}<p>Sorry, this item is out of stock.</p><p>Enter your email</p><input>", IN),
    (f"{BUY}<p>Click and collect: not available</p>", IN),
    (f"{BUY}<ul><li><b>Leeds</b> <span>Out of stock</span></li><li><b>York</b> In stock</ul>", IN),
    (f"<div><h4>Store pickup</h4><p class='stock'>Out of stock</p></div>{BUY}", IN),
    (f"<p>Express delivery unavailable</p>{BUY}", IN),
    (f"<p>Order now before it is sold out!</p>{BUY}", IN),
    (f"<select><option>S - Sold out<option>M</select>{DISABLED}", IN),
    (f"{SIZES}<p>Out of stock</p>{DISABLED}", IN),
    ("<p>Only in stores</p><a href='/stores'>Find a store</a>", IN),
    ("<p>Наличие: 4 шт.</p>", IN),
    (f"<p>Availability: 2-3 Days</p>{BUY}", IN),
    ("<p>Availability: Usually ships in 24 hours</p>", IN),
    ("<p>Наличие: много</p>", IN),
    ("<p>10 Units in Stock</p>", IN),
    ("<p>Stock: 10.0</p>", IN),
    (f"<p>Dostępność: na wyczerpaniu</p>{BUY}", IN),
    (f"<p>Skladem > 5 ks</p><p>Na prodejně: není skladem</p>{BUY}", IN),
    (f"<p>Últimas unidades en stock</p>{BUY}", IN),
    ("<p>Hurry, almost sold out</p>", IN),
    ("<p>Fast ausverkauft</p>", IN),
    ("<p>Bientôt épuisé</p>", IN),
    (f"<p>Almost sold out!</p>{BUY}", IN),
    ("<p>No minimum order, in stock now</p>", IN),
    ("<p>Free returns not available</p>", IN),
    ("<p>Cash on delivery not available</p>", IN),
    ("<p>Description not available</p>", IN),
    ("<p>Brak opinii</p>", IN),
    ("<p>Descrizione non disponibile</p>", IN),
    ("<p>Описание отсутствует</p>", IN),
    (f"<p>Brak opinii</p>{BUY}", IN),
    (f"<p>Back in stock!</p>{BUY}", IN),
    ('<span class="displaynone">SOLD OUT</span><a href="#">바로 구매하기</a>', IN),
    ("<p>Verfügbarkeit: Nicht auf Lager</p>", OUT),
    ("<p>Наличие: нет</p>", OUT),
    ("<p>In stock: No</p>", OUT),
    ("<p>Stok Adedi: 0</p>", OUT),
    ("<p>Quantity available: 0</p>", OUT),
    ("<p>0 Units in Stock</p>", OUT),
    ("<p>Dostępność: tymczasowo niedostępny</p>", OUT),
    ("<p>Dostupnost: Momentálně nedostupné</p>", OUT),
    (f"<p>No hay suficientes productos en stock</p>{DISABLED}", OUT),
    ('<button class="add-to-cart">Sold Out</button>', OUT),
    ('<input type="submit" value="Sold Out" disabled>', OUT),
    ('<p>This product has been discontinued.</p><a href="/alt">Buy the new model</a>', OUT),
    ("<p>Coming soon</p><button>Notify me</button>", "preorder"),
    ("<p>Back in stock soon</p>", OUT),
    ("<p>Back in stock on 12 May</p><button>Email me when back</button>", OUT),
    ("<p>Bald wieder verfügbar</p>", OUT),
    ("<p>Bientôt disponible</p>", OUT),
    ("<p>Binnenkort weer leverbaar</p>", OUT),
    ("<p>품절된 상품입니다</p>", OUT),
    ("<p>在庫：×</p>", OUT),
    ("<p>在庫数：0個</p>", OUT),
    ("<p>Stock: 0</p>", OUT),
    (f"<p>Availability: Out of stock</p>{BUY}", OUT),
    (f"<p>Out of stock</p>{BUY}", OUT),
    (f'<style>p {{ color: red }}</style><p class="stock">Sold out</p>{BUY}', OUT),
    (f"<p>0 in stock</p>{DISABLED}", OUT),
    ("<button disabled>Sold out</button>", OUT),
    ("<button>Notify me</button>", OUT),
    ("<button>Benachrichtigen Sie mich, sobald der Artikel lieferbar ist</button>", OUT),
    ("<button>Avísame cuando esté disponible</button>", OUT),
    ("<a href='#n'>Уведомить о поступлении</a>", OUT),
    ("<button>再入荷お知らせ</button>", OUT),
    ("<p>Dieser Artikel steht derzeit nicht zur Verfügung!</p>", OUT),
    ("<p>Ce produit n'est plus commercialisé.</p>", OUT),
    ("<p>Ops! Esse produto está temporariamente esgotado.</p>", OUT),
    ("<p>Tijdelijk niet op voorraad</p>", OUT),
    ("<p>Chwilowo brak</p>", OUT),
    ("<p>Ürün stoklarımızda bulunmamaktadır.</p>", OUT),
    ("<p>Ожидается поступление</p>", OUT),
    ("<p>Varen er desværre udsolgt</p>", OUT),
    ("<p>Tuote ei ole saatavilla</p>", OUT),
    ("<p>Tạm hết hàng</p>", OUT),
    ("<p>ただいま在庫がございません</p>", OUT),
    ("<p>SOLD</p>", OUT),
    ("<p>Out of stock online</p><p>Available in 3 stores</p>", OUT),
    ("<p>We don't know when or if this item will be back in stock.</p>", OUT),
    ('<img src="/img/soldout.gif">', OUT),
    (
        f"<select><option disabled>S - Sold out<option disabled>M</select>{DISABLED}",
        OUT,
    ),
    (DISABLED, None),
    ("<button>Pre-order</button>", "preorder"),
    (f"<p>Available on backorder</p>{BUY}", "backorder"),
    (f"<p>Наличие: под заказ</p>{BUY}", "backorder"),
]


@pytest.mark.parametrize(("html", "state"), SHOWN)
def test_the_page_says_whether_its_product_can_be_bought(html, state):
    assert panel_product(html, button="").availability == state


AGAINST_MARKUP = [
    ("OutOfStock", f"{SIZES}{BUY}", IN),
    ("OutOfStock", f"<p>In stock</p>{BUY}", IN),
    ("OutOfStock", BUY, OUT),
    ("InStock", "<button disabled>Sold out</button>", OUT),
    ("InStock", "<p>Нет в наличии</p>", OUT),
    ("InStock", f"<p>Sold out</p>{BUY}", IN),
    ("InStock", f"{STYLES}<p class='stock'>Sorry, this item is sold out</p>{BUY}", IN),
    ("InStock", "<button>Notify me</button>", IN),
    ("InStock", DISABLED, IN),
    ("InStock", '<p>Out of stock</p><div id="buy-root"></div><p>In stock</p>', IN),
    ("InStock", "<p>Hurry, almost sold out</p>", IN),
    ("InStock", "<p>Delivery</p><p>Unavailable</p><p>Collection</p><p>Available</p>", IN),
    ("InStock", f'<p class="stock">Availability: Out of stock</p>{BUY}', OUT),
    (
        "OutOfStock",
        f'<select name="size"><option disabled>S</option><option>M</option></select>{BUY}',
        IN,
    ),
    ("OutOfStock", f"<p>Usually in stock within 3 weeks</p>{BUY}", OUT),
    ("LimitedAvailability", "", IN),
    ("InStoreOnly", "", IN),
    ("SoldOut", "", OUT),
    ("Discontinued", "", OUT),
    ("PreOrder", BUY, "preorder"),
]


@pytest.mark.parametrize(("stated", "html", "state"), AGAINST_MARKUP)
def test_the_markup_stands_unless_the_page_is_clear(stated, html, state):
    assert panel_product(html, button="", offers=offer(stated)).availability == state


def test_one_sold_out_size_leaves_the_product_in_stock():
    sizes = [offer("OutOfStock", sku="L-S"), offer("InStock", sku="L-M")]
    assert panel_product("", offers=sizes).availability == IN
