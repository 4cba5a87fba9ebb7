"""Which alerts the end of a run gives. Trouble is told once, not at every run that it lasts."""

from datetime import datetime

from sqlalchemy import Connection, select

from gatherer.alerts.channels import Event, raise_alert
from gatherer.store.runs import Report, Status
from gatherer.store.sites import Site
from gatherer.store.tables import sites

_CHANGES_NAMED = 5
_STALE = "stale"


def alert_for_run(
    connection: Connection,
    site: Site,
    run_id: int,
    now: datetime,
    *,
    status: Status,
    report: Report,
    cause: str | None,
    confirms: bool,
) -> None:
    """Queue the alerts, and note on the site what its admins have now been told."""
    told = connection.scalar(select(sites.c.trouble).filter_by(id=site.id))
    alerts, trouble = [], told
    if status is Status.FAILED:
        trouble, alert = status.value, (Event.FAILED, f"{site.name} failed: {cause}")
    elif status is Status.HELD:
        text = f"{site.name} is held until an admin decides: {cause}"
        trouble, alert = status.value, (Event.HELD, text)
    elif report.stale:
        trouble, alert = _STALE, (Event.FAILED, f"{site.name} failed in part: {report.stale[0]}")
    else:
        alert = Event.RECOVERED, f"{site.name} is gathered again."
        # Re-mapping stored documents can end a hold, but says nothing of a server that fails.
        if confirms or (status is Status.PUBLISHED and told == Status.HELD):
            trouble = None
    if trouble != told:
        connection.execute(sites.update().filter_by(id=site.id).values(trouble=trouble))
        alerts.append(alert)
    if status is Status.PUBLISHED and (changes := report.schema_changes):
        more = len(changes) - _CHANGES_NAMED
        listed = "; ".join(changes[:_CHANGES_NAMED]) + (f"; and {more} more" if more > 0 else "")
        alerts.append((Event.DRIFT, f"The schema of {site.name} changed: {listed}."))
    for event, text in alerts:
        raise_alert(connection, event, now, text, site=site.name, run=run_id)


def note_discarded(connection: Connection, site_id: int) -> None:
    """The site has not recovered, but the next held run is news again."""
    held = sites.update().filter_by(id=site_id, trouble=Status.HELD.value)
    connection.execute(held.values(trouble=Status.DISCARDED.value))
