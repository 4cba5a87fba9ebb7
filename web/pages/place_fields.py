"""Reads a form's field of place names, and the answers to "which one do you mean?"."""

from collections.abc import Sequence

from flask import request

from gatherer.geo.areas import input_text
from gatherer.geo.place_choices import UnclearName, check_chosen, unclear_names
from mapper.places.gazetteer import Gazetteer
from mapper.places.place import Place

_MAX_CHECKED = 300


def unclear_in_form(
    gazetteer: Gazetteer, field: str, current: Sequence[Place]
) -> list[UnclearName]:
    """The sent names to ask about. Those of the `current` places were filled in, not typed."""
    filled_in = {input_text(gazetteer, place) for place in current}
    typed = [text for text in _lines(field)[:_MAX_CHECKED] if text not in filled_in]
    return unclear_names(gazetteer, typed)


def sent_places(gazetteer: Gazetteer, field: str, current: Sequence[Place]) -> list[str]:
    """A name or a key for each line. A script cannot be asked, so its names pass as they are."""
    lines = _lines(field)
    chosen = {text: key for text in lines if (key := request.form.get(f"meaning:{text}"))}
    if "_page" in request.form:
        check_chosen(field, unclear_in_form(gazetteer, field, current), chosen)
    return [chosen.get(text, text) for text in lines]


def _lines(field: str) -> list[str]:
    return list(filter(None, map(str.strip, request.form.get(field, "").splitlines())))
