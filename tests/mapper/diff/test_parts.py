"""The parts of a difference, how they read, and the rules that ignore one of them alone."""

import pytest

from dtd.reading.documents import Document
from mapper.diff.comparison import compare
from mapper.diff.ignore_rules import parse_rules
from mapper.diff.part_rules import rule_for
from mapper.diff.parts import changed_parts
from mapper.diff.snippets import snippet_of, summarise

CLOCKS = "09:41:07", "10:02:55", "23:00:00"
COUNTS = "998", "999", "1,004"
TIPS = "Buy warm boots", "Fly to Lisbon today", "Try our coffee"
SLOGANS = "Buy warm boots", "Fly to Lisbon today", "Museum: 2 for 1 this week"
ADVERTS = [
    f'<a href="https://ads.example/{n}"><img src="/{n}.png"><b>{tip}</b> from {n + 5} EUR</a>'
    for n, tip in enumerate(TIPS)
]


def page(body):
    return Document.from_bytes(
        "p.html", f"<!DOCTYPE html><html><body>{body}</body></html>".encode()
    )


def data(text):
    return Document.from_bytes("data", text.encode())


def records(template):
    rows = (template.replace("ID", name) for name in ("Kettle", "Pan"))
    return f'<?xml version="1.0"?><list>{"".join(rows)}</list>'


def read(old, new):
    snippets = map(snippet_of, changed_parts(old, new))
    return [
        " / ".join(filter(None, (s.subject, s.name, f"{s.before}[{s.old}>{s.new}]{s.after}")))
        for s in snippets
    ]


@pytest.mark.parametrize(
    ("make", "template", "noise"),
    [
        (page, '<p id="clock">{noise}</p><p>{price} EUR</p>', CLOCKS),
        (page, "<p>Updated {noise}, price {price} EUR</p>", CLOCKS),
        (page, "<p>{noise} {price}</p>", CLOCKS),
        (page, "<p>Open</p><p><b>{noise}</b> <b>{price}</b></p>", CLOCKS),
        (page, "<p>{price} | {noise}</p>", COUNTS),
        (page, "<p><span>{noise}</span> <span>{price}</span></p>", COUNTS),
        (page, '<p><b class="v">{noise}</b> visitors</p><p><b class="v">{price}</b></p>', COUNTS),
        (page, '<div class="bar">Seen {noise} times <b>{price}</b></div>', COUNTS),
        (page, "<table><tr><td>Kettle<td>{price}<td>{noise}</table>", CLOCKS),
        (page, "<p>Tip: {noise}. Price: {price}</p>", TIPS),
        (page, "<main><div>{noise}</div><p>{price}</p></main>", SLOGANS),
        (page, "<p>{noise}</p><p>{price}</p>", SLOGANS[::-1]),
        (page, "<div><h1>Ferry</h1></div><div><p>{noise}</p><p>{price}</p></div>", SLOGANS),
        (page, '<p id="tip">{noise}</p><p>{price}</p>', TIPS),
        (page, '<div class="ad-slot">Advertisement {noise}</div><p>{price}</p>', ADVERTS),
        (page, "<div>{noise}<p>{price}</p></div>", ADVERTS),
        (page, '<div class="promo">Kettle <i>{price}</i> until <i>{noise}</i></div>', CLOCKS),
        (page, '<input name="csrf" value="{noise}"><input name="p" value="{price}">', COUNTS),
        (page, '<script>var s = {{"at": "{noise}", "price": {price}}}</script>', CLOCKS),
        (page, "<!-- made at {noise} --><p>{price}</p>", CLOCKS),
        (
            page,
            "<p>{noise} <b>{price}</b></p>",
            ("Mon, 3 Mar 2031 9:41", "Mon, 3 Mar 2031 9:50", "Tue, 1 Apr 2031 10:00"),
        ),
        (page, "<p>閲覧数{noise}回、価格{price}円</p>", COUNTS),
        (data, "Rates at {noise}\nKettle {price}\n", CLOCKS),
        (data, "name,Last update,price\nKettle,{noise},{price}\nPan,{noise},5.00\n", CLOCKS),
        (data, '{{"builtAt": "{noise}", "price": {price}}}', CLOCKS),
        (
            data,
            records("<i><name>ID</name><seenAt>{noise}</seenAt><price>{price}</price></i>"),
            CLOCKS,
        ),
        (data, records('<i id="ID" at="{noise}" price="{price}"/>'), CLOCKS),
        (
            data,
            records(
                '<i><n>ID</n><param name="at">{noise}</param><param name="p">{price}</param></i>'
            ),
            CLOCKS,
        ),
        (data, records("<i><n>ID</n><a>x</a><note>{price} as of {noise}</note></i>"), CLOCKS),
        (
            data,
            "<s><e><k>at</k><v>{noise}</v></e><e><k>cost</k><v>{price}</v></e></s>",
            CLOCKS,
        ),
    ],
)
def test_rule_hides_the_part_for_good_but_not_the_price_beside_it(make, template, noise):
    def version(day, price):
        return make(template.format(noise=noise[day], price=price))

    parts = list(changed_parts(version(0, "34.90"), version(1, "29.90")))
    [rule] = {rule_for(part) for part in parts if "29.90" not in part.new.text}
    rules = parse_rules([rule])
    assert not compare(version(1, "29.90"), version(2, "29.90"), rules).changed, rule
    assert compare(version(1, "29.90"), version(2, "24.90"), rules).changed, rule
    left = changed_parts(version(0, "34.90"), version(2, "24.90"), rules)
    assert {(part.old.text, part.new.text) for part in left} == {("34.90", "24.90")}


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("<p>Now 1 299,00 Kč</p>", "<p>Now 1 199,00 Kč</p>", ["Now [1 299,00>1 199,00] Kč"]),
        (
            "<p>We moved. The shop opens on Monday. Welcome!</p>",
            "<p>We moved. The shop opens on Friday. Welcome!</p>",
            ["The shop opens on [Monday>Friday]."],
        ),
        (
            "<h1>Kettle</h1><p>$34.90</p>",
            "<h1>Kettle</h1><p>$29.90</p>",
            ["Kettle / $[34.90>29.90]"],
        ),
        (
            "<table><tr><td>Pan<td>5<td>7</table>",
            "<table><tr><td>Pan<td>7<td>5</table>",
            ["Pan | [5>7] | 5", "Pan | 7 | [7>5]"],
        ),
        (
            "<ul><li><b>Pan</b> 54.00<li><b>Mug</b> 9.50</ul>",
            "<ul><li><b>Lamp</b> 64.00<li><b>Pan</b> 49.00</ul>",
            ["[>Lamp 64.00]", "Pan [54.00>49.00]", "[Mug 9.50>]"],
        ),
        ("<p>Rain</p><p>Storm</p>", "<p>Sunshine</p><p>Rain</p>", ["[>Sunshine]", "[Storm>]"]),
        ("<p>a</p><p>b</p>", "<p>b</p><p>a</p>", []),
        ('<a href="/a">More</a>', '<a href="/b">More</a>', ["link / [/a>/b]"]),
    ],
)
def test_parts_read_as_sentences_with_whole_figures(old, new, told):
    assert read(page(old), page(new)) == told


@pytest.mark.parametrize("first", [0, 1])
def test_parts_of_one_text_are_ignored_in_any_order(first):
    def version(day, price="34.90"):
        return page(f"<p>{CLOCKS[day]} | {COUNTS[day]} | {price}</p>")

    rules = []
    for number in (first, 0):
        rules.append(
            rule_for(list(changed_parts(version(0), version(1), parse_rules(rules)))[number])
        )
    assert not compare(version(1), version(2), parse_rules(rules)).changed
    [left] = changed_parts(version(1), version(2, "29.90"), parse_rules(rules))
    assert left.new.text == "29.90"


def test_records_are_compared_with_themselves_in_any_order():
    old = data("name,Unit price\nKettle,34.90\nPan,54.00\nMug,9.50\n")
    new = data("name,Unit price\nPan,49.00\nLamp,64.00\nKettle,34.90\n")
    told = read(old, new)
    assert told[0] == "Pan / Unit price / [54.00>49.00]"
    assert [line.partition(" / ")[2] for line in told[1:]] == ["[>Lamp · 64.00]", "[Mug · 9.50>]"]
    assert [rule_for(part) for part in changed_parts(old, new)][1:] == [None, None]


def test_summary_leads_with_text_that_is_no_clock():
    template = '<p data-n="{0}">At {0}</p><p>Price {1}</p>'
    old, new = page(template.format("09:41", 5)), page(template.format("09:50", 6))
    found = summarise(changed_parts(old, new))
    assert ([each.new for each in found.snippets], found.more) == (["6", "09:50"], 0)


def test_rule_for_a_slogan_lapses_when_the_price_moves_into_its_place():
    old, new = (page(f"<p>{each}</p><p>Now only 34.90</p>") for each in SLOGANS[1:])
    rules = parse_rules(map(rule_for, changed_parts(old, new)))
    assert not compare(old, new, rules).changed
    assert compare(page("<p>Now only 34.90</p>"), page("<p>Now only 29.90</p>"), rules).changed
