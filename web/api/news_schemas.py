"""The shapes of what runs change in products and rows."""

from apiflask import Schema
from marshmallow import fields, validate

from gatherer.store.run_changes import ChangeKind
from web.api import field


class FieldChangeSchema(Schema):
    """One value, before and after. Null is no value."""

    name = field.string()
    old = field.nullable()
    new = field.nullable()
    unit = field.nullable("The currency or unit, if both values have the same.")


class ItemChangeSchema(Schema):
    """One product or row that a run changes."""

    title = field.string()
    key = field.nullable("The product's or row's key.")
    id = field.nullable("The shop's own id.")
    details = field.nullable("For one that is added or removed: its price, or its first values.")
    changes = field.described(
        fields.List, "For one that changes.", field.nested(FieldChangeSchema), attribute="fields"
    )


class ChangeGroupSchema(Schema):
    """The products, or the rows of one table, that a run changes in one way."""

    kind = field.choice(list(ChangeKind))
    count = field.integer()
    table = field.nullable("The name of the table or of a view's source. Null for products.")
    sql_name = field.nullable("The table's SQL name.")
    samples = field.list_of(ItemChangeSchema)


class NewsParameters(Schema):
    """`GET /admin/news`"""

    before = field.integer("Only runs with a lower id.", validate=validate.Range(1))
    limit = field.limit(50, 200, description="How many.")
    site = field.string("Only this site.")
    tag = field.string("Only the sites with this tag.")


class NewsSchema(Schema):
    """A published run that found a change."""

    site = field.string(attribute="site.name")
    run = field.integer(attribute="run.id")
    finished_at = field.time(attribute="run.finished_at")
    groups = field.list_of(ChangeGroupSchema, "What it did to products, or else to rows.")
    changed_documents = field.integer()
    new_documents = field.integer()
    gone_documents = field.integer()


class ChangedItemsParameters(Schema):
    """`GET /admin/runs/ID/changes`"""

    kind = field.choice(list(ChangeKind), "One of those in the run's report.", required=True)
    table = field.string("A table's SQL name, for its rows in place of products.")
    limit = field.limit(100, 500, description="How many.")
    offset = field.integer(load_default=0, validate=validate.Range(0, 2**31))
