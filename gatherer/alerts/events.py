"""What an alert can be about, and how each event is worded for an admin."""

from enum import StrEnum


class AlertEvent(StrEnum):
    """What an alert is about."""

    FAILED = "failed"
    HELD = "held"
    DRIFT = "drift"
    RECOVERED = "recovered"
    CHANGED = "changed"
    PRICE_DROP = "price_drop"
    BACK_IN_STOCK = "back_in_stock"
    WATCH = "watch"


EVENT_LABELS = {
    AlertEvent.WATCH: "A watched price changes or reaches its target",
    AlertEvent.PRICE_DROP: "Prices drop",
    AlertEvent.BACK_IN_STOCK: "Products are back in stock",
    AlertEvent.CHANGED: "A page or feed changes",
    AlertEvent.FAILED: "A site fails",
    AlertEvent.HELD: "A run is held for a decision",
    AlertEvent.RECOVERED: "A site works again",
    AlertEvent.DRIFT: "A site's fields or formats change",
}
"""Each completes "Send a message when"."""
