"""The synonyms of search: listing, adding and removing rules."""

from flask import Blueprint, Response, render_template, request

from dtd.wording import plural
from gatherer.catalog.synonyms.rules import parse_rules
from gatherer.catalog.synonyms.storage import add_rules, all_rules, remove_rules
from mapper.values.text import fold
from web.context import database
from web.pages.forms import go_to

blueprint = Blueprint("synonyms", __name__, url_prefix="/synonyms")

_MAX_SHOWN = 200


@blueprint.get("")
def index() -> str:
    wanted, rules = fold(request.args.get("q", "").strip()), all_rules(database())
    found = [rule for rule in rules if wanted in fold(str(rule))]
    return render_template(
        "settings/synonyms.html", stored=len(rules), found=len(found), rules=found[:_MAX_SHOWN]
    )


@blueprint.post("")
def add() -> Response:
    added = add_rules(database(), parse_rules(request.form.get("rules", "")))
    return go_to(".index", f"Added {plural(added, 'rule')}." if added else "Nothing was new.")


@blueprint.post("/<int:rule_id>/remove")
def remove(rule_id: int) -> Response:
    remove_rules(database(), [rule.id for rule in all_rules(database()) if rule.id == rule_id])
    return go_to(".index", "The rule is removed.")
