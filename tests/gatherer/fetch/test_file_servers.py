import sys
import threading

import paramiko
import pytest
import trustme
from cryptography.hazmat.primitives.serialization import PrivateFormat

from dtd.errors import DocumentError
from gatherer.admin import site_list, views
from gatherer.admin.previews import preview_source
from gatherer.admin.sites import edit_site, register_site, settings_for
from gatherer.config.setting_values import apply_changes
from gatherer.config.site_settings import SiteSettings
from gatherer.errors import InvalidError
from gatherer.fetch import timeouts
from gatherer.fetch.client import Client
from gatherer.fetch.errors import OutOfTimeError
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.transports.file_servers import ftp, listing, s3
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.site_sources import url_or_path_source, url_source
from gatherer.views.plan import ViewPlan
from gatherer.views.rows import rows_of
from gatherer.views.store import view_named
from tests.gatherer.file_servers import (
    PASSWORD,
    USER,
    Served,
    ftp_server,
    s3_server,
    sftp_server,
    ssh_key,
)
from tests.gatherer.servers import redirect, stock
from tests.gatherer.views.nodes import primary

SERVERS = {"ftp": ftp_server, "sftp": sftp_server, "s3": s3_server}
on = lambda *schemes: pytest.mark.parametrize("remote", schemes, indirect=True)  # noqa: E731


@pytest.fixture
def remote(request, tmp_path):
    with SERVERS[request.param](tmp_path / "served") as served:
        yield served


def dry_run(database, served, path="/", seconds=60, login=None, **given):
    source = url_source(served.url(path) if login is None else served.url(path, login))
    settings = apply_changes(SiteSettings(), served.settings | given)
    return Client.dry_run(database, source, settings, seconds)


def read(database, served, path="/", **given):
    """The content of each document, by its path."""
    with dry_run(database, served, path, **given) as client:
        return {
            name.split("/", 3)[3]: client.read(FetchRequest(name))[1].head(1 << 24)
            for name in client.transport.list_documents().addresses
        }


def add(shops, served, path="/", **given):
    source = url_source(served.url(path))
    return register_site(shops.database, "shop", source, served.settings | given)


def refuse(path):
    raise PermissionError(13, "Permission denied")


@on("ftp", "sftp", "s3")
def test_files_are_chosen_as_in_a_local_folder(database, remote):
    names = "feed-1.xml feed-2.xml.part .feed-3.xml export old/feed-4.xml .git/a.xml".split()
    for name in [*names, "März & co/50% #1+.xml", "feed-5.filepart"]:
        remote.put(name, stock("a"))
    remote.put("a.png", b"\x89PNG")
    remote.put("licence", b"All rights reserved.\n" * 40_000)
    (remote.root / "old" / "loop").symlink_to(remote.root)
    expected = {
        "/": ["März & co/50% #1+.xml", "export", "feed-1.xml", "old/feed-4.xml"],
        "/feed-*": ["feed-1.xml"],
        "/**/feed-?.xml": ["feed-1.xml", "old/feed-4.xml"],
        "/o*": ["old/feed-4.xml"],
    }
    for path, files in expected.items():
        escaped = [name.replace("%", "%25").replace("#", "%23") for name in files]
        assert read(database, remote, path) == dict.fromkeys(escaped, stock("a"))
        local = url_or_path_source(f"{remote.root}{path}")
        with Client.dry_run(database, local, SiteSettings(), 60) as client:
            found = client.transport.list_documents().addresses
        assert found == [str(remote.root / name) for name in files]
    assert "a.png" not in remote.reads


@on("ftp", "sftp", "s3")
def test_only_changed_files_are_downloaded_and_a_failure_removes_nothing(shops, remote):
    remote.put("in/a.xml", stock("a"))
    remote.put("in/sub/b.xml", stock("b"))
    add(shops, remote, "/in/")
    assert shops.gather().status == "published"
    remote.put("in/a.xml", stock("c"), modified=1_700_000_002)
    run = shops.gather()
    assert (remote.reads, set(shops.prices())) == (["a.xml", "b.xml", "a.xml"], {"b", "c"})
    assert run_fetches(shops.database, run)[0].address == remote.url("/in/a.xml", login="")
    remote.on_list = lambda folder: folder.name == "sub" and refuse(folder)
    assert (shops.gather().status, set(shops.prices())) == ("failed", {"b", "c"})


@on("ftp")
def test_flat_files_are_chosen_by_content_and_downloaded_once(shops, remote):
    rows = "id,title,price\n{0}1,Oak table,10.00 EUR\n{0}2,Pine chair,12.50 EUR\n"
    for name in "ab":
        remote.put(f"{name}.csv", rows.format(name).encode())
    add(shops, remote, "/*.csv")
    assert [shops.gather().status for _ in "12"] == ["published", "unchanged"]
    assert (remote.reads, len(shops.prices())) == (["a.csv", "b.csv"], 4)
    (remote.root / "b.csv").rename(remote.root / "c.csv")
    remote.on_read = refuse
    assert "Permission denied" in shops.gather().cause


@on("ftp")
def test_file_that_is_being_written_costs_no_product(shops, remote):
    remote.put("a.xml", stock("a"))
    remote.put("b.xml", stock("b"))
    add(shops, remote)
    shops.gather()
    (remote.root / "b.xml").rename(remote.root / "b.xml.filepart")
    assert "b.xml.filepart: the file is still being written" in shops.gather().cause
    remote.put("b.xml", stock("c"), modified=1_700_000_002)
    remote.on_read = lambda file: remote.put("b.xml", file.read_bytes() + b" ")
    assert "b.xml: the file is still being written" in shops.gather().cause
    assert set(shops.prices()) == {"a", "b"}
    remote.on_read = lambda file: remote.put("b.xml", stock("d"), modified=1_700_000_003)
    assert (shops.gather().status, set(shops.prices())) == ("published", {"a", "d"})
    (remote.root / "b.xml.filepart").rename(remote.root / "left-over.xml.tmp")
    (remote.root / "b.xml").rename(remote.root / "e.xml")
    assert shops.gather().succeeded


@on("ftp")
def test_new_file_is_watched_and_a_time_in_whole_minutes_is_not_trusted(
    shops, remote, clock, monkeypatch
):
    minute = clock().replace(microsecond=0).timestamp()
    remote.put("a.xml", stock("a")[:50], minute)
    grow = lambda *_: remote.put("a.xml", stock("a"), minute)  # noqa: E731
    with monkeypatch.context() as patch:
        patch.setattr(timeouts.CancelToken, "sleep", grow)
        add(shops, remote, "/a.xml")
        assert (shops.gather().status, remote.reads) == ("published", ["a.xml"])
    remote.put("a.xml", stock("a").replace(b"10.00", b"11.00"), minute)
    clock.advance(minutes=2)
    shops.gather()
    assert (shops.gather().status, shops.prices()) == ("unchanged", {"a": "11.00"})
    assert len(remote.reads) == 2


@on("ftp", "sftp", "s3")
def test_failures_say_why_without_the_password(database, remote, monkeypatch):
    remote.put("a.xml", stock("a"))
    remote.put("b.xml.part", b"")
    monkeypatch.setattr(listing, "MAX_ENTRIES", 1)
    for path, given, cause in [
        ("/a.xml", {"password": "wrong-pw"}, "Check the .*password"),
        ("/c.xml", {}, "no such file or folder"),
        ("/b.xml", {}, "still being written"),
        ("/", {}, "over 1 files"),
    ]:
        with pytest.raises(DocumentError, match=cause) as failure:
            read(database, remote, path, **given)
        assert not any(secret in str(failure.value) for secret in ("s3cr3t", "wrong-pw"))


@on("sftp")
def test_large_file_arrives_whole_and_a_stalled_one_can_be_cancelled(database, remote):
    remote.put("a.xml", content := bytes(range(251)) * 18_000)
    assert read(database, remote, "/~/a.xml") == {"~/a.xml": content}
    release = threading.Event()
    remote.on_read = lambda _: release.wait(30)
    with pytest.raises(OutOfTimeError):
        read(database, remote, seconds=0.1)
    release.set()


@on("sftp")
def test_host_key_is_pinned_on_first_use_and_a_new_one_must_be_accepted(shops, remote):
    remote.put("a.xml", stock("a"))
    remote.host_keys = [old := paramiko.ECDSAKey.generate()]
    site = add(shops, remote)
    shops.gather()
    remote.host_keys = [old, new := ssh_key()[0]]
    assert read(shops.database, remote)  # A further key of another type is no change.
    remote.host_keys, remote.logins = [new], []
    cause = shops.gather().cause
    assert f"from {old.fingerprint} to {new.fingerprint}" in cause
    assert f"gatherer site set shop --host-key {new.fingerprint}" in cause
    assert remote.logins == []
    edit_site(shops.database, site, site.source, {"host_key": f"256 {new.fingerprint} (ED25519)"})
    assert shops.gather().status == "unchanged"
    assert read(shops.database, remote)
    with pytest.raises(DocumentError, match="key has changed"):
        read(shops.database, remote, host_key=old.fingerprint)


@on("sftp")
def test_private_key_logs_in_and_its_passphrase_is_not_sent(database, remote):
    remote.put("a.xml", stock("a"))
    remote.user_key, pem = ssh_key()
    assert read(database, remote, login="anna@", private_key=pem)
    key, pem = ssh_key(PrivateFormat.PKCS8, PASSWORD)
    with pytest.raises(DocumentError, match="refused the login"):
        read(database, remote, private_key=pem)
    remote.user_key = key
    assert read(database, remote, private_key=pem)
    assert remote.logins == []


@pytest.mark.parametrize("implicit", [False, True])
def test_ftps_verifies_the_certificate_and_resumes_its_session(
    database, tmp_path, monkeypatch, implicit
):
    with ftp_server(tmp_path / "served", trustme.CA(), implicit=implicit) as served:
        if implicit:
            monkeypatch.setattr(ftp, "IMPLICIT_TLS_PORT", served.port)
        served.put("a.xml", stock("a"))
        with pytest.raises(DocumentError, match="certificate is not trusted"):
            read(database, served, ca_bundle=trustme.CA().cert_pem.bytes().decode())
        assert served.logins == []
        assert read(database, served) == {"a.xml": stock("a")}
        assert served.resumed == [True, True]


@on("ftp")
def test_ftp_may_be_anonymous_and_old_but_ftps_never_falls_back(database, remote):
    remote.put("in/a.xml", stock("a"))
    known = remote.handler.proto_cmds
    remote.handler.proto_cmds = {k: v for k, v in known.items() if k not in ("SIZE", "MDTM")}
    assert read(database, remote, login="") == {"in/a.xml": stock("a")}
    remote.scheme, remote.logins = "ftps", []
    with pytest.raises(DocumentError, match="offers no TLS"):
        read(database, remote)
    assert remote.logins == []


@on("ftp")
def test_ftp_listing_that_the_server_cuts_short_fails(database, remote):
    remote.put("a.xml", stock("a"))
    respond = remote.handler.respond
    remote.handler.respond = lambda self, text, **_: respond(
        self, text.replace("Transfer complete", "Output truncated to 1 matches")
    )
    with pytest.raises(DocumentError, match="too many files"):
        read(database, remote)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-rw-r--r--    1 1001  1001  812 Mar  3 09:15 May 5 2024 a.csv", ("/May 5 2024 a.csv", 0)),
        ("drwxr-xr-x+ 2 ftp domain users 4096 Dec 31  2023 old feeds", ("/old feeds", 1)),
        ("03-15-24  09:15AM       <DIR>          old feeds", ("/old feeds", 1)),
        ("03-15-2024  21:15               812 1 a.csv", ("/1 a.csv", 0)),
    ],
)
def test_unix_and_windows_listings(line, expected):
    file = ftp._parse_line("/", line)
    assert (file.path, file.is_folder) == expected


@on("s3")
def test_s3_uses_no_identity_of_the_machine_and_follows_no_redirect(
    database, remote, server, monkeypatch
):
    for name in ("AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "HTTP_PROXY"):
        monkeypatch.setenv(name, server.url("/"))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", USER)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", PASSWORD)
    remote.put("a.xml", stock("a"))
    remote.is_public = True
    assert read(database, remote, login="") == {"a.xml": stock("a")}
    assert set(remote.logins) == {None}
    remote.redirect = server.url("/")
    with pytest.raises(DocumentError, match="307"):
        read(database, remote)
    assert not server.requests


def test_bucket_addresses():
    assert s3.bucket_url("feeds", "eu-west-1", None) == "https://feeds.s3.eu-west-1.amazonaws.com"
    assert s3.bucket_url("a.b", "eu-west-1", None) == "https://s3.eu-west-1.amazonaws.com/a.b"
    for endpoint in ("https://feeds.fra1.spaces.example", "https://r2.example/feeds"):
        assert s3.bucket_url("feeds", "auto", endpoint) == endpoint


@on("s3")
def test_schema_beside_the_feed_is_fetched_and_nothing_else(shops, remote, server, tmp_path):
    (secret := tmp_path / "secret.dtd").write_text("<!ELEMENT products ANY>")
    remote.put("outside.dtd", secret.read_bytes())
    remote.put("in/feed.dtd", secret.read_bytes())
    named = ["feed.dtd", "../outside.dtd", "%2e%2e/outside.dtd", secret, secret.as_uri()]
    for number, name in enumerate([*named, server.url("/web.dtd")]):
        body = stock(f"p{number}").partition(b"<products")
        remote.put(
            f"in/{number}.xml", f'<!DOCTYPE products SYSTEM "{name}">'.encode() + b"".join(body[1:])
        )
    add(shops, remote, "/in/*.xml", gatherer="regular")
    schemas = [f.address for f in run_fetches(shops.database, shops.gather()) if not f.is_data]
    assert (schemas, server.requests) == (["s3://bucket/in/feed.dtd"], [])


@on("ftp")
def test_web_site_never_reaches_a_file_server(database, remote, server):
    server.pages["/feed"] = redirect(remote.url("/a.xml"))
    with Client.dry_run(database, url_source(server.url("/")), SiteSettings(), 60) as client:
        for address in (server.url("/feed"), remote.url("/a.xml")):
            with pytest.raises(DocumentError, match="refused"):
                client.read(FetchRequest(address))
    assert remote.logins == []


@on("ftp")
def test_view_reads_the_files_with_no_run_of_the_site(shops, remote):
    remote.put("a.xml", stock("a"))
    remote.put("b.xml", stock("b"))
    add(shops, remote)
    views.save_view(shops.database, ViewPlan("v", (primary("shop", ("id",)),)))
    for _ in range(2):
        views.refresh(shops.database, view_named(shops.database, "v"))
        assert shops.settle(view_named(shops.database, "v").site.name).succeeded
    assert [
        row["id"] for row in rows_of(shops.database, view_named(shops.database, "v")).items
    ] == ["a", "b"]
    assert remote.reads == ["a.xml", "b.xml"]


@on("ftp")
def test_preview_shows_each_file(database, remote):
    remote.put("a.xml", stock("a"))
    remote.put("b.xml", stock("b"))
    found = preview_source(database, remote.url("/*.xml"), SiteSettings())
    assert (found.url, found.products, found.fault) == (remote.url("/*.xml", ""), 2, None)


def test_credentials_are_hidden_and_stay_with_their_server(shops):
    key, pem = ssh_key()
    given = {"private_key": pem, "host_key": key.fingerprint, "user": USER}
    site = register_site(shops.database, "a", url_source("sftp://u:pw1@a.example/f-?.csv"), given)
    exported = site_list.export_sites(shops.database)
    assert '"sftp://a.example/f-?.csv"' in exported
    assert "PRIVATE" not in exported + repr(site)
    assert site_list.import_sites(shops.database, exported.encode()).unchanged == ["a"]
    assert settings_for(site, url_source("sftp://a.example/other/"), {}) == site.settings
    for moved in ("sftp://b.example/", "ftp://a.example/"):
        assert settings_for(site, url_source(moved), {}) == SiteSettings()
    given = {"password": PASSWORD, "s3_endpoint": "127.0.0.1:1"}
    site = register_site(shops.database, "b", url_source("s3://key:pw2@bucket/a.csv"), given)
    edit_site(shops.database, site, site.source, {"s3_endpoint": "127.0.0.1:2"})
    site = shops.site("b")
    assert (site.source.address, site.settings.http.password) == ("s3://bucket/a.csv", None)


@pytest.mark.parametrize(
    "address",
    ["s3://key:se/cret@bucket/", "ftp://u:12/cret@host/", "sftp://u:se#cret@host/", "ftp:///cret"],
)
def test_address_that_would_show_its_password_is_refused(address):
    with pytest.raises(InvalidError, match="%2F") as failure:
        url_source(address)
    assert "cret" not in str(failure.value)


def test_missing_extra_is_named(database, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gatherer.fetch.transports.file_servers.sftp", None)
    monkeypatch.setitem(sys.modules, "paramiko", None)
    with pytest.raises(DocumentError, match=r"install 'xml-gatherer\[sftp\]'"):
        read(database, Served(tmp_path, scheme="sftp", host="127.0.0.1:1"))
