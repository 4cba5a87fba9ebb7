"""Logging in and out, and the guard that every other page is behind."""

import threading
from collections import deque
from datetime import datetime, timedelta

from flask import (
    Blueprint,
    Flask,
    Response,
    current_app,
    flash,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user

from gatherer.accounts import users
from gatherer.errors import InvalidError
from web.context import database

blueprint = Blueprint("login", __name__)

_OPEN_AREAS = ("api", "openapi", "shop")
_OPEN_PAGES = ("login.log_in", "static", "healthz", "openapi", "access.reference")
_MOST_FAILURES = 10
_WINDOW = timedelta(minutes=5)


class _Admin(UserMixin):
    def __init__(self, user: users.User) -> None:
        self.name = user.name
        self.id = f"{user.stamp}:{user.name}"


class _Throttle:
    """Remembers recent failed logins by address, to slow guessing down."""

    def __init__(self) -> None:
        self._failures: deque[tuple[datetime, str | None]] = deque(maxlen=10_000)
        self._lock = threading.Lock()

    def blocks(self, address: str | None, now: datetime) -> bool:
        with self._lock:
            return (
                sum(a == address and now - t < _WINDOW for t, a in self._failures) >= _MOST_FAILURES
            )

    def failed(self, address: str | None, now: datetime) -> None:
        with self._lock:
            self._failures.append((now, address))


def guard(app: Flask) -> None:
    """Require a login everywhere that is not listed as open, so that a new page is safe."""
    app.extensions["throttle"] = _Throttle()
    LoginManager(app).user_loader(_load)

    @app.before_request
    def require_login() -> ResponseReturnValue | None:
        is_open = request.blueprint in _OPEN_AREAS or request.endpoint in (*_OPEN_PAGES, None)
        if is_open or current_user.is_authenticated:
            return None
        if "HX-Request" in request.headers:
            return Response(status=401, headers={"HX-Redirect": url_for("login.log_in")})
        back = request.full_path.rstrip("?") if request.method == "GET" else "/"
        return redirect(url_for("login.log_in", next=None if back == "/" else back))


def _load(identity: str) -> _Admin | None:
    user = users.user_named(database(), identity.partition(":")[2])
    return _Admin(user) if user and _Admin(user).id == identity else None


@blueprint.route("/login", methods=["GET", "POST"], endpoint="log_in")
def log_in() -> ResponseReturnValue:
    """The login form."""
    if request.method != "POST":
        return render_template("login.html")
    throttle: _Throttle = current_app.extensions["throttle"]
    if throttle.blocks(request.remote_addr, database().now()):
        return render_template("login.html", error="Too many attempts. Wait five minutes."), 429
    name, password = request.form.get("username", "").strip(), request.form.get("password", "")
    user = users.log_in(database(), name, password)
    if user is None:
        throttle.failed(request.remote_addr, database().now())
        return render_template("login.html", error="That user name or password is wrong."), 401
    session.clear()
    login_user(_Admin(user))
    back = request.args.get("next", "")
    local = back.startswith("/") and not back.startswith(("//", "/\\")) and back.isprintable()
    return redirect(request.script_root + back if local else url_for("sites.index"))


@blueprint.post("/logout")
def log_out() -> ResponseReturnValue:
    """End the login."""
    logout_user()
    return redirect(url_for("login.log_in"))


@blueprint.route("/account", methods=["GET", "POST"])
def account() -> ResponseReturnValue:
    """Change the password."""
    if request.method != "POST":
        return render_template("account.html")
    try:
        if not users.log_in(database(), current_user.name, request.form.get("current", "")):
            raise InvalidError("current", "That is not the current password.")
        users.set_password(database(), request.form.get("password", ""))
    except InvalidError as error:
        return render_template("account.html", error=error), 400
    if user := users.user_named(database(), current_user.name):
        login_user(_Admin(user))
    flash("The password is changed, and every other login has ended.")
    return redirect(url_for("login.account"))
