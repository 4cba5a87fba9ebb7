"""Alert channels, and queueing an alert for those that take its event."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from gatherer.alerts import addresses
from gatherer.alerts.events import AlertEvent
from gatherer.config.names import caseless_name, normalise_name
from gatherer.errors import InvalidError, NotFoundError
from gatherer.run.queue import Task, enqueue, open_jobs
from gatherer.store.database import Database, in_batches, insert_row
from gatherer.store.tables.alerts import alert_channels
from gatherer.store.tables.core import jobs
from mapper.products.product import time_text

MAX_NAME_LENGTH = 100

_ALL_CHANNELS = select(alert_channels).order_by(alert_channels.c.id)


@dataclass(frozen=True)
class AlertChannel:
    """A webhook, or a service that Apprise supports."""

    id: int
    name: str
    """The admin's, or else one that is taken from the address."""
    kind: str
    address: str
    events: tuple[AlertEvent, ...]
    tried_at: datetime | None
    error: str | None
    """Why the last alert did not arrive."""

    def __str__(self) -> str:
        """The address without its secret."""
        return addresses.masked(self.address)

    def address_after(self, typed: str | None) -> str:
        """The address that an edit leaves. An empty or masked one keeps the stored one."""
        typed = (typed or "").strip()
        return self.address if typed in ("", str(self)) else typed


def add_channel(
    database: Database, address: str, events: Iterable[str] | None = None, name: str = ""
) -> AlertChannel:
    """Without `events`, it takes all."""
    row = _address_columns(address.strip())
    row["events"] = _events_column(AlertEvent if events is None else events)
    with database.writing() as connection:
        row["name"] = _name_column(connection, name)
        channel_id = insert_row(connection, alert_channels, **row)
    return channel_with_id(database, channel_id)


def change_channel(
    database: Database,
    channel: AlertChannel,
    *,
    name: str | None = None,
    address: str | None = None,
    events: Iterable[str] | None = None,
) -> AlertChannel:
    """Change what is given. Alerts that wait for a retry go to a new address at once."""
    row: dict[str, Any] = {}
    waiting = []
    if (address := channel.address_after(address)) != channel.address:
        row |= _address_columns(address)
        alerts = (job for job in open_jobs(database) if job.task is Task.ALERT)
        waiting = [job.id for job in alerts if job.argument["channel"] == channel.id]
    if events is not None:
        row["events"] = _events_column(events)
    with database.writing() as connection:
        if name is not None and name.strip() != channel.name:
            row["name"] = _name_column(connection, name, channel.id)
        if row:
            connection.execute(alert_channels.update().filter_by(id=channel.id).values(row))
        for ids in in_batches(waiting):
            connection.execute(jobs.update().where(jobs.c.id.in_(ids)).values(not_before=None))
    return channel_with_id(database, channel.id)


def remove_channel(database: Database, channel_id: int) -> None:
    """Delete a channel. Its queued alerts are dropped."""
    channel = channel_with_id(database, channel_id)
    database.write(alert_channels.delete().filter_by(id=channel.id))


def all_channels(database: Database) -> list[AlertChannel]:
    """Every channel, oldest first."""
    with database.reading() as connection:
        return _load_channels(connection)


def channel_with_id(database: Database, channel_id: int) -> AlertChannel:
    for channel in all_channels(database):
        if channel.id == channel_id:
            return channel
    raise NotFoundError(f"There is no alert channel {channel_id}.")


def find_channel(database: Database, id_or_name: str) -> AlertChannel:
    for channel in all_channels(database):
        if caseless_name(id_or_name) in (str(channel.id), caseless_name(channel.name)):
            return channel
    raise NotFoundError(f"There is no alert channel {id_or_name}.")


def channels_for(connection: Connection, event: AlertEvent) -> list[AlertChannel]:
    return [channel for channel in _load_channels(connection) if event in channel.events]


def queue_alert(
    connection: Connection, event: AlertEvent, now: datetime, text: str, **details: object
) -> None:
    """Queue an alert in the transaction that causes it, so that none is lost."""
    message = {"event": event.value, "text": text, "time": time_text(now), **details}
    for channel in channels_for(connection, event):
        enqueue(connection, Task.ALERT, None, now, channel=channel.id, message=message)


def _address_columns(address: str) -> dict[str, Any]:
    return {"kind": addresses.kind_of(address), "address": address, "tried_at": None, "fault": None}


def _events_column(events: Iterable[str]) -> str:
    wanted = list(dict.fromkeys(events))
    if not wanted:
        raise InvalidError("events", "Choose at least one kind of alert.")
    if unknown := set(wanted) - set(AlertEvent):
        raise InvalidError("events", f'"{min(unknown)}" is not one of {", ".join(AlertEvent)}.')
    return " ".join(wanted)


def _name_column(connection: Connection, typed: str, own_id: int | None = None) -> str | None:
    name = normalise_name(" ".join(typed.split()))
    # A number would be taken for an id on the command line.
    if len(name) > MAX_NAME_LENGTH or not name.isprintable() or name.isdigit():
        rule = f"up to {MAX_NAME_LENGTH} printable characters, and is not a number"
        raise InvalidError("name", f"A channel's name has {rule}.")
    others = (each.name for each in _load_channels(connection) if each.id != own_id)
    if caseless_name(name) in map(caseless_name, others):
        raise InvalidError("name", f"There is already a channel named {name}.")
    return name or None


def _load_channels(connection: Connection) -> list[AlertChannel]:
    rows = connection.execute(_ALL_CHANNELS).all()
    taken = {caseless_name(row.name) for row in rows if row.name}
    found = []
    for row in rows:
        if not (name := row.name):
            name = addresses.default_name(row.address)
            name += f" ({row.id})" * (caseless_name(name) in taken)
            taken.add(caseless_name(name))
        events = tuple(map(AlertEvent, row.events.split()))
        found.append(
            AlertChannel(row.id, name, row.kind, row.address, events, row.tried_at, row.fault)
        )
    return found
