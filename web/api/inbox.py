"""The inbox, and one action for many sites. The routes need an admin token."""

from typing import Any

from apiflask import Schema
from marshmallow import fields, validate

from gatherer.admin.bulk import BulkAction, apply_to_sites
from gatherer.admin.inbox import ItemKind, inbox_items
from gatherer.admin.site_search import SiteFilter, SiteState
from gatherer.errors import InvalidError
from web.api import admin_schemas, field
from web.api.auth import admin_api
from web.context import database

blueprint = admin_api("admin_inbox", "", "Sites")
_GIVEN = validate.Regexp(r"\s*\S", error="Must not be empty, as that would match every site.")


class InboxItemSchema(Schema):
    """Something that needs an admin."""

    kind = field.choice([kind.value for kind in ItemKind])
    headline = field.string("What is wrong, in plain words.")
    detail = field.string("The message itself; of several sites, the first one's.")
    sites = field.described(
        fields.List,
        "Several if they have the same trouble.",
        field.string(),
        attribute="site_names",
    )
    run = field.integer(
        "The run that it is about.", attribute="run.id", dump_default=None, allow_none=True
    )
    cause = field.nullable("The kind of failure.", attribute="cause.key", dump_default=None)
    questions = field.list_of(admin_schemas.QuestionSchema)
    view = field.nullable("A view's name.", attribute="view.view.name", dump_default=None)
    channel = field.integer(
        "An alert channel's id.", attribute="channel.id", dump_default=None, allow_none=True
    )


class SiteFilterSchema(Schema):
    """What a site must have. `{}` matches every site."""

    text = field.string("Words, each in its name, address or a tag.", data_key="q", validate=_GIVEN)
    state = field.choice([state.value for state in SiteState])
    tag = field.string(validate=_GIVEN)
    cause = field.string("A kind of failure, as the inbox gives it.", validate=_GIVEN)


class BulkSchema(Schema):
    """An action, and either `sites` or `match`."""

    action = field.choice([action.value for action in BulkAction], required=True)
    sites = field.strings("Their names.")
    match = field.nested(SiteFilterSchema)
    value = field.string("The tag, or the schedule; an empty one means on demand.")


class BulkResultSchema(Schema):
    """What an action did."""

    done = field.strings("The names of the sites that it changed, or queued a job for.")
    skipped = field.mapping("The reason, by the site's name.", field.string(), field.string())


@blueprint.get("/inbox")
@blueprint.output(field.items("Inbox", InboxItemSchema))
def list_inbox() -> dict[str, Any]:
    """List what needs an admin, the most urgent first"""
    return {"items": inbox_items(database())}


@blueprint.post("/bulk")
@blueprint.input(BulkSchema, arg_name="given")
@blueprint.output(BulkResultSchema)
def act_on_sites(given: dict[str, Any]) -> dict[str, Any]:
    """Act on many sites

    A site that the action does not suit is skipped. Runs and removals are queued.
    """
    if ("sites" in given) == ("match" in given):
        raise InvalidError("sites", "Give either sites or match.")
    names = given.get("sites", [])
    if "match" in given:
        names = SiteFilter(**given["match"]).names_in(database())
    return vars(apply_to_sites(database(), BulkAction(given["action"]), names, given.get("value")))
