"""The review queue of doubtful pairs."""

import re
from typing import NamedTuple

from flask import Blueprint, Response, render_template, request, url_for

from gatherer.admin.catalog import answer_doubt
from gatherer.catalog.groups.review import count_doubtful_pairs, doubtful_pairs
from gatherer.errors import InvalidError, NotFoundError
from mapper.values.text import fold
from web.context import database
from web.pages.forms import go_back, id_arg

blueprint = Blueprint("review", __name__)

_PAGE = 10
_ANSWERED = {"yes": "Those offers are grouped as one product.", "no": "Those offers stay apart."}
_WORD = re.compile(r"([^\W_]+)")


class Piece(NamedTuple):
    """A stretch of a title."""

    text: str
    differs: bool


@blueprint.app_template_filter()
def pieces_against(title: str | None, other: str | None) -> list[Piece]:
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
        page_size=_PAGE,
    )


@blueprint.post("/review/<int:key>/<int:other>")
def answer(key: int, other: int) -> Response:
    given, skipped = request.form.get("same"), id_arg("skip", 10**9) or None
    if given not in _ANSWERED:
        raise InvalidError("same", "Answer yes or no.")
    queue = url_for(".index", skip=skipped)
    try:
        answer_doubt(database(), key, other, same=given == "yes")
    except NotFoundError:
        return go_back(queue, "That pair had already been settled.")
    return go_back(queue, _ANSWERED[given])
