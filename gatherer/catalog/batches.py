"""A feed's records, rewritten a batch at a time: here, or in a process of their own.

On a large first load, that lets a second core rewrite while the first stores.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.reading.repairs import Repair
from gatherer.errors import GathererError
from mapper.products.documents import unpacked
from mapper.products.feed import Feed
from mapper.products.mapping import Defaults, Mapping, MappingError
from mapper.products.notices import Notice
from mapper.products.rewriting import Offer

_OFFERS = 3000
_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class Order:
    """What to rewrite, and how."""

    documents: list[Document]
    mapping: Mapping
    defaults: Defaults
    salt: str
    changes_only: bool


class Rewritten(NamedTuple):
    """The offers of one record."""

    offers: list[Offer]
    address: str
    fingerprint: int | None
    """None if the record must be redone in every run."""


@dataclass
class Batch:
    """Some records. The last batch also has the feed's faults."""

    records: list[Rewritten] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)


Batches = Generator[Batch, None, None]


def rewritten_here(
    order: Order, progress: Callable[[int], None], skip: Callable[[int], bool] | None = None
) -> Batches:
    """The records, apart from those whose fingerprint `skip` takes."""
    documents = partial(unpacked, order.documents)
    feed = Feed(documents, order.mapping, order.defaults, progress, order.salt)
    always_redone = feed.joins or order.changes_only
    batch, offer_count, size = Batch(), 0, 0
    for item in feed.items():
        fingerprint = None if always_redone else item.fingerprint()
        if fingerprint and skip and skip(fingerprint):
            continue
        faults = feed.notices.serious
        offers = feed.offers(item)
        for offer in offers:
            always_redone |= offer.changes_only
            offer_count += 1
            size += len(offer.product.description or "") + 50 * len(offer.product.attributes)
        if always_redone or feed.notices.serious > faults:  # Every run reports its faults.
            fingerprint = None
        address = item.document.origin or item.document.name
        batch.records.append(Rewritten(offers, address, fingerprint))
        if offer_count >= _OFFERS or size >= _CHARACTERS:
            yield batch
            batch, offer_count, size = Batch(), 0, 0
    yield Batch(batch.records, feed.notices.all(), feed.repairs)


def rewritten_elsewhere(order: Order, progress: Callable[[int], None], scratch: Path) -> Batches:
    """Every record, from a child process that ends when this one does.

    Batches come as files in `scratch`, so that neither process waits on a full pipe.
    """
    command = [sys.executable, "-P", "-c", f"import {__name__} as it; it.serve_parent()"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True
    ) as child:
        assert child.stdin and child.stdout
        try:
            with child.stdin:
                pickle.dump((order, scratch), child.stdin)
            while (message := pickle.load(child.stdout)) is not None:
                if isinstance(message, Exception):
                    raise message
                size, file = message
                progress(size)
                yield pickle.loads(file.read_bytes())
                file.unlink()
        except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
            raise GathererError("the process that rewrites the products stopped.") from error
        finally:
            child.kill()


def serve_parent() -> None:
    """The child's side: an order comes in, and batches go out, then None or what went wrong."""
    gc.set_threshold(100_000)
    read: list[int] = []

    def send(message: object) -> None:
        try:
            sys.stdout.buffer.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            sys.stdout.buffer.flush()
        except BrokenPipeError:  # The parent was killed.
            os._exit(1)

    try:
        order, scratch = pickle.load(sys.stdin.buffer)
        for number, batch in enumerate(rewritten_here(order, read.append)):
            (file := scratch / f"batch-{number}").write_bytes(pickle.dumps(batch))
            send((sum(read), file))
            read.clear()
    except (DocumentError, MappingError, OSError) as error:
        send(error)
    else:
        send(None)
