"""From one click to a step."""

import pytest

from gatherer.config.agent import Parameter
from gatherer.sources.agents import step_learning
from gatherer.sources.agents.links import find_all, find_link, find_next
from gatherer.sources.agents.step_learning import PageSnapshot, collection_step

AROUND = """<nav><ul><li><a href="/">Home</a><li><a href="/film/top">Top</a></ul></nav>{}
<div id="side"><ul><li><a href="/film/90">Popular</a><li><a href="/film/91">Too</a></ul></div>"""

LAYOUTS = {
    "list": ('<div id="main"><ul>{}</ul></div>', '<li class="{odd}"><a href="{url}">F{n}</a>'),
    "cards": (
        "<main>{}</main>",
        '<div class="card css-1x9{n} {odd}"><a href="{url}"><img src="i"></a><h3><a href="{url}">'
        'F{n}</a></h3><p><a href="/genre/{odd}">Genre</a></div>',
    ),
    "several bare links in each item": (
        "<ol>{}</ol>",
        '<li><a href="{url}">F{n}</a> <a href="/genre/{odd}">{odd}</a> <a href="{url}/buy">Buy</a>',
    ),
    "table": (
        "<table><tr><th>Film<th>Sequel</tr>{}</table>",
        '<tr><td><a href="{url}">F{n}</a><td><a href="/film/7{n}">S{n}</a></tr>',
    ),
    "same text": (
        "<ol>{}</ol>",
        '<li>F{n} <a href="{url}">Details</a> <a href="/film/7{n}">Trailer</a>',
    ),
    "sections": ("<main>{}</main>", '<section><h2>{n}</h2><p><a href="{url}">F{n}</a></section>'),
    "lines": ("<p>{}</p>", '<a href="{url}">F{n}</a><br>'),
}


def shown(body, address="http://a.test/list"):
    return PageSnapshot(address, AROUND.format(body))


def laid_out(layout, numbers):
    outer, item = LAYOUTS[layout]
    items = (item.format(n=n, url=f"/film/{n}", odd=("even", "odd")[n % 2]) for n in numbers)
    return shown(outer.format("".join(items)))


def link_to(page, href):
    return [link for link in page.links if link.href == href][-1]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_siblings_are_found_today_and_on_tomorrows_page(layout):
    today = laid_out(layout, (1, 2, 3, 4))
    step = collection_step(today.page, link_to(today, "/film/2"))
    for numbers in ((1, 2, 3, 4), (5, 3, 12, 6, 8), (9,)):
        found = find_all(laid_out(layout, numbers).page, step)
        assert [link.href for link in found] == [f"/film/{n}" for n in numbers], step


def test_grid_and_groups_are_one_collection():
    rows = (
        "<tr>" + "".join(f'<td><a href="/{genre}/{name}">{name}</a>' for name in names)
        for genre, names in (("drama", "abc"), ("comedy", "def"))
    )
    grid = shown(f"<table>{''.join(rows)}</table>")
    step = collection_step(grid.page, link_to(grid, "/drama/b"))
    assert [link.label for link in find_all(grid.page, step)] == list("abcdef")


def results(*names):
    items = "".join(f'<li><a href="/film/{len(name)}">{name}</a>' for name in names)
    return shown(f'<ol class="hits">{items}</ol>')


def test_result_with_the_samples_text_becomes_the_parameter():
    page = results("Serra Acima II", "Serra Acima (2018)")
    link = link_to(page, "/film/18")
    step = step_learning.link_step(page.page, link, {"Title": "serra acima"}, varies=True)
    assert step.text == Parameter("Title")


def test_other_result_is_taken_by_its_place():
    page = results("Serra Acima II", "Other")
    step = step_learning.link_step(
        page.page, link_to(page, "/film/14"), {"q": "serra"}, varies=True
    )
    assert find_link(results("Vento", "Serra Acima II").page, step, step.text).label == "Vento"
    assert find_link(results().page, step, step.text) is None


def test_next_never_turns_into_previous():
    first = shown('<p class="pager"><a href="?p=2"><img src="on.gif"></a></p>')
    step = step_learning.next_step(first.page, link_to(first, "/list?p=2"), 10)
    last = shown('<p class="pager"><a href="?p=1"><img src="back.gif"></a></p>')
    assert find_next(first.page, step, 2).href == "/list?p=2"
    assert find_next(last.page, step, 3) is None


def test_shown_page_numbers_the_links_that_can_be_followed():
    marked = shown('<a href="javascript:x()">J</a><form data-form=7></form>').marked_page().tree
    assert sorted(link.attrs["href"] for link in marked.css("a")) == ["#", "0", "1", "2", "3"]
    assert [form.attrs["data-form"] for form in marked.css("form")] == ["0"]
