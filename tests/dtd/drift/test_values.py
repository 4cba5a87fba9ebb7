"""One field's values, from one batch to the next."""

import pytest

from dtd import StructureTree, find_drift

PRICES = [f"{n}.95" for n in range(10, 110)]
DATES = [f"2025-03-{n % 28 + 1:02}" for n in range(100)]
TITLES = [f"Kettle no. {n} in steel" for n in range(100)]
MAILS = [f"{'sales' if n % 2 else 'x.y'}{n}@shop.example" for n in range(100)]
STATES = ["paid"] * 12 + ["open"] * 7 + ["void"]


def tree(name, values):
    learned = StructureTree()
    records = "".join(f"<item><{name}>{value}</{name}></item>" for value in values)
    learned.learn(f"<feed>{records}</feed>".encode(), profile=True)
    return learned


def in_a_fifth(values, other):
    return [value if n % 5 else other for n, value in enumerate(values)]


CASES = {
    "decimal comma": ("price", PRICES[:20], in_a_fifth(PRICES, "12,95"), "format"),
    "text for a price": ("price", PRICES[:20], in_a_fifth(PRICES, "ask us"), "format"),
    "date spelling": ("added", DATES[:20], in_a_fifth(DATES, "02.03.2025"), "format"),
    "letters among sizes": ("size", range(30, 50), in_a_fifth(range(30, 50), "XL"), None),
    "null": ("title", TITLES, in_a_fifth(TITLES, "null"), "empty"),
    "no mail address": ("contact", MAILS, TITLES, "format"),
    "other mail addresses": ("contact", MAILS, [f"a-{n}@b.c.example" for n in range(50)], None),
    "a short list is replaced": ("status", STATES, [each.upper() for each in STATES], "codes"),
    "a short list grows": ("status", STATES, [*STATES, "sent"], None),
    "next quarter": ("quarter", ["Q4"] * 200, ["Q1"] * 50, None),
    "next month": ("month", ["November", "December"] * 100, ["January"] * 50, None),
    "next weekday": ("dayOfWeek", ["Mon", "Tue"] * 100, ["Wed"] * 50, None),
}


@pytest.mark.parametrize("case", CASES)
def test_kind_of_change(case):
    name, before, after, kind = CASES[case]
    found = find_drift(tree(name, before), tree(name, after))
    assert [finding.kind for finding in found] == ([kind] if kind else [])


def test_a_format_is_told_by_a_value_and_not_by_its_pattern():
    (finding,) = find_drift(tree("price", PRICES), tree("price", in_a_fifth(PRICES, "1295,00")))
    assert str(finding) == (
        '/feed/item/price: another format: was like "10.95", now otherwise in 20 of 100, '
        'e.g. "1295,00"'
    )
