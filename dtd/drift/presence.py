"""Fields that are gone, empty, missing or repeated, judged against how regular they were."""

from dataclasses import dataclass, replace
from functools import cached_property

from dtd.drift.findings import DriftKind, Finding
from dtd.drift.outline import Field, Outline
from dtd.drift.pairs import Pair
from dtd.drift.significance import ALPHA, RULE, UNLIKELY, Share, Units

_SEVERAL = 3
_FIRM_RULE = 200
"""After so many records without an exception, a single one is reported in any case."""


@dataclass(frozen=True)
class PresenceCheck:
    """Judges the fields of the element that `pair` stands for."""

    old: Outline
    new: Outline
    pair: Pair

    def is_missed(self, field: Field) -> bool:
        """Whether a field that is absent was to be expected."""
        before, after = self._shares(field, 0)
        chance = self.pair.units.chance_of_rise(before.rest, after.rest)
        return chance < UNLIKELY or (before.rate == 1 and not self.pair.is_irregular)

    def breaks_rule(self, cases: int, exceptions: Share) -> bool:
        """Whether exceptions to what held in so many cases are worth a finding."""
        chance = self.pair.units.chance_of_rise(Share(0, cases), exceptions)
        if self.pair.is_irregular:
            return chance < ALPHA
        records = min(cases, self.pair.units.before)
        # Laplace's rule of succession gives the share of exceptions that would be no surprise.
        least = 1 if self._is_even else _SEVERAL
        is_surprise = exceptions.hits >= least and exceptions.rate > least / (records + 2)
        return records >= _FIRM_RULE or chance < UNLIKELY or (records >= RULE and is_surprise)

    def vanished(self, field: Field) -> Finding | None:
        before, after = self._shares(field, 0)
        is_told = self._is_emptied and field.element
        is_gone = (
            self._is_in_head(field)
            or self.pair.units.fell(before, after)
            or (before.rate == 1 and self.breaks_rule(before.total, after.rest))
        )
        if is_told or not is_gone or not self._holds_for_documents(field, None):
            return None
        was = f"{field.count:,} times in {before}" if field.repeats else f"in {before}"
        found = self._finding(DriftKind.VANISHED, field, "gone", was, f"in {after}")
        return replace(found, example=field.example)

    def scarcer(self, child: Pair) -> Finding | None:
        """A field that is empty or missing more often than it was."""
        old, new = child.old, child.new
        is_told = (self._is_emptied and old.element) or (child.is_frame and old.children)
        if is_told or not self._holds_for_documents(old, new):
            return None
        before, after = self._shares(old, new.holders)
        filled = before._replace(hits=old.filled), after._replace(hits=new.filled)
        is_blank = self._is_in_head(old) and old.filled == old.holders and not new.filled
        if is_blank or _has_thinned(self.pair, *filled):
            return self._empty(old, *filled)
        if _has_thinned(child, old.fill, new.fill):
            return self._empty(old, old.fill, new.fill)
        was, now = f"in {before}", f"in {after}"
        if before.rate == 1 and after.rest.hits and self.breaks_rule(before.total, after.rest):
            return self._finding(DriftKind.REQUIRED, old, "required, but missing", was, now)
        if _has_thinned(self.pair, before, after):
            return self._finding(DriftKind.EMPTY, old, "often missing", was, now)
        return None

    def repeated(self, child: Pair) -> Finding | None:
        old, new, owner = child.old, child.new, self.pair.new.element
        if old.repeats or not (new.repeats and owner):
            return None
        count = sum(times for (_, name), times in owner.chains.links.items() if name == new.key)
        repeating = Share(min(count - new.holders, new.holders), new.holders)
        if not self.breaks_rule(old.holders, repeating):
            return None
        was, now = f"once in each of {old.holders:,}", f"{count:,} times in {new.holders:,}"
        found = self._finding(DriftKind.REPEATS, old, "repeats", was, now)
        return replace(found, example=new.example)

    @cached_property
    def _is_even(self) -> bool:
        """By Good and Turing, fields that were missing once or twice tell of others that will be.

        So do tables and JSON, in which a blank cell or a list of one is no matter of structure.
        """
        fields, count = self.old.fields(self.pair.old).values(), self.pair.old.count
        return not self.pair.is_converted and not any(0 < count - f.holders <= 2 for f in fields)

    @cached_property
    def _is_emptied(self) -> bool:
        """Whether the element has lost its content, which is one finding and not one a child."""
        pair = self.pair
        return not pair.is_frame and _has_thinned(pair, pair.old.fill, pair.new.fill)

    def _is_in_head(self, field: Field) -> bool:
        """Whether it belongs to the frame of a feed, for which one document is proof enough."""
        is_always = field.holders == self.pair.old.count
        return self.pair.is_frame and is_always and bool(self.old.record_lists)

    def _holds_for_documents(self, old: Field, new: Field | None) -> bool:
        """Among irregular documents one may outweigh the rest, so count the documents as well."""
        if not self.pair.is_irregular:
            return True
        totals = Units(self.old.top.count, self.new.top.count)
        is_blank = new is None or (old.fill.hits and not new.fill.hits)
        left = self.new.documents_with(new) if new and not is_blank else 0
        before = Share(self.old.documents_with(old), totals.before)
        return totals.fell(before, Share(left, totals.after))

    def _shares(self, old: Field, holders: int) -> tuple[Share, Share]:
        return Share(old.holders, self.pair.old.count), Share(holders, self.pair.new.count)

    def _empty(self, field: Field, before: Share, after: Share) -> Finding:
        summary = "often empty or missing" if after.hits else "empty"
        was, now = f"filled in {before}", f"filled in {after}"
        return self._finding(DriftKind.EMPTY, field, summary, was, now)

    def _finding(self, kind: DriftKind, field: Field, summary: str, was: str, now: str) -> Finding:
        return Finding(kind, self.pair.path_of(field), summary, was, now)


def _has_thinned(pair: Pair, before: Share, after: Share) -> bool:
    """Whether a share fell by more than those of optional fields ordinarily do."""
    limit = 0.8 if before.rate >= 0.98 else 0.5 if before.rate >= 0.75 else 0.2
    return after.rate <= limit * before.rate and pair.departs(before.rest, after.rest)
