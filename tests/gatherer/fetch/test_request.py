import errno
import hashlib
import io
import random

import pytest

from gatherer.fetch import request
from gatherer.fetch.request import FetchRequest, write_body

BODY = random.Random(0).randbytes(200_000)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(request, "BLOCK_BYTES", 5000)


def pieces(content, seed=0):
    rng, stream = random.Random(seed), io.BytesIO(content)
    return iter(lambda: stream.read(rng.randint(1, 9000)), b"")


@pytest.mark.parametrize("limit", [0, 1, 4999, 5000, 77_777, len(BODY), len(BODY) + 1])
def test_body_in_any_pieces_is_written_and_hashed_in_order(limit):
    file, kept = io.BytesIO(b"an earlier attempt"), BODY[:limit]
    asked = FetchRequest("a", max_bytes=limit, truncate=True)
    result = write_body(asked, "a", pieces(BODY, limit), file, 0)
    assert (result, file.getvalue()) == ((hashlib.sha256(kept).hexdigest(), len(kept)), kept)


@pytest.mark.parametrize("room", [0, 100_000, len(BODY) - 1])
def test_full_disk_is_reported_whichever_thread_meets_it(room):
    class Disk(io.BytesIO):
        writelines = io.IOBase.writelines

        def write(self, data):
            if self.tell() <= room < self.tell() + len(data):
                self.seek(len(data), io.SEEK_CUR)  # Later writes succeed.
                raise OSError(errno.ENOSPC, "No space left")
            return super().write(data)

    with pytest.raises(OSError, match="No space"):
        write_body(FetchRequest("a"), "a", pieces(BODY), Disk(), 0)
