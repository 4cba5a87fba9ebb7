"""Every reader of pages agrees on what is hidden, for screen readers only, or struck out."""

import hashlib

import pytest

from mapper.diff.ignore_rules import parse_rules
from mapper.diff.suggestions import suggest_rules
from mapper.html.display.sanitiser import sanitise
from mapper.html.javascript_shells import is_shell
from mapper.html.text_tree import TextTree
from mapper.places.content.references import references
from mapper.places.gazetteer import Gazetteer
from mapper.shops.error_pages import is_not_found
from mapper.shops.page_products import page_products
from mapper.tables.html_tables import page_tables
from tests.mapper.diff.pairs import changes, document, replaced
from tests.mapper.extractors.teaching import found, page_of, taught

HIDDEN = [
    "hidden",
    'style="color: red; DISPLAY : none"',
    'style="visibility:hidden"',
    *(
        f'class="{classes}"'
        for classes in (
            *("hidden", "hide", "d-none", "ng-hide", "is-hidden", "u-hidden", "invisible"),
            *("md:hidden", "d-lg-none", "visible-xs", "hidden md:text-lg"),
            "d-none d-sm-block d-lg-none",
        )
    ),
]
SHOWN = [
    f'class="{classes}"'
    for classes in (
        *("hidden-xs", "overflow-hidden", "float-md-none", "max-md:hidden", "not-sr-only"),
        *("hidden md:block", "d-none d-md-inline", "d-sm-none d-lg-block"),
    )
]
SCREEN_READER = ["sr-only", "visually-hidden", "screen-reader-text", "a-offscreen", "show-for-sr"]
STRUCK = ["del", "s", 'span style="text-decoration: LINE-THROUGH"', 'span class="oldPrice"']


def product_page(html):
    (product,) = page_products(page_of(f"{html}<button>Add to cart</button>"))
    return product


def last_cell(content):
    html = f"<table><tr><th>Town<th>Note<tr><td>Ayr<td>dry<tr><td>Rye<td>{content}</table>"
    return list(page_tables(page_of(html)).rows())[-1].values[-1]


def map_reads(how):
    prices = f"<div {how}><p class=price>€5.00</div><p>Steel, 2 litres<p class=price>€9.00"
    return product_page(f"<title>Kettle</title><h1>Kettle</h1>{prices}").price == 5


def tables_read(how):
    return last_cell(f"wet<span {how}>ter</span>") == "wetter"


def extractors_learn_from(how):
    form = "<div {}><p class=one>{}</p></div><p class=two>{}</p>"
    extractor = taught(form.format(how, "Kettle", "Kettle"), [{"name": "Kettle"}], "page")
    return found(extractor, form.format(how, "Stale", "Mug")) == [{"name": "Stale"}]


def teaching_page_shows(how):
    page = page_of(f"<p {how}>Kettle</p>")
    return "data-gatherer-hidden" not in sanitise(page, TextTree(page), None).body


def diff_takes_for_content(how):
    tokens = (hashlib.sha256(bytes(n)).hexdigest()[:32] for n in (1, 2, 3))
    versions = [document(f"<html><h1>Builds</h1><div {how}><p>{t}</div></html>") for t in tokens]
    return not suggest_rules(versions, parse_rules([]))


def shell_detection_reads(how):
    text = "We use cookies. " * 40
    return not is_shell(page_of(f"<script src=a.js></script><div id=root></div><p {how}>{text}"))


def error_detection_reads(how):
    return is_not_found(page_of(f"<title>Shop</title><div {how}><h1>Page not found</h1></div>Hi"))


@pytest.mark.parametrize(
    "reads",
    [
        *(map_reads, tables_read, extractors_learn_from, teaching_page_shows),
        *(diff_takes_for_content, shell_detection_reads, error_detection_reads),
    ],
)
def test_every_reader_skips_what_is_hidden_and_nothing_else(reads):
    assert [how for how in HIDDEN + SHOWN if reads(how)] == SHOWN


@pytest.mark.parametrize("name", SCREEN_READER)
def test_words_for_screen_readers_are_no_part_of_a_title_or_a_cell(name):
    label = f'<span class="{name}">Product: </span>'
    html = f"<title>Steel kettle</title><h1>{label}Steel kettle</h1><p class=price>€9.00"
    assert product_page(html).title == "Steel kettle"
    assert last_cell(f"{label}wet") == "wet"


@pytest.mark.parametrize("start_tag", STRUCK)
def test_a_struck_out_amount_is_the_price_for_no_reader(start_tag):
    prices = f"<{start_tag}>€12.00</{start_tag.split()[0]}> <span>€9.00</span>"
    assert product_page(f"<title>Kettle</title><h1>Kettle</h1><p class=price>{prices}").price == 9
    form = "<h1>Kettle</h1><p class=price>{}</p>"
    extractor = taught(form.format("€7.00"), [{"price": "€7.00"}], "page")
    assert found(extractor, form.format(prices)) == [{"price": "€9.00"}]


def test_a_diff_counts_a_change_in_hidden_text():
    old, new = (f"<html><p class=ng-hide>{word}</p></html>" for word in ("open", "closed"))
    assert changes(old, new) == replaced("L1")


@pytest.mark.parametrize("how", HIDDEN[:4])
def test_an_address_in_a_closed_tab_names_a_place(how):
    page = page_of(f"<h1>Contact</h1><p {how}>Our shop is in Paris.</p>")
    assert [each.place.name for each in references(page, Gazetteer.built_in())] == ["Paris"]


def test_an_extractor_reads_a_closed_tab_that_it_was_taught():
    form = "<h1>Kettle</h1><div class=ng-hide><p class=material>{}</p></div>"
    extractor = taught(form.format("Steel"), [{"material": "Steel"}], "page")
    assert found(extractor, form.format("Glass")) == [{"material": "Glass"}]


def test_rows_that_a_script_pages_through_are_data():
    rows = "".join(f"<tr class={'ng-hide' if n > 2 else 'x'}><td>Town {n}<td>{n}" for n in range(6))
    tables = page_tables(page_of(f"<table><tr><th>Town<th>Shops{rows}</table>"))
    assert len(list(tables.rows())) == 6


def test_a_page_that_is_hidden_until_its_script_has_run_is_read():
    content = "<h1>Kettle</h1><p class=price>€9.00<button>Add to cart"
    page = page_of(f"<title>Kettle</title><script src=a.js></script><div id=app hidden>{content}")
    assert not is_shell(page)
    assert [product.price for product in page_products(page)] == [9]
