"""Two shops and a stock list, which views unite and join."""

import json

from gatherer.admin import views
from gatherer.admin.sites import upload_file
from gatherer.admin.view_drafts import EMPTY_PLAN, Draft
from gatherer.admin.view_sources import available_sources
from gatherer.views import exports
from gatherer.views.samples import Sampler
from gatherer.views.store import view_named
from tests.shops import feed, item

NORTH = item("KET-100", "Kettle", "34.90 EUR"), item("MUG-200", "Mug", "6.50 EUR")
SOUTH = item("PAN-300", "Pan", "19.00 EUR"), item("POT-400", "Pot", "42.00 EUR")
SHELVES = "Code,Shelf,Bay\nket-100,A1,east\nMUG-200,B2,east\nPAN-300,C3,west\nXYZ-900,D4,west\n"


def upload(shops, folder, name, text):
    (file := folder / f"{name}.csv").write_text(text)
    upload_file(shops.database, name, file)
    return shops.settle(name)


def add_shops_and_shelves(shops, folder):
    shops.gather(feed(*NORTH), "north")
    shops.gather(feed(*SOUTH), "south")
    upload(shops, folder, "shelves", SHELVES)


def offered(database, name):
    return next(each for each in available_sources(database) if each.source.name == name)


def new_draft(database, *, rows, columns=()):
    draft = Draft(Sampler(database), EMPTY_PLAN)
    for name in rows:
        draft.add_rows(offered(database, name))
    for name in columns:
        draft.add_columns(offered(database, name))
    return draft


def refresh(shops, name="v"):
    view = view_named(shops.database, name)
    views.refresh(shops.database, view)
    return shops.settle(view.site.name)


def rows_of(database, *columns, name="v"):
    lines = "".join(exports.export(database, view_named(database, name), "jsonl", None))
    return [tuple(row[c] for c in columns) for row in map(json.loads, lines.splitlines())]
