"""The questions that planning asks the text index. Each reads a bounded number of products."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, Row, Select, bindparam, func, select

from gatherer.catalog.text_search.scoring import Scorer
from gatherer.catalog.text_search.spellings import SearchWord
from gatherer.store.tables.core import products, versions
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
_IN_GROUPS = (
    select(_c.id, products.c.group_id)
    .join_from(products, versions, _OF_PRODUCT)
    .where(products.c.group_id.in_(bindparam("groups", expanding=True)))
)


def score_row(scorer: Scorer, row: AnyRow) -> int:
    """The row ends with the `SCORED_COLUMNS`."""
    title, accessory, *names = row[1 - len(SCORED_COLUMNS) :]
    return scorer.score(title, " . ".join(filter(None, names)), accessory)


class Probes:
    """For one search: of the versions that it sees, or of those that pass its filters too."""

    def __init__(
        self,
        connection: Connection,
        visible: ColumnElement[bool],
        filters: Sequence[ColumnElement[bool]],
    ) -> None:
        self.connection = connection
        self._index = text_index(connection)
        self._visible = visible
        self._filtered = [visible, *filters]

    def frequency(self, word: SearchWord, limit: int) -> int:
        """How many entries of the index have a word. It is quick, as past versions count too."""
        return int(self._ask(_entry_count(type(self._index)), [word], limit)[0][0])

    def count(self, words: Iterable[SearchWord], limit: int, *, filtered: bool = False) -> int:
        """How many products have all the words."""
        question = self._filtered_count if filtered else self._visible_count
        return int(self._ask(question, words, limit)[0][0])

    def named(self, words: Iterable[SearchWord], limit: int) -> Sequence[AnyRow]:
        """The group and `SCORED_COLUMNS` of any products with the words in their title or names."""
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

    def any_passes(self, ids: Iterable[int]) -> bool:
        passing = select(_c.id).where(_c.id.in_(list(ids)), *self._filtered)
        return self.connection.scalar(passing.limit(1)) is not None

    def _ask(
        self,
        question: Prepared,
        words: Iterable[SearchWord],
        limit: int,
        zone: SearchZone = SearchZone.ANYWHERE,
    ) -> Sequence[AnyRow]:
        return question(self.connection, [(word.phrases, zone) for word in words], {"limit": limit})

    @cached_property
    def _visible_count(self) -> Prepared:
        return self._index.prepare(lambda ids: _counted(_joined(ids, _c.id).where(self._visible)))

    @cached_property
    def _filtered_count(self) -> Prepared:
        return self._index.prepare(lambda ids: _counted(_joined(ids, _c.id).where(*self._filtered)))

    @cached_property
    def _rows(self) -> Prepared:
        return self._index.prepare(self._select_rows)

    @cached_property
    def _offers(self) -> Select[Any]:
        return _IN_GROUPS.where(self._visible)

    def _select_rows(self, ids: Select[Any]) -> Select[Any]:
        rows = _joined(ids, products.c.group_id, *SCORED_COLUMNS).join(products, _OF_PRODUCT)
        return rows.where(self._visible).limit(_LIMIT)


@cache
def _entry_count(index: Callable[[], TextIndex]) -> Prepared:
    return index().prepare(_counted)


def _joined(ids: Select[Any], *columns: Any) -> Select[Any]:
    """A join that the text index leads, so that a limit ends the work early."""
    found = ids.subquery()
    return select(*columns).join_from(found, versions, _c.id == found.c[0] + 0)


def _counted(rows: Select[Any]) -> Select[Any]:
    return select(func.count()).select_from(rows.limit(_LIMIT).subquery())
