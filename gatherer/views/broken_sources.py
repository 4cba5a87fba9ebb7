"""Detects that a view's source, its extractor or its agent has broken."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from gatherer.store.lookback import within_lookback
from gatherer.store.sites import Site
from gatherer.views.join_index import JoinIndex, matches_for_key
from gatherer.views.plan import ViewSource
from gatherer.views.records import COMMON_SHARE, Answer, Key, Record, common_fields, filled_fields

_RARE_SHARE = 0.2
_MIN_SAMPLE = 3
_MIN_NEW_KEY_SAMPLE = 10
"""New keys may lack a field for good reason, so it takes more of them to tell."""


def probe_known_keys(
    source: ViewSource,
    old: Mapping[Key, Answer],
    new: Mapping[Key, Answer],
    ask: Callable[[Key], Answer],
) -> dict[Key, Answer]:
    """Check the new answers of a source that is fetched for each key against its old ones.

    If none is complete, a few keys that had complete answers are fetched again, to tell missing
    keys from a broken source. If it is broken, their answers are added to the result.
    """
    before = {
        key: _value_fields(source, each)
        for key, each in _usable_records(source, old).items()
        if each
    }
    common = common_fields(list(before.values()))

    def any_full(answers: Mapping[Key, Answer]) -> bool:
        found = _usable_records(source, answers).values()
        return any(each and not _lacks_half(common, _value_fields(source, each)) for each in found)

    if all(answer.fault for answer in new.values()) or any_full(new):
        return dict(new)
    probes = {}
    untried = [key for key in sorted(before) if key not in new]
    for key in untried[: max(_MIN_SAMPLE - (len(before) - len(untried)), 0)]:
        probes[key] = ask(key)
        if any_full(probes):
            return dict(new)
    return _with_outage(old, {**new, **probes})


def _with_outage(old: Mapping[Key, Answer], new: Mapping[Key, Answer]) -> dict[Key, Answer]:
    """The new answers. If no key has a page, they count as errors and not as missing pages."""
    missing = [key for key, answer in new.items() if answer.missing]
    had = any(answer.records for answer in old.values())
    if not all(answer.missing or answer.fault for answer in new.values()):
        return dict(new)
    if not (had or len({*missing, *(key for key in old if old[key].missing)}) >= _MIN_SAMPLE):
        return dict(new)
    advice = "No key has a page: check the site's address, its agent and the extractor."
    errors = {key: Answer(fault=f"{new[key].cause} {advice}") for key in missing}
    return dict(new) | errors


def with_sizes(old: Answer | None, new: Answer, view: Site, now: datetime) -> Answer:
    """The new answer of a source that is fetched once, with its recent sizes updated."""
    known = old.sizes if old and old.recipe == new.recipe else {}
    today, sizes = now.date().isoformat(), within_lookback(known, view, now)
    return replace(new, sizes=sizes | {today: max(sizes.get(today, 0), len(new.records))})


def breakage_reason(
    source: ViewSource, old: Mapping[Key, Answer], new: Mapping[Key, Answer], keys: list[Key]
) -> str | None:
    """Why a source looks broken, compared with its old answers under the same configuration.

    `keys` are its master's.
    """
    name = source.name
    new = {key: answer for key, answer in new.items() if not answer.fault}
    config_hashes = {answer.recipe for answer in new.values()}
    now = _usable_records(source, new)
    before = _usable_records(
        source, {key: a for key, a in old.items() if a.recipe in config_hashes}
    )
    had, has = ([r for records in each.values() for r in records] for each in (before, now))
    if not before or not now:
        return None
    if () not in new:
        known = [key for key in new if before.get(key)]
        lost = sum(not now.get(key) for key in known)
        if (lost >= _MIN_SAMPLE and 2 * lost > len(known)) or (lost and not has):
            return f"{len(known) - lost:,} pages of {name} gave a match, where {len(known):,} did"
    elif (len(had) > (not source.join) and not has) or (len(had) >= 10 and 2 * len(has) < len(had)):
        return f"{name} gave {len(has):,} records, where it had {len(had):,}"
    elif len(has) < len(had) and (peak := max(new[()].sizes.values())) > max(2 * len(has), 9):
        return f"{name} gave {len(has):,} records, where it lately had {peak:,}"
    elif source.join and len(keys) > 1:
        indexes = (JoinIndex(source.join, records) for records in (had, has))
        was, share = (sum(bool(each.find(k)[0]) for k in keys) / len(keys) for each in indexes)
        if was >= COMMON_SHARE and share <= _RARE_SHARE:
            return f"{name} has a match for {share:.0%} of the keys, where it had for {was:.0%}"
    same_keys = before.keys() & now.keys()
    needed = _MIN_SAMPLE if same_keys else _MIN_NEW_KEY_SAMPLE
    enough = len(had) >= _MIN_SAMPLE and len(has) >= needed
    common = common_fields([_value_fields(source, [record]) for record in had])
    if has and (enough or (same_keys and _lacks_half(common, _value_fields(source, has)))):
        for field in dict.fromkeys(field for record in had for field in record):
            was, share = (sum(bool(r.get(field)) for r in each) / len(each) for each in (had, has))
            if was >= COMMON_SHARE and share <= _RARE_SHARE:
                return f"{share:.0%} of the records of {name} have {field}, where {was:.0%} did"
    return None


def answers_warning(source: ViewSource, answers: Mapping[Key, Answer]) -> str | None:
    useful = _usable_records(source, answers)
    if others := [key for key, records in useful.items() if answers[key].records and not records]:
        return (
            f"{source.name}: pages whose records all have another key than was asked for: "
            f"{len(others):,}, such as {', '.join(others[0])}. A folded or similar join may match."
        )
    if answers and not any(answer.records or answer.fault for answer in answers.values()):
        cause = next(filter(None, (answer.cause for answer in answers.values())), "")
        return f"{source.name} gave no records. {cause}".strip()
    return None


def _usable_records(source: ViewSource, answers: Mapping[Key, Answer]) -> dict[Key, list[Record]]:
    return {
        key: matches_for_key(source.join, key, a.records)[0] if source.join and key else a.records
        for key, a in answers.items()
        if not a.missing
    }


def _value_fields(source: ViewSource, records: Iterable[Record]) -> set[str]:
    """The filled fields, less those that the records are identified or joined by."""
    keys = {name.casefold() for name in (*source.identifiers, *source.own_attributes)}
    return {name for name in filled_fields(records) if name.casefold() not in keys}


def _lacks_half(common: set[str], fields: set[str]) -> bool:
    return bool(common) and 2 * len(common - fields) >= len(common)
