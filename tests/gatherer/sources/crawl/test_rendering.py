"""Shops that build their pages by script, gathered with real Chromium."""

import json
import re
import socket
import subprocess
import sys
import time

import pytest

from gatherer.admin.previews import preview_source
from gatherer.config.agent_file import agent_from_json
from gatherer.config.site_settings import CrawlSettings, HttpSettings, Mode, SiteSettings
from gatherer.fetch.browser import chromium, renderer, tab
from gatherer.store.documents.fetches import latest_fetches, load_document
from gatherer.store.extractors import add_extractor
from gatherer.store.runs import RunStatus
from tests.gatherer.sources.agents.helpers import agent_json
from tests.mapper.extractors.teaching import taught
from tests.web.chromium import needs_chromium

LIBRARY = """
const root = document.getElementById("root");
const get = (path, options) => fetch(path, options).then((answer) => answer.json());
const tile = (p) => `<li class="c"><img src="/${p.id}.jpg"><a href="${p.url}">${p.name}</a>
  <span class="x1">€${p.was}</span> <span>€${p.price}</span> <button>Add to cart</button></li>`;
"""


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def shell(script, body=""):
    return (
        '<!doctype html><html lang="en"><title>Lamps</title>'
        "<style>.x1{text-decoration:line-through} .x2{display:none} li{height:200px}</style>"
        f'<div id="root">{body}</div><script src="/library.js"></script><script>{script}</script>'
    ).encode()


def lamps(*numbers, url="#/p/{}"):
    return [
        {
            "id": n,
            "name": f"Desk lamp {n}",
            "price": f"{n}9.50",
            "was": "999.00",
            "url": url.format(n),
        }
        for n in numbers
    ]


def as_json(data):
    return json.dumps(data).encode()


def prices(shops):
    return sorted((each["title"], each["price"]) for each in shops.products())


def priced(*numbers):
    return sorted((each["name"], each["price"]) for each in lamps(*numbers))


def stored(shops):
    fetch = latest_fetches(shops.database, shops.site().id)[0]
    return b"".join(load_document(shops.database, fetch, None).chunks()).decode()


@pytest.fixture(autouse=True)
def library(server):
    server.pages["/library.js"] = LIBRARY.encode()


ROUTED = shell("""
const id = location.hash.split("/")[2];
get("/graphql", {method: "POST", body: JSON.stringify({id})}).then((found) => {
  root.innerHTML = id
    ? `<h1>${found.name}</h1><p class="x2">€1.00</p><p><b class="x1">€${found.was}</b>
       <shop-price></shop-price></p><button>Add to cart</button>`
    : `<h1>Lamps</h1><ul>${found.map(tile).join("")}</ul>`;
  if (id) root.querySelector("shop-price").attachShadow({mode: "open"}).append(`€${found.price}`);
});
""")


@needs_chromium
@pytest.mark.long
def test_shop_with_hash_routes_is_rendered_on_every_run(shops, rendering, monkeypatch):
    stock = {str(each["id"]): each for each in lamps(1, 2, 3)}

    def graphql(handler):
        found = stock.get(json.loads(handler.body).get("id")) or list(stock.values())
        handler.answer(503 if found == stock["3"] and is_down else 200, as_json(found))

    shops.server.pages["/graphql"], is_down = graphql, False
    run = shops.gather(ROUTED)
    assert (prices(shops), run.report.warnings) == (priced(1, 2, 3), [])
    assert (shops.server.asked("/library.js"), shops.server.asked("/1.jpg")) == (1, 0)

    stock["1"]["price"], is_down = "5.00", True
    run = shops.gather()
    assert prices(shops) == [("Desk lamp 1", "5.00"), *priced(2, 3)]
    assert "/graphql failed: the server answered 503" in run.report.warnings[0]

    monkeypatch.setattr(chromium, "find_chromium", lambda: None)
    assert 'pip install ".[browser]"' in shops.gather().cause
    assert len(prices(shops)) == 3


PAGE_OF = "const page = (n) => get(`/items/${n}`).then((found) => found.map(tile).join(''));"
LISTS = {
    "button": """
        let n = 0;
        root.innerHTML = `<h1>Lamps</h1><ul></ul><button onclick="fetch('/clicked')">Buy more
          </button><button id="b">Weitere 3 Artikel laden</button>`;
        b.onclick = async () => {
          root.querySelector("ul").insertAdjacentHTML("beforeend", await page(n++));
          b.hidden = n == 3;
        };
        b.click();""",
    "scrolling that drops tiles": """
        let n = 0, busy = false;
        root.innerHTML = "<h1>Lamps</h1><ul></ul><div style='height:1500px'></div>";
        const ul = root.querySelector("ul");
        onscroll = async () => {
          if (busy || n == 3 || scrollY + innerHeight < document.body.scrollHeight - 50) return;
          busy = true;
          ul.innerHTML = await page(n);
          ul.style.paddingTop = `${900 * n++}px`;
          busy = false;
          if (n == 2) page(n++).then((tiles) => ul.innerHTML = tiles);
        };
        page(n++).then((tiles) => ul.innerHTML = tiles);""",
    "pager": """
        const show = async (n) => root.innerHTML = `<h1>Lamps</h1><ul>${await page(n)}</ul>
          <button aria-label="Next page" onclick="show(${n + 1})" ${n == 2 ? "disabled" : ""}>
          <svg></svg></button>`;
        setTimeout(show, 300, 0);""",
}


def serve_items(server):
    for n in range(3):
        server.pages[f"/items/{n}"] = as_json(lamps(3 * n + 1, 3 * n + 2, 3 * n + 3, url="/p/{}"))


@needs_chromium
@pytest.mark.parametrize("kind", [each if "scroll" in each else long(each) for each in LISTS])
def test_list_is_read_to_its_end(shops, rendering, kind):
    serve_items(shops.server)
    shops.add(crawl=CrawlSettings(Mode.NEVER))
    run = shops.gather(shell(PAGE_OF + LISTS[kind]))
    assert re.findall(r"Desk lamp (\d)", stored(shops)) == list("123456789")
    assert (prices(shops), run.report.warnings) == (priced(*range(1, 10)), [])
    assert not shops.server.asked("/clicked")


def served_list():
    tiles = "".join(
        f'<li class="c"><img src="/a.jpg"><a href="{p["url"]}">{p["name"]}</a>'
        f"<span>€{p['price']}</span>"
        for p in lamps(1, 2, 3, url="/p/{}")
    )
    script = """let n = 1; b.onclick = async () => {
      root.querySelector("ul").insertAdjacentHTML("beforeend", await page(n++));
      b.hidden = n == 3; }"""
    return shell(PAGE_OF + script, f"<h1>Lamps</h1><ul>{tiles}</ul><button id=b>Voir plus</button>")


@pytest.mark.long
@needs_chromium
@pytest.mark.parametrize("cause", ["past the limit", long("500")])
def test_list_that_is_cut_short_removes_nothing(shops, rendering, monkeypatch, cause):
    serve_items(shops.server)
    shops.gather(served_list())
    assert prices(shops) == priced(*range(1, 10))

    if cause == "500":
        shops.server.pages["/items/2"] = lambda handler: handler.answer(500)
    else:
        shops.server.pages["/items/1"] = as_json(lamps(4, url="/p/{}"))
        monkeypatch.setattr(tab, "MAX_LIST_SECONDS", 0)
    run = shops.gather()
    assert "not whole" in run.report.incomplete[0] and cause in run.report.incomplete[0]
    assert (run.status, prices(shops)) == (RunStatus.PUBLISHED, priced(*range(1, 10)))

    monkeypatch.setattr(chromium, "find_chromium", lambda: None)
    assert "shows more only with JavaScript" in shops.gather().report.incomplete[0]
    assert prices(shops) == priced(*range(1, 10))


@needs_chromium
def test_browser_has_no_way_round_the_client(shops, rendering, other_server):
    other, pages, seen = other_server.url(""), shops.server.pages, []
    other_server.process_request = lambda connection, _: seen.append(connection)
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    udp.setblocking(False)
    pages["/robots.txt"] = b"User-agent: *\nDisallow: /private"
    pages["/hop"] = lambda handler: handler.answer(302, b"", {"Location": "/hop2"})
    pages["/hop2"] = lambda handler: handler.answer(302, b"", {"Location": other})
    pages["/worker.js"] = f"fetch('{other}/w'); new WebSocket('ws{other[4:]}')".encode()
    pages["/first"] = lambda handler: handler.answer(200, b"1", {"Set-Cookie": "xsrf=abc"})
    pages["/echo"] = lambda handler: handler.answer(200, as_json(dict(handler.headers)))
    script = """
      const attempts = [
        () => fetch(OTHER), () => fetch("/hop"), () => fetch("/private"), () => fetch("file:///"),
        () => new WebSocket(OTHER.replace("http", "ws")), () => new EventSource(OTHER),
        () => new Worker("/worker.js"), () => navigator.serviceWorker.register("/worker.js"),
        () => navigator.sendBeacon(OTHER), () => open(OTHER), () => alert("Hello"),
        () => document.querySelector("[target]").click(),
        () => document.querySelector("[download]").click(),
        () => {
          const iceServers = [{urls: "stun:127.0.0.1:UDP"}];
          const rtc = new frames[0].RTCPeerConnection({iceServers});
          rtc.createDataChannel("");
          return rtc.setLocalDescription();
        },
      ];
      document.body.insertAdjacentHTML("beforeend", `<iframe></iframe>
        <iframe src="${OTHER}"></iframe>
        <link rel="prefetch" href="${OTHER}"><link rel="preconnect" href="${OTHER}">
        <a target="_blank" href="${OTHER}"></a><a download href="${OTHER}"></a>`);
      Promise.allSettled(attempts.map(async (each) => each()))
        .then(() => get("/first"))
        .then(() => get("/echo", {headers: {"X-Xsrf": document.cookie, "User-Agent": "Other"}}))
        .then((sent) => root.innerHTML = `<h1>Sent</h1><table><tr><th>Name<th>Value` +
          Object.entries(sent).map(([k, v]) => `<tr><td>${k}<td>${[...v].join("_")}`).join(""));
    """.replace("OTHER", f"'{other}'").replace("UDP", str(udp.getsockname()[1]))
    shops.add(http=HttpSettings(token="token-1234567", cookies=(("key", "cookie-1234567"),)))
    with udp:
        run = shops.gather(shell(script))
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    assert (seen, shops.server.asked("/private")) == ([], 0)
    sent = {k.lower(): v for k, v in dict(shops.server.requests)["/echo"].items()}
    assert (sent["authorization"], sent["x-xsrf"]) == ("Bearer token-1234567", "xsrf=abc")
    assert sent["cookie"] == "key=cookie-1234567; xsrf=abc"
    assert all(h["User-Agent"].startswith("Gatherer/") for _, h in shops.server.requests)
    assert "B_e_a_r_e_r" in stored(shops) and "1_2_3_4_5_6_7" not in stored(shops)
    assert "not whole" in run.report.incomplete[0]


@pytest.mark.long
@needs_chromium
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("while (true);", "ran for longer than the limit"),
        long("for (a = []; ; ) a.push(new Uint8Array(5e7).fill(1))", "more memory"),
        long("document.cookie = 'pass=1'; location.reload()", "check for robots"),
        long("root.innerHTML = '<i>a</i>'.repeat(2000)", "elements"),
        long("", "stays empty"),
    ],
)
def test_page_that_never_settles_fails(shops, rendering, monkeypatch, script, cause):

    monkeypatch.setattr(tab, "MAX_ELEMENTS", 1000)
    monkeypatch.setattr(renderer, "MAX_SCRIPT_SECONDS", 1 if "while" in script else 30)
    monkeypatch.setattr(chromium, "MAX_MEMORY_BYTES", 500 << 20)
    assert cause in shops.gather(shell(script)).cause
    assert "cookie" not in {name.lower() for _, sent in shops.server.requests for name in sent}


def test_sitemap_of_readable_pages_needs_no_browser(shops, monkeypatch):
    monkeypatch.setattr(chromium, "find_chromium", lambda: "/no/such/chromium")
    urls = "".join(f"<url><loc>{shops.server.url(f'/p/{n}')}</loc></url>" for n in (1, 2))
    shops.server.pages["/sitemap.xml"] = f"<urlset>{urls}</urlset>".encode()
    for p in lamps(1, 2):
        page = f"<html><h1>{p['name']}</h1><p>€{p['price']}</p><button>Add to cart</button>"
        shops.server.pages[f"/p/{p['id']}"] = page.encode()
    for _ in range(2):
        run = shops.gather(shell(""))
        assert (prices(shops), run.report.warnings) == (priced(1, 2), [])


@pytest.mark.parametrize(
    ("page", "mode", "cause"),
    [
        (shell(""), Mode.AUTO, "Chromium did not start"),
        (shell(""), Mode.NEVER, "Rendering is turned off"),
        (shell("window._cf_chl_opt = {}"), Mode.ALWAYS, "check for robots"),
    ],
)
def test_shell_that_is_not_rendered_says_why(shops, monkeypatch, page, mode, cause):
    monkeypatch.setattr(chromium, "find_chromium", lambda: "/no/such/chromium")
    shops.add(render=mode)
    assert cause in shops.gather(page).cause


@needs_chromium
@pytest.mark.long
def test_preview_is_of_the_rendered_page(shops, rendering):
    serve_items(shops.server)
    shops.server.pages["/shop"] = shell(PAGE_OF + LISTS["button"])
    preview = preview_source(shops.database, shops.server.url("/shop"), SiteSettings(), 60)
    assert (preview.fault, preview.products) == (None, 9)


@needs_chromium
@pytest.mark.long
def test_agent_follows_rendered_links_and_extractor_reads_rendered_pages(shops, rendering):
    card = "<h1>{}</h1><p>Yours for <em>€{}</em></p>"
    for p in lamps(1, 2):
        script = f"root.innerHTML = '{card.format(p['name'], p['price'])}'"
        shops.server.pages[f"/p/{p['id']}"] = shell(script)
    example = f"<div id=root>{card.format('Rug', '7.25')}</div>"
    extractor = taught(example, {"title": "Rug", "price": "€7.25"})
    with shops.database.writing() as connection:
        add_extractor(connection, "card", extractor, None, shops.database.now())
    agent = agent_from_json(agent_json({"do": "links", "select": "ul a", "href": "/p/*"}))
    shops.add(extractor="card", agent=agent)
    links = "<ul><li><a href=/p/1>One</a><li><a href=/p/2>Two</a></ul>"
    shops.gather(shell(f"root.innerHTML = '{links}'"))
    assert prices(shops) == priced(1, 2)


@needs_chromium
@pytest.mark.long
def test_requests_that_a_page_makes_at_once_keep_to_the_rate(shops, rendering):
    times = []
    for n in range(4):
        shops.server.pages[f"/{n}"] = lambda h: (
            times.append(time.monotonic()),
            h.answer(200, b"1"),
        )
    shops.add(http=HttpSettings(delay_seconds=0.5))
    script = "Promise.all([0, 1, 2, 3].map((n) => get(`/${n}`))).then(() => root.append('Done'))"
    shops.gather(shell(script))
    assert len(times) == 4 and times[-1] - times[0] > 1


def test_doubtful_page_without_a_browser_is_noted_and_stays_whole(shops):
    page = (
        b"<!doctype html><h1>Lamps and shades</h1><lamp-list></lamp-list><script src=/a></script>"
    )
    report = shops.gather(page).report
    assert (report.incomplete, sum(".[browser]" in note for note in report.notes)) == ([], 1)


@pytest.mark.long
def test_map_of_a_saved_shell_asks_for_nothing(server, tmp_path, environment):
    file = tmp_path / "shell.html"
    file.write_text(f"<!doctype html><div id=root></div><script src={server.url('/a')}></script>")
    command = [sys.executable, "-m", "gatherer", "map", file]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert ("needs JavaScript" in result.stderr, server.requests) == (True, [])
