"""Feeds that state how many records they have."""

import pytest

from dtd.reading.documents import Document
from gatherer.admin.runs import queue_run
from gatherer.run.queue import Task
from gatherer.sources.pagination.record_count import count_page
from gatherer.sources.pagination.totals import shortfall_of
from gatherer.store import site_sources, sites
from gatherer.store.runs import RunStatus
from tests.gatherer.servers import answer, asked
from tests.gatherer.shop_pages import hours_unconfirmed, linking


def records(*numbers, more=""):
    return "".join(
        f"<product><id>P{n}</id><title>Lamp {n}</title><price>10 EUR</price>{more}</product>"
        for n in numbers
    )


def page(total, *numbers):
    return f'<products total="{total}">{records(*numbers)}</products>'.encode()


def short(*texts):
    found = shortfall_of([count_page(Document.from_bytes("f", text.encode())) for text in texts])
    return (found.read, found.stated) if found and not found.moved else None


THREE = records(1, 2, 3)
LINES = "<line><qty>2</qty><price>10</price></line><line><qty>1</qty><price>30</price></line>"


@pytest.mark.parametrize(
    "text",
    [
        f'<products total="9">{THREE}</products>',
        f'<r><products count="9">{THREE}</products></r>',
        f"<r><meta><total_count>9</total_count><count>3</count></meta><data>{THREE}</data></r>",
        f"<r>{THREE}<total>9</total></r>",
        f'<r totalPages="9">{THREE}</r>',
        f'<rss xmlns:o="urn:o"><channel><o:totalResults>9</o:totalResults>{THREE}</channel></rss>',
        f'<r total="9">{records(1, 2, 3, more="<image>a</image>" * 3)}</r>',
        '<r total="9"><row a="1"/><row a="2"/><row a="3"/></r>',
    ],
)
def test_total_that_is_not_reached(text):
    assert short(text) == (1 if "Pages" in text else 3, 9)


@pytest.mark.parametrize(
    "text",
    [
        f'<products total="3">{THREE}</products>',
        f"<order>{THREE}<total>45</total></order>",
        f'<sale total="50">{LINES}</sale>',
        f'<r>{THREE}<total currency="EUR">45</total></r>',
        f"<r>{THREE}<total>45.90</total></r>",
        f'<r><categories count="12"><c id="1"/><c id="2"/></categories><p>{THREE}</p></r>',
        f"<r>{records(1, 2, 3, more='<count>40</count>')}</r>",
        f"<r>{records(1, more='<count>40</count>')}</r>",
        f'<r total="6">{records(1, 2, 3, more="<variant><s>1</s></variant>" * 2)}</r>',
        f'<r count="6"><group>{THREE}</group><group>{records(4, 5, 6)}</group></r>',
    ],
)
def test_number_that_is_no_cause_for_alarm(text):
    assert short(text) is None


def test_total_may_move_a_little_but_a_page_counts_once():
    assert short(page(7, 1, 2, 3).decode(), page(6, 5, 6).decode()) is None
    assert short(page(6, 1, 2, 3).decode(), page(6, 3, 2, 1).decode()) == (3, 6)


def test_pages_are_followed_to_the_total_and_no_further(shops):
    pages = shops.server.pages
    pages |= {"/shop?page=2": page(5, 3, 4), "/shop?page=3": page(5, 5)}
    run = shops.gather(page(5, 1, 2))
    assert (run.tally.added, run.report.warnings) == (5, [])
    assert asked(shops.server) == ["/shop", "/shop?page=2", "/shop?page=3"]
    assert shops.gather().status is RunStatus.UNCHANGED
    pages |= {"/shop?page=2": page(4, 3, 4), "/shop?page=3": answer(400)}
    run = shops.gather(page(4, 1, 2))
    assert (str(run.tally), run.report.warnings) == ("1 removed, 4 unchanged", [])


def test_total_in_a_header_and_pages_by_offset(shops):
    def served(*numbers):
        return answer(200, f"<r>{records(*numbers)}</r>".encode(), {"X-WP-Total": 3})

    shops.server.pages |= {"/shop?page=2": served(2, 1), "/shop?offset=2": served(3)}
    assert str(shops.gather(served(1, 2)).tally) == "3 added"


def test_short_feed_removes_and_confirms_only_what_it_read(shops, clock):
    shops.gather(page(6, *range(6)))
    for hours in (1, 2):
        clock.advance(hours=1)
        run = shops.gather(page(6, 0, 1))
        assert "states 6 records, and only 2 were read" in run.report.incomplete[0]
        assert sorted(hours_unconfirmed(shops).values()) == [0, 0, *[hours] * 4]
    shops.queue_remap()
    assert (shops.settle().tally.removed, len(shops.prices())) == (0, 6)
    run = shops.gather(page(5, *range(5)))
    assert (run.tally.removed, run.report.incomplete) == (1, [])
    assert set(hours_unconfirmed(shops).values()) == {0}


def test_linked_page_that_is_lost_keeps_its_products(shops):
    shops.server.pages["/two"] = page(4, 3, 4)
    shops.gather(page(4, 1, 2).replace(b"</products>", b"<next>/two</next></products>"))
    del shops.server.pages["/two"]
    assert (bool(shops.gather().report.incomplete), len(shops.prices())) == (True, 4)


def test_files_may_share_one_total(shops, tmp_path):
    shops.server.pages |= {"/a.xml": page(4, 1, 2), "/b.xml": page(4, 3, 4)}
    assert shops.gather(linking("/a.xml", "/b.xml")).report.warnings == []
    (folder := tmp_path / "feeds").mkdir()
    (folder / "a.xml").write_bytes(page(4, 1, 2))
    (folder / "b.xml").write_bytes(page(4, 3, 4))
    site = sites.add_site(shops.database, "files", site_sources.url_or_path_source(str(folder)))
    for incomplete in (0, 1):
        queue_run(shops.database, Task.GATHER, site)
        assert len(shops.settle("files").report.incomplete) == incomplete
        assert shops.site("files").product_count == 4
        (folder / "b.xml").unlink(missing_ok=True)


def test_short_feed_does_not_cost_a_table_its_rows(shops):
    def log(count):
        rows = "".join(f'<row at="{number}" level="low"/>' for number in range(count))
        return f'<log totalCount="8">{rows}</log>'.encode()

    shops.gather(log(8))
    assert "2 rows that may be in a part that was not read" in shops.gather(log(6)).cause
