"""The records that a view's source would lose or change, for a refresh that is held."""

from collections.abc import Mapping

from gatherer.changes.row_changes import describe_values
from gatherer.store.run_changes import (
    HELD_SAMPLES,
    MAX_FIELDS,
    MAX_TEXT,
    ChangeGroup,
    ChangeKind,
    FieldChange,
    ItemChange,
)
from gatherer.views.plan import ViewSource
from gatherer.views.records import Answer, Key, Record, key_of
from mapper.diff.excerpts import shorten


def record_changes(
    source: ViewSource, old: Mapping[Key, Answer], new: Mapping[Key, Answer]
) -> list[ChangeGroup]:
    """Only the keys that the view still needs are compared."""
    before = _by_identity(source, {key: old[key] for key in new if key in old})
    after = _by_identity(source, new)
    found: dict[ChangeKind, list[tuple[Record, Record | None]]] = {
        ChangeKind.REMOVED: [(each, None) for key, each in before.items() if key not in after],
        ChangeKind.CHANGED: [(v, after[k]) for k, v in before.items() if after.get(k, v) != v],
        ChangeKind.ADDED: [(each, None) for key, each in after.items() if key not in before],
    }
    return [
        ChangeGroup(kind, len(all_), tuple(_item(*p) for p in all_[:HELD_SAMPLES]), source.name)
        for kind, all_ in found.items()
        if all_
    ]


def _by_identity(source: ViewSource, answers: Mapping[Key, Answer]) -> dict[object, Record]:
    """A record with no identifier is known by all its values."""
    found: dict[object, Record] = {}
    for key, answer in answers.items():
        for record in answer.records:
            own = key_of(record, source.identifiers) if source.identifiers else None
            found[key, own or repr(record)] = record
    return found


def _item(record: Record, later: Record | None) -> ItemChange:
    values = _texts(record)
    (_, title), *rest = list(values.items()) or [("", "An empty row")]
    if later is None:
        return ItemChange(shorten(title, MAX_TEXT), details=describe_values(rest))
    now = _texts(later)
    pairs = ((name, values.get(name, ""), now.get(name, "")) for name in values | now)
    fields = tuple(FieldChange.of(*each) for each in pairs if each[1] != each[2])
    return ItemChange(shorten(title, MAX_TEXT), fields=fields[:MAX_FIELDS])


def _texts(record: Record) -> dict[str, str]:
    return {name: str(value) for name, value in record.items() if value not in (None, "", [])}
