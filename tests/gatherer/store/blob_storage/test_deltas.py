"""Versions of a document cost about their difference, and nothing breaks one."""

import gzip
import io
import random
import shutil
import subprocess
import zipfile
import zlib
from contextlib import closing

import pytest
from sqlalchemy import event, func, select

from dtd import limits
from gatherer.config.installation import InstallationSettings
from gatherer.errors import StorageError
from gatherer.store import site_sources, sites
from gatherer.store.backups.dump import back_up
from gatherer.store.backups.restore import restore
from gatherer.store.blob_storage import blob_reader, blobs, deltas, repacking
from gatherer.store.database import Database
from gatherer.store.documents import fetches
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.tables import core
from tests.gatherer.worker.test_pruning import count, pruned

CHUNK = 16 << 10


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(blob_reader, "CHUNK_BYTES", CHUNK)
    monkeypatch.setattr(deltas, "_SMALL_BASE_BYTES", CHUNK)
    monkeypatch.setattr(deltas, "_BLOCK_BYTES", 2048)
    monkeypatch.setattr(deltas, "_SAMPLE_BYTES", 400)


@pytest.fixture
def keep(database, tmp_path):
    def store(content, earlier=None):
        (file := tmp_path / "content").write_bytes(content)
        return blobs.store_file(database, file, blobs.file_digest(file), earlier)

    return store


def records(seed, number, form="<item><id>{}</id><text>{}</text><stock>yes</stock></item>"):
    rng = random.Random(seed)
    return [form.format(f"{seed}-{n}", rng.randbytes(40).hex()).encode() for n in range(number)]


def read(database, blob_id):
    return b"".join(blobs.read_chunks(database, blob_id))


def stored_bytes(database):
    with database.reading() as connection:
        return connection.scalar(select(func.sum(func.length(core.blob_chunks.c.data))))


def depths(database):
    with database.reading() as connection:
        bases = dict(connection.execute(select(core.blobs.c.id, core.blobs.c.base_id)).all())
    found = {None: -1}
    for key in sorted(bases):
        found[key] = found[bases[key]] + 1
    return found


def zipped(content, level=None):
    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=level
    ) as archive:
        archive.writestr(zipfile.ZipInfo("léame.txt"), b"Our feed")
        archive.writestr(zipfile.ZipInfo("feed.xml"), content, zipfile.ZIP_DEFLATED, level)
    return file.getvalue()


def by_gzip_program(content):
    if not shutil.which("gzip"):
        pytest.skip("needs gzip")
    return subprocess.run(["gzip", "-cn"], input=content, capture_output=True, check=True).stdout


def in_two_members(content):
    return gzip.compress(content[:5000], 1, mtime=0) + gzip.compress(content[5000:], 4, mtime=0)


EDITS = {
    "a longer date": lambda rows, n: [b"<date>%s</date>" % (b"1" * n), *rows],
    "records inserted at the start": lambda rows, n: records(n, 1) + rows,
    "a third removed from the start": lambda rows, n: rows[len(rows) // 3 + n :],
    "its halves swapped": lambda rows, n: rows[700 + n :] + rows[: 700 + n],
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
@pytest.mark.parametrize("form", ["<item><id>{}</id><text>{}</text></item>", "{},{},yes\n"])
def test_five_shifted_versions_cost_little(database, keep, edit, form):
    rows = records(0, 1500, form)
    last = keep(b"".join(rows))
    first = stored_bytes(database)
    for n in range(1, 6):
        last = keep(content := b"".join(edit(rows, n)), last)
        assert read(database, last) == content
    assert stored_bytes(database) < first * 1.04


def test_large_inserted_block_is_stored_once(database, keep):
    rows, block = records(0, 1500), records(1, 1500)
    last = keep(b"".join(rows))
    first = stored_bytes(database)
    for n in range(5):
        last = keep(b"".join([b"1" * n, *rows[:10], *block, *rows[10:]]), last)
    assert stored_bytes(database) < first * 2.15


@pytest.mark.long
@pytest.mark.parametrize(
    "pack", [gzip.compress, zipped, lambda data: zipped(data, 9), by_gzip_program, in_two_members]
)
def test_archives_cost_their_difference_and_come_back_byte_for_byte(database, keep, pack):
    body = b"".join(records(0, 3000))
    last = keep(pack(body))
    first = stored_bytes(database)
    for n in range(1, 6):
        last = keep(content := pack(b"<date>%s</date>" % (b"1" * n) + body), last)
        assert read(database, last) == content
    assert stored_bytes(database) < first * 1.04


@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-300], lambda data: data[:99] + b"\xff" * 50 + data[149:]]
)
@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_damaged_archive_is_kept_as_it_came_and_serves_as_a_base(database, keep, pack, spoil):
    body = b"".join(records(0, 300))
    versions = [pack(body), spoil(pack(b"a" + body)), pack(b"bb" + body), b"", body]
    last = None
    for content in versions:
        assert read(database, last := keep(content, last)) == content


def fill_scratch_disk(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(repacking.ScratchFile, "append", full)
    monkeypatch.setattr(repacking, "_IN_MEMORY_BYTES", 1000)


def change_compressor(monkeypatch):
    usual = zlib.compressobj
    monkeypatch.setattr(zlib, "compressobj", lambda *_: usual(1, zlib.DEFLATED, -15, 1))


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("disk_is_full", [False, True])
def test_archive_keeps_its_members_where_the_compressor_differs(
    database, keep, monkeypatch, disk_is_full
):
    body = b"".join(records(0, 300))
    kept = [keep(pack(b"new" + body), keep(pack(body))) for pack in (gzip.compress, zipped)]
    change_compressor(monkeypatch)
    if disk_is_full:
        fill_scratch_disk(monkeypatch)
    assert gzip.decompress(read(database, kept[0])) == b"new" + body
    members = members_of(read(database, kept[1]))
    assert members == {"léame.txt": b"Our feed", "feed.xml": b"new" + body}


def test_zip_with_a_gap_between_its_members_loses_none(database, keep, monkeypatch):
    def with_gap(content):
        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("first.xml", content)
            archive.start_dir += file.write(bytes(64))
            archive.writestr("second.xml", content)
        return file.getvalue()

    body = b"".join(records(0, 300))
    last = keep(content := with_gap(b"new" + body), keep(with_gap(body)))
    change_compressor(monkeypatch)
    assert members_of(read(database, last)) == members_of(content)


@pytest.mark.parametrize("program", [None, "#!/bin/sh\nexit 1\n", "not a program"])
def test_gzip_program_that_is_missing_or_fails_loses_nothing(
    database, keep, tmp_path, monkeypatch, program
):
    body = b"".join(records(0, 3000))
    first, second, third = (by_gzip_program(b"1" * n + body) for n in range(3))
    last = keep(second, keep(first))
    monkeypatch.setenv("PATH", str(tmp_path))
    if program:
        (tmp_path / "gzip").write_text(program)
        (tmp_path / "gzip").chmod(0o700)
    assert gzip.decompress(read(database, last)) == b"1" + body
    assert read(database, keep(third, last)) == third


def test_archive_is_stored_with_no_scratch_disk_left(database, keep, monkeypatch):
    body = b"".join(records(0, 300))
    first = keep(gzip.compress(body))
    fill_scratch_disk(monkeypatch)
    assert read(database, keep(content := gzip.compress(b"new" + body), first)) == content


def test_archive_on_a_cut_off_base_is_read_with_no_disk_left(database, keep, monkeypatch):
    body = b"".join(records(0, 300))
    last = keep(content := gzip.compress(b"new" + body), keep(gzip.compress(body, 0)[:-300]))
    fill_scratch_disk(monkeypatch)
    assert read(database, last) == content


def test_lower_limits_for_reading_do_not_break_a_stored_archive(database, keep, monkeypatch):
    body = b"".join(records(0, 300))
    last = keep(content := gzip.compress(b"new" + body), keep(gzip.compress(body)))
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1000)
    assert read(database, last) == content


def test_archive_is_read_with_no_disk_left(database, keep, monkeypatch):
    rows = records(0, 1500)
    content = gzip.compress(b"".join(rows[700:] + rows[:700]))
    last = keep(content, keep(gzip.compress(b"".join(rows))))
    fill_scratch_disk(monkeypatch)
    assert read(database, last) == content


def test_damaged_base_is_reported_and_not_built_on(database, keep):
    body = b"".join(records(0, 50))
    second = keep(b"a" + body, first := keep(body))
    with database.writing() as connection:
        connection.execute(core.blob_chunks.update().filter_by(blob_id=first), {"data": b"x"})
    with pytest.raises(StorageError, match="damaged"):
        read(database, second)
    assert read(database, keep(b"bb" + body, second)) == b"bb" + body


def test_chains_stay_short_with_no_second_whole_copy(database, keep):
    body, last = b"".join(records(0, 100)), None
    for n in range(60):
        last = keep(b"%d" % n + body, last)
    found = list(depths(database).values())
    assert (max(found), found.count(0)) == (blobs.MAX_DELTA_CHAIN, 1)


def test_reader_goes_on_while_pruning_takes_its_base_away(database, clock, keep):
    body = b"".join(records(0, 1000))
    new = keep(b"new" + body, keep(body))
    sites.add_site(
        database, "shop", site_sources.SiteSource(site_sources.SourceKind.UPLOAD, "a.xml", new)
    )
    with blob_reader.open_blob(database, new) as reader:
        start = reader.read(0, CHUNK + 5)
        clock.advance(days=2)
        assert pruned(database, documents_days=1).documents == 1
        assert count(database, core.blobs) == 1
        assert start + reader.read(CHUNK + 5, len(body)) == b"new" + body


def test_base_that_is_pruned_while_a_delta_is_made_is_not_used(database, clock, keep, monkeypatch):
    body = b"".join(records(0, 50))
    old, encode = keep(body), deltas.DeltaEncoder.encode
    clock.advance(days=2)

    def slowly(self, chunk):
        delta = encode(self, chunk)
        assert pruned(database, documents_days=1).documents == 1
        return delta

    monkeypatch.setattr(deltas.DeltaEncoder, "encode", slowly)
    assert read(database, keep(b"new" + body, old)) == b"new" + body


class KilledError(Exception):
    pass


def killed_after(database, statements, work):
    """Do some work, but stop it before one of its writes."""
    left = iter(range(statements, -1, -1))

    def kill(connection, cursor, sql, *_):
        if sql.startswith(("INSERT", "UPDATE")) and next(left, None) == 0:
            raise KilledError

    event.listen(database.engine, "before_cursor_execute", kill)
    try:
        work()
    except KilledError:
        pass
    finally:
        event.remove(database.engine, "before_cursor_execute", kill)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.long
def test_no_order_of_edits_prunings_and_kills_breaks_a_version(
    database, clock, keep, tmp_path, seed
):
    rng, rows, last = random.Random(seed), records(seed, 400), None
    pack = (bytes, lambda data: gzip.compress(data, mtime=0))[seed % 2]
    kept = {}
    for step in range(28):
        at, to = sorted(rng.choices(range(len(rows) + 1), k=2))
        rows = rng.choice(
            [
                rows[:at] + records(100 + step, rng.choice([1, 150])) + rows[at:],
                rows[:at] + rows[min(to, at + 60) :],
                rows[at:to] + rows[:at] + rows[to:],
            ]
        )
        content = pack(b"%d" % step + b"".join(rows))
        if rng.random() < 0.2:
            killed_after(database, rng.randrange(9), lambda c=content, e=last: keep(c + b" ", e))
        last = keep(content, rng.choice([last] * 5 + list(kept)[:1]))
        source = site_sources.SiteSource(site_sources.SourceKind.UPLOAD, "a.xml", last)
        kept[last] = sites.add_site(database, f"site{step}", source).id, content
        if rng.random() < 0.25:
            for blob_id in rng.sample(sorted(kept), rng.randrange(len(kept) + 1)):
                unused = core.sites.update().filter_by(id=kept.pop(blob_id)[0])
                with database.writing() as connection:
                    connection.execute(unused.values(upload_id=None))
            for blob_id in list(kept)[:1]:
                next(blobs.detach_from_base(database, blob_id))
            clock.advance(days=2)
            pruned(database, documents_days=1)
            assert all(read(database, key) == content for key, (_, content) in kept.items())
    assert max(depths(database).values()) <= blobs.MAX_DELTA_CHAIN
    back_up(database, tmp_path / "backup")
    with closing(Database(InstallationSettings(tmp_path / "second"), clock)) as other:
        restore(other, tmp_path / "backup")
        for blob_id, (_, content) in kept.items():
            assert read(other, blob_id) == content
            with fetches.lazy_document(other, FetchedDocument("a", blob_id, 0)).open() as file:
                at = file.seek(rng.randrange(len(content)))
                assert file.read(CHUNK) == content[at : at + CHUNK]
    with database.writing() as connection:
        connection.execute(core.sites.update().values(upload_id=None))
    clock.advance(days=2)
    pruned(database, documents_days=1)
    assert count(database, core.blobs) == count(database, core.blob_chunks) == 0


def test_chunks_that_an_earlier_release_stored_with_zlib_are_read_and_used_as_a_base(
    database, keep, monkeypatch
):
    body = b"".join(records(0, 500))
    with monkeypatch.context() as release:
        release.setattr(deltas, "compress_whole", lambda chunk: zlib.compress(chunk, 1))
        first = keep(body)
    whole, last = stored_bytes(database), keep(b"new" + body, first)
    assert (read(database, first), read(database, last)) == (body, b"new" + body)
    assert stored_bytes(database) < whole * 1.02


@pytest.mark.parametrize("every", [5, 100, 2000])
def test_quick_deltas_are_kept_only_where_they_are_small(monkeypatch, every):
    rows = records(0, 4000)
    chunk = b"".join(r if n % every else r.replace(b"yes", b"no") for n, r in enumerate(rows))
    base = repacking.ScratchFile()
    base.append(b"".join(rows))
    quick = deltas.DeltaEncoder(base).encode(chunk)()
    monkeypatch.setattr(deltas, "_QUICK_RATIO", len(chunk))
    thorough = deltas.DeltaEncoder(base).encode(chunk)()
    assert deltas.apply(quick, base) == deltas.apply(thorough, base) == chunk
    assert len(quick) <= len(thorough) + len(chunk) / 1000
    base.close()
