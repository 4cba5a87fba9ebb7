"""Compares the attributes and children that one element had with those that it has now."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dtd.drift.findings import DriftKind, Finding, PathFilter
from dtd.drift.order import swaps
from dtd.drift.outline import Field, Outline
from dtd.drift.pairs import Pair, step_of
from dtd.drift.presence import PresenceCheck
from dtd.drift.renames import overlap, same_names, similar_fields
from dtd.drift.significance import RULE, Share, Units
from dtd.wording import short_list

_FEW = 10
_MAX_LISTED = 5


class StructureCheck:
    """After `findings`, `children` holds the fields that both sides have, under whatever name."""

    def __init__(self, old: Outline, new: Outline, pair: Pair, ignored: PathFilter) -> None:
        self._old, self._new, self._pair = old, new, pair
        self._presence = PresenceCheck(old, new, pair)
        self._is_top = pair.old is old.top
        was, now = (
            {key: each for key, each in fields.items() if not ignored.matches(pair.path_of(each))}
            for fields in (old.fields(pair.old), new.fields(pair.new))
        )
        self._was = was
        # A finding takes the fields that it explains out of these two.
        self._lost = {key: field for key, field in was.items() if key not in now}
        self._added = {key: field for key, field in now.items() if key not in was}
        self.children = [self._child(field, now[key]) for key, field in was.items() if key in now]

    def findings(self) -> Iterator[Finding]:
        yield from self._renames(same_names(self._lost, self._added))
        if self._is_top:
            yield from self._other_roots()
            return
        yield from self._moves()
        pair, presence = self._pair, self._presence
        missed = {key: field for key, field in self._lost.items() if presence.is_missed(field)}
        yield from self._renames(similar_fields(missed, self._added, pair.old, pair.new))
        yield from filter(None, map(presence.vanished, missed.values()))
        for child in self.children:
            scarcer = self._partial_rename(child) or presence.scarcer(child)
            yield from filter(None, (scarcer, presence.repeated(child)))
        yield from map(self._new_field, self._added.values())
        yield from self._reordered()

    def _child(self, old: Field, new: Field) -> Pair:
        pair = self._pair
        is_frame = pair.is_frame and (self._is_top or old.count == old.holders == pair.old.count)
        units, record = pair.units, pair.record
        if pair.is_irregular and old.element:
            units = Units(self._old.documents_with(old), self._new.documents_with(new))
        elif not pair.is_irregular and self._is_record(old):
            units, record = Units(old.count, new.count), old
        elif old.children:
            units = Units(min(units.before, old.holders), min(units.after, new.holders))
        return Pair(old, new, pair.path_of(old), units, pair.is_irregular, is_frame, record)

    def _is_record(self, field: Field) -> bool:
        """Whether its occurrences are separate cases: products are, and their sizes are not."""
        pair = self._pair
        is_broader = len(field.children) > len((pair.record or pair.old).children)
        return (
            field.place in self._old.record_lists
            or pair.units.before < min(_FEW, field.count)
            or (is_broader and field.count >= _FEW * pair.old.count)
        )

    def _renames(self, renamed: Iterable[tuple[Field, Field]]) -> Iterator[Finding]:
        for old, new in renamed:
            self.children.append(self._child(old, new))
            yield self._rename(old, new)

    def _rename(self, old: Field, new: Field) -> Finding:
        path = self._pair.path_of(old)
        if old.local == new.local and bool(old.element) == bool(new.element):
            was, now = old.namespace or "none", new.namespace or "none"
            return Finding(DriftKind.NAMESPACE, path, "another namespace", was, now)
        if self._is_top:
            return Finding(DriftKind.ROOT, path, "another root", step_of(old), step_of(new))
        return Finding(DriftKind.RENAMED, path, "renamed", step_of(old), step_of(new), new.example)

    def _partial_rename(self, child: Pair) -> Finding | None:
        """A required field, which a new one replaces in just the records that lack it."""
        old, pair = child.old, self._pair
        missing = Share(pair.new.count - child.new.holders, pair.new.count)
        if pair.is_irregular or not (missing.hits and old.holders == pair.old.count >= RULE):
            return None
        part = replace(old, holders=max(1, round(old.holders * missing.rate)))
        heirs = {key: each for key, each in self._added.items() if each.holders == missing.hits}
        for _, heir in similar_fields({part.key: part}, heirs, pair.old, pair.new):
            del self._added[heir.key]
            found = self._rename(old, heir)
            return replace(found, summary=f"{found.summary} in {missing}")
        return None

    def _other_roots(self) -> Iterator[Finding]:
        """A root that is merely absent is no finding: a batch need not have every kind."""
        lost = self._lost.values()
        for field in self._added.values():
            alike = (old for old in lost if overlap(old.children, field.children) >= 0.5)
            if old := next(alike, None):
                yield from self._renames([(old, field)])
            else:
                was, path = _listed(self._was.values()) or "none", self._pair.path_of(field)
                yield Finding(DriftKind.ROOT, path, "another root", was, step_of(field))

    def _moves(self) -> Iterator[Finding]:
        """Fields that went into a new element, or came out of one that is gone."""
        sides = (self._new, self._added, self._lost), (self._old, self._lost, self._added)
        for outline, wrappers, others in sides:
            for wrapper in [field for field in wrappers.values() if field.children]:
                inside = outline.fields(wrapper)
                moved = [others[key] for key in inside if key in others]
                if moved and 2 * len(moved) >= len(inside):
                    del wrappers[wrapper.key]
                    for field in moved:
                        del others[field.key]
                    outer, inner = _listed(moved), f"{_listed(moved)} in {step_of(wrapper)}"
                    was, now = (outer, inner) if outline is self._new else (inner, outer)
                    yield Finding(DriftKind.MOVED, self._pair.path_of(wrapper), "moved", was, now)

    def _new_field(self, field: Field) -> Finding:
        pair = self._pair
        before, after = Share(0, pair.old.count), Share(field.holders, pair.new.count)
        totals = Units(self._old.top.count, self._new.top.count)
        documents = Share(self._new.documents_with(field), totals.after)
        return Finding(
            DriftKind.NEW,
            pair.path_of(field),
            f"new {'element' if field.element else 'attribute'}",
            f"in {before}",
            f"in {after}",
            field.example,
            tolerated=self._old.is_open and not totals.rose(Share(0, totals.before), documents),
        )

    def _reordered(self) -> Iterator[Finding]:
        """One finding for the element, however many of its children have changed places."""
        old, new = self._pair.old.element, self._pair.new.element
        if not (old and new) or self._pair.is_converted:
            return
        known = {c.new.key: c.old.key for c in self.children if c.old.element and c.new.element}
        for swap in swaps(old.chains, new.chains, known):
            if self._presence.breaks_rule(swap.before.total, swap.after):
                first, second = (step_of(self._was[key]) for key in (swap.first, swap.second))
                was = f"{first} before {second} in all {swap.before.total:,}"
                now = f"{second} before {first} in {swap.after}"
                yield self._pair.finding(DriftKind.ORDER, "another order", was, now, None)
                return


def _listed(fields: Iterable[Field]) -> str:
    return short_list(list(map(step_of, fields)), _MAX_LISTED)
