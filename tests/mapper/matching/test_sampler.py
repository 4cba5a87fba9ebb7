"""Large documents, of which the matcher sees only a sample."""

import pytest

from mapper.convert.conversion import to_xml
from mapper.convert.products import learn_feed
from mapper.matching.sampler import sample_documents
from tests.mapper.feeds import column, documents
from tests.marks import first_in_ci

COUNT = 9000


def large(extra, at=8765, before=""):
    records = (
        f"<item><id>{n}</id><name>Lamp number {n}</name><price>20.00</price>"
        f'<param name="colour">red</param><description>{"Bright. " * 12}</description>'
        f"{extra.format(n=n) if at in (n, None) else ''}</item>"
        for n in range(COUNT)
    )
    return f'<shop xmlns:x="urn:x">{before}<items>{"".join(records)}</items></shop>'


@pytest.mark.parametrize(
    "late",
    first_in_ci(
        [
            "<sale_price>15.00</sale_price>",
            "<x:sale_price>15.00</x:sale_price>",
            "<undeclared:sale_price>15.00</undeclared:sale_price>",
            "<sale><price>15.00</price></sale>",
            '<sale price="15.00"/>',
            '<param name="sale price">15.00</param>',
        ]
    ),
)
def test_a_sale_price_that_first_appears_late_is_not_missed(late):
    assert column("price", large(late))[8764:8767] == ["20.00", "15.00", "20.00"]


@pytest.mark.long
def test_a_table_of_thousands_of_categories_is_looked_up():
    table = "".join(
        f"<category><id>{n}</id><name>Shelf {n}</name><rank>1</rank><note>x</note></category>"
        for n in range(100_000, 100_000 + COUNT)
    )
    feed = large("<category_id>1{n:05}</category_id>", None, f"<categories>{table}</categories>")
    assert column("category", feed) == [f"Shelf {100_000 + n}" for n in range(COUNT)]


@pytest.mark.parametrize("listed", [True, False])
def test_the_sample_is_small_and_its_records_are_whole(listed):
    text = large("")
    found = documents(text if listed else text.replace("param", "look"))
    (root,) = sample_documents(learn_feed(found)[0], to_xml(found))
    sizes = [len(item) for item in root.iter("item")]
    assert 150 <= len(sizes) < 600
    assert set(sizes) == {5}
