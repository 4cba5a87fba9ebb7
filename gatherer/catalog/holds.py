"""When a run would do so much damage that an admin should look first."""

from gatherer.catalog.loading import Loader


def reason_to_hold(loader: Loader) -> str | None:
    """Why a load should not be published by itself, measured against the whole site."""
    tally = loader.tally
    before, priced = len(loader.inventory.open), len(loader.inventory.priced)
    if tally.removed * 2 > before:
        why = f" ({tally.set_aside:,} were set aside)" if tally.set_aside else ""
        return f"it would remove {tally.removed:,} of the site's {before:,} products{why}"
    if loader.lost_prices * 2 > priced:
        return f"{loader.lost_prices:,} of the site's {priced:,} prices would be lost"
    return None
