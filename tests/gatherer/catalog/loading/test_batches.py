"""A batch on its way from the rewriting process."""

from dataclasses import replace

from dtd.reading.documents import documents_in
from gatherer.catalog.loading.batches import Batch, PendingOffer, RewriteRequest, rewrite_batches
from gatherer.catalog.names.aliases import Aliases
from mapper.products.mapping import Defaults, Mapping, Part, Rule
from mapper.products.product import Product
from mapper.products.rewriter import Offer
from tests.mapper.feeds import NOW

FEED = """<shop>
<p><id>plain</id><title>Größe M</title><price>5.50 EUR</price></p>
<p><id>dated</id><title>Mug</title><price>9</price><sale_price>7</sale_price>
   <sale_end>2999-01-01</sale_end></p>
<p><id>untitled</id><price>ask us</price></p>
<p><id>hidden</id><title>Jug</title><hidden>yes</hidden></p>
</shop>"""


def test_a_batch_comes_back_from_its_file(tmp_path):
    names = "id title price sale_price sale_end hidden".split()
    mapping = Mapping((Part("/shop/p", {name: (Rule(name),) for name in names}),))
    request = RewriteRequest(
        documents_in(FEED.encode()), mapping, Defaults(), Aliases([]), False, NOW
    )
    (sent,) = rewrite_batches(request, lambda _: None, lambda _: False)
    sent.save(tmp_path / "batch")
    received = Batch.load(tmp_path / "batch")

    def whole(entry):
        return replace(entry, offer=entry.whole_offer._replace(schedule=()))

    assert list(map(whole, received.pending)) == list(map(whole, sent.pending))
    assert [len(entry.periods) for entry in received.pending] == [1, 2, 1, 0]
    assert [entry.error for entry in received.pending] == [None, None, "it has no title", None]
    assert received.notices == sent.notices != []


def test_a_batch_with_no_periods_or_no_offers_comes_back(tmp_path):
    hidden = Offer(Product("jug"), (), "id:jug", True, None, False, False, "feed:1")
    for pending in [], [PendingOffer(hidden, "feed", 7, 1)]:
        Batch(pending).save(tmp_path / "batch")
        assert Batch.load(tmp_path / "batch").pending == pending
