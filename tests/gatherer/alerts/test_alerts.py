import pytest

from gatherer.admin.health import health_of_sites
from gatherer.admin.held_runs import accept_run, discard_run
from gatherer.admin.names import set_alias
from gatherer.admin.runs import queue_run
from gatherer.alerts import channels, delivery
from gatherer.alerts.delivery import send_test
from gatherer.errors import GathererError, InvalidError
from gatherer.pipeline.report import ReportBuilder
from gatherer.pipeline.runner import start_run
from gatherer.run.queue import Task, open_jobs
from tests.shops import KITCHEN, feed, item, lease_next_job, stalling


def test_each_kind_of_trouble_is_told_once_and_so_is_its_end(shops, received, hook):
    channels.add_channel(shops.database, hook)
    whole, few = feed(*KITCHEN), feed(KITCHEN[0])
    drifted = feed(*KITCHEN, item("K5", "Oak tray", brand="Lumo", category="Home", colour="oak"))
    for page in (whole, b"", b"", whole, few, few, drifted):
        shops.gather(page)
    assert [each["event"] for each in received] == [
        "failed",
        "recovered",
        "held",
        "recovered",
        "drift",
    ]
    assert (received[0]["site"], received[0]["run"], "empty" in received[0]["text"]) == (
        "shop",
        2,
        True,
    )
    assert "`colour` is new" in received[-1]["text"]


def test_channel_gets_only_the_events_that_it_asked_for(shops, received, hook):
    channels.add_channel(shops.database, hook, ["held"])
    for page in (feed(*KITCHEN), b"", feed(KITCHEN[0])):
        shops.gather(page)
    assert [each["event"] for each in received] == ["held"]


def test_alerts_wait_in_order_for_a_hook_that_is_down(shops, other_server, received, hook, clock):
    working = other_server.pages.pop("/hook/s3cret")
    channels.add_channel(shops.database, hook)
    shops.gather(b"")
    assert shops.gather(feed(*KITCHEN)).succeeded
    (channel,) = channels.all_channels(shops.database)
    assert (channel.error, "s3cret" in str(channel)) == ("the server answered 404.", False)
    other_server.pages["/hook/s3cret"] = working
    clock.advance(minutes=2)
    shops.settle()
    assert [each["event"] for each in received] == ["failed", "recovered"]
    assert channels.all_channels(shops.database)[0].error is None


def test_alert_is_given_up_in_the_end(shops, other_server, clock):
    channels.add_channel(shops.database, other_server.url("/none"))
    shops.gather(b"")
    for _ in range(7):
        clock.advance(hours=5)
        shops.settle()
    assert (other_server.asked("/none"), open_jobs(shops.database)) == (6, [])


def test_apprise_delivers(shops, received, hook):
    channels.add_channel(shops.database, hook.replace("http:", "json:"))
    shops.gather(b"")
    assert (received[0]["title"], received[0]["type"]) == ("Gatherer: shop failed", "failure")


def test_mistakes_are_explained(database, other_server):
    with pytest.raises(InvalidError, match="neither"):
        channels.add_channel(database, "nowhere")
    channel = channels.add_channel(database, other_server.url("/none"))
    with pytest.raises(GathererError, match="answered 404"):
        send_test(database, channel.id)


def test_failure_after_a_crash_is_told_and_the_crash_alone_is_no_recovery(
    shops, received, hook, clock
):
    channels.add_channel(shops.database, hook)
    site = shops.add()
    for page in (feed(*KITCHEN), b""):
        shops.server.pages["/shop"] = page
        queue_run(shops.database, Task.GATHER, site)
        start_run(lease_next_job(shops.database), ReportBuilder())
        clock.advance(minutes=5)
        shops.settle()
    assert [each["event"] for each in received] == ["failed"]


def test_mapping_stored_documents_again_is_no_recovery(shops, received, hook):
    channels.add_channel(shops.database, hook)
    shops.gather(feed(*KITCHEN))
    shops.gather(b"")
    set_alias(shops.database, "brand", "Lumo", "Lumen")
    assert shops.settle().tally.changed == 1
    assert (len(received), health_of_sites(shops.database)[0].failures) == (1, 1)


def test_hold_is_told_again_after_a_discard_and_accepting_ends_it(shops, received, hook):
    channels.add_channel(shops.database, hook)
    shops.gather(feed(*KITCHEN))
    for decide in (discard_run, accept_run):
        shops.gather(feed(KITCHEN[0]))
        decide(shops.database, shops.site())
    shops.settle()
    assert [each["event"] for each in received] == ["held", "held", "recovered"]


def test_one_broken_feed_of_a_crawl_needs_attention(shops, received, hook):
    channels.add_channel(shops.database, hook)
    shops.server.pages |= {"/a.xml": feed(*KITCHEN[:2]), "/b.xml": feed(*KITCHEN[2:])}
    shops.gather(b'<html><a href="a.xml">a</a><a href="b.xml">b</a></html>')
    shops.server.pages["/b.xml"] = b""
    assert shops.gather().succeeded
    assert ("failed in part" in received[0]["text"], health_of_sites(shops.database)[0].stale) == (
        True,
        1,
    )


def test_hook_that_never_ends_its_answer_is_left(database, server, monkeypatch):
    monkeypatch.setattr(delivery, "_DEADLINE_SECONDS", 0.2)
    server.pages["/hook"] = stalling(server, b"")
    with pytest.raises(GathererError, match="no answer came"):
        send_test(database, channels.add_channel(database, server.url("/hook")).id)


def test_drift_of_values_is_told_once(shops, received, hook):
    def mugs(weight, title="Mug"):
        return feed(*(item(n, f"{title} {n}", weight=weight(n)) for n in range(1, 41)))

    channels.add_channel(shops.database, hook, ["drift"])
    shops.gather(mugs(lambda n: 2 + n % 7))
    for title in ("Mug", "Mug", "Cup"):
        shops.gather(mugs(lambda n: 1000 * (2 + n % 7), title))
    (told,) = received
    (finding,) = told["findings"]
    # The values themselves may be purchase prices.
    assert finding.rpartition("weight")[2] == ": numbers about 1,000 times larger"
    assert told["run"] == 2
    assert told["text"] == f"The values of shop changed: {told['findings'][0]}."
