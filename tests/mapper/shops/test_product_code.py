"""The code that a product's page goes by."""

import pytest

from tests.mapper.shops.panel import offer, panel_product, panel_products

HEADING = '<h1>Harbour Lamp</h1><p class="price">€49.50</p>'
PROSE = "<p>A lamp of brass and glass.</p>" * 35

SHOWN = [
    ("<p>Art.-Nr.: 40.118.22</p>", "40.118.22"),
    ("<p>Réf. : LH 2041 B</p>", "LH 2041 B"),
    ("<p>Réf : 5521 | Garantie 2 ans</p>", "5521"),
    ("<p>Cód.: 88213 - Marca: Luma</p>", "88213"),
    ("<p>(Cód. Item 1502291)</p>", "1502291"),
    ("<p>Codice art. LM/204</p>", "LM/204"),
    ("<p>Артикул 7731-02 В наличии</p>", "7731-02"),
    ("<p>Код товара: <b>317</b></p>", "317"),
    ("<p>商品番号：lamp-hb01</p>", "lamp-hb01"),
    ("<p>商品コード　4410-22</p>", "4410-22"),
    ("<p>자체상품코드 : HL2041</p>", "HL2041"),
    ("<p>Mã sản phẩm: DEN01</p>", "DEN01"),
    ("<p>Ürün Kodu : (HL.204.K)</p>", "HL.204.K"),
    ("<p>Stok Kodu</p><p>:</p><p>KRT5521</p>", "KRT5521"),
    ("<table><tr><td>Kod produktu</td><td>:</td><td>LP-88</td></tr></table>", "LP-88"),
    ("<p>Item model number: HL20</p><p>Item #: 771204</p>", "771204"),
    ("<p>SKU: harbour-lamp-brass</p>", "harbour-lamp-brass"),
    ("<p>Product Code: Harbour 20</p>", "Harbour 20"),
    ("<p>SKU: HLBRASS <a href='#r'>Write a review</a></p>", "HLBRASS"),
    ("<p>SKU: N/A</p>", None),
    ("<p>Bestell-Nr. 12 345 67</p>", "12 345 67"),
    ("<p>Lot 214</p><p>Stock #: P4410</p>", "P4410"),
    ("<p>Brass | Ref. 2041/118</p>", "2041/118"),
    ("<ul><li>Brand: Luma</li><li>Product Code: 20</li><li>Reward Points: 400</li></ul>", "20"),
    ("<p>Modelo: HL-2041</p>", "HL-2041"),
    ("<p>Rhif cynnyrch: 552190</p>", "552190"),
    ("<p>პროდუქტის კოდი: 55219</p>", "55219"),
    ("<dl><dt>Nambari ya bidhaa</dt><dd>HL-55219</dd></dl>", "HL-55219"),
    (f"{PROSE}<dl><dt>Tuotenumero</dt><dd>55219</dd><dt>Paino</dt><dd>1200</dd></dl>", "55219"),
    (f"{PROSE}<table><tr><th>Model</th><td>HL-20</td><tr><th>SKU</th><td>A5521</table>", "A5521"),
    (f"{PROSE}<div><div>Číslo výrobku</div><div>552190</div></div>", "552190"),
    (
        "<table><tr><th>Item no.<th>Colour<th>Weight<tr><td>HL-5521<td>Brass<td>1200</table>",
        "HL-5521",
    ),
    (
        "<div><span>Varenr.</span><span>55219</span><span>EAN</span><span>4006381333931</span></div>",
        "55219",
    ),
    ('<p class="product-number">552 190</p>', "552 190"),
    ('<p><span data-testid="product-reference">5521/90</span></p>', "5521/90"),
    ("<p>Hersteller-Nr.: HL20-B</p><p>Unsere Nr.: 552190</p>", "552190"),
    ("<p>Supplier code: 99120</p><p>Shop code: 552190</p>", "552190"),
    ("<p>Κωδικός: 12-5521</p>", "12-5521"),
    ("<p>کد محصول: ۵۵۲۱۹</p>", "55219"),
    ("<p>SKU: 5521, Category: Lamps</p>", "5521"),
    ("<div><span>UGS : <span>LMP-01</span></span></div>", "LMP-01"),
    ("<div><span>COD: <span>LMP 01 NERO</span></span></div>", "LMP 01 NERO"),
    ("<p>Item#:HL5521<br>UPC:036000291452<br>Qty:</p>", "HL5521"),
    ("<p>eBay item number:</p><p>264512345678</p><p>Seller: lamps99 (12045)</p>", "264512345678"),
    ("<p>Nº de artículo 552.190.11</p>", "552.190.11"),
    ("<p>Art.nr 36-5521</p>", "36-5521"),
    ("<p>Colour: Black | Product code: 552-190</p>", "552-190"),
    ("<p>Colour Black / Style 552190 ABCDE 1000</p>", "552190 ABCDE 1000"),
    (f"{PROSE}<p>Made in Italy. Imported. Web ID: 5521904</p>", "5521904"),
    (f"{PROSE}<p>Brass lamp with shade. Item #5521904.</p>", "5521904"),
    (f"{PROSE}<ul><li>Imported</li><li>Style #5521</li></ul>", "5521"),
    ("<p>Каталожен №: 5521</p>", "5521"),
    ("<p>Код: 00-00005521</p>", "00-00005521"),
    ("<p>Арт.: УТ000005521</p>", "УТ000005521"),
    ("<p>Артикул производителя: X200</p><p>Код товара: 552190</p>", "552190"),
    ("<p>Nr. art.: 5521</p>", "5521"),
    ('<p>Cod: HL5521 <span>|</span> <a href="#r">12 review-uri</a></p>', "HL5521"),
    ("<p>Kód: 5521/MOD</p>", "5521/MOD"),
    ("<p>Katalogové číslo:<br>HL 55-21</p>", "HL 55-21"),
    ("<p>מק״ט: 552190</p>", "552190"),
    ("<p>رقم الموديل: HL5521</p>", "HL5521"),
    ("<p>รหัสสินค้า : HL-5521</p>", "HL-5521"),
    ("<p>【商品番号】HL-5521</p>", "HL-5521"),
    ("<p>[商品コード：HL5521]</p>", "HL5521"),
    ("<p>■品番／HL-5521</p>", "HL-5521"),
    ("<p>商品编号552190</p>", "552190"),
    ("<p>Ref.552190</p>", "552190"),
    ("<p>Art.-Nr.552190</p>", "552190"),
    ("<p>Item No - HL5521</p>", "HL5521"),
    ("<p>Product ID = 5521</p>", "5521"),
    ("<table><tr><td>Brand<td>Item Works<tr><td>Item code<td>HL5521</table>", "HL5521"),
    ("<p>Item: ABC123 | Free shipping</p>", "ABC123"),
    ("<table><tr><td>Driver<td>LPV-60-12<tr><td>Chip<td>SMD2835</table>", None),
    ("<p>Lifetime: 25000h</p>", None),
    ("<p>Item: 2 lamps and a shade</p>", None),
    ("<p>Order by phone: 0800 123456</p><p>Hotline 5521-9000</p>", None),
    ("<p>Questions? <a href='tel:+4940552190'>040-552190</a></p>", None),
    ("<p>Kontakt: 040-5521900</p>", None),
    ("<p>Deliver to: <b>560001</b></p><p>Enter code 10115 to check delivery</p>", None),
    ("<p>Year: 2019</p><p>Size: 120x60</p><p>Socket: E27</p><p>Protection: IP44</p>", None),
    ("<p>Use code LAMP20 at checkout</p><p>Code: SPRING15 for 15% off</p>", None),
    ("<p>Colour code: 8840</p><p>Colour: Brass (0412)</p>", None),
    ("<p>Fits shade no. 55102 and cord no. 55103.</p>", None),
    ("<p><span>4.5</span> <span>(12345)</span></p>", None),
    ("<p>Reference: <span></span></p><p>12 items</p>", None),
    ("<p><b>SKU:</b></p><p>Weight: 1200</p>", None),
    ("<p>Artikel 3 von 48</p>", None),
    ('<p>Item 3 of 48</p><a href="/n">Next</a>', None),
    ("<p>Item 1234 of 4800 in this category</p>", None),
    ("<p>Article: Table lamp</p>", None),
    ("<p>Style: Modern</p><p>Style: ART-DECO</p>", None),
    ("<p>Reference: Wikipedia</p>", None),
    ("<p>Symbol: CE</p>", None),
    ("<p>Ranked #12045 in Lighting</p>", None),
    ("<p>Colour: #552190</p>", None),
    ("<p>Code postal : 75011</p>", None),
    ("<p>Código postal: 28001</p>", None),
    ("<p>Индекс: 101000</p>", None),
    ("<p>Reg. No: 5521904</p>", None),
    ("<p>Номер телефона: 5521904</p>", None),
    ("<p>Model year: 2020</p><p>Views: 55219</p>", None),
    ("<p>BOGO: get one 50% off | CODE: BOGO_50</p>", None),
    ("<table><tr><th>SKU<th>Size<tr><td>A551<td>S<tr><td>A552<td>M<tr><td>A553<td>L</table>", None),
    ("<p>Art. 13 GDPR applies to your data.</p>", None),
]


@pytest.mark.parametrize(("html", "code"), SHOWN)
def test_a_shown_code_is_the_id(html, code):
    assert panel_product(html).sku == code


SIZES = [offer("InStock", sku=f"90011{n}") for n in range(3)]
AGAINST_MARKUP = [
    ("<p>Artikel: 552190</p>", {"sku": "18"}, "552190"),
    ("<p>Sifra robe: 552190</p>", {"sku": "90011"}, "552190"),
    ("<p>Rhif: 552190</p>", {"sku": "90011", "path": "/lamp-552190.html"}, "552190"),
    (
        "<p>Brass - <span>5521/190</span></p>",
        {"sku": "8451-04-3", "path": "/l-p05521190"},
        "5521/190",
    ),
    ("<p>Brass 5521/190</p>", {"sku": "8451-04-3", "path": "/l-p05521190"}, "5521/190"),
    ("<p>HL5521</p>", {"sku": "HL5521-BR-S"}, "HL5521"),
    ("<p>HL5521</p>", {"sku": "90011", "mpn": "HL5521", "image": "/hl5521_1.jpg"}, "HL5521"),
    ("<p>Style HL5521</p>", {"offers": SIZES}, "HL5521"),
    ("<p>HL5521</p>", {"offers": SIZES, "path": "/lamp/HL5521"}, "HL5521"),
    ("<p>Model: X200</p>", {"sku": "HL-5521"}, "HL-5521"),
    ("<p>MPN: X20041</p>", {"sku": "552190", "mpn": "X20041"}, "552190"),
    ("<p>Bulb: GU10-450</p>", {"sku": "552190"}, "552190"),
    ("<p>EAN: 4006381333931</p>", {"sku": "552190"}, "552190"),
    ("<p>SKU: HL 5521 brass</p>", {"sku": "HL 5521 brass"}, "HL 5521 brass"),
    ("<p>Art. no. 0552190001</p>", {"sku": "0552190001002"}, "0552190001"),
    (
        f"{PROSE}<ul><li>100% cotton</li><li>Product code: T41/5521X</li></ul>",
        {"sku": "60412345"},
        "T41/5521X",
    ),
    ("<p>Артикул: X200-B</p><p>Код товара: 552190</p>", {"sku": "552190"}, "552190"),
    ("<p>Part Number: 55-21-A</p><p>Replaces: 55-20-A</p>", {"sku": "18821"}, "55-21-A"),
    ("<p>Model: HL5521</p>", {"sku": "HL5521"}, "HL5521"),
    ("<p>Luma | HL5521 | 4.5 stars</p>", {"path": "/luma/hl5521"}, "HL5521"),
    ("<p>ISBN: 9780306406157</p>", {"sku": "9780306406157"}, "9780306406157"),
    ("<p>Item code: 4006381333931</p>", {"sku": "18"}, "4006381333931"),
    ("<p>Spare bulb (item no. 99120) sold separately.</p>", {"sku": "HL5521"}, "HL5521"),
    ("<p>For a shade, see Art.-Nr. 99120 in our range.</p>", {"sku": "HL5521"}, "HL5521"),
    ("<p>Order no. 552190</p>", {"offers": SIZES}, "552190"),
    ("<p>Collection: SS2020</p>", {"sku": "552190", "image": "/ss2020_1.jpg"}, "552190"),
    ("", {"sku": "SKU: 552190"}, "552190"),
    ("", {"productID": "sku:552190"}, "552190"),
    ("", {"sku": "Harbour Lamp"}, None),
    ("", {"sku": "N/A"}, None),
    ("", {"sku": "0"}, None),
    ("", {"sku": "{{product.sku}}"}, None),
]


@pytest.mark.parametrize(("html", "markup", "code"), AGAINST_MARKUP)
def test_the_shown_code_and_the_markups_are_weighed(html, markup, code):
    assert panel_product(html, **markup).sku == code


UNSHOWN = [
    ('<form><input type="hidden" name="products_id" value="5521"></form>', "/lamp", "5521"),
    ('<div data-sku="HL-5521"></div>', "/lamp", "HL-5521"),
    ("<script>item = {sku: 'HL-5521'}</script>", "/lamp", "HL-5521"),
    ("", "/index.php?route=product&product_id=5521", "5521"),
    ("", "/lamp-p-552190.html", "552190"),
    ("", "/product/552190/harbour-lamp", "552190"),
    ("", "/harbour-lamp-2019", None),
    ("", "/lamps/1200/harbour-lamp", None),
]


@pytest.mark.parametrize(("html", "path", "code"), UNSHOWN)
def test_with_no_shown_code_the_form_or_address_gives_one(html, path, code):
    assert panel_product(html, path=path).sku == code


@pytest.mark.parametrize(
    "html",
    [
        f"<p>Item 552190</p>{HEADING}",
        f'<nav class="breadcrumb"><a href="/">Home</a> / Art.Nr. 552190</nav>{HEADING}',
        '<h1>Harbour Lamp <small>#552190</small></h1><p class="price">€49.50</p>',
        '<h1>Harbour Lamp (арт. 552190)</h1><p class="price">€49.50</p>',
    ],
)
def test_a_code_above_or_in_the_heading_is_found(html):
    assert panel_product(html).sku == "552190"


def test_sizes_at_one_price_become_one_product_that_keeps_their_skus():
    sizes = [offer("OutOfStock", sku="HL5521-S"), offer("InStock", sku="HL5521-M")]
    found = panel_product("<p>Item no. HL5521</p>", offers=sizes)
    assert (found.sku, found.availability) == ("HL5521", "in_stock")
    assert dict(found.properties)["other skus"] == "HL5521-M, HL5521-S"


def variants(*names):
    return [offer("InStock", sku=sku, name=f"Harbour Lamp {name}") for sku, name in names]


def test_sizes_of_the_shown_colour_become_one_product():
    sizes = variants(("HL55A1", "Black / S"), ("HL55A2", "Black / M"), ("HL55B1", "Red / S"))
    found = panel_product("<p>Item no. HL55A</p>", offers=sizes)
    assert (found.sku, found.variant) == ("HL55A", "Black")
    assert dict(found.properties)["sizes"] == "S, M"


def test_sizes_at_their_own_prices_keep_their_skus_under_the_pages_code():
    prices = {"HL55-S": "49.50", "HL55-M": "59.50", "HL55-L": "69.50"}
    sizes = [offer(sku=sku, price=price) for sku, price in prices.items()]
    found = panel_products("<p>SKU: HL55</p>", offers=sizes)
    assert {each.sku: str(each.price) for each in found} == prices
    assert {each.variant_group for each in found} == {"HL55"}


def test_the_colour_that_the_page_opens_with_takes_its_code():
    found = panel_product("<p>SKU: HL55</p>", offers=variants(("X1", "Black"), ("X2", "Red")))
    assert (found.sku, found.variant, found.variant_group) == ("HL55", "Black", "HL55")
    assert dict(found.properties)["other skus"] == "X1"
