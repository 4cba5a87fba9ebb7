"""The routes of the review queue of doubtful pairs. They need an admin token."""

from typing import Any

from apiflask import Schema
from marshmallow import validate

from gatherer.admin.catalog import answer_doubt
from gatherer.catalog.groups.review import count_doubtful_pairs, doubtful_pairs
from web.api import admin_schemas, field, parameters, schemas
from web.api.auth import admin_api
from web.context import database

blueprint = admin_api("admin_review", "/review", "Groups")


class ReviewParameters(parameters.Parameters):
    """`GET /admin/review`"""

    limit = field.limit(50, 500)
    offset = field.integer(
        "How many unanswered pairs to skip.", load_default=0, validate=validate.Range(0, 10**9)
    )


class DoubtfulPairSchema(Schema):
    """Two products that were nearly grouped. Each stands for its group."""

    product = field.nested(schemas.ProductSchema)
    other = field.nested(schemas.ProductSchema)
    score = field.number("How alike they are. Only the order of scores has a meaning.")
    reason = field.string("Why they were not grouped.")


class ReviewQueueSchema(Schema):
    """A part of the queue, the likeliest pairs first."""

    items = field.list_of(DoubtfulPairSchema)
    total = field.integer("How many pairs wait for an answer.")


class PairAnswerSchema(Schema):
    """The answer for a pair."""

    same = field.boolean("Whether they are the same product.", required=True)


@blueprint.get("")
@blueprint.input(ReviewParameters, location="query", arg_name="given")
@blueprint.output(ReviewQueueSchema)
def list_pairs(given: dict[str, Any]) -> dict[str, Any]:
    """List the doubtful pairs"""
    items = [
        vars(pair) | {"product": pair.product.as_json(), "other": pair.other.as_json()}
        for pair in doubtful_pairs(database(), given["limit"], given["offset"])
    ]
    return {"items": items, "total": count_doubtful_pairs(database())}


@blueprint.post("/<int:key>/<int:other>")
@blueprint.input(PairAnswerSchema, arg_name="given")
@blueprint.output(admin_schemas.QueuedSchema, status_code=202)
def answer(key: int, other: int, given: dict[str, Any]) -> dict[str, Any]:
    """Answer for a doubtful pair

    The two groups are joined or kept apart for good, and the pair leaves the queue.
    """
    return {"job": answer_doubt(database(), key, other, same=given["same"])}
