"""Sources that come in pages, lose pages, or are redesigned."""

from dataclasses import replace

import pytest

from gatherer.admin.held_runs import accept_run
from gatherer.config.site_settings import CrawlSettings, Mode, SiteSettings
from gatherer.store import extractors, site_sources, sites
from gatherer.store.runs import RunStatus
from gatherer.views.plan import RefreshPolicy
from gatherer.views.store import freshness_of
from mapper.extractors.model import Extractor, ExtractorField, FieldRule
from tests.gatherer.views.nodes import dependent, primary

FILMS = ["Tide", "Moss", "Dune Road", "Ember", "Frost"]


def page(body):
    return f"<!doctype html><title>Films</title><body>{body}</body>".encode()


def listing(titles, more=""):
    rows = "".join(f"<tr><td>{title}<td>{len(title)}" for title in titles)
    return page(f"<table><tr><th>title<th>room{rows}</table>{more}")


def card(title, year="2029", plot="A story."):
    return page(f'<h1>{title}</h1><p class="year">{year}</p><p class="plot">{plot}</p>')


def column(cinema, name):
    return [row.get(name) for row in cinema.rows()]


def taught(cinema, titles=FILMS, **pages):
    """A list, and an HTML card for each of its films that an extractor reads."""
    places = {"name": "h1", "year": "p.year", "plot": "p.plot"}
    fields = tuple(ExtractorField(name, (FieldRule(select),)) for name, select in places.items())
    with cinema.database.writing() as connection:
        now = cinema.database.now()
        extractors.add_extractor(connection, "card", Extractor(fields=fields), None, now)
    cinema.list("bh", *({"title": title} for title in titles))
    cinema.cards("card", {title: card(title) for title in titles} | pages)
    cards = replace(dependent("Card", "BH", per_key=True), extractor="card")
    cinema.create(primary("BH"), cards)
    return cinema.refresh()


@pytest.mark.parametrize(
    "link",
    [
        '<a rel="next" href="/bh?page={n}">more</a>',
        '<a href="/bh?page={n}">Next »</a>',
        '<a href="/bh?page=1">1</a> <a href="/bh?page={n}">{n}</a>',
    ],
)
def test_html_list_is_read_to_its_last_page_or_not_at_all(cinema, link):
    cinema.list("bh")
    cinema.server.pages |= {
        "/bh": listing(FILMS[:2], link.format(n=2)),
        "/bh?page=2": listing(FILMS[2:4], link.format(n=3)),
        "/bh?page=3": listing(FILMS[4:]),
    }
    cinema.create(primary("BH"))
    assert (cinema.refresh().report.warnings, column(cinema, "title")) == ([], FILMS)
    del cinema.server.pages["/bh?page=3"]
    assert ("404" in cinema.refresh().report.stale[0], column(cinema, "title")) == (True, FILMS)


def test_list_may_end_in_an_empty_page_and_a_slide_show_is_not_its_pager(cinema):
    cinema.list("bh")
    cinema.server.pages |= {
        "/bh": listing(FILMS, '<a href="/bh2.html">Next</a>'),
        "/bh2.html": listing([], '<a href="/offers">Next</a>'),
    }
    cinema.create(primary("BH"))
    assert (cinema.refresh().report.warnings, cinema.asked()) == ([], ["/bh", "/bh2.html"])


def test_feed_that_falls_short_of_its_total_keeps_the_last_rows(cinema):
    def feed(titles):
        films = "".join(f"<film><title>{title}</title></film>" for title in titles)
        return f'<films total="5">{films}</films>'.encode()

    cinema.list("bh")
    cinema.create(primary("BH"))
    for titles, stale in ((FILMS, 0), (FILMS[:3], 1)):
        cinema.server.pages["/bh"] = feed(titles)
        assert (len(cinema.refresh().report.stale), column(cinema, "title")) == (stale, FILMS)


def test_last_page_of_a_feed_that_holds_no_record_adds_no_row(cinema):
    cinema.list("bh")
    films = "".join(f"<film><title>{title}</title></film>" for title in FILMS)
    cinema.server.pages |= {
        "/bh": f"<films><page>1</page>{films}<next>/bh?page=2</next></films>".encode(),
        "/bh?page=2": b"<films><page>2</page><previous>/bh</previous></films>",
    }
    cinema.create(primary("BH"))
    cinema.refresh()
    assert column(cinema, "title") == FILMS


def test_answer_for_a_key_is_paged_but_the_next_film_is_not_its_next_page(cinema):
    def shows(*times, after):
        rows = "".join(f"<tr><td>{time}<td>{time}" for time in times)
        return page(f'<table><tr><th>at<th>room{rows}</table><a rel="next" href="{after}">Next</a>')

    cinema.list("bh", {"title": "Tide"}, {"title": "Tide 2"})
    cinema.cards("card", {"Tide": shows(1, 2, after="/card/Tide?page=2")})
    cinema.server.pages["/card/Tide?page=2"] = shows(3, 4, after="/card/Tide%202")
    cinema.server.pages["/card/Tide%202"] = shows(5, 6, after="/card/Tide")
    cinema.create(primary("BH"), dependent("Card", "BH", per_key=True))
    cinema.refresh()
    assert column(cinema, "at") == list("123456")
    del cinema.server.pages["/card/Tide?page=2"]
    assert (len(cinema.refresh(full=True).report.stale), column(cinema, "at")) == (
        1,
        list("123456"),
    )


@pytest.mark.long
@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize(
    "redesign",
    [
        lambda title: None,
        lambda title: page(f"<h1>{title}</h1><dl><dt>Year<dd>2029</dl>"),
        lambda title: page(f"<div>{title}, 2029</div>"),
        lambda title: page('<h1>Welcome</h1><p class="plot">All about films.</p>'),
    ],
    ids=["404", "heading", "nothing", "home"],
)
def test_source_that_breaks_keeps_its_columns_and_says_so(cinema, count, redesign):
    taught(cinema, FILMS[:count])
    cinema.cards("card", {title: redesign(title) for title in FILMS})
    for _ in range(2):
        run = cinema.refresh(full=True)
        assert run.status is RunStatus.HELD or "Card is stale" in run.report.stale[0]
        assert column(cinema, "year") == ["2029"] * count
    cinema.cards("card", {title: card(title, "2030") for title in FILMS})
    assert cinema.refresh(full=True).report.warnings == []
    assert column(cinema, "year") == ["2030"] * count


def test_list_that_dwindles_is_held_until_its_new_size_is_accepted(cinema, clock):
    def refreshed(count):
        clock.advance(days=1)
        cinema.list("bh", *({"title": f"T{n}"} for n in range(count)))
        return cinema.refresh().status

    cinema.list("bh")
    cinema.create(primary("BH"))
    assert list(map(refreshed, (40, 22, 12))) == [RunStatus.PUBLISHED] * 2 + [RunStatus.HELD]
    accept_run(cinema.database, cinema.view().site)
    cinema.shops.settle("view:v")
    assert refreshed(11) is RunStatus.PUBLISHED


def test_one_page_that_goes_is_ordinary_and_most_are_held(cinema):
    taught(cinema)
    del cinema.server.pages["/card/Moss"]
    assert cinema.refresh(full=True).report.warnings == []
    assert column(cinema, "year") == ["2029", None, "2029", "2029", "2029"]
    cinema.cards("card", {"Tide": card("Tide")})
    assert "1 pages of Card gave a match, where 4 did" in cinema.refresh(full=True).cause


def test_new_key_with_no_page_is_a_failure_only_if_known_keys_have_none_either(cinema):
    taught(cinema, FILMS[:3])
    cinema.list("bh", *({"title": title} for title in FILMS[:4]))
    assert cinema.refresh().report.warnings == []
    cinema.cards("card", {})
    cinema.list("bh", *({"title": title} for title in FILMS))
    assert "404" in cinema.refresh().report.stale[0]
    cinema.cards("card", {title: card(title) for title in FILMS})
    cinema.refresh()
    assert column(cinema, "year") == ["2029", "2029", "2029", None, "2029"]


def test_source_that_never_had_a_page_fails(cinema):
    run = taught(cinema, **dict.fromkeys(FILMS))
    assert "No key has a page" in run.report.stale[0]


def test_dependent_list_that_goes_404_is_kept_and_one_with_other_keys_is_held(cinema):
    cinema.list("bh", {"title": "Tide"}, {"title": "Moss"})
    cinema.list("stars", {"title": "Tide", "stars": "4"}, {"title": "Moss", "stars": "2"})
    cinema.create(primary("BH"), dependent("Stars", "BH", policy=RefreshPolicy.DEMAND))
    cinema.refresh()
    del cinema.server.pages["/stars"]
    assert ("404" in cinema.refresh().report.stale[0], column(cinema, "stars")) == (
        True,
        ["4", "2"],
    )
    cinema.list("stars", {"title": "#1", "stars": "4"}, {"title": "#2", "stars": "2"})
    assert "a match for 0% of the keys" in cinema.refresh().cause


@pytest.mark.long
@pytest.mark.parametrize("unknown", [["Moss"], ["Moss", "Ember", "Frost"]])
@pytest.mark.parametrize(
    "body",
    [
        "<h1>No such film</h1>",
        "<h1>Hoppla, leere Leinwand</h1>",
        "<h1>Hmm: {title}?</h1>",
        '<h1>The reel is blank</h1><p class="plot">Try the search.</p>',
        '<h1>We drew a blank on {title}</h1><p class="plot">Try the search.</p>',
    ],
)
def test_page_that_says_no_such_film_is_no_match(cinema, body, unknown):
    run = taught(cinema, **{title: page(body.format(title=title)) for title in unknown})
    assert run.report.warnings == []
    assert column(cinema, "name") == [None if title in unknown else title for title in FILMS]


def test_default_page_for_unknown_keys_is_no_match_but_sparse_and_renamed_films_are(cinema):
    pages = {"Moss": card("Featured"), "Ember": card("Featured"), "Tide": card("Maré")}
    taught(cinema, [*FILMS, "Gale"], Frost=page('<h1>Frost</h1><p class="year">1</p>'), **pages)
    assert column(cinema, "name") == ["Maré", None, "Dune Road", None, "Frost", "Gale"]


@pytest.mark.parametrize(
    "answer",
    [
        b"<error>No such film</error>",
        b'<root response="False"><error>Movie not found!</error></root>',
        b"<result><message>Nix da</message></result>",
        page("<h1>The reel is blank</h1>"),
    ],
)
def test_message_in_place_of_a_record_is_no_match(cinema, answer):
    cinema.list("bh", {"title": "Tide"}, {"title": "Moss"})
    cinema.cards("card", {"Tide": {"year": "2029"}, "Moss": answer})
    cinema.create(primary("BH"), dependent("Card", "BH", per_key=True))
    assert cinema.refresh().report.warnings == []
    assert cinema.rows()[1] == {"title": "Moss", "year": None, "_source": "BH"}


def ages(cinema, clock):
    return [(clock() - s.checked_at).days for s in freshness_of(cinema.database, cinema.view())]


def test_source_is_as_fresh_as_its_oldest_answer(cinema, clock):
    taught(cinema, FILMS[:2])
    cinema.cards("card", {title: card(title) for title in FILMS})
    for titles, expected in [(FILMS[:2], [0, 1]), (FILMS[:3], [0, 2]), (FILMS[2:3], [0, 1])]:
        clock.advance(days=1)
        cinema.list("bh", *({"title": title} for title in titles))
        cinema.refresh()
        assert ages(cinema, clock) == expected


def test_crawled_source_is_as_fresh_as_its_site(cinema, clock):
    source = site_sources.url_source(cinema.server.url("/bh"))
    sites.add_site(
        cinema.database, "bh", source, SiteSettings(crawl=CrawlSettings(mode=Mode.ALWAYS))
    )
    cinema.shops.gather(listing(FILMS), "bh")
    cinema.create(primary("BH"))
    clock.advance(days=3)
    assert (cinema.refresh().report.stale, ages(cinema, clock)) == ([], [3])
    cinema.shops.gather(lambda handler: handler.answer(500), "bh")
    assert "the last run of bh failed" in cinema.refresh().report.stale[0]
    assert column(cinema, "title") == FILMS
