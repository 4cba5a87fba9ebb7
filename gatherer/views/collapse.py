"""Notices that a source's extractor or agent has broken."""

from collections.abc import Mapping

from gatherer.views.matching import found_for_key
from gatherer.views.plan import Source
from gatherer.views.records import Answer, Key, Record

_USUAL, _RARE = 0.8, 0.2
_ENOUGH = 3
_ENOUGH_STRANGERS = 10
"""New keys may lack a field for good reason, so it takes more of them to tell."""


def collapse_of(source: Source, old: Mapping[Key, Answer], new: Mapping[Key, Answer]) -> str | None:
    """Compare what a source has just given with what it gave before, by the same recipe."""
    name = source.name
    now = _useful(source, {key: a for key, a in new.items() if not a.fault})
    recipes = {new[key].recipe for key in now}
    before = _useful(source, {key: a for key, a in old.items() if a.recipe in recipes})
    had, has = ([r for records in each.values() for r in records] for each in (before, now))
    if not before or not now:
        return None
    if () in new:
        if (len(had) > 1 and not has) or (len(had) >= 10 and 2 * len(has) < len(had)):
            return f"{name} gave {len(has):,} records, where it had {len(had):,}"
    elif min(len(before), len(now)) >= _ENOUGH:
        was, share = (sum(map(bool, each.values())) / len(each) for each in (before, now))
        if was >= _USUAL and share <= _RARE:
            return f"{share:.0%} of the pages of {name} gave a match, where {was:.0%} did"
    enough = _ENOUGH if before.keys() & now.keys() else _ENOUGH_STRANGERS
    if len(had) >= _ENOUGH and len(has) >= enough:
        for field in dict.fromkeys(field for record in had for field in record):
            was, share = (sum(bool(r.get(field)) for r in each) / len(each) for each in (had, has))
            if was >= _USUAL and share <= _RARE:
                return f"{share:.0%} of the records of {name} have {field}, where {was:.0%} did"
    return None


def doubt_of(source: Source, new: Mapping[Key, Answer]) -> str | None:
    """What is worth a warning in a dependent's new answers."""
    useful = _useful(source, new)
    if others := [key for key, records in useful.items() if new[key].records and not records]:
        return (
            f"{source.name}: pages whose records all have another key than was asked for: "
            f"{len(others):,}, such as {', '.join(others[0])}. A folded or similar join may match."
        )
    if new and not useful and (len(new) >= _ENOUGH or () in new):
        return f"{source.name}: every request was answered with 404, so nothing matches."
    return None


def _useful(source: Source, answers: Mapping[Key, Answer]) -> dict[Key, list[Record]]:
    """Of the pages that exist, the records that can get into the view."""
    return {
        key: found_for_key(source.join, key, a.records)[0] if source.join and key else a.records
        for key, a in answers.items()
        if not a.missing
    }
