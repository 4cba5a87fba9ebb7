"""New values in a field that only ever had a few."""

import re

from dtd.drift.columns import Column, name_kinds
from dtd.drift.findings import DriftKind, Finding, quoted
from dtd.drift.pairs import Pair
from dtd.drift.significance import ALPHA, RULE, UNLIKELY, Share
from dtd.wording import short_list

_MAX_CODES = 30
_MAX_WORDS = 6
"""The longest list of capitalised words that counts as codes, not as names."""
_MAX_UNSEEN = 0.03
"""The share of new values, by Good and Turing, above which a list is open."""
_SETTLED = 5
"""If every code was seen so often, the list is settled. Twice that if its name says nothing."""
_MAX_LISTED = 6
_MAX_DIGITS = 3
_MAX_LENGTH = 60
_BOOLEANS = ({"true", "false"}, {"yes", "no"}, {"y", "n"}, {"0", "1"})
_SHORT_CODE = re.compile(r"[^\W\d_]{1,3}-?\d{1,2}")
_WORDY_CODE = re.compile(r"(?!.*\d{4})[^\W\d].*")


def new_codes(pair: Pair, old: Column, new: Column) -> Finding | None:
    if old.is_sample and not old.values.complete:
        return None
    old, new = old.exact(), new.exact()
    codes, kinds = old.profile.values.counts, name_kinds(pair)
    singletons = Share(sum(count == 1 for count in codes.values()), old.count)
    has_one_rare_code = "closed" in kinds and singletons.hits == 1 and old.count >= RULE
    is_open = singletons.rate > _MAX_UNSEEN and not has_one_rare_code
    if not old.profile.values.complete or len(codes) > _MAX_CODES or is_open:
        return None
    if not _look_like_codes(list(codes), kinds):
        return None
    known = set(codes).union(*(both for both in _BOOLEANS if codes.keys() <= both))
    values = new.profile.values
    unknown = [text.partition("\0")[0] for text, _ in values.ranked() if text not in known]
    if not unknown:
        return None
    after = Share(new.count - sum(map(values.at_most, known & values.counts.keys())), new.count)
    after = after._replace(hits=max(after.hits, len(unknown)))
    if not _is_news(pair, codes, "closed" in kinds, singletons, after):
        return None
    was, now = (
        short_list(list(map(quoted, each)), _MAX_LISTED) for each in (sorted(codes), unknown)
    )
    now = f"also {now} in {new.describe(after)}"
    return pair.finding(DriftKind.CODES, "new codes", was, now, unknown[0])


def _is_news(
    pair: Pair, codes: dict[str, int], is_named: bool, singletons: Share, after: Share
) -> bool:
    """A settled list needs one new code. Any other needs more than its singletons foretell."""
    if pair.is_irregular:
        return is_named and pair.units.rose(singletons, after)
    factor = 1 if is_named else 2
    records = min(singletons.total, pair.units.before)
    is_settled = min(codes.values()) >= factor * _SETTLED and records >= factor * RULE
    is_word = not any(map(str.isdigit, codes))
    if is_settled and (len(codes) > 1 or (is_named and is_word)):
        return True
    return pair.units.chance_of_rise(singletons, after) < (UNLIKELY if is_named else ALPHA)


def _look_like_codes(codes: list[str], kinds: set[str]) -> bool:
    """Counts cannot tell five brands from five states, so the name and the spelling must."""
    if any(len(code) > _MAX_LENGTH for code in codes) or (
        "open" in kinds and "closed" not in kinds
    ):
        return False
    if all(code.isdigit() for code in codes):
        is_short = all(len(code) <= _MAX_DIGITS for code in codes)
        return is_short and "closed" in kinds and not kinds & {"counter", "quantity"}
    if not all(_SHORT_CODE.fullmatch(code) or not re.search(r"\d", code) for code in codes):
        return "closed" in kinds and all(_WORDY_CODE.fullmatch(code) for code in codes)
    if "closed" in kinds:
        return True
    if any("/" in code or "." in code for code in codes):
        return False
    if len(codes) == 1:
        return codes[0].isupper() or any(codes[0] in both for both in _BOOLEANS)
    is_plain = all(code.isupper() or code[0].islower() for code in codes)
    return is_plain or len(codes) <= _MAX_WORDS
