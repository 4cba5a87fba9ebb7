"""Builds a category page from a tile's template, with the clutter that shops put around a list."""

import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

NAMES = (
    "Oak Side Table, Linen Cushion Cover, Brass Desk Lamp, Wool Throw, Clay Vase 30 cm, Teak Tray"
)
PRICES = ("149.00", "24.90", "79.50", "1259.00", "32.00", "18.75")
FORMER = (None, "34.90", None, "1499.00", None, None)
SOLD_OUT = 2
BEFORE = """<header><a href="/"><img src="/logo.png" alt="Fernhill"></a>
<p>Free shipping over {fee}</p><a href="/cart">Cart {fee}</a>
<nav><ul><li><a href="/gifts/small">Gifts under {fee}</a></li>
<li><a href="/gifts/large">Gifts under {limit}</a></li></ul></nav></header>
<div class="facets"><ul><li><a href="?max=1">{fee} - {limit}</a> (4)</li>
<li><a href="?min=1">{limit} +</a> (2)</li></ul></div>"""
AFTER = """<section><h2>You may also like</h2><div class="row">
<div class="card"><a href="/p/mat"><img src="/i/mat.jpg" alt=""><h3>Door Mat</h3></a>
<span class="price">{fee}</span></div>
<div class="card"><a href="/p/rug"><img src="/i/rug.jpg" alt=""><h3>Jute Rug</h3></a>
<span class="price">{limit}</span></div>
</div></section><footer><a href="/delivery">Delivery</a> {fee}</footer>"""


class Entry(NamedTuple):
    title: str
    price: Decimal | None
    former: Decimal | None
    url: str | None
    image: str | None
    is_sold_out: bool


def cases(name):
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def entries(layout, count=6):
    """What the first tiles of a layout show."""
    names, tile = layout.get("names", NAMES).split(", "), layout["tile"]
    scale = layout.get("scale", 1)
    return [
        Entry(
            names[i % 6] + f" {i}" * (i > 5),
            Decimal(PRICES[i % 6]) * scale,
            Decimal(FORMER[i % 6]) * scale if FORMER[i % 6] and "{old}" in tile else None,
            f"https://shop.example/a{i}.html" if "{url}" in tile else None,
            f"https://shop.example/i/{i}.jpg" if "{img}" in tile else None,
            i == SOLD_OUT and "<if-out>" in tile,
        )
        for i in range(count)
    ]


def money(layout, value):
    """An amount in the layout's style, which shows how it writes 1234.56."""
    style = re.fullmatch(r"(.*?)1(\D*)234(?:(.*?)56)?(.*)", layout.get("money", "$1,234.56"))
    before, group, mark, after = style.groups()
    whole, cents = f"{value:,.2f}".split(".")
    return before + whole.replace(",", group) + (mark + cents if mark else "") + after


def tiles(layout, count=6):
    for index, entry in enumerate(entries(layout, count)):
        price, old = entry.price, entry.former or entry.price
        holds = {"sale": entry.former, "full": not entry.former, "odd": index % 2}
        holds |= {"out": entry.is_sold_out, "in": not entry.is_sold_out}
        html = layout["tile"]
        for name, is_kept in holds.items():
            html = re.sub(f"(?s)<if-{name}>(.*?)</if-{name}>", r"\1" if is_kept else "", html)
        amounts = {"price": price, "old": old, "saved": old - price, "net": price * 5 / 6}
        amounts |= {"less": price * 9 / 10, "tenth": price / 10, "double": price * 2}
        whole, cents = f"{price:,.2f}".split(".")
        yield html.format(
            **{name: money(layout, value) for name, value in amounts.items()},
            name=entry.title,
            url=f"/a{index}.html",
            img=f"/i/{index}.jpg",
            id=7100 + index,
            whole=whole,
            cents=cents,
        )


def category_page(layout, count=6):
    made = list(tiles(layout, count))
    if "between" in layout:
        made.insert(3, layout["between"])
    scale = layout.get("scale", 1)
    amounts = {"fee": money(layout, 50 * scale), "limit": money(layout, 100 * scale)}
    heading = layout.get("heading", "Living room")
    listed = layout.get("list", "<div>{}</div>").format("\n".join(made))
    return (
        f'<html lang="{layout.get("lang", "en")}"><meta charset="utf-8">'
        f"<title>{heading} | Fernhill</title>"
        f"{BEFORE.format(**amounts)}<div><h1>{heading}</h1>{listed}</div>{AFTER.format(**amounts)}"
    )
