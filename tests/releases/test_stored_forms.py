"""Names and hashes that are stored, so that a change to one needs a migration.

`test_upgrade.py` covers those that the release's files hold. These are the others.
"""

from dataclasses import dataclass, fields
from decimal import Decimal
from types import SimpleNamespace

import pytest

from gatherer.catalog.loading.identities import twin_identity
from gatherer.config.agent_file import load_agent, stable_repr
from gatherer.fetch.headers import ResponseHints
from gatherer.geo.urls import link_key
from gatherer.store.blob_storage.repacking import ArchiveMember, Packing
from gatherer.store.cursors import query_purpose
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.run_reports import RunReport
from gatherer.tables.model import Field, TableShape
from gatherer.views.records import Answer
from mapper.extractors.model import Extractor, ExtractorField, FieldRule
from mapper.products.product import Product
from mapper.questions import PossibleAnswer, Question
from mapper.tables.columns.conventions import Precedent
from mapper.values.text import hash64
from tests.releases.make import INPUTS

JSON_KEYS = {
    RunReport: "incomplete partial spared barren questions changes_only damages answers "
    "rewriter_version sizes turned_over",
    Question: "key text samples choices",
    PossibleAnswer: "value label readings",
    TableShape: "filled",
    Field: "convention awaited precedent key_convention",
    Answer: "heading cause soft_404 checked_at sizes",
    FetchedDocument: "address blob_id size charset etag last_modified downloaded_at "
    "confirmed_at role",
    Packing: "members size digest",
    Extractor: "select extent required least fields",
    ExtractorField: "name rules many records",
    FieldRule: "select above column attribute part without label after before split piece "
    "number nth absolute base weight",
}

JSON_LISTS = {
    ArchiveMember: "header start size method",
    Precedent: "convention style level answers",
    ResponseHints: "base next nofollow total pages",
}


@pytest.mark.parametrize("kind", JSON_KEYS)
def test_fields_that_are_stored_by_name_keep_it(kind):
    assert set(JSON_KEYS[kind].split()) <= {field.name for field in fields(kind)}


@pytest.mark.parametrize("kind", JSON_LISTS)
def test_fields_that_are_stored_by_position_keep_it(kind):
    stored = tuple(JSON_LISTS[kind].split())
    assert kind._fields[: len(stored)] == stored


def test_permanent_keys_are_those_of_the_release():
    product = Product(title="Cook’s towel", options=(("color", "Red"),))
    twin = twin_identity(SimpleNamespace(identity="id:K6", product=product), 1)
    assert twin == "id:K6 ('Cook’s towel', None, None, (('color', 'Red'),)) 1"
    assert hash64("id:K6") == 3786204349220918918
    assert link_key("https://www.café.example/a/index.html") == "c07fe2926f9d9d9d"


def test_agent_is_hashed_as_the_release_hashed_it():
    assert stable_repr(load_agent(INPUTS["everything.json"])) == (
        "Agent(steps=(FollowLink(text='Search', select='nav a', href='/search', position=2), "
        "FillForm(fields=(('q', Parameter(name='q')), ('in', ('a', 'b'))), select='form', "
        "action='/find', button='Go', password='pw', no_match='Nothing'), "
        "FollowNext(text='Next', select='a.next', limit=7), "
        "FollowAll(text='More', select='ol a', href='/p/*')), samples=(('q', 'mug'),))"
    )


def test_cursor_depends_on_values_and_not_on_names():
    @dataclass
    class Search:
        text: str
        limit: Decimal

    assert (
        query_purpose("products", Search("mug", Decimal("9.50"))) == '["products", "mug", "9.50"]'
    )
