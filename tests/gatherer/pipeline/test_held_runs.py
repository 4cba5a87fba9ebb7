"""What an admin decides on, and what a shop has pushed, is never swapped or lost."""

import pytest

from gatherer.admin.held_runs import accept_run
from gatherer.admin.names import set_alias
from gatherer.admin.runs import cancel_runs, push_feed
from gatherer.config.site_settings import SiteSettings
from gatherer.errors import GathererError
from gatherer.store import site_sources, sites
from gatherer.store.runs import RunStatus
from tests.shops import KITCHEN, feed, item


def test_accepting_is_refused_once_other_documents_are_held(shops):
    shops.gather(feed(*KITCHEN))
    read = shops.gather(feed(KITCHEN[0]))
    shops.gather(b"<products/>")
    with pytest.raises(GathererError, match="other documents"):
        accept_run(shops.database, shops.site(), read.id)
    shops.gather(feed(KITCHEN[0]))
    accept_run(shops.database, shops.site(), read.id)
    assert shops.settle().tally.removed == 3


def test_run_stays_held_if_its_acceptance_is_cancelled(shops):
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(KITCHEN[0]))
    accept_run(shops.database, shops.site())
    cancel_runs(shops.database, shops.site())
    assert shops.settle().status is RunStatus.HELD


@pytest.fixture
def push(shops, tmp_path):
    sites.add_site(shops.database, "shop", site_sources.PUSHED, SiteSettings(changes_only=True))

    def pushed(*items):
        (tmp_path / "feed").write_bytes(feed(*items))
        push_feed(shops.database, shops.site(), tmp_path / "feed", None)
        return shops.settle()

    return pushed


def test_held_list_of_changes_is_not_skipped_by_the_next(shops, push):
    push(*KITCHEN)
    unpriced = ({**each, "price": "on request"} for each in KITCHEN[:3])
    assert push(*unpriced, item("K5", "Oak tray")).status is RunStatus.HELD
    assert (
        push(item("K6", "Jug")).status
        is push(item("K6", "Jug", "7.00 EUR")).status
        is RunStatus.HELD
    )
    accept_run(shops.database, shops.site())
    shops.settle()
    assert [shops.prices()[key] for key in ("K1", "K5", "K6")] == [None, "10.00", "7.00"]


def test_push_waits_while_no_scratch_file_can_be_written(shops, push, settings, clock):
    settings.data.mkdir(exist_ok=True)
    (settings.data / "scratch").write_text("in the way")
    assert push(*KITCHEN).status is RunStatus.FAILED
    for _ in range(4):
        clock.advance(minutes=2)
        shops.settle()
    (settings.data / "scratch").unlink()
    clock.advance(minutes=2)
    assert shops.settle().tally.added == 4


def test_held_list_that_marks_itself_is_not_skipped_either(shops):
    def changes(*items):
        return feed(*items).replace(b"<products>", b'<products changes="yes">')

    shops.gather(feed(*KITCHEN))
    shops.edit(changes_only="../@changes")
    assert shops.gather(changes(*(item(f"K{n}", "", "on request") for n in "123"))).cause
    set_alias(shops.database, "brand", "Lumo", "LUMO")
    shops.settle()
    assert shops.gather(changes(item("K5", "Tray"))).status is RunStatus.HELD
    accept_run(shops.database, shops.site())
    shops.settle()
    assert [shops.prices()[key] for key in ("K1", "K4", "K5")] == [None, "64.00", "10.00"]
