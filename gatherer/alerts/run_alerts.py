"""Alerts at the end of a run. A problem is reported once, not at every run while it lasts."""

from datetime import datetime

from sqlalchemy import Connection, select

from gatherer.alerts.channels import queue_alert
from gatherer.alerts.events import AlertEvent
from gatherer.store.run_reports import RunReport
from gatherer.store.runs import RunStatus, has_held_run, last_gather_failed
from gatherer.store.sites import Site
from gatherer.store.tables.core import sites

_MAX_IN_TEXT = 5
_STALE = "stale"


def alert_for_run(
    connection: Connection,
    site: Site,
    run_id: int,
    now: datetime,
    *,
    status: RunStatus,
    report: RunReport,
    cause: str | None,
    confirms: bool,
) -> None:
    """Queue a run's alerts, and record on the site which problem has been reported."""
    previous = connection.scalar(select(sites.c.trouble).filter_by(id=site.id))
    problem, alert = previous, None
    if status is RunStatus.FAILED:
        problem, alert = status.value, (AlertEvent.FAILED, f"{site.name} failed: {cause}")
    elif status is RunStatus.HELD:
        text = f"{site.name} is held until an admin decides: {cause}"
        problem, alert = status.value, (AlertEvent.HELD, text)
    elif status is RunStatus.CANCELLED:
        pass
    elif last_gather_failed(connection, site.id):  # A rerun from storage does not clear it.
        problem = RunStatus.FAILED.value
    elif has_held_run(connection, site.id):
        problem = RunStatus.HELD.value
    elif unread := report.stale or (report.incomplete if report.spared else []):
        problem, alert = _STALE, (AlertEvent.FAILED, f"{site.name} failed in part: {unread[0]}")
    elif confirms or previous in (RunStatus.HELD, RunStatus.FAILED):
        problem, alert = None, (AlertEvent.RECOVERED, f"{site.name} is gathered again.")
    if problem != previous:
        connection.execute(sites.update().filter_by(id=site.id).values(trouble=problem))
        if alert:
            queue_alert(connection, alert[0], now, alert[1], site=site.name, run=run_id)
    drift = list(map(_without_values, report.drift))
    if status is RunStatus.PUBLISHED and (findings := report.schema_changes + drift):
        text = _drift_text(site, report.schema_changes, drift)
        queue_alert(
            connection, AlertEvent.DRIFT, now, text, site=site.name, run=run_id, findings=findings
        )


def _without_values(finding: str) -> str:
    """Its path and summary. The rest quotes raw values, which may be purchase prices."""
    return finding.partition(": was ")[0]


def _drift_text(site: Site, schema_changes: list[str], drift: list[str]) -> str:
    """A published run is the next one's baseline, so no finding comes twice."""
    sentences = []
    for what, lines in (("schema", schema_changes), ("values", drift)):
        if lines:
            more = len(lines) - _MAX_IN_TEXT
            listed = "; ".join(lines[:_MAX_IN_TEXT]) + (f"; and {more} more" if more > 0 else "")
            sentences.append(f"The {what} of {site.name} changed: {listed}.")
    return " ".join(sentences)


def record_discarded(connection: Connection, site_id: int) -> None:
    """Record that a held run was discarded, so that the next held run gives an alert again."""
    held = sites.update().filter_by(id=site_id, trouble=RunStatus.HELD.value)
    connection.execute(held.values(trouble=RunStatus.DISCARDED.value))
