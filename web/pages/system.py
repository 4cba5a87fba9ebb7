"""The list of Settings pages, and those for storage and users."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from gatherer.accounts import users
from gatherer.admin.runs import last_pruned
from gatherer.store.disk_usage import all_sizes
from gatherer.store.preferences import Retention, retention, set_retention
from web.context import database
from web.pages.forms import go_to, id_arg, new_secret, redirect_with_secret

blueprint = Blueprint("system", __name__, url_prefix="/system")

_SITES_PER_PAGE = 25


@blueprint.get("")
def index() -> str:
    return render_template("settings/index.html")


@blueprint.get("/storage")
def storage() -> str:
    number = id_arg("page") or 1
    return render_template(
        "settings/storage.html",
        retention=retention(database()),
        pruned=last_pruned(database()),
        sizes=all_sizes(database()),
        number=number,
        start=(number - 1) * _SITES_PER_PAGE,
        end=number * _SITES_PER_PAGE,
    )


@blueprint.post("/retention")
def save_retention() -> Response:
    days: dict[str, Any] = {key: request.form.get(key, "").strip() for key in asdict(Retention())}
    numbers = {n: int(t) if t.isdecimal() and len(t) < 10 else t or None for n, t in days.items()}
    set_retention(database(), Retention(**numbers))
    return go_to(
        ".storage", "The retention is saved. What is older goes at the next daily pruning."
    )


@blueprint.get("/users")
def list_users() -> str:
    new_login = new_secret(url_for(".list_users"))
    found = users.all_users(database())
    return render_template("settings/users.html", users=found, new_login=new_login)


@blueprint.post("/users")
def add_user() -> Response:
    """Add a user, whose password the next page shows once."""

    def add() -> tuple[str, str]:
        name, password = request.form.get("name", "").strip(), users.new_password()
        users.add_user(database(), name, _role(), password)
        return name, password

    return redirect_with_secret(url_for(".list_users"), add)


@blueprint.post("/users/<name>/<any(role, password, remove):what>")
def change_user(name: str, what: str) -> ResponseReturnValue:

    def reset() -> tuple[str, str]:
        users.set_password(database(), password := users.new_password(), name)
        return name, password

    if what == "password":
        if (user := users.user_named(database(), name)) and user.name == current_user.name:
            return redirect(url_for("login.account"))  # No login would be left to show it to.
        return redirect_with_secret(url_for(".list_users"), reset)
    if what == "role":
        users.set_role(database(), name, _role())
        return go_to(".list_users", f"{name} is now {_role()}.")
    users.remove_user(database(), name)
    return go_to(".list_users", f"{name} is removed.")


def _role() -> users.UserRole:
    return users.UserRole.ADMIN if request.form.get("role") == "admin" else users.UserRole.READ_ONLY
