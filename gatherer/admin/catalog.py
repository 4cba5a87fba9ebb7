"""Correcting product groups. Each change queues its jobs."""

from gatherer.catalog.groups import overrides, review
from gatherer.catalog.offers import find_product
from gatherer.run.queue import Task, enqueue
from gatherer.store.database import Database


def split_group(database: Database, key: int) -> int:
    """Take a product out of its group, for good."""
    product, _ = find_product(database, key)
    with database.writing() as connection:
        overrides.split_product(connection, product)
        return enqueue(connection, Task.GROUP, None, database.now())


def join_groups(database: Database, key: int, other_key: int) -> int:
    """Say that two products are the same, for good."""
    product, _ = find_product(database, key)
    other, _ = find_product(database, other_key)
    with database.writing() as connection:
        overrides.join_products(connection, product, other)
        return enqueue(connection, Task.GROUP, None, database.now())


def answer_doubt(database: Database, key: int, other_key: int, *, same: bool) -> int:
    """Say whether the products of a pair in the review queue are the same, for good."""
    with database.writing() as connection:
        review.answer_pair(connection, key, other_key, same=same)
        return enqueue(connection, Task.GROUP, None, database.now())
