"""Learns from many files, in several processes if that is faster."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from dtd import limits
from dtd.errors import DocumentError
from dtd.inference.structure import StructureTree, learn_document
from dtd.reading.archives import unpack
from dtd.reading.documents import Document
from dtd.reading.parser import Progress
from dtd.reading.repairs import Repair

_MIN_BYTES_PER_JOB = 4 * limits.MIB
_BYTES_PER_OPENING = 16 * 1024
"""Starting on a document takes about as long as learning so many of its bytes."""
_MAX_JOBS = 8
_BATCHES_PER_JOB = 16
_PROFILE_BATCHES = 32
_MIN_PROFILE_BATCH = limits.MIB

_Converter = Callable[[list[Document]], Iterator[Document]]


@dataclass
class LearnResult:
    """A learned tree, the repairs made, and the errors of the skipped documents."""

    tree: StructureTree = field(default_factory=StructureTree)
    repairs: list[Repair] = field(default_factory=list)
    errors: list[DocumentError] = field(default_factory=list)

    def add(self, part: "LearnResult") -> None:
        self.tree.merge(part.tree)
        self.repairs += part.repairs
        self.errors += part.errors


def learn_all(
    documents: Sequence[Document],
    *,
    jobs: int | None = None,
    skip_bad: bool = False,
    dtd_only: bool = False,
    profile: bool = False,
    progress: Progress | None = None,
    to_xml: _Converter | None = None,
) -> LearnResult:
    """Learn a tree. With `jobs` left out, each core gets a process if there is enough to do.

    `to_xml` gives the plain XML of some documents. By default they are only unpacked.
    With `profile`, value statistics are collected too.
    """
    total = sum(map(_cost, documents))
    if jobs is None:
        jobs = min(_cores(), _MAX_JOBS, total // _MIN_BYTES_PER_JOB)
    jobs = min(jobs, len(documents))
    learn = partial(_learn, skip_bad, dtd_only, profile, to_xml)
    if jobs <= 1 and not profile:
        return learn(documents, progress)
    # Inexact counts depend on the batches, so with statistics those do not depend on `jobs`.
    if profile:
        size = max(total // _PROFILE_BATCHES, _MIN_PROFILE_BATCH)
    else:
        size = total // (jobs * _BATCHES_PER_JOB)
    batches, result = list(_batches(documents, size)), LearnResult()
    if jobs <= 1:
        for batch in batches:
            result.add(learn(batch, progress))
        return result

    from concurrent.futures import ProcessPoolExecutor

    costs = [sum(map(_cost, batch)) for batch in batches]
    # Ctrl-C reaches the workers too, and they should end without a traceback each.
    reset_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pool = ProcessPoolExecutor(jobs, initializer=reset_sigint)
    try:
        # The largest go first, so that no process is left to finish one alone.
        largest_first = sorted(range(len(batches)), key=lambda index: -costs[index])
        futures = {index: pool.submit(learn, batches[index]) for index in largest_first}
        if progress:
            for index in largest_first:
                if futures[index].exception():
                    break
                progress(sum(document.size for document in batches[index]))
        for index in range(len(batches)):
            result.add(futures.pop(index).result())
    finally:
        pool.shutdown(cancel_futures=True)
    return result


def _learn(
    skip_bad: bool,
    dtd_only: bool,
    profile: bool,
    to_xml: _Converter | None,
    documents: Sequence[Document],
    progress: Progress | None = None,
) -> LearnResult:
    result = LearnResult()

    @contextmanager
    def skip_if_bad() -> Iterator[None]:
        try:
            yield
        except DocumentError as error:
            if not skip_bad:
                raise
            result.errors.append(error)

    for document in documents:
        with skip_if_bad():
            packed = document.preloaded()
            for plain in to_xml([packed]) if to_xml else unpack(packed):
                with skip_if_bad():
                    repairs = learn_document(
                        result.tree, plain, progress, dtd_only=dtd_only, profile=profile
                    )
                    result.repairs += repairs
    return result


def _cost(document: Document) -> int:
    return document.size + _BYTES_PER_OPENING


def _batches(documents: Sequence[Document], size: int) -> Iterator[list[Document]]:
    batch: list[Document] = []
    filled = 0
    for document in documents:
        batch.append(document)
        filled += _cost(document)
        if filled >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
