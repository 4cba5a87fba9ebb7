"""The alerts of watches, as text and as data."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection

from gatherer.alerts.channels import queue_alert
from gatherer.alerts.events import AlertEvent
from gatherer.alerts.plain_text import quoted_line
from gatherer.alerts.watches.model import SeenPrice, money_text
from gatherer.alerts.watches.prices import PricedWatch
from gatherer.config.validators import is_web_address
from gatherer.store import preferences
from gatherer.store.database import in_batches
from mapper.products.product import amount_text

UI_ADDRESS = "ui_address"
"""Preference: where an admin last reached the pages, for links to them."""

_IN_ONE_MESSAGE = 10


class PriceNews(NamedTuple):
    """A watch to alert to, and the price that it had before, if that can be compared."""

    priced: PricedWatch
    old: SeenPrice | None


def queue_news(connection: Connection, news: Sequence[PriceNews], now: datetime) -> None:
    ui_address = preferences.read(connection, UI_ADDRESS)
    for batch in in_batches(news, _IN_ONE_MESSAGE):
        items = [_item(each, ui_address) for each in batch]
        # Two watched groups that have merged say the same.
        text = "\n\n".join(dict.fromkeys(map(_text, batch, items)))
        queue_alert(connection, AlertEvent.WATCH, now, text, count=len(items), items=items)


def _item(news: PriceNews, ui_address: str | None) -> dict[str, Any]:
    watch, offer, old = news.priced.watch, news.priced.best, news.old
    assert offer
    product = offer.product
    return {
        "watch": watch.id,
        "key": str(offer.key),
        "id": product.id,
        "title": product.title,
        "site": offer.site,
        "seller": product.seller,
        "url": product.url,
        "page": ui_address and f"{ui_address}products/{offer.key}",
        "price": amount_text(product.price),
        "currency": product.currency,
        "includes_tax": product.includes_tax,
        "was": old and amount_text(old.amount),
        "was_currency": old and old.currency,
        "was_site": old and old.site,
        "target": amount_text(watch.target),
        "target_currency": news.priced.currency if watch.target else None,
    }


def _text(news: PriceNews, item: dict[str, Any]) -> str:
    (priced, old), new = news, news.priced.price
    assert new and priced.amount
    price = str(new)
    if new.currency != priced.currency:
        price += f" (about {money_text(priced.amount, priced.currency)})"
    text = f"{quoted_line(item['title'])} is now {price} at {quoted_line(new.shop)}"
    if old:
        text += f", and was {old}" + f" at {quoted_line(old.shop)}" * (old.shop != new.shop)
    if target := priced.watch.target:
        text += f". That meets your target of {money_text(target, priced.currency)}"
    links = (item["url"], item["page"])
    usable = (link.replace(" ", "%20") for link in links if link and is_web_address(link))
    return "\n".join((f"{text}.", *usable))
