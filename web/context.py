"""What a request's handler can reach."""

from flask import current_app

from gatherer.store.database import Database


def database() -> Database:
    """The application's database."""
    found: Database = current_app.extensions["gatherer"]
    return found
