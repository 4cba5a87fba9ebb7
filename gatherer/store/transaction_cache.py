"""Keeps small answers for the length of a transaction that sees one state of the database."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

P = ParamSpec("P")
T = TypeVar("T")

ANSWERS = "answers"
"""In a connection's `info` while `Database.reading` has it, if its state cannot change."""


def once_per_transaction(
    read: Callable[Concatenate[Connection, P], T],
) -> Callable[Concatenate[Connection, P], T]:
    """Decorate a function that only reads. Its callers must not change what it returns."""

    @wraps(read)
    def cached(connection: Connection, /, *args: P.args, **kwargs: P.kwargs) -> T:
        answers: dict[Hashable, Any] | None = connection.info.get(ANSWERS)
        if answers is None or kwargs:
            return read(connection, *args, **kwargs)
        if (key := (read, *args)) not in answers:
            answers[key] = read(connection, *args)
        found: T = answers[key]
        return found

    return cached
