"""The exchange rates, shared categories and synonyms of the demo's comparison site."""

from datetime import timedelta
from decimal import Decimal

from gatherer.admin.names import change_aliases
from gatherer.catalog.names.aliases import make_alias
from gatherer.catalog.rates.storage import save_rates
from gatherer.catalog.synonyms.rules import parse_rule
from gatherer.catalog.synonyms.storage import add_rules
from gatherer.demo.files import sample_toml
from gatherer.store.database import Database


def set_up_comparison(database: Database, history: timedelta) -> None:
    """Call it before gathering. The rates reach back over the shops' `history`."""
    settings, now = sample_toml("comparison/settings.toml"), database.now()
    rates = {code: Decimal(rate) for code, rate in settings["rates"].items()}
    with database.writing() as connection:
        for then in (now - history, now):
            save_rates(connection, {then.date(): rates}, then)
    categories = settings["categories"].items()
    change_aliases(database, [make_alias("category", own, shared) for own, shared in categories])
    add_rules(database, map(parse_rule, settings["synonyms"]))
