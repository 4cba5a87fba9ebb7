"""Tax, scale, discounts, and prices that are for somebody or something else."""

import json
from datetime import UTC, datetime

import pytest

from mapper.products.mapping import Defaults
from mapper.products.mapping_file import dump_mapping, load_mapping
from tests.mapper.feeds import column, products, questions, shop, suggested, warnings
from tests.marks import first_in_ci


def priced(fields):
    return shop("<sku>A{n}</sku><name>{title}</name>" + fields)


def listed(*entries):
    return f"<prices>{''.join(f'<price>{entry}</price>' for entry in entries)}</prices>"


PAID = {
    "net with a rate": "<price_net>10.00</price_net><vat_rate>21</vat_rate>",
    "net with a percentage": "<nettopreis>10,00</nettopreis><mwst>21 %</mwst>",
    "net with a fraction": "<price_excl_tax>10</price_excl_tax><tax>0.21</tax>",
    "net with a rate inside": '<price type="net" vat="21">10.00</price>',
    "net with a rate in an element": "<net_price>10</net_price><tax><rate>21</rate></tax>",
    "net with a listed rate": '<net_price>10</net_price><param name="VAT">21</param>',
    "net with the tax": "<net_price>10.00</net_price><tax_amount>2.10</tax_amount>",
    "net by a flag": "<price>10</price><vat_included>no</vat_included><vat>21</vat>",
    "net by a flag inside": '<price includesTax="false" taxRate="21">10.00</price>',
    "net by a word": "<price>10</price><price_type>netto</price_type><vat>21</vat>",
    "net with a rate in its text": "<price>10,00 € zzgl. 21% MwSt.</price>",
    "net in Italian": "<prezzo_iva_esclusa>10.00</prezzo_iva_esclusa><aliquota>21</aliquota>",
    "net in Spanish": "<precio_sin_iva>10.00</precio_sin_iva><tipo_iva>21</tipo_iva>",
    "net in Chinese": "<不含税价>10.00</不含税价><税率>21</税率>",
    "before tax": "<price_before_tax>10.00</price_before_tax><tax>21</tax>",
    "gross by a flag": "<price>12.10</price><tax_included>1</tax_included><vat>21</vat>",
    "gross with a rate": "<price_incl_vat>12.10</price_incl_vat><vat>21</vat>",
    "plain with a rate": "<price>12.10</price><vat_rate>21</vat_rate>",
    "a net sale": "<price_net>20</price_net><sale_price>10</sale_price><vat>21</vat>",
    "a net sale beside a gross price": (
        "<gross_price>19</gross_price><sale_price_net>10</sale_price_net><vat>21</vat>"
    ),
    "minor units beside": "<price>1210</price><currency_minor_unit>2</currency_minor_unit>",
    "a scale inside": '<price scale="3">12100</price>',
    "decimals inside": "<price><value>1210</value><decimals>2</decimals></price>",
    "decimals beside": "<price>1210</price><decimals>2</decimals>",
    "a unit of cents": '<price unit="cent">1210</price>',
    "a currency unit of cents": "<price>1210</price><currency_unit>cent</currency_unit>",
    "a flag for cents": "<price>1210</price><price_in_cents>true</price_in_cents>",
    "cents in Polish": "<cena_grosze>1210</cena_grosze>",
    "cents by custom": "<price_money><amount>1210</amount></price_money>",
    "a negative exponent": "<price><value>1210</value><exponent>-2</exponent></price>",
    "a multiplier": "<price>1210</price><price_multiplier>0.01</price_multiplier>",
    "a margin": "<price>12.10</price><price_factor>1.5</price_factor>",
    "raised cents": "<price>12<sup>10</sup></price>",
    "a unit price in brackets": "<price>12,10 € (24,20 €/kg)</price>",
    "the largest discount allowed": "<price>12.10</price><max_discount>15</max_discount>",
    "a rival's price": "<price>12.10</price><competitor_price>9.00</competitor_price>",
    "a coming price": (
        "<price>12.10</price><new_price>9.00</new_price><new_price_from>2031-01-01</new_price_from>"
    ),
    "a new price that has come": (
        "<price>9.00</price><new_price>12.10</new_price><new_price_from>2029-01-01</new_price_from>"
    ),
    "a coming sale in Polish": (
        "<cena>12.10</cena><cena_promocyjna>9.00</cena_promocyjna>"
        "<promocja_od>2031-01-01</promocja_od><promocja_do>2031-02-01</promocja_do>"
    ),
    "a lone tier": (
        "<price>12.10</price><discount><quantity>10</quantity><price>9.00</price></discount>"
    ),
    "a discount beside the stock": (
        "<pricing><price>20</price><discount_price>12.10</discount_price>"
        "<quantity>10</quantity></pricing>"
    ),
    "a day": '<price per="day">9.00</price><price per="item">12.10</price>',
    "micros": "<price><amountMicros>12100000</amountMicros></price>",
    "units and nanos": "<price><units>12</units><nanos>100000000</nanos></price>",
    "cents that stand apart": "<price><whole>12</whole><fraction>10</fraction></price>",
    "a divisor": "<price><amount>1210</amount><divisor>100</divisor></price>",
    "a price for a hundred": "<preis>1210,00</preis><preiseinheit>100</preiseinheit>",
    "a percentage off a list price": "<list_price>24.20</list_price><discount>50%</discount>",
    "a named percentage": "<regular_price>24.20</regular_price><discount_pct>50</discount_pct>",
    "an amount off": "<original_price>15</original_price><discount_amount>2.90</discount_amount>",
    "a discount of a stated kind": (
        "<price>24.20</price><discount>50</discount><discount_type>percent</discount_type>"
    ),
    "a fixed discount": '<price>15.00</price><discount type="fixed">2.90</discount>',
    "a discount that was taken": (
        "<old_price>24.20</old_price><price>12.10</price><discount>50</discount>"
    ),
    "a discount beside the sale price": (
        "<price>24.20</price><sale_price>12.10</sale_price><discount>-50%</discount>"
    ),
    "a discount beside a final price": "<final_price>12.10</final_price><discount>5</discount>",
    "no discount": "<price>12.10</price><discount>0</discount>",
    "a discount that has ended": (
        "<list_price>12.10</list_price><discount>10%</discount>"
        "<discount_end>2029-01-01</discount_end>"
    ),
    "a discount for ten": (
        '<price>12.10</price><discounts><discount quantity="10">5</discount>'
        '<discount quantity="50">9</discount></discounts>'
    ),
    "members": "<member_price>9.00</member_price><price>12.10</price>",
    "a club": "<Clubpreis>9,00</Clubpreis><Preis>12.10</Preis>",
    "a kilo": "<price_per_kg>9.00</price_per_kg><price>12.10</price>",
    "a kilo in a list": '<price unit="kg">9.00</price><price unit="piece">12.10</price>',
    "a rental": '<price type="rental">9.00</price><price type="buy">12.10</price>',
    "a month in a list": listed(
        "<amount>9.00</amount><period>month</period>", "<amount>12.10</amount>"
    ),
    "a customer group": '<price customer_group="gold">9.00</price><price>12.10</price>',
    "customer groups by number": listed(
        "<amount>9.00</amount><customer_group_id>3</customer_group_id>",
        "<amount>12.10</amount><customer_group_id>0</customer_group_id>",
    ),
    "customer groups by name": listed(
        "<group>Installers</group><value>9.00</value>", "<group>Guests</group><value>12.10</value>"
    ),
    "a group in an element": listed(
        "<amount>9.00</amount><customerGroup><typeId>cg</typeId><id>x1</id></customerGroup>",
        "<amount>12.10</amount>",
    ),
    "a sale for a group": (
        "<price>12.10</price><specials><special><price>9.00</price>"
        "<customer_group>Wholesale</customer_group></special></specials>"
    ),
    "a tier with no first": listed(
        "<min_qty>10</min_qty><amount>9.00</amount>", "<amount>12.10</amount>"
    ),
    "tiers beside the price": (
        "<price>12.10</price><tier_prices><tier><qty>5</qty><price>11.00</price></tier>"
        "<tier><qty>10</qty><price>9.00</price></tier></tier_prices>"
    ),
    "a smallest order": "<price>12.10</price><min_order_qty>6</min_order_qty>",
    "last year's": (
        '<price from="2029-01-01" to="2029-12-31">9.00</price>'
        '<price from="2030-01-01">12.10</price>'
    ),
    "next year's": listed(
        "<amount>15.00</amount><valid_from>2031-01-01</valid_from>", "<amount>12.10</amount>"
    ),
    "a newer one": listed(
        "<amount>9.00</amount><validFrom>2028-01-01</validFrom>",
        "<amount>12.10</amount><validFrom>2030-01-01</validFrom>",
    ),
    "a sale that ended, by its own dates": (
        '<price>12.10</price><sale_price start="2029-01-01" end="2029-02-01">9.00</sale_price>'
    ),
    "a sale that is no longer valid": (
        "<price>12.10</price><special_price>9.00</special_price><valid_to>2029-02-01</valid_to>"
    ),
    "the second of two sales": (
        "<price>15.00</price><specials>"
        "<special><price>9.00</price><date_end>2029-01-01</date_end></special>"
        "<special><price>12.10</price><date_end>2031-01-01</date_end></special></specials>"
    ),
    "a country": '<price country="AT">9.00</price><price>12.10</price>',
    "another currency": "<price>12.10 EUR</price><price2>9.00 GBP</price2>",
    "another currency by name": "<price_eur>12.10</price_eur><price_gbp>9.00</price_gbp>",
    "the same price twice": "<price>12.10</price><price_qx>12.10</price_qx>",
    "a higher price": "<price>12.10</price><price_qx>19.00</price_qx>",
    "counts of sales": "<price>12.10</price><total_sales>7</total_sales><sales>9</sales>",
    "a step among the price's details": (
        "<price_info><price>12.10</price><qx_amount>5.0</qx_amount></price_info>"
    ),
    "instalments inside the offer": (
        "<offer><price>12.10</price><plans><type>Installment</type><value>4</value></plans></offer>"
    ),
    "entries with ids of their own": listed(
        "<id>a7</id><amount>9.00</amount><customerGroup><id>x1</id></customerGroup>",
        "<id>b8</id><amount>12.10</amount>",
    ),
    "a weight": "<price>12.10</price><weight>9.50</weight><qx>0.35</qx><rating>4.50</rating>",
}


@pytest.mark.parametrize("case", PAID)
def test_the_price_is_what_anyone_pays_now_for_one_piece(case):
    feed = priced(PAID[case])
    assert column("price", feed) == ["12.10"] * 3
    assert questions(feed) == {}
    assert column("price", feed, mapping=load_mapping(dump_mapping(suggested(feed))))[0] == "12.10"


@pytest.mark.parametrize(
    "fields",
    [
        "<member_price>9.00</member_price>",
        "<price_per_kg>9.00</price_per_kg>",
        "<monthly_price>9.00</monthly_price>",
        '<price unit="kg">9.00</price>',
        "<price>9.00</price><price_unit>kg</price_unit>",
        "<price>9.00</price><customer_group>wholesale</customer_group>",
        "<price>9.00 €/kg</price>",
        '<price from="10">9.00</price><price from="50">8.00</price>',
        "<price>9.00</price><price_valid_until>2029-12-31</price_valid_until>",
        '<price valid_from="2031-01-01">9.00</price>',
        "<gross_price>12.10</gross_price><sale_price_net>7.00</sale_price_net>",
        "<list_price>9.00</list_price><discount>100%</discount>",
    ],
)
def test_a_price_on_other_terms_is_not_served(fields):
    assert column("price", priced(fields), defaults=Defaults("EUR")) == [None] * 3


@pytest.mark.parametrize(
    ("fields", "includes_tax"),
    [
        ("<price>10</price>", None),
        ("<price>10</price><vat>21</vat>", None),
        ("<net_price>10</net_price>", False),
        ("<net_price>10</net_price><tax_class>2</tax_class>", False),
        ("<price>10 € zzgl. MwSt.</price>", False),
        ("<price_vat>10</price_vat>", True),
        ("<price>10.00</price><price_net>8.26</price_net>", True),
        ("<net_price>10</net_price><vat_rate>0</vat_rate>", True),
    ],
)
def test_a_price_says_whether_it_includes_tax(fields, includes_tax):
    first = products(priced(fields))[0]
    assert (float(first["price"]), first["includes_tax"]) == (10, includes_tax)


def test_each_product_has_its_own_rate_and_a_missing_one_leaves_the_price_net():
    feed = priced("<price_net>9.99</price_net><vat_rate>R{n}</vat_rate>")
    feed = feed.replace("R1", "19").replace("R2", "7").replace("R3", "")
    found = [(each["price"], each["includes_tax"]) for each in products(feed)]
    assert found == [("11.89", True), ("10.69", True), ("9.99", False)]


def test_a_column_of_tax_amounts_is_not_taken_for_rates():
    feed = priced("<price_net>{n}0.00</price_net><vat>V{n}</vat>")
    feed = feed.replace("V1", "2.00").replace("V2", "4.00").replace("V3", "6.00")
    assert column("price", feed) == ["12.00", "24.00", "36.00"]


@pytest.mark.parametrize("tag", ["price_qx", "sale_price_net"])
def test_a_price_that_is_always_the_tax_less_is_the_net_one(tag):
    feed = priced(f"<price>{{n}}20.00</price><{tag}>N{{n}}</{tag}>")
    feed = feed.replace("N1", "100.84").replace("N2", "184.87").replace("N3", "299.07")
    assert column("price", feed) == ["120.00", "220.00", "320.00"]


def test_a_prefix_on_every_tag_makes_no_second_price():
    fields = "<qx_id>{n}</qx_id><qx_name>{title}</qx_name><qx_price>9.50</qx_price>"
    feed = shop(fields + "<qx_price_vat>12.10</qx_price_vat>")
    assert column("price", feed) == ["12.10"] * 3


def test_variants_take_their_products_rate():
    sizes = "<variants><variant><sku>V{n}</sku><net_price>10</net_price></variant></variants>"
    assert column("price", priced(f"<vat>21</vat>{sizes}")) == ["12.10"] * 3


def test_decimals_beside_small_whole_amounts_say_how_to_show_them():
    assert column("price", priced('<price decimals="2">{n}8</price>')) == ["18", "28", "38"]


def test_a_tools_precision_is_no_scale():
    assert column("price", priced("<price>1800</price><precision>2</precision>")) == ["1800"] * 3


def test_dated_prices_follow_each_other():
    feed = priced(PAID["last year's"].replace('"2030-01-01"', '"2030-02-01"'))
    found = [products(feed, now=datetime(*day, tzinfo=UTC))[0] for day in DAYS]
    assert [(each["price"], each["price_until"]) for each in found] == [
        ("9.00", "2030-01-01T00:00:00Z"),
        (None, "2030-02-01T00:00:00Z"),
        ("12.10", None),
    ]


DAYS = [(2029, 12, 31, 23), (2030, 1, 15), (2030, 2, 1)]


def test_a_groups_price_is_no_attribute():
    assert "9.00" not in json.dumps(products(priced(PAID["a customer group"])))


@pytest.mark.parametrize("blank", first_in_ci(["", "0", "0.00", "0,00 €", "NULL"]))
def test_a_sale_column_counts_however_late_it_is_filled(blank):
    row = "<row><id>{}</id><name>Lamp {}</name><price>40.00</price><offer>{}</offer></row>".format
    rows = [row(n, n, "29.90" if n == 4321 else blank) for n in range(5000)]
    found = column("price", f"<rows>{''.join(rows)}</rows>")
    assert found[4320:4323] == ["40.00", "29.90", "40.00"]


@pytest.mark.parametrize(
    ("fields", "usual", "rare"),
    [
        ('<price unit="{}">9.00</price>', "piece", "kg"),
        ("<price>9.00</price><price_unit>{}</price_unit>", "piece", "month"),
        ("<price>9.00</price><customer_group>{}</customer_group>", "retail", "wholesale"),
    ],
)
def test_a_term_counts_however_late_it_first_appears(fields, usual, rare):
    row = f"<row><id>{{}}</id><name>Lamp {{}}</name>{fields}</row>".format
    rows = [row(n, n, rare if n == 4321 else usual) for n in range(5000)]
    assert column("price", f"<rows>{''.join(rows)}</rows>")[4320:4323] == ["9.00", None, "9.00"]


def ship(*costs):
    entries = (f"<shipping><country>{c}</country><price>{p}</price></shipping>" for c, p in costs)
    return priced("<price>20.00 EUR</price>" + "".join(entries))


def test_shipping_is_kept_by_country():
    first = products(ship(("DE", "9.00"), ("AT", "7.00 EUR"), ("DE", "4.00"), ("CH", "15 CHF")))[0]
    assert first["shipping_cost"] is None
    assert [tuple(each.values()) for each in first["shipping"]] == [
        ("AT", "7.00", "EUR"),
        ("CH", "15", "CHF"),
        ("DE", "4.00", "EUR"),
    ]


def test_shipping_to_one_country_is_the_cheapest_service():
    assert column("shipping_cost", ship(("DE", "9.00"), ("DE", "4.00"))) == ["4.00"] * 3


@pytest.mark.parametrize(
    "costs",
    [
        '<shipping_cost country="de">4.00</shipping_cost>'
        '<shipping_cost country="at">7.00</shipping_cost>',
        "<shipping_cost_de>4.00</shipping_cost_de><shipping_cost_at>7.00</shipping_cost_at>",
        "<shipping><de>4.00</de><at>7.00</at></shipping>",
        '<delivery><country code="DE">4.00</country><country code="AT">7.00</country></delivery>',
    ],
)
def test_a_country_may_be_an_attribute_or_part_of_a_name(costs):
    first = products(priced(f"<price>20.00</price>{costs}"))[0]
    assert first["shipping_cost"] is None
    assert {each["country"]: each["cost"] for each in first["shipping"]} == {
        "AT": "7.00",
        "DE": "4.00",
    }


@pytest.mark.parametrize("sign", ["~~", "\\", "\\\\", " \\ ", "::", " &gt; ", "|", " / ", "///"])
def test_a_category_is_split_into_its_levels(sign):
    feed = priced(f"<price>5</price><category>Home{sign}Kitchen{sign}Pots {{n}}</category>")
    assert column("category_path", feed)[0] == ["Home", "Kitchen", "Pots 1"]


def test_categories_of_one_feed_may_differ_in_their_separator():
    feed = priced("<price>5</price><category>C{n}</category>").replace("C1", "Home~~Hi-Fi/TV")
    feed = feed.replace("C2", "Home\\Kitchen").replace("C3", "Home > Garden")
    assert column("category", feed) == ["Home > Hi-Fi/TV", "Home > Kitchen", "Home > Garden"]


def test_a_product_that_has_only_prices_on_other_terms_is_reported():
    (warning,) = warnings(priced('<price from="10">9.00</price><price from="50">8.00</price>'))
    assert "no price is for every buyer and for one piece" in warning


@pytest.mark.parametrize(
    ("price", "unit", "paid"),
    [
        ("1250", "GBX", ("12.50", "GBP")),
        ("1250", "GBp", ("12.50", "GBP")),
        ("1250", "gbp", ("1250", "GBP")),
        ("£12.50", "GBX", ("12.50", "GBP")),
        ("45000", "IRT", ("450000", "IRR")),
        ("45000 تومان", "تومان", ("450000", "IRR")),
    ],
)
def test_a_currency_field_may_name_a_part_or_multiple_of_a_currency(price, unit, paid):
    product = products(priced(f"<price>{price}</price><currency>{unit}</currency>"))[0]
    assert (product["price"], product["currency"]) == paid


def test_a_unit_may_be_a_multiplier_word():
    assert column("price", priced('<price unit="万円">12{n}</price>'))[0] == "1210000.00"


@pytest.mark.parametrize(
    ("header", "price", "paid"),
    [
        ("<prices_include_vat>false</prices_include_vat><vat>21</vat>", "10.00", "12.10"),
        ("<currency_minor_unit>2</currency_minor_unit>", "1210", "12.10"),
        ("<vat>21</vat>", "10.00", "10.00"),
        ("<price_decimals>2</price_decimals>", "1210", "1210"),
        ("<shipping><incl_vat>false</incl_vat><vat>21</vat></shipping>", "10.00", "10.00"),
    ],
)
def test_a_header_may_state_the_tax_or_scale_of_every_price(header, price, paid):
    fields = "<sku>A{n}</sku><name>{title}</name>" + f"<price>{price}</price>"
    feed = shop(fields, around=f"<shop><header>{header}</header><products>{{}}</products></shop>")
    assert column("price", feed) == [paid] * 3


@pytest.mark.parametrize(("other", "paid"), [("25", "99.50"), ("0.25", "50.00")])
def test_a_discount_below_one_is_a_fraction_only_if_all_of_its_column_is(other, paid):
    feed = priced("<list_price>100.00</list_price><discount_rate>0.5</discount_rate>")
    assert column("price", feed.replace(">0.5<", f">{other}<", 1))[1] == paid
