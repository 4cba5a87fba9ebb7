"""The questions that planning asks the text index. Each reads a bounded number of products."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select

from gatherer.catalog.text_search.plan import COUNTED
from gatherer.catalog.text_search.scoring import Scorer
from gatherer.catalog.text_search.spellings import SearchWord
from gatherer.store.read_cache import until_changed
from gatherer.store.statements import BoundSql, Condition, sql_template
from gatherer.store.tables.core import products, sites, versions
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.interface import Entries
from gatherer.store.text_index.terms import Phrase, SearchZone

AnyRow = Row[*tuple[Any, ...]]
_Key = tuple[tuple[Phrase, ...], ...]

_c = versions.c
SCORED_COLUMNS = (
    *(_c.id, _c.title, _c.accessory),
    *(_c.shop_id, _c.mpn, _c.gtin, _c.brand, _c.category, _c.option_values),
)
_OF_PRODUCT = products.c.id == _c.product_id


def score_row(scorer: Scorer, row: AnyRow) -> int:
    """The row ends with the `SCORED_COLUMNS`."""
    key, title, accessory, *names = row[-len(SCORED_COLUMNS) :]
    if (score := scorer.by_version.get(key)) is None:
        score = scorer.score(title, " . ".join(filter(None, names)), accessory)
        scorer.by_version[key] = score
    return score


def stated_by(row: AnyRow) -> str:
    """The title and options, which say what colour, size and so on a product has."""
    return f"{row.title} . {row.option_values or ''}"


def count_up_to(connection: Connection, attempts: Iterable[BoundSql], limit: int) -> int:
    """The first count that reaches its limit, or else the last."""
    for counting in attempts:
        if (found := int(counting.scalar(connection))) == limit:
            break
    return found


class Probes:
    """For one search, of the versions that it sees. Its filters play no part."""

    def __init__(self, connection: Connection, visible: Condition) -> None:
        self.connection = connection
        self._index = text_index(connection)
        self._visible = visible
        self._counts: dict[_Key, tuple[int, int]] = {}
        """For some words, the last count and its limit."""
        self._entries: dict[_Key, Entries] = {}

    def catalogue_size(self) -> int:
        return catalogue_size(self.connection)

    def has_groups(self) -> bool:
        return _has_groups(self.connection)

    def frequency(self, words: Sequence[SearchWord]) -> int:
        """How many entries of the index have all the words, up to `COUNTED`.

        It is quick, as past versions count too. Fewer are kept, and not looked up again.
        """
        if kept := self.entries(words):
            return kept.number
        for ids in self._attempts(words):
            found = self._index.first_entries(self.connection, ids, COUNTED)
            if found.number == COUNTED:
                return COUNTED
        self._entries[_key(words)] = found
        return found.number

    def entries(self, words: Sequence[SearchWord]) -> Entries | None:
        """Those that `frequency` has kept."""
        return self._entries.get(_key(words))

    def count(self, words: Sequence[SearchWord], limit: int) -> int:
        """How many products have all the words."""
        key = _key(words)
        if kept := self._entries.get(key):
            limit = min(limit, kept.number)
        found, up_to = self._counts.get(key, (0, 0))
        if found == up_to < limit:
            attempts = [kept.ids] if kept else self._attempts(words)
            counting = (_count_products(ids, self._visible, limit=limit) for ids in attempts)
            found = count_up_to(self.connection, counting, limit)
            self._counts[key] = found, limit
        return min(found, limit)

    def named(self, words: Sequence[SearchWord], limit: int) -> Sequence[AnyRow]:
        """Any products with the words in their title or names, as `score_row` takes them."""
        for ids in self._attempts(words, SearchZone.NAMES):
            rows = _products(ids, self._visible, False, limit=limit).rows(self.connection)
            if len(rows) == limit:
                break
        self._counts.setdefault(_key(words), (len(rows), len(rows)))  # There are at least so many.
        return rows

    def shortest_named(self, words: Iterable[SearchWord], limit: int) -> Sequence[AnyRow]:
        """Like `named`, but always the same ones. It reads every match."""
        ids = self._attempts(words, SearchZone.NAMES)[-1]
        return _products(ids, self._visible, True, limit=limit).rows(self.connection)

    def offers_in(self, groups: Iterable[int]) -> Sequence[AnyRow]:
        """Their versions' ids, and their groups."""
        return _offers(self._visible, groups=list(groups)).rows(self.connection)

    def _attempts(
        self, words: Iterable[SearchWord], zone: SearchZone = SearchZone.ANYWHERE
    ) -> list[BoundSql]:
        return self._index.attempts(self.connection, [(word.phrases, zone) for word in words])


def _key(words: Sequence[SearchWord]) -> _Key:
    return tuple([tuple(word.phrases) for word in words])


@until_changed
def catalogue_size(connection: Connection) -> int:
    return int(_sum_of_sites().scalar(connection) or 0)


@sql_template
def _sum_of_sites() -> Select[Any]:
    return select(func.sum(sites.c.product_count))


@until_changed
def _has_groups(connection: Connection) -> bool:
    return _first_group().scalar(connection) is not None


@sql_template
def _first_group() -> Select[Any]:
    return select(func.min(products.c.group_id)).where(products.c.group_id.is_not(None))


@sql_template
def _count_products(ids: Select[Any], visible: Condition, *, limit: Any) -> Select[Any]:
    return _counted(_joined(ids, _c.id).where(visible).limit(limit))


@sql_template
def _products(ids: Select[Any], visible: Condition, shortest: bool, *, limit: Any) -> Select[Any]:
    rows = _joined(ids, products.c.group_id, _c.variant_hash, *SCORED_COLUMNS)
    rows = rows.join(products, _OF_PRODUCT).where(visible).limit(limit)
    return rows.order_by(func.length(_c.title), _c.id) if shortest else rows


@sql_template
def _offers(visible: Condition, *, groups: Any) -> Select[Any]:
    offers = select(_c.id, products.c.group_id).join_from(products, versions, _OF_PRODUCT)
    return offers.where(products.c.group_id.in_(groups), visible)


def _joined(ids: Select[Any], *columns: Any) -> Select[Any]:
    """A join that the text index leads, so that a limit ends the work early."""
    found = ids.subquery()
    return select(*columns).join_from(found, versions, _c.id == found.c[0] + 0)


def _counted(rows: Select[Any]) -> Select[Any]:
    return select(func.count()).select_from(rows.subquery())
