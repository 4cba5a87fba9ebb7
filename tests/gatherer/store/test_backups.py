import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest
import sqlalchemy as sa

from gatherer.accounts import tokens
from gatherer.admin.runs import queue_run
from gatherer.catalog.change_feed import changes_since
from gatherer.config.installation import InstallationSettings
from gatherer.errors import GoneError
from gatherer.run.leases import LeaseLostError
from gatherer.run.queue import Task, open_jobs
from gatherer.store import sites
from gatherer.store.backups.dump import back_up, open_snapshot
from gatherer.store.backups.file_format import BackupError, write_contents
from gatherer.store.backups.restore import restore
from gatherer.store.blob_storage import blobs
from gatherer.store.database import Database
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.tables import core
from gatherer.store.tables.fetching import visits
from tests.shops import KITCHEN, Installation, feed, item, lease_next_job

FIRST = feed(*KITCHEN, item("K5", "여행용 가방"))
SECOND = feed(KITCHEN[0] | {"price": "29.00 EUR"}, *KITCHEN[1:], item("K5", "여행용 가방"))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "all.backup"


@pytest.fixture
def on_sqlite(tmp_path, clock, server):
    """A second installation, which is on SQLite whatever the test's own database is."""
    with closing(Database(InstallationSettings(tmp_path / "second"), clock)) as database:
        yield Installation(database, server)


@pytest.fixture(params=["from SQLite", "to SQLite"])
def move(request, shops, on_sqlite):
    return (on_sqlite, shops) if request.param == "from SQLite" else (shops, on_sqlite)


def everything(database, *ignored):
    found = {}
    with open_snapshot(database) as contents:
        for layout, rows in contents.batches:
            if layout.name not in ignored:
                found.setdefault(layout.name, set()).update(rows)
    return found


def rewrite(database, file, **changes):
    """A backup with a sound checksum, and contents that a test has chosen."""
    with open_snapshot(database) as contents, file.open("wb") as output:
        changed = {name: change(getattr(contents, name)) for name, change in changes.items()}
        write_contents(output, replace(contents, **changed))


def test_whole_installation_moves_and_goes_on(move, file):
    old, new = move
    first = old.gather(FIRST)
    old.gather(SECOND)
    token = tokens.create_token(old.database, "front-end")
    tokens.create_token(old.database, "revoked")
    tokens.revoke_token(old.database, 2)
    saved = back_up(old.database, file)
    assert str(saved).startswith("1 site, 6 product versions, 2 raw documents, as of 2030-01-01")
    assert file.stat().st_mode & 0o777 == 0o600

    assert restore(new.database, file) == saved
    assert everything(new.database, "counters") == everything(old.database, "counters")
    assert new.products() == old.products()
    assert new.prices(first.finished_at)["K1"] == "34.90"
    assert (new.found("kettle"), new.found("가방")) == (["K1"], ["K5"])
    assert (
        b"".join(blobs.read_chunks(new.database, run_fetches(new.database, first)[0].blob_id))
        == FIRST
    )
    assert tokens.find_token(new.database, token).name == "front-end"
    assert tokens.find_token(new.database, tokens.create_token(new.database, "next")).id > 2
    assert str(new.gather(feed(*KITCHEN, item("K6", "Rug"))).tally).startswith("1 added, 1 changed")
    assert new.found("rug") == ["K6"]


@pytest.mark.long
def test_backup_is_one_state_although_a_run_publishes_meanwhile(shops, on_sqlite, file):
    shops.gather(FIRST)
    before, meanwhile = everything(shops.database, "counters"), []

    def publish_once(_):
        if not meanwhile:
            meanwhile.append(shops.gather(SECOND))

    back_up(shops.database, file, publish_once)
    assert meanwhile[0].succeeded
    restore(on_sqlite.database, file)
    assert everything(on_sqlite.database, "counters") == before


def test_installation_with_data_is_replaced_only_by_force(shops, file):
    shops.gather(FIRST)
    back_up(shops.database, file)
    shops.gather(feed(item("X", "Samovar"), item("Y", "Urn")), name="later")
    with pytest.raises(BackupError, match=r"not empty: it has sites.*--force"):
        restore(shops.database, file)
    assert shops.found("samovar") == ["X"]
    restore(shops.database, file, force=True)
    assert [site.name for site in sites.all_sites(shops.database)] == ["shop"]
    shops.gather(feed(item("X", "Rug"), item("Y", "Mat")), name="other")
    assert (shops.found("samovar"), shops.found("kettle")) == ([], ["K1"])


def test_follower_must_start_again_even_if_its_number_is_reached_anew(shops, file):
    shops.gather(FIRST)
    back_up(shops.database, file)
    shops.gather(SECOND)
    cursor = changes_since(shops.database, None, 9).cursor
    restore(shops.database, file, force=True)
    shops.gather(feed(*KITCHEN))
    with pytest.raises(GoneError, match="restored"):
        changes_since(shops.database, cursor, 9)


def test_job_that_was_running_waits_again_and_its_holder_can_write_no_more(shops, file):
    shops.server.pages["/shop"] = FIRST
    queue_run(shops.database, Task.GATHER, shops.add())
    lease = lease_next_job(shops.database)
    back_up(shops.database, file)
    restore(shops.database, file, force=True)
    assert [job.running for job in open_jobs(shops.database)] == [False]
    with pytest.raises(LeaseLostError), lease.writing():
        pass
    assert shops.settle().succeeded


def test_damaged_or_foreign_file_changes_nothing(shops, file):
    shops.gather(FIRST)
    back_up(shops.database, file)
    shops.gather(SECOND)
    whole, before = file.read_bytes(), everything(shops.database)
    places = [*range(27, len(whole), 401), len(whole) - 33, len(whole) - 1]
    damaged = [whole[:at] for at in places] + [whole + b"\n"]
    damaged += [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    others = {
        b"": "not a Gatherer",
        FIRST: "not a Gatherer",
        b"Gatherer backup, format 2\n": "newer",
    }
    for content, cause in (dict.fromkeys(damaged, "damaged or cut off") | others).items():
        file.write_bytes(content)
        with pytest.raises(BackupError, match=cause):
            restore(shops.database, file, force=True, progress=pytest.fail)
    rewrite(shops.database, file, revision=lambda _: "9999")
    with pytest.raises(BackupError, match="newer Gatherer"):
        restore(shops.database, file, force=True)
    assert everything(shops.database) == before


def test_failure_midway_loses_nothing(shops, on_sqlite, file):
    on_sqlite.gather(FIRST)
    shops.gather(SECOND)
    before = everything(shops.database)

    def interrupt(step):
        if "text index" in step:
            raise KeyboardInterrupt

    back_up(on_sqlite.database, file)
    with pytest.raises(KeyboardInterrupt):
        restore(shops.database, file, force=True, progress=interrupt)
    rewrite(
        on_sqlite.database, file, batches=lambda found: (b for b in found if b[0].name != "runs")
    )
    with pytest.raises(BackupError, match="Nothing was changed"):
        restore(shops.database, file, force=True)
    assert everything(shops.database) == before
    assert shops.found("kettle") == ["K1"]
    assert shops.gather(FIRST).succeeded


def test_backup_never_destroys_what_is_there(shops, on_sqlite, file, tmp_path):
    shops.gather(FIRST)
    back_up(shops.database, file)
    good, files = file.read_bytes(), set(tmp_path.iterdir())

    def fill_disk(_):
        raise OSError(28, os.strerror(28))

    with pytest.raises(BackupError, match="could not be written: No space left"):
        back_up(shops.database, file, fill_disk)
    with pytest.raises(BackupError, match="installation is empty"):
        back_up(on_sqlite.database, file)
    with pytest.raises(BackupError, match="not a Gatherer backup"):
        back_up(shops.database, on_sqlite.database.settings.data / "gatherer.db")
    assert (file.read_bytes(), set(tmp_path.iterdir())) == (good, files)


def test_backup_of_an_older_revision_goes_through_the_migrations(shops, file, tmp_path, clock):
    with closing(Database(InstallationSettings(tmp_path / "old"), clock, revision="0001")) as old:
        Installation(old, shops.server).add()
        assert not sa.inspect(old.engine).has_table(visits.name)
        back_up(old, file)
    shops.gather(FIRST, name="replaced")
    restore(shops.database, file, force=True)
    assert everything(shops.database).keys() == {"counters", "sites"}
    assert shops.gather(FIRST).succeeded


@pytest.mark.long
def test_table_that_no_migration_makes_comes_along(move, file):
    old, new = move
    made = sa.Table(
        "view_offers",
        sa.MetaData(),
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        sa.Column("opened_run", sa.Integer, sa.ForeignKey(core.runs.c.id), nullable=False),
        sa.Column("name", sa.String(20), unique=True),
        sa.Column("price", sa.Numeric(10, 2)),
        sa.Column("day", sa.Date),
        sqlite_autoincrement=True,
    )
    run = old.gather(FIRST)
    back_up(old.database, without := file.with_name("without"))
    row = {"opened_run": run.id, "name": "Łódź", "price": Decimal("1.10"), "day": date(2030, 1, 2)}
    with old.database.writing() as connection:
        made.create(connection)
        connection.execute(made.insert(), row)
    back_up(old.database, file)
    for force in (False, True):
        restore(new.database, file, force=force)
    with new.database.writing() as connection:
        assert connection.execute(sa.select(made)).one()._asdict() == {"id": 1, **row}
        connection.execute(made.insert(), row | {"name": "next"})
    with pytest.raises(sa.exc.IntegrityError), new.database.writing() as connection:
        connection.execute(made.insert(), row)
    restore(new.database, without, force=True)
    assert made.name not in everything(new.database)


def test_commands(shops, environment, file):
    def gatherer(*arguments):
        command = [sys.executable, "-m", "gatherer", *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout[:20], done.stderr

    shops.gather(FIRST)
    assert gatherer("backup", file) == (0, "Backed up 1 site, 5 ", "")
    shops.gather(SECOND)
    code, _, error = gatherer("restore", file)
    assert code == 1 and "--force" in error and error.count("\n") == 1
    assert gatherer("restore", file, "--force") == (0, "Restored 1 site, 5 p", "")
    assert shops.prices()["K1"] == "34.90"
