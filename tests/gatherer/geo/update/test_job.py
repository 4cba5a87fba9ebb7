from dataclasses import replace

import pytest
from sqlalchemy import event, func, select

from gatherer.admin import places
from gatherer.admin.runs import queue_run
from gatherer.config.site_settings import GathererKind, Mode
from gatherer.geo.areas import parse_areas
from gatherer.geo.store.scopes import Policy, last_update, linked_hosts, sites_serving
from gatherer.geo.store.statistics import Statistics
from gatherer.run.queue import Task, open_jobs
from gatherer.store import sites
from gatherer.store.backups.dump import back_up
from gatherer.store.backups.restore import restore
from gatherer.store.blob_storage import blob_reader
from gatherer.store.fetching.visits import prune_visits
from gatherer.store.tables import places as geo_tables
from gatherer.worker.scheduler import queue_places_update
from mapper.places.scope import Combination, Criteria
from tests.places import AT_COIMBRA, Web, dns_server, listed, maxmind_file, page
from tests.sent_statements import on_direct_statement
from tests.shops import KITCHEN, feed, item

SHOP = "http://shop.example/"
IN_BRAGA = "Visit our shop in Braga, Portugal."


@pytest.fixture
def web(shops):
    return Web(shops)


def names(entries):
    return [entry.place.name for entry in entries]


def serving(database, **given):
    return [site.name for site in sites_serving(database, parse_areas(database, given))]


def statements(database, work):
    said = []

    def note(connection, cursor, statement, *_):
        said.append(statement)

    event.listen(database.engine, "before_cursor_execute", note)
    stop_listening = on_direct_statement(lambda compiled, _: said.append(compiled.string))
    work()
    stop_listening()
    event.remove(database.engine, "before_cursor_execute", note)
    return said


def test_gather_leaves_places_to_the_scheduler_which_queues_once(web, database):
    queue_places_update(database)
    assert open_jobs(database) == []
    web.gather("shop", SHOP, page(IN_BRAGA))
    assert (web.served("shop"), last_update(database)) == ([], None)
    web.update()
    assert web.served("shop") == names(web.page(SHOP).scope.content) == ["Braga"]
    queue_places_update(database)
    assert open_jobs(database) == []


@pytest.mark.long
def test_each_linking_page_counts_once_and_own_links_do_not(web):
    twice = "https://www.shop.example/index.html", SHOP, f"{SHOP}basket"
    web.guide("shop.example", 6, SHOP)
    places.set_host(web.database, "shop.example", "Faro")
    web.guide("www.porto.example", 4, *twice)
    web.gather(
        "again", "http://www.porto.example/", web.shops.server.pages["http://www.porto.example/"]
    )
    web.update()
    porto = web.gazetteer.find("Porto").key
    assert web.page(SHOP).scope.linking == web.site("shop.example").scope.linking == {porto: 4}
    assert web.served("shop.example") == []

    web.gather("watched", "http://news.porto.example/a", page("", f"{SHOP}basket"), Mode.NEVER)
    web.update()
    (entry,) = web.site("shop.example").scope.links
    assert (entry.place.key, entry.reasons) == (porto, ("links from 5 of the 5 pages in Porto",))
    assert web.page(SHOP).scope.linking == {porto: 4}
    assert linked_hosts(web.database, web.page("http://www.porto.example/1")) == {
        "www.shop.example": 1,
        "shop.example": 2,
    }


def test_content_and_links_are_combined_as_the_admin_says(web):
    web.gather("shop", SHOP, page("We deliver all over Portugal."))
    web.guide("www.porto.example", 2, SHOP)
    for combination, expected in (
        (Combination.UNION, "Portugal"),
        (Combination.INTERSECTION, "Porto"),
    ):
        places.set_policy(web.database, Policy(Criteria(min_links=2), combination))
        web.update()
        scope = web.page(SHOP).scope
        assert (names(scope.content), names(scope.links)) == (["Portugal"], ["Porto"])
        assert names(scope.combined) == web.served("shop") == [expected]
    places.set_host(web.database, "www.porto.example", "Madrid")
    web.update()
    assert (names(web.page(SHOP).scope.links), web.served("shop")) == (["Madrid"], [])


def test_only_what_changed_is_read_or_written_again(web, database):
    web.guide("shop.example", 3)
    web.update()
    places.update(database)
    idle = statements(database, web.update)
    assert not [s for s in idle if "blob_chunks" in s or ("_scopes" in s and "SELECT" not in s)]

    web.shops.server.pages[f"{SHOP}1"] = page(IN_BRAGA)
    web.shops.server.pages.pop(f"{SHOP}2")
    for _ in ("missed", "confirmed gone"):
        web.gather("shop.example", SHOP, page("", f"{SHOP}1"))
    # The two changed pages, and the version that one of them is stored against.
    assert sum("blob_chunks" in s for s in statements(database, web.update)) == 3
    assert web.served("shop.example") == ["Braga"]
    assert Statistics(database, web.gazetteer).total().documents == 2


def test_feed_is_judged_by_its_header_and_only_its_start_is_fetched(web, database, monkeypatch):
    monkeypatch.setattr(blob_reader, "CHUNK_BYTES", 1 << 18)
    about = "Made in Milan, Italy. " + "Very good. " * 400
    items = [
        item(n, f"Pan {n}", description=about, link=f"https://pans.example/{n}") for n in range(300)
    ]
    body = feed(*items).replace(b"<products>", f"<products><about>{IN_BRAGA}</about>".encode())
    web.gather("pans", "http://files.example/pans.xml", body)
    assert sum("blob_chunks" in s for s in statements(database, web.update)) <= 2 < len(body) >> 18
    assert (web.served("pans"), web.site("pans").home) == (["Braga"], "pans.example")


def test_countries_that_a_feed_ships_to_are_served(web):
    shipping = "".join(f"<shipping><country>{code}</country></shipping>" for code in ("DE", "AT"))
    web.gather(
        "shop",
        f"{SHOP}f.xml",
        feed(*KITCHEN).replace(b"</product>", f"{shipping}</product>".encode()),
    )
    web.update()
    assert sorted(web.served("shop")) == ["Austria", "Germany"]


def test_country_domain_is_the_last_resort_but_a_server_place_is_none(web):
    web.gather("pt", "http://www.cm-braga.pt/", page())
    web.gather("cloud", "http://fra1.cloud.example/", page())
    web.gather("export", "http://export.pt/", page("We deliver all over Germany."))
    web.update()
    assert [web.served(name) for name in ("pt", "cloud", "export")] == [
        ["Portugal"],
        [],
        ["Germany"],
    ]


def test_imports_apply_to_stored_documents_and_can_be_deleted(web, database):
    web.gather("shop", SHOP, page("Find us beside the Estádio Verdemar."))
    places.import_file(database, "places", "p.csv", b"name;parent\nRibeirinha Nova;Porto\n")
    places.import_file(
        database, "keywords", "k.csv", "keyword,place\nEstádio Verdemar,Ribeirinha Nova".encode()
    )
    web.update()
    assert web.served("shop") == ["Ribeirinha Nova"]
    places.clear(database, "places")
    assert web.served("shop") == []
    web.update()
    assert web.page(SHOP).scope.combined == []


def test_searches_follow_a_chosen_place_that_is_moved_or_deleted(shops, database):
    places.import_file(database, "places", "p.csv", b"name,parent\nIlhota Nova,Porto")
    places.set_served(database, shops.add("shop"), ["Ilhota Nova"])
    moved = b"name,parent,lat,lon\nIlhota Nova,Porto,40,-20"
    places.import_file(database, "places", "p.csv", moved)
    assert serving(database, near="40,-20", serves="Porto") == ["shop"]
    places.clear(database, "places")
    assert serving(database, serves="Porto") == []


def test_site_that_has_no_documents_of_its_own_any_more_loses_its_scope(web, database):
    web.gather("shop", SHOP, page(IN_BRAGA))
    web.update()
    site = web.shops.site()
    affiliated = replace(site.settings, gatherer=GathererKind.AFFILIATED)
    sites.change_site(database, site, site.source, affiliated)
    places.update(database)
    web.update()
    assert web.served("shop") == serving(database, serves="Braga") == []


def test_redirect_is_kept_without_the_key_and_outlives_its_visit(web, shops, database, clock):
    moved = "http://www.cm-braga.pt/?api_key=s3cret"
    shops.server.pages[moved] = page()
    web.gather("shop", f"{SHOP}?api_key=s3cret", lambda h: h.answer(302, b"", {"Location": moved}))
    for _ in ("with the visit", "without it"):
        places.update(database, afresh=True)
        web.update()
        assert web.page(moved).url == "http://www.cm-braga.pt/?api_key=***"
        with database.writing() as connection:
            prune_visits(connection, clock(), 100)


def test_dns_is_asked_only_if_chosen_and_what_it_said_is_kept(web, database, clock):
    web.gather("uc", "http://alma.dei.uc.pt/", page())
    plain = database.settings
    with dns_server({"uc.pt": AT_COIMBRA}) as server:
        for settings, days, asked in (
            (plain, 0, 0),
            (replace(plain, geo_dns=server.address), 0, 3),
            (replace(plain, geo_dns=server.address), 29, 3),
            (plain, 2, 3),
            (replace(plain, geo_dns=server.address), 0, 6),
        ):
            database.settings = settings
            clock.advance(days=days)
            places.update(database)
            web.update()
            source = web.hosts()["alma.dei.uc.pt"].source
            assert (len(server.asked), source) == (asked, "dns" if asked else "domain")
        places.set_host(database, "alma.dei.uc.pt", "Faro")
        places.update(database, afresh=True)
        web.update()
        assert (len(server.asked), web.hosts()["alma.dei.uc.pt"].source) == (6, "admin")


def test_maxmind_goes_by_the_recorded_peer_and_a_bad_file_stops_nothing(web, shops, tmp_path):
    shops.gather(page(IN_BRAGA))
    file = tmp_path / "city.mmdb"
    web.database.settings = replace(web.database.settings, geo_maxmind=file)
    web.update()
    assert "city.mmdb: No such file" in last_update(web.database).warning
    assert (web.served("shop"), web.hosts()["127.0.0.1"].place) == (["Braga"], None)

    maxmind_file(file, {"127.0.0.0/8": listed("PT", "Leiria", (39.75, -8.8))})
    places.update(web.database)
    web.update()
    assert last_update(web.database).warning is None
    assert list(Statistics(web.database, web.gazetteer).csv())[1].startswith("Leiria,city,PT,")


def test_table_1_counts_hosts_addresses_documents_and_links(web, database):
    web.guide("www.porto.example", 3, "http://www.cm-braga.pt/", "http://abroad.de/")
    web.guide("www.cm-braga.pt", 2)
    web.guide("shop.example", 1, "http://www.porto.example/2")
    places.import_file(
        database, "hosts", "h.csv", b"(other.example,192.0.2.1,41.17,-8.58,Porto,,PT)"
    )
    web.update()
    rows = [line.rstrip().split(",") for line in Statistics(database, web.gazetteer).csv()]
    assert [[row[0], *row[4:]] for row in rows] == [
        ["place", "hosts", "addresses", "documents", "links_in", "links_out"],
        ["Porto", "2", "1", "3", "3", "8"],
        ["Braga", "1", "0", "2", "4", "1"],
        ["Unknown", "1", "0", "1", "0", "1"],
        ["Total", "4", "1", "6", "7", "10"],
    ]


def test_backup_keeps_places_and_removal_takes_a_site_s_rows(web, database, tmp_path):
    web.gather("shop", SHOP, page(IN_BRAGA, "http://abroad.de/"))
    web.shops.add("other")
    places.import_file(database, "keywords", "k.csv", b"keyword,place\nVerdemar,Faro")
    places.set_served(database, web.shops.site(), ["Faro"])
    web.update()
    back_up(database, tmp_path / "backup")

    queue_run(database, Task.REMOVE, web.shops.site())
    web.shops.settle("other")
    web.update()
    tables = "page_scopes", "site_scopes", "served_places", "host_places"
    with database.reading() as connection:
        counts = (select(func.count()).select_from(getattr(geo_tables, name)) for name in tables)
        assert list(map(connection.scalar, counts)) == [0, 0, 0, 0]

    restore(database, tmp_path / "backup", force=True)
    assert (web.served("shop"), names(web.page(SHOP).scope.content)) == (["Faro"], ["Braga"])
    assert (web.gazetteer.find("Verdemar").name, web.hosts()["abroad.de"].place) == ("Faro", "DE")
