"""A C module is optional, and is used only if it was built from the source beside it."""

import sys
import zlib
from types import SimpleNamespace

from dtd.compiled import load_compiled


def test_only_a_build_from_the_present_source_is_used(tmp_path, monkeypatch):
    built = SimpleNamespace(__file__=tmp_path / "_loop.so", SOURCE_CRC=zlib.crc32(b"/* first */"))
    monkeypatch.setitem(sys.modules, "dtd._loop", built)
    assert load_compiled("dtd._loop") is None
    (tmp_path / "_loop.c").write_text("/* first */")
    assert load_compiled("dtd._loop") is built
    (tmp_path / "_loop.c").write_text("/* edited since */")
    assert load_compiled("dtd._loop") is None


def test_a_missing_build_is_no_error():
    assert load_compiled("dtd._unbuilt") is None
