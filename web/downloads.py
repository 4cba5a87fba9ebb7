"""Responses that the browser saves as files."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import cast

from flask import Response, request

from dtd.writers.formats import FORMATS, WriteOptions
from gatherer.admin.schemas import tree_to_write
from gatherer.catalog.offers import export
from gatherer.catalog.queries import Area
from gatherer.errors import NotFoundError
from gatherer.store.blob_storage import blobs
from gatherer.store.blob_storage.blob_reader import open_blob
from gatherer.store.database import in_batches
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.runs import Run
from gatherer.store.schemas import SchemaVersion
from gatherer.store.sites import Site
from gatherer.tables.export import export_rows, file_stem
from gatherer.tables.reader import StoredTable
from gatherer.views import exports
from gatherer.views.store import View
from mapper.convert.extensions import file_extension
from mapper.diff.comparison import Difference
from mapper.diff.render import CSP, as_html
from mapper.output.columns import Chunks
from web.context import database

BEGIN_DOWNLOAD = "gatherer.begin_download"
"""The environ's key for a function that counts a long response, and raises if too many run."""

_SMALL_BYTES = 1 << 20
_HEAD_BYTES = 64 << 10
_SCRIPTS = ".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi"
_TYPES = {
    "csv": "text/csv",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "xml": "application/xml",
    "zip": "application/zip",
    **{each.suffixes[0][1:]: each.media_type for each in FORMATS.values()},
}


def attachment(
    name: str, content: str | bytes | Iterable[str] | Iterable[bytes], *, raw: bool = False
) -> Response:
    """A download. A `raw` one is gathered content, which a browser must never interpret."""
    kind = "application/octet-stream" if raw else _TYPES[name.rpartition(".")[2]]
    response = Response(content, mimetype=kind)
    is_long = response.content_length is None or response.content_length > _SMALL_BYTES
    if is_long and (begin := request.environ.get(BEGIN_DOWNLOAD)):
        begin()
    response.headers.set("Content-Disposition", "attachment", filename=_safe_name(name))
    return response


def raw_document(run: Run, number: int) -> Response:
    fetches = run_fetches(database(), run)
    if number >= len(fetches):
        raise NotFoundError(f"Run {run.id} has no document {number}, or it is no longer kept.")
    fetch = fetches[number]
    name = fetch.address.partition("?")[0].rpartition("/")[2] or "document"
    if "." not in name or name.endswith(_SCRIPTS):
        with open_blob(database(), fetch.blob_id) as stored:
            head = stored.read(0, min(fetch.size, _HEAD_BYTES))
        name += file_extension(head)
    return attachment(name, blobs.read_chunks(database(), fetch.blob_id), raw=True)


def diff_page(difference: Difference, *, table: bool = True) -> Response:
    """A difference as a page that our own pages may frame, and that can run and load nothing."""
    policy = f"{CSP}; frame-ancestors 'self'; sandbox"
    headers = {"Content-Security-Policy": policy, "X-Frame-Options": "SAMEORIGIN"}
    return Response(as_html(difference, table=table), headers=headers)


def schema_response(
    site: Site, schema: SchemaVersion, form: str, *, latest: bool, samples: bool
) -> Response:
    """A schema. An XSD for several namespaces is several files, so it comes as a zip."""
    schema_format = FORMATS[form]
    tree = tree_to_write(database(), site, schema, schema_format, latest=latest)
    file_name = _safe_name(site.name + schema_format.suffixes[0])
    files = schema_format.files(tree, WriteOptions(file_name, title=site.name, samples=samples))
    if len(files) == 1:
        return attachment(*files.popitem())
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return attachment(f"{site.name}-{form}.zip", packed.getvalue())


def export_response(
    form: str,
    site: Site | None,
    as_of: datetime | None = None,
    areas: tuple[Area, ...] = (),
    sellers: Sequence[str] = (),
) -> Response:
    chunks = export(database(), form, site, as_of, areas, sellers)
    return _stream_export(site.name if site else "products", form, chunks)


def view_export_response(view: View, form: str, as_of: datetime | None) -> Response:
    chunks = exports.export(database(), view, form, as_of)
    return _stream_export(view.name, exports.file_suffix(form), chunks)


def table_export_response(table: StoredTable, form: str, *, past: bool) -> Response:
    chunks = export_rows(database(), table, form, past=past)
    return _stream_export(file_stem(table, past=past), form, chunks)


def _stream_export(stem: str, suffix: str, chunks: Chunks) -> Response:
    if suffix == "parquet":  # Its chunks are whole row groups.
        return attachment(f"{stem}.{suffix}", chunks)
    return stream_lines(f"{stem}.{suffix}", cast(Iterable[str], chunks))


def stream_lines(name: str, lines: Iterable[str]) -> Response:
    return attachment(name, map("".join, in_batches(lines, 100)))


def _safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "_", name)
