"""Notices that a source's extractor or agent has broken."""

from collections.abc import Iterable, Mapping

from gatherer.views.records import Answer, Key, Record

_USUAL, _RARE = 0.8, 0.2
_ENOUGH = 3


def collapse_of(name: str, old: Mapping[Key, Answer], new: Mapping[Key, Answer]) -> str | None:
    """Compare what a source has just given with what it gave before, by the same recipe."""
    now = [answer for answer in new.values() if not answer.fault and not answer.missing]
    recipes = {answer.recipe for answer in now}
    before = [a for a in old.values() if a.recipe in recipes and not a.missing]
    had, has = _records(before), _records(now)
    if not before or not now:
        return None
    if () in new:
        if (len(had) > 1 and not has) or (len(had) >= 10 and 2 * len(has) < len(had)):
            return f"{name} gave {len(has):,} records, where it had {len(had):,}"
    elif min(len(before), len(now)) >= _ENOUGH:
        was, share = (sum(bool(a.records) for a in each) / len(each) for each in (before, now))
        if was >= _USUAL and share <= _RARE:
            return f"{share:.0%} of the pages of {name} gave records, where {was:.0%} did"
    if min(len(had), len(has)) >= _ENOUGH:
        for field in dict.fromkeys(field for record in had for field in record):
            was, share = (sum(bool(r.get(field)) for r in each) / len(each) for each in (had, has))
            if was >= _USUAL and share <= _RARE:
                return f"{share:.0%} of the records of {name} have {field}, where {was:.0%} did"
    return None


def _records(answers: Iterable[Answer]) -> list[Record]:
    return [record for answer in answers for record in answer.records]
