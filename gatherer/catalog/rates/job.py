"""The job that fetches rates from their address."""

from contextlib import closing

from dtd.errors import DocumentError
from gatherer.catalog.rates.files import MAX_FILE_BYTES, read_rates
from gatherer.catalog.rates.source import rate_source, record_fetch
from gatherer.catalog.rates.storage import save_rates
from gatherer.fetch.client import Client
from gatherer.fetch.errors import ServerBusyError
from gatherer.fetch.request import FetchRequest
from gatherer.run.leases import Lease

_MAX_SECONDS = 120


def fetch_rates(lease: Lease) -> None:
    """Store the address's rates, or else the reason why it gave none."""
    database = lease.database
    with database.reading() as connection:
        if not (found := rate_source(connection)):
            return
    lease.progress = "Fetching exchange rates"
    request = FetchRequest(
        str(found.source), obey_robots=False, max_bytes=MAX_FILE_BYTES, max_seconds=_MAX_SECONDS
    )
    rates, fault = None, None
    try:
        with closing(Client.for_job(lease, found.source)) as client:
            rates = read_rates(client.read(request)[1])
    except (DocumentError, ServerBusyError) as error:
        fault = found.source.keys.mask(str(error))
    with lease.writing() as connection:
        if rates:
            save_rates(connection, rates, database.now())
        record_fetch(connection, database.now(), fault)
