"""Finds a sorted page of a common word by walking the index of the order, and testing the word."""

from collections.abc import Callable, Sequence
from math import ceil, sqrt
from typing import Any

from sqlalchemy import Connection

from gatherer.catalog.search.segments import Segment
from gatherer.catalog.text_search.matches import TextMatches
from gatherer.catalog.text_search.probes import catalogue_size
from gatherer.store.database import BATCH_SIZE
from gatherer.store.statements import Condition

_MATCHES_PER_STEP = 2
_MIN_SHARE = 0.01
"""A word may be absent from most of an order. Walking it all must cost little more than sorting."""
_MATCHES_PER_CANDIDATE = 100
"""Listing so many from the text index costs more than reading one version."""


class Walk:
    """For one page of a search with `total` results."""

    def __init__(self, connection: Connection, matches: TextMatches, total: int, page: int) -> None:
        self._connection, self._matches, self._total = connection, matches, total
        share = total / max(catalogue_size(connection), total)
        self.pays = share >= _MIN_SHARE and page / share * _MATCHES_PER_STEP < total
        """Whether results are so common that a page is soon found in the index of their order."""
        # Three standard deviations more than a page needs, if the results are spread evenly.
        self._candidates = ceil((page + 3 * sqrt(page * (1 - share))) / share)

    def rows(
        self,
        segment: Segment,
        filters: Callable[[], Sequence[Condition]],
        tests: Callable[[], Sequence[Condition]],
        after: Sequence[Any],
        wanted: int,
    ) -> list[Sequence[Any]]:
        """`Segment.rows` for the `tests`, which list all the matches.

        That is spared if the first few versions that pass the `filters` fill the page.
        """
        found, limit = [], self._candidates
        if limit <= min(self._total / _MATCHES_PER_CANDIDATE, BATCH_SIZE):
            if not (rows := segment.rows(self._connection, filters(), after, limit)):
                return []
            having = self._matches.among([row[-1] for row in rows], self._total)
            found, after = [row for row in rows if row[-1] in having], rows[-1]
            if len(found) >= wanted or len(rows) < limit:
                return found[:wanted]
        return found + segment.rows(self._connection, tests(), after, wanted - len(found))
