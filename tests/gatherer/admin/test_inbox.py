"""What the inbox lists, in which order, and when an item leaves."""

import pytest

from gatherer.admin import inbox
from gatherer.admin.failure_causes import failure_cause, failure_remedy, without_place
from gatherer.admin.health import health_of_sites
from gatherer.admin.held_runs import accept_run
from gatherer.admin.runs import queue_job, queue_run
from gatherer.admin.sites import edit_site
from gatherer.alerts import channels, delivery
from gatherer.errors import GathererError
from gatherer.fetch.errors import StatusError
from gatherer.run.queue import Task
from gatherer.store import site_sources, sites
from gatherer.worker.scheduler import record_worker_alive, record_worker_stopped
from tests.troubled_sites import TROUBLES, add_sites, add_troubles, gather_together, lamps, status

URL = "https://shop.example:8443/encoding/cut-off.xml"


def listed(shops):
    """Each item's kind and sites. They must not depend on who picks the sites to look at."""
    record_worker_alive(shops.database)
    items = inbox.inbox_items(shops.database)
    assert items == inbox.inbox_items(shops.database, health_of_sites(shops.database))
    return [" ".join([item.kind, *item.site_names]) for item in items]


@pytest.mark.parametrize(
    ("message", "key"),
    [
        (str(StatusError(URL, 401)), "login"),
        (str(StatusError(URL, 403)), "refused"),
        (str(StatusError(URL, 410)), "not-found"),
        (str(StatusError(URL, 429)), "busy"),
        (str(StatusError(URL, 503)), "server-error"),
        (str(StatusError(URL, 522)), "server-error"),
        (
            f"{URL}: could not connect to the server: the host a.example was not found.",
            "unknown-host",
        ),
        (f"{URL}: could not connect to the server: it timed out after 9 seconds.", "unreachable"),
        (f"{URL}: https://shop.example/robots.txt forbids fetching it.", "robots"),
        (f'{URL}: this is an HTML page titled "It timed out", not a feed.', "no-feed"),
        ("sftp://files.example/a.csv: the server refused the login.", "login"),
        ("price list.csv: the document is empty.", "empty"),
    ],
)
def test_cause_comes_from_the_message_and_not_from_what_it_quotes(message, key):
    assert failure_cause(message).key == key


@pytest.mark.parametrize(
    ("message", "is_file", "field"),
    [
        (str(StatusError(URL, 401)), False, "user"),
        (str(StatusError(URL, 503)), False, None),
        (f"{URL}: https://shop.example/robots.txt forbids fetching it.", False, "obey_robots"),
        ("sftp://files.example/a.csv: the host's key has changed.", False, "host_key"),
        ("a.csv: the document is empty.", True, "file"),
        ("a.csv: its encoding is unknown.", True, "encoding"),
    ],
)
def test_remedy_names_the_field_to_change(message, is_file, field):
    remedy = failure_remedy(failure_cause(message), message, is_file=is_file)
    assert (remedy and remedy.field) == field


def test_messages_of_real_runs_are_recognised(shops):
    answers = {"empty": b"", "cut-off": lamps()[:60], "not-found": status(404)}
    add_sites(shops, answers)
    gather_together(shops, answers)
    failed = [item for item in inbox.inbox_items(shops.database) if item.kind == "failed"]
    assert {item.site_names[0]: item.cause.key for item in failed} == {key: key for key in answers}


def test_unknown_causes_are_one_if_their_wording_is():
    first = failure_cause(f"{URL}:7: over 1,000 cells. The 12 stored products are unchanged.")
    assert first == failure_cause("b.xlsx: over 20 cells.") != failure_cause("b.xlsx: no sheet.")
    assert without_place(f"{URL}:7: a tag. The stored product is unchanged.") == "line 7: a tag."


def test_urgent_items_come_first_and_leave_when_acted_on(shops):
    database = shops.database
    add_troubles(shops, "empty", "incomplete", "question", "held-removed", "forbidden")
    channel = channels.add_channel(database, shops.server.url("/no-hook"), ["drift"])
    with pytest.raises(GathererError):
        delivery.send_test(database, channel.id)
    assert listed(shops) == [
        *("failed forbidden", "held held-removed", "question question", "channel"),
        *("incomplete incomplete", "empty empty"),
    ]
    record_worker_stopped(database)
    assert inbox.inbox_items(database)[0].kind == "no_worker"
    channels.remove_channel(database, channel.id)

    before = listed(shops)
    for name in ("forbidden", "held-removed"):
        queue_job(database, Task.GATHER, shops.site(name), scheduled=True)
    assert listed(shops) == before
    queue_run(database, Task.GATHER, shops.site("forbidden"))
    accept_run(database, shops.site("held-removed"))
    assert [inbox.dismiss(database, shops.site(n)) for n in ("empty", "question")] == [True, False]
    assert listed(shops) == ["question question", "incomplete incomplete"]
    shops.settle("empty")
    assert listed(shops)[0] == "failed forbidden"
    sites.set_paused(database, shops.site("forbidden"), True)
    assert listed(shops) == ["question question", "incomplete incomplete"]


@pytest.mark.long
def test_many_sites_with_one_cause_are_one_item(shops):
    add_sites(shops, "abcdef")
    gather_together(shops, dict.fromkeys("abcde", status(403)) | {"f": status(404)})
    assert listed(shops) == ["failed a b c d e", "failed f"]


@pytest.mark.long
def test_site_yields_nothing_only_without_products_and_data(shops):
    pages = {"page": TROUBLES["empty"][0], "bare": b"<products/>", "data": b"a,b\n1,2\n3,4\n"}
    add_sites(shops, pages)
    for _ in range(2):  # The second runs find nothing new.
        gather_together(shops, pages)
        assert listed(shops) == ["empty bare", "empty page"]
    site = shops.site("page")
    inbox.dismiss(shops.database, site)
    gather_together(shops, {"bare": lamps()})
    assert listed(shops) == []
    edit_site(shops.database, site, site_sources.url_source(shops.server.url("/moved")), {})
    assert listed(shops) == ["empty page"]


@pytest.mark.long
def test_failure_stays_beside_a_held_run_and_a_stale_feed_is_listed(shops):
    add_troubles(shops, "held-cents")
    shops.gather(status(404), "held-cents")
    feeds = "".join(f"<url><loc>{shops.server.url(f'/{n}.xml')}</loc></url>" for n in "ab")
    shops.server.pages |= {"/a.xml": lamps(3), "/b.xml": lamps(3).replace(b">L", b">M")}
    shops.gather(f"<urlset>{feeds}</urlset>".encode())
    shops.server.pages["/b.xml"] = status(403)
    shops.gather()
    assert listed(shops) == ["failed held-cents", "held held-cents", "stale shop"]
