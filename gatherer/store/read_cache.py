"""Keeps small answers for as long as the database is known to be in the same state.

SQLite says whether anyone has committed since a connection's last transaction, so there they last
until then. Elsewhere they last for one `frozen` transaction.
"""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

P = ParamSpec("P")
T = TypeVar("T")

Answers = dict[Hashable, Any]
ANSWERS = "answers"
"""Where a connection's `info` has them, while `Database.reading` lends it."""

_MAX_ANSWERS = 500


def until_changed(
    read: Callable[Concatenate[Connection, P], T],
) -> Callable[Concatenate[Connection, P], T]:
    """Decorate a function of the database and its arguments alone. Never alter what it returns."""

    @wraps(read)
    def cached(connection: Connection, /, *args: P.args, **kwargs: P.kwargs) -> T:
        answers: Answers | None = connection.info.get(ANSWERS)
        if answers is None or kwargs:
            return read(connection, *args, **kwargs)
        found: T
        try:
            found = answers[read, args]
        except KeyError:
            if len(answers) >= _MAX_ANSWERS:
                answers.clear()
        else:
            return found
        found = answers[read, args] = read(connection, *args, **kwargs)
        return found

    return cached
