"""The parameters and responses of the routes about documents and their changes."""

from typing import Any

from apiflask import Schema
from marshmallow import fields

from gatherer.changes.documents import KINDS, SORTS, STATES
from mapper.diff import counts
from web.api import field
from web.api.parameters import SHORT_TEXT, Parameters, time_field


def _levels(shape: type[Any], description: str, **more: Any) -> Any:
    level = field.choice((*counts.LEVELS, counts.TOTAL))
    return field.mapping(description, level, field.nested(shape), **more)


class _Scope(Parameters):
    site = field.string("Only this site.", validate=SHORT_TEXT)
    tag = field.string("Only the sites with this tag.", validate=SHORT_TEXT)


class DynamicsParameters(_Scope):
    """`GET /dynamics`"""

    since = time_field("The first day, in UTC. By default the period has 30 days.")
    until = time_field("The last day. By default today.")


class DocumentParameters(_Scope):
    """`GET /documents`"""

    text = field.string("A part of the address.", data_key="q", validate=SHORT_TEXT)
    kind = field.choice(KINDS, "Only this kind.")
    state = field.choice(STATES, "Only this state.")
    changed_since = time_field("Only those that have changed at or after this time.")
    sort = field.choice(
        SORTS,
        "The latest change, the highest rate, or the soonest fetch first.",
        load_default=SORTS[0],
    )
    limit = field.limit(100)
    cursor = field.string("`next` from the page before, with the same other parameters.")


class VersionParameters(Parameters):
    """`GET /documents/ID/versions`"""

    limit = field.limit(100)
    before = field.integer("Only versions with lower numbers: `next` of the page before.")


class DifferenceParameters(Parameters):
    """`GET /admin/documents/ID/difference`"""

    old = field.integer("A version's number. By default the one before `new`.")
    new = field.integer("A version's number. By default the newest.")
    format = field.choice(
        ("json", "text", "html"),
        "The counts, the marked words, or a coloured page.",
        load_default="json",
    )


class TrackedDocumentSchema(Schema):
    """A document, as its last fetch left it."""

    id = field.integer("Permanent.")
    site = field.string()
    address = field.string()
    kind = field.choice(KINDS)
    size = field.integer()
    versions = field.integer("The number of its newest version.")
    first_seen_at = field.time()
    checked_at = field.time("When it was last fetched.")
    changes = field.integer("Its versions after the first, but for those that rules now ignore.")
    changed_at = field.time("When the last of those changes, or else its first version, was seen.")
    gone_at = field.time(allow_none=True)
    rate = field.number("Changes per day. Null after only one fetch.", allow_none=True)
    next_fetch_at = field.time(allow_none=True)
    why = field.string("What its fetches have shown, and how the next is timed.")


class ListedDocument(TrackedDocumentSchema):
    """A document in a list."""


class TrackedDocuments(Schema):
    """A page of documents."""

    items = field.list_of(ListedDocument)
    next = field.nullable("The cursor for the next page, or null on the last.")


_Amount = Schema.from_dict({"words": field.integer(), "bytes": field.integer()}, name="Amount")
_Counts = Schema.from_dict({kind: field.nested(_Amount) for kind in counts.KINDS}, name="Counts")
_Shares = Schema.from_dict(
    {
        "total": field.integer("The words or bytes that were compared."),
        **{kind: field.number("In percent of `total`.") for kind in counts.KINDS},
        "growth": field.number("Appended and updated, less deleted and changed."),
    },
    name="Shares",
)
_Level = Schema.from_dict({u: field.nested(_Shares) for u in ("words", "bytes")}, name="Level")


class DocumentVersion(Schema):
    """One content that a document had."""

    version = field.integer("From 1.")
    seen_at = field.time()
    run = field.integer()
    size = field.integer()
    kept = field.boolean("Whether its raw copy is still there to compare.")
    ignored = field.boolean("Whether ignore rules that were added later cover all of its change.")
    levels = _levels(_Counts, "How it differed from the copy before.", allow_none=True)


class DocumentVersions(Schema):
    """A page of versions."""

    items = field.list_of(DocumentVersion)
    next = field.integer("`before` for the next page, or null.", allow_none=True)


class SnippetSchema(Schema):
    """One edit, between the words around it."""

    before = field.string()
    old = field.string()
    new = field.string()
    after = field.string()
    subject = field.string("The record or heading that it belongs to.")
    name = field.string("The field, attribute or tag, unless it is a page's text.")


class ChangedPartSchema(Schema):
    """One part of a page, or one field in all the records of a feed."""

    snippets = field.list_of(SnippetSchema)
    count = field.integer("How many edits it has. The snippets are the first of them.")
    is_text = field.boolean("False for markup.")
    rule = field.nullable("An ignore rule for this part alone.")


class DifferenceSchema(Schema):
    """How two versions differ."""

    old = field.integer()
    new = field.integer()
    changed = field.boolean()
    excerpt = field.string()
    levels = _levels(_Counts, "Words and bytes, by level and by what became of them.")
    products = field.mapping("For a feed: the ids that are `changed`, `added`, `removed`.")
    parts = field.list_of(ChangedPartSchema, "The first parts that differ, text before markup.")


class VersionCount(Schema):
    """The documents that had so many versions."""

    versions = field.integer()
    documents = field.integer()


class ChangedBy(Schema):
    """The documents that had changed at least once by the end of a day."""

    day = fields.Date()
    documents = field.integer()
    percent = field.number()


class _Frequency(Schema):
    documents = field.integer("All that were there at some time in the period.")
    changes = field.integer("The versions that replaced another.")
    versions = field.list_of(
        VersionCount, "The U curve. A number that no document had is left out."
    )
    changed = field.list_of(ChangedBy, "For each day.")


class TagDynamics(_Frequency):
    """How often the documents of one tag changed."""

    tag = field.string()


class KindDynamics(Schema):
    """The changes of one kind of document."""

    compared = field.integer("The changes that are added up here.")
    sampled = field.boolean("Whether they are an even sample of too many.")
    levels = _levels(_Level, "The five shares and the net growth.")


class DayCounts(Schema):
    """What one day's runs found."""

    day = fields.Date()
    fetched = field.integer()
    failed = field.integer()
    new = field.integer()
    gone = field.integer()
    mean_size = field.integer("In bytes. Null if none was fetched.", allow_none=True)


class NameCount(Schema):
    """The documents of a domain or a host."""

    name = field.string()
    documents = field.integer()


class DynamicsSchema(_Frequency):
    """The figures of a period."""

    since = fields.Date()
    until = fields.Date()
    tags = field.list_of(TagDynamics, "For each tag of these sites.")
    kinds = fields.Dict(field.choice(KINDS), field.nested(KindDynamics))
    days = field.list_of(DayCounts, "For each day.")
    domains = field.list_of(
        NameCount, "The 50 largest, such as `.com` and `.gov.br`, and `all others`."
    )
    hosts = field.list_of(NameCount, "The 50 largest, and `all others`.")
