"""Finds brands that are one brand. Looking alike is no evidence: Sonos is not Sony."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from dtd.wording import plural
from gatherer.catalog.name_keys import name_key
from gatherer.catalog.names.candidates import (
    Candidate,
    GroupEvidence,
    Match,
    Matches,
    word_pairs,
    word_set,
    words,
)

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_DOTTED = re.compile(r"(?<=\b\w)[./](?=\w\b)")
_MAX_INITIALS = 3
_MIN_GROUPS = 3
_MIN_AGREEMENT = 0.8
_MIN_COVERAGE = 0.25
"""Of a name's products. A shop that gives its own name as the brand has few in any one brand."""


class _Spelling(NamedTuple):
    words: list[str]
    """Without conjunctions and legal forms, and with short words written out."""
    legal_form: str
    has_short_words: bool

    @property
    def core(self) -> str:
        return "".join(self.words)


def _spelling(name: str) -> _Spelling:
    plain = _DOTTED.sub("", re.sub("[®™©]", "", name))
    found, legal = words(name_key(plain)), list[str]()
    while size := _legal_form_length(found, name):
        found, legal = found[:-size], found[-size:] + legal
    if len(found) > 1 and found[0] in word_set("leading_words"):
        found = found[1:]
    if len(found) > 2:
        inner = (word for word in found[1:-1] if word not in ("and", "und", "et"))
        found = [found[0], *inner, found[-1]]
    if legal and len(found) > 1 and found[-1] in ("and", "und"):
        found.pop()
    whole = [_short_words().get(word, word) for word in found] if len(found) > 1 else found
    return _Spelling(whole, " ".join(legal), whole != found)


@cache
def _short_words() -> dict[str, str]:
    return dict(word_pairs("short_words"))


def _legal_form_length(found: list[str], name: str) -> int:
    """How many of the last words are a legal form."""
    for size in (3, 2, 1):
        if len(found) > size and " ".join(found[-size:]) in word_set("legal_forms"):
            return size
    if len(found) < 2 or found[-1] not in word_set("unclear_legal_forms") or found[-2] == "the":
        return 0
    last = found[-1]
    if last != "spa":
        return 1 if len(last) > 3 or last.title() not in name.split() or last == "co" else 0
    return 1 if "SpA" in name or "s.p.a" in name.lower() else 0


def match_brands(names: dict[str, Candidate], evidence: GroupEvidence) -> Matches:
    """Each match leads to a name that has none itself, so they can be accepted in any order."""
    spellings = {
        key: _spelling(each.name) for key, each in names.items() if key not in word_set("no_brand")
    }
    found = _by_spelling(names, spellings, evidence)
    kept = [key for key in spellings if key not in found]
    for key, match in _by_abbreviation(names, {key: spellings[key] for key in kept}).items():
        found[key] = match
    for key in kept:
        is_open = key not in found and not names[key].shared_as
        if is_open and (grouped := _by_groups(key, names, spellings, evidence, found)):
            found[key] = grouped
    return {
        (key, None): match._replace(target=_final(match.target, found))
        for key, match in found.items()
    }


def _final(name: Candidate, found: dict[str, Match]) -> Candidate:
    while name.key in found:
        name = found[name.key].target
    return name


def _by_spelling(
    names: dict[str, Candidate], spellings: dict[str, _Spelling], evidence: GroupEvidence
) -> dict[str, Match]:
    cores = {spelling.core for spelling in spellings.values()}
    alike = defaultdict(list)
    for key, spelling in spellings.items():
        core, name = spelling.core, names[key].name
        if not name.isascii():  # Kärcher joins Kaercher.
            written_out = _spelling(normalize("NFC", name).lower().translate(_UMLAUTS)).core
            core = written_out if written_out in cores else core
        if core:
            alike[core].append(names[key])
    found = {}
    for same in alike.values():
        target, *rest = sorted(
            same, key=lambda c: (not c.shared_as, bool(spellings[c.key].legal_form), c.rank)
        )
        for each in rest:
            reason = _difference(each.key, target.key, spellings, evidence)
            if reason and not each.shared_as:
                found[each.key] = Match(target, "spelling", reason)
    return found


def _difference(
    key: str, target: str, spellings: dict[str, _Spelling], evidence: GroupEvidence
) -> str | None:
    """How two spellings differ, or None if they may well be two brands."""
    own, other = spellings[key], spellings[target]
    if own.legal_form != other.legal_form:
        reason = "The same name but for a legal form"
        is_unclear = bool(own.legal_form and other.legal_form)  # Delta AB and Delta Inc.
    elif own.has_short_words != other.has_short_words:
        reason, is_unclear = "The same name with a word abbreviated", False
    else:
        reason, is_unclear = "The same name but for punctuation, spaces or accents", False
    if len(own.core) <= _MAX_INITIALS and own.core.isascii():  # A.P.C. and APC, or C&A and CA.
        is_unclear |= own.words != other.words or _has_dots(key) != _has_dots(target)
    return None if is_unclear and not evidence.together(key, target) else reason


def _has_dots(key: str) -> bool:
    return bool(_DOTTED.match(key, 1))


def _by_abbreviation(
    names: dict[str, Candidate], spellings: dict[str, _Spelling]
) -> dict[str, Match]:
    by_words = {" ".join(spelling.words): names[key] for key, spelling in spellings.items()}
    found = {}
    for short, long in word_pairs("abbreviations"):
        pair = [by_words.get(" ".join(words(name))) for name in (short, long)]
        if pair[0] and pair[1]:
            target, source = sorted((pair[0], pair[1]), key=lambda each: each.rank)
            if not source.shared_as:
                reason = f"{pair[0].name} is short for {pair[1].name}"
                found[source.key] = Match(target, "abbreviation", reason)
    return found


def _by_groups(
    key: str,
    names: dict[str, Candidate],
    spellings: dict[str, _Spelling],
    evidence: GroupEvidence,
    found: dict[str, Match],
) -> Match | None:
    """The brand that other shops nearly always give this one's products."""
    counts, total = evidence.others(key)
    for other in sorted(counts.keys() & spellings.keys(), key=lambda k: (-counts[k], k)):
        shared, source, target = counts[other], names[key], _final(names[other], found)
        if shared < _MIN_AGREEMENT * total:
            break
        if target.rank >= source.rank:
            continue
        own, theirs = spellings[key], spellings[other]
        reason = f"Other shops say so for {shared:,} of its {plural(total, 'grouped product')}"
        if _are_initials(own, theirs) or _are_initials(theirs, own):
            return Match(target, "abbreviation", f"One is the other's initials. {reason}")
        is_extension = all(a == b for a, b in zip(own.words, theirs.words, strict=False))
        products = source.products / len(source.sites)
        is_typical = shared >= _MIN_GROUPS and shared >= _MIN_COVERAGE * products
        if is_typical or (is_extension and own.words and theirs.words):
            return Match(target, "groups", reason)
    return None


def _are_initials(short: _Spelling, long: _Spelling) -> bool:
    return len(long.words) > 1 and short.core == "".join(word[0] for word in long.words)
