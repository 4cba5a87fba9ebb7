"""The review queue of doubtful pairs."""

import re
from typing import NamedTuple

from flask import Blueprint, Response, render_template, request

from gatherer.admin.catalog import answer_doubt
from gatherer.catalog.groups.review import count_doubtful_pairs, doubtful_pairs
from gatherer.errors import InvalidError, NotFoundError
from mapper.values.text import fold
from web.context import database
from web.pages.forms import go_to, id_arg

blueprint = Blueprint("review", __name__)

_PAGE = 10
_WORD = re.compile(r"([^\W_]+)")


class Piece(NamedTuple):
    """A stretch of a title."""

    text: str
    differs: bool


def _pieces(title: str | None, other: str | None) -> list[Piece]:
    """A title in pieces, with the words that the other title lacks marked."""
    theirs, parts = set(_WORD.findall(fold(other or ""))), _WORD.split((title or "")[:400])
    return [Piece(part, at % 2 == 1 and fold(part) not in theirs) for at, part in enumerate(parts)]


@blueprint.get("/review")
def index() -> str:
    skipped = id_arg("skip", 10**9) or 0
    return render_template(
        "review.html",
        pairs=doubtful_pairs(database(), _PAGE, skipped),
        total=count_doubtful_pairs(database()),
        skipped=skipped,
        pieces=_pieces,
    )


@blueprint.post("/review/<int:key>/<int:other>")
def answer(key: int, other: int) -> Response:
    given, skipped = request.form.get("same"), id_arg("skip", 10**9) or None
    if given not in ("yes", "no"):
        raise InvalidError("same", "Answer yes or no.")
    try:
        answer_doubt(database(), key, other, same=given == "yes")
    except NotFoundError:
        return go_to(".index", "That pair had already been settled.", skip=skipped)
    return go_to(".index", skip=skipped)
