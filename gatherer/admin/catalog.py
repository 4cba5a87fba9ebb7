"""Correcting the catalogue: shared names and product groups. Each change queues its jobs."""

from gatherer.catalog.aliases import save_alias
from gatherer.catalog.groups import overrides, review
from gatherer.catalog.offers import find_product
from gatherer.run.queue import Task, enqueue
from gatherer.store import sites
from gatherer.store.database import Database
from gatherer.store.sites import Site


def set_alias(database: Database, field: str, source: str, target: str) -> list[tuple[Site, int]]:
    """Change the shared list of brands and categories, and apply it to every site."""
    selling = [site for site in sites.all_sites(database) if site.product_count]
    with database.writing() as connection:
        save_alias(connection, field, source, target)
        now = database.now()
        return [(s, enqueue(connection, Task.REMAP, s.id, now, published=True)) for s in selling]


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
