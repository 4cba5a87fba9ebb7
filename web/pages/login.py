"""Logging in and out, and the guard that every other page is behind."""

from urllib.parse import unquote

from flask import (
    Blueprint,
    Flask,
    Response,
    abort,
    current_app,
    flash,
    make_response,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user

from gatherer.accounts import logins, users
from gatherer.errors import InvalidError
from web.context import database
from web.pages import roles
from web.pages.form_state import local_part
from web.pages.forms import go_to
from web.pages.refusals import is_local

blueprint = Blueprint("login", __name__)

_OPEN_BLUEPRINTS = ("openapi", "shop")
_OPEN_PAGES = ("login.log_in", "static", "healthz", "openapi", "api_reference.index")


class _LoggedInUser(UserMixin):
    def __init__(self, user: users.User, key: str) -> None:
        self.name, self.role, self.id = user.name, user.role, key


def guard(app: Flask, api_names: set[str]) -> None:
    """Require a login and the right role for every page that is not listed as open."""
    # Its context processor would look the user up for every page, even with the database down.
    LoginManager(app, add_context_processor=False).user_loader(_load_user)
    app.jinja_env.globals["current_user"] = current_user
    for function in (roles.is_admin, roles.may_open, roles.sees_rows):
        app.add_template_global(function)
    app.add_template_filter(roles.cause_for_user)

    @app.before_request
    def require_login() -> ResponseReturnValue | None:
        is_open = request.blueprint in (*api_names, *_OPEN_BLUEPRINTS)
        if is_open or request.endpoint in (*_OPEN_PAGES, None):
            return None
        if current_user.is_authenticated:
            if roles.may_open(request.endpoint, request.method):
                return None
            abort(403, "Your login is read-only. This is for admins.")
        return _ask_for_login()


def _ask_for_login() -> Response:
    """Go to the login page, and from there back to the page that the user was on."""
    is_htmx = "HX-Request" in request.headers
    if request.method == "GET" and not is_htmx:
        back = request.full_path.rstrip("?")
    else:
        back = _referring_page()
        if request.referrer and not session.get("_flashes"):
            flash("Your login has ended. Log in again to go on.", "warn")
    url = url_for("login.log_in", next=None if back == "/" else back)
    if is_htmx:
        return Response("Your login has ended.", 401, {"HX-Redirect": url}, mimetype="text/plain")
    return make_response(redirect(url))


def _referring_page() -> str:
    """The page that sent the request, if it is one of ours that can be opened again."""
    if not (request.referrer or "").startswith(request.url_root):
        return "/"
    page = local_part(request.referrer).removeprefix(request.script_root)
    routes = current_app.url_map.bind("")
    return page if routes.test(unquote(page.partition("?")[0]), "GET") else "/"


def _load_user(key: str) -> _LoggedInUser | None:
    user = logins.user_for_login(database(), key)
    return _LoggedInUser(user, key) if user else None


def _start_login(user: users.User) -> None:
    login_user(_LoggedInUser(user, logins.start_login(database(), user)))


def _end_login() -> None:
    if current_user.is_authenticated:
        logins.end_login(database(), current_user.id)
    logout_user()
    session.clear()


@blueprint.route("/login", methods=["GET", "POST"])
def log_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("login.html")
    name, password = request.form.get("username", "").strip(), request.form.get("password", "")
    try:
        user = logins.authenticate(database(), name, password, request.remote_addr)
    except logins.ThrottledError as error:
        return render_template("login.html", error=InvalidError("", str(error))), 429
    if user is None:
        wrong = InvalidError("password", "That user name or password is wrong.")
        return render_template("login.html", error=wrong), 401
    _end_login()
    _start_login(user)
    back = request.args.get("next", "")
    return redirect(request.script_root + back if is_local(back) else url_for("home.index"))


@blueprint.post("/logout")
def log_out() -> Response:
    """End the login, and so every copy of its cookie."""
    _end_login()
    return go_to("login.log_in")


@blueprint.route("/account", methods=["GET", "POST"])
def account() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("settings/account.html")
    current = request.form.get("current", "")
    if not logins.authenticate(database(), current_user.name, current, request.remote_addr):
        raise InvalidError("current", "That is not the current password.")
    users.set_password(database(), request.form.get("password", ""), current_user.name)
    if user := users.user_named(database(), current_user.name):
        _start_login(user)
    return go_to("login.account", "The password is changed, and every other login has ended.")
