"""Which alerts the end of a run gives."""

from collections.abc import Iterator

from gatherer.alerts.channels import Event
from gatherer.store.runs import Run, Status

_CHANGES_NAMED = 5


def alerts_of(
    name: str, status: Status, cause: str | None, changes: list[str], before: Run | None
) -> Iterator[tuple[Event, str]]:
    """Trouble is told once, not at every run that it lasts."""
    was = before.status if before else None
    if status is Status.FAILED and was is not Status.FAILED:
        yield Event.FAILED, f"{name} failed: {cause}"
    if status is Status.HELD and was is not Status.HELD:
        yield Event.HELD, f"{name} is held until an admin decides: {cause}"
    if status in (Status.PUBLISHED, Status.UNCHANGED) and was in (Status.FAILED, Status.HELD):
        yield Event.RECOVERED, f"{name} is gathered again."
    if status is Status.PUBLISHED and changes:
        more = len(changes) - _CHANGES_NAMED
        listed = "; ".join(changes[:_CHANGES_NAMED]) + (f"; and {more} more" if more > 0 else "")
        yield Event.DRIFT, f"The schema of {name} changed: {listed}."
