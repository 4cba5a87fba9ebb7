from pathlib import Path

import pytest

from gatherer.store.documents.incoming import IncomingBody


def test_a_body_needs_a_file_only_once_it_is_large_and_a_retry_overwrites_it(tmp_path):
    path, large = tmp_path / "body", b"x" * 2**20
    with IncomingBody(path) as body:
        body.write(b"start")
        assert (body.content, path.exists()) == (b"start", False)
        body.write(large)
        body.flush()
        assert body.content.read_bytes() == b"start" + large
        body.seek(0)
        body.truncate()
        body.write(b"again")
        body.flush()
        assert body.content.read_bytes() == b"again"
    assert not path.exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_body_that_fills_the_disk_leaves_no_file(tmp_path):
    (path := tmp_path / "body").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"), IncomingBody(path) as body:
        body.writelines([b"start", b"x" * 2**20])
    assert not path.is_symlink()
