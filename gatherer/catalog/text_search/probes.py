"""The questions that planning asks the text index. Each reads a bounded number of products."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, Row, Select, bindparam, func, select

from gatherer.catalog.text_search.scoring import Scorer
from gatherer.catalog.text_search.spellings import SearchWord
from gatherer.store.tables.core import products, sites, versions
from gatherer.store.text_index.backends import Prepared, TextIndex, text_index
from gatherer.store.text_index.terms import SearchZone

AnyRow = Row[*tuple[Any, ...]]

_c = versions.c
SCORED_COLUMNS = (
    *(_c.id, _c.title, _c.accessory),
    *(_c.shop_id, _c.mpn, _c.gtin, _c.brand, _c.category, _c.option_values),
)
_LIMIT = bindparam("limit", type_=Integer)
_OF_PRODUCT = products.c.id == _c.product_id
_CATALOGUE_SIZE = select(func.sum(sites.c.product_count))
_IN_GROUPS = (
    select(_c.id, products.c.group_id)
    .join_from(products, versions, _OF_PRODUCT)
    .where(products.c.group_id.in_(bindparam("groups", expanding=True)))
)


def score_row(scorer: Scorer, row: AnyRow) -> int:
    """The row ends with the `SCORED_COLUMNS`."""
    title, accessory, *names = row[1 - len(SCORED_COLUMNS) :]
    return scorer.score(title, " . ".join(filter(None, names)), accessory)


def stated_by(row: AnyRow) -> str:
    """The title and options, which say what colour, size and so on a product has."""
    return f"{row.title} . {row.option_values or ''}"


class Probes:
    """For one search, of the versions that it sees. Its filters play no part."""

    def __init__(self, connection: Connection, visible: ColumnElement[bool]) -> None:
        self.connection = connection
        self._index = text_index(connection)
        self._visible = visible

    def catalogue_size(self) -> int:
        return int(self.connection.scalar(_CATALOGUE_SIZE) or 0)

    def frequency(self, word: SearchWord, limit: int) -> int:
        """How many entries of the index have a word. It is quick, as past versions count too."""
        return int(self._ask(_entry_count(type(self._index)), [word], limit)[0][0])

    def count(self, words: Iterable[SearchWord], limit: int) -> int:
        """How many products have all the words."""
        return int(self._ask(self._count, words, limit)[0][0])

    def named(self, words: Iterable[SearchWord], limit: int) -> Sequence[AnyRow]:
        """Any products with the words in their title or names, as `score_row` takes them."""
        return self._ask(self._rows, words, limit, SearchZone.NAMES)

    def shortest_named(self, words: Iterable[SearchWord], limit: int) -> Sequence[AnyRow]:
        """Like `named`, but always the same ones. It reads every match."""
        order = func.length(_c.title), _c.id
        question = self._index.prepare(lambda ids: self._select_rows(ids).order_by(*order))
        return self._ask(question, words, limit, SearchZone.NAMES)

    def offers_in(self, groups: Iterable[int]) -> Sequence[AnyRow]:
        """Their versions' ids, and their groups."""
        wanted = {"groups": list(groups)}
        return self.connection.execute(self._offers, wanted).all() if wanted["groups"] else []

    def _ask(
        self,
        question: Prepared,
        words: Iterable[SearchWord],
        limit: int,
        zone: SearchZone = SearchZone.ANYWHERE,
    ) -> Sequence[AnyRow]:
        return question(self.connection, [(word.phrases, zone) for word in words], {"limit": limit})

    @cached_property
    def _count(self) -> Prepared:
        return self._index.prepare(lambda ids: _counted(_joined(ids, _c.id).where(self._visible)))

    @cached_property
    def _rows(self) -> Prepared:
        return self._index.prepare(self._select_rows)

    @cached_property
    def _offers(self) -> Select[Any]:
        return _IN_GROUPS.where(self._visible)

    def _select_rows(self, ids: Select[Any]) -> Select[Any]:
        rows = _joined(ids, products.c.group_id, _c.variant_hash, *SCORED_COLUMNS)
        return rows.join(products, _OF_PRODUCT).where(self._visible).limit(_LIMIT)


@cache
def _entry_count(index: Callable[[], TextIndex]) -> Prepared:
    return index().prepare(_counted)


def _joined(ids: Select[Any], *columns: Any) -> Select[Any]:
    """A join that the text index leads, so that a limit ends the work early."""
    found = ids.subquery()
    return select(*columns).join_from(found, versions, _c.id == found.c[0] + 0)


def _counted(rows: Select[Any]) -> Select[Any]:
    return select(func.count()).select_from(rows.limit(_LIMIT).subquery())
