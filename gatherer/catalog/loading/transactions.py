"""Decides which of a run's offers are written together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from gatherer.catalog.loading.batches import Batch, PendingOffer

_MAX_JOINED_OFFERS = 8190
"""As many as one statement can give SQLite's text index."""
_MAX_JOINED_CHARACTERS = 6_000_000


def transactions(
    stream: Iterable[Batch], *, joins: bool
) -> Iterator[tuple[list[PendingOffer], bool]]:
    """The offers to write together, and whether they are changes.

    Batches are joined, as each commit writes a segment of the text index and many index pages.
    """
    joined, size = list[PendingOffer](), 0
    for batch in stream:
        if joined and (batch.changes_only or len(joined) + len(batch.pending) > _MAX_JOINED_OFFERS):
            yield joined, False
            joined, size = [], 0
        if batch.changes_only:
            yield from ((layer, True) for layer in _layers(batch.pending))
            continue
        joined += batch.pending
        size += sum([len(period.xml) for entry in batch.pending for period in entry.periods])
        if joined and (size >= _MAX_JOINED_CHARACTERS or not joins):
            yield joined, False
            joined, size = [], 0
    if joined:
        yield joined, False


def _layers(changes: list[PendingOffer]) -> list[list[PendingOffer]]:
    """Split a list of changes so that a product's second change is written after its first."""
    layers: defaultdict[int, list[PendingOffer]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for entry in changes:
        counts[entry.offer.identity] += 1
        layers[counts[entry.offer.identity]].append(entry)
    return list(layers.values()) or [[]]  # Even an empty one shows what kind the document is.
