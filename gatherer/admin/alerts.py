"""Which sites alert to price drops, returns to stock and changed documents."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import select

from gatherer.config.site_settings import ChangeAlert, dump_settings, load_settings
from gatherer.store.database import Database
from gatherer.store.sites import Site
from gatherer.store.tables.core import sites


def split_sites(listed: list[Site], event: ChangeAlert) -> tuple[list[Site], list[Site]]:
    """The sites for which an event is on, and those for which it is off."""
    on = [site for site in listed if event in site.settings.alert_on]
    return on, [site for site in listed if event not in site.settings.alert_on]


def switch_sites(database: Database, event: ChangeAlert, is_on: Mapping[int, bool]) -> None:
    """Turn an event on or off for some sites, by their ids. Their other settings stay."""
    with database.writing() as connection:
        for site_id, options in connection.execute(select(sites.c.id, sites.c.options)).all():
            settings = load_settings(options)
            if site_id in is_on and is_on[site_id] != (event in settings.alert_on):
                chosen = set(settings.alert_on) ^ {event}
                events = tuple(each for each in ChangeAlert if each in chosen)
                text = dump_settings(replace(settings, alert_on=events))
                connection.execute(sites.update().filter_by(id=site_id).values(options=text))
