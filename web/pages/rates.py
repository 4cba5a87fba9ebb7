"""Exchange rates: the list, importing a file, and the address that they are fetched from."""

from flask import Blueprint, Response, render_template, request

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.admin.rates import import_rates, queue_rates_fetch, rate_status
from gatherer.catalog.rates.files import MAX_FILE_BYTES
from gatherer.catalog.rates.source import DEFAULT_SCHEDULE, remove_rate_source, set_rate_source
from gatherer.errors import InvalidError
from gatherer.run.queue import Task, open_jobs
from web.context import database
from web.pages.forms import go_to, time_arg
from web.uploads import read_upload

blueprint = Blueprint("rates", __name__, url_prefix="/rates")


@blueprint.get("")
def index() -> str:
    return render_template(
        "settings/rates.html",
        status=rate_status(database(), time_arg()),
        fetching=any(job.task is Task.RATES for job in open_jobs(database())),
        default_schedule=DEFAULT_SCHEDULE,
    )


@blueprint.post("/import")
def import_file() -> Response:
    upload = request.files.get("file")
    if not (upload and upload.filename):
        raise InvalidError("file", "Choose a file.")
    document = Document.from_bytes(upload.filename, read_upload("file", MAX_FILE_BYTES + 1))
    try:
        return go_to(".index", import_rates(database(), document))
    except DocumentError as error:
        raise InvalidError("file", f"{error} The stored rates are unchanged.") from error


@blueprint.post("/source")
def save_source() -> Response:
    set_rate_source(database(), request.form.get("address", ""), request.form.get("schedule"))
    return go_to(".index", "The address is saved.")


@blueprint.post("/source/<any(fetch, remove):action>")
def use_source(action: str) -> Response:
    if action == "remove":
        remove_rate_source(database())
        return go_to(".index", "No more rates will be fetched. The stored ones stay.")
    queue_rates_fetch(database())
    return go_to(".index")
