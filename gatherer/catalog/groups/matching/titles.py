"""Parses an offer's description into words, model codes and stated facts."""

import re
from functools import lru_cache

from gatherer.catalog.groups.matching.amounts import YEAR
from gatherer.catalog.groups.matching.codes import Code, code_keys
from gatherer.catalog.groups.matching.items import Description
from gatherer.catalog.groups.matching.lexicon import (
    EDITION,
    FILLER,
    INCLUDED,
    MADE_FOR,
    PART,
    WORD,
    Term,
    look_up,
    word_lists,
)
from gatherer.catalog.groups.matching.tokens import (
    BREAK,
    CODE,
    NUMBER,
    UNLISTED,
    Token,
    is_standard,
    split_text,
)
from mapper.values.text import fold

_MAX_LENGTH = 300
_MAX_WORDS = 30
_MAX_CODES = 5
_NAME_LENGTH = 6
_SHORT_CODE = re.compile(r"[a-z]{1,2}\d{1,2}[a-z]?|\d{1,2}[a-z]")
_SPACED_CODE = re.compile(
    r"[a-z]\d\d? \d{3,5}[a-z]{0,2}(?: ?v\d)?(?= )"  # i7 8700K
    r"|[a-z]{0,4}\d{2,5}[a-z]? "  # KGN39 VL35, and KGN 39 VL 35
    r"(?:[a-z]{1,2}\d{1,3}[a-z]{0,2}|(?![ax] )[a-z]{1,3} \d{2,3}[a-z]{0,2})(?= )"
)
_TIERS = ("3", "5", "7", "9", "bronze", "silver", "gold", "platinum")
"""These may stand between a line's name and the model's number."""
_ROMAN = ("ii", "iii", "iv")
_CLAUSES = (INCLUDED, MADE_FOR, BREAK)
_NO_FACT = (UNLISTED, WORD, CODE, NUMBER)
_NO_WORDS = frozenset[str]()


class Title:
    """What one description says, in the form in which it is compared."""

    __slots__ = (
        "brand", "code_keys", "codes", "description", "editions", "facts", "made_for", "parts",
        "sequence", "short_codes", "words",
    )  # fmt: skip

    def __init__(self, description: Description) -> None:
        self.description = description
        tokens = split_text(f"{description.title[:_MAX_LENGTH]} , {description.options or ''}")
        self.codes = _take_codes(tokens, description.mpn)
        self.code_keys = tuple(key for code in self.codes for key in code_keys(code))
        self.brand = _words_of(description.brand) if description.brand else _NO_WORDS
        self.facts: dict[str, frozenset[str]] = {}
        """By kind: sizes by their unit, the pack count, colours, the wearer."""
        if description.options:
            self.facts["option"] = _words_of(description.options)
        self.editions = self.parts = _NO_WORDS
        self.made_for = _NO_WORDS
        """The words that say what an accessory fits."""
        self.sequence = self._read(tokens)
        """Its words in order, without filler, and each listed one in its standard spelling."""
        self.words = frozenset(self.sequence)
        self.short_codes = frozenset(filter(_is_short_code, self.sequence[:_NAME_LENGTH]))

    def _read(self, tokens: list[Token]) -> tuple[str, ...]:
        words: list[str] = []
        clause = BREAK
        for _, (kind, word) in tokens:
            if kind in _CLAUSES:
                is_list = (clause, word) == (INCLUDED, ",")
                is_compatible_with = (clause, kind) == (MADE_FOR, INCLUDED) and not self.made_for
                clause = clause if is_list or is_compatible_with else kind
            elif kind != FILLER:
                if clause == MADE_FOR and word not in words:
                    self.made_for |= {word}
                words.append(word)
                if kind not in _NO_FACT and word not in self.brand:
                    self._note(kind, word, clause)
        return tuple(words[:_MAX_WORDS])

    def _note(self, kind: str, word: str, clause: str) -> None:
        if kind not in (PART, EDITION):
            self.facts[kind] = _with(self.facts.get(kind, _NO_WORDS), word)
            if word in word_lists()["never_unsaid"]:
                self.editions = _with(self.editions, word)
        elif kind == PART and clause != INCLUDED:
            self.parts = _with(self.parts, word)
        elif clause != INCLUDED:
            self.editions = _with(self.editions, word)


@lru_cache(maxsize=100_000)
def _is_short_code(word: str) -> bool:
    return bool(_SHORT_CODE.fullmatch(word)) and not is_standard(word)


@lru_cache(maxsize=10_000)
def _with(values: frozenset[str], value: str) -> frozenset[str]:
    """Cached so that titles share their sets."""
    return values | {value}


@lru_cache(maxsize=10_000)
def _words_of(text: str) -> frozenset[str]:
    terms = (term for _, term in split_text(text[:_MAX_LENGTH]))
    return frozenset(word for kind, word in terms if kind != FILLER and kind not in _CLAUSES)


def _take_codes(tokens: list[Token], mpn: str | None) -> tuple[Code, ...]:
    """The model codes. The pieces of one that is spaced out become one token."""
    part = "".join(filter(str.isalnum, fold(mpn))) if mpn else ""
    is_code = len(part) > 3 and part.isascii() and not part.isalpha()
    codes = [Code(part, stated=True)] if is_code else []
    for at, (_, term) in enumerate(tokens):
        if term.kind in (CODE, NUMBER):
            _join_pieces(tokens, at)
            text, (kind, _) = tokens[at]
            if kind == CODE or (YEAR.fullmatch(text) and 0 < len(_lead(tokens, at)) < 4):
                stated = at > 2 and tokens[at - 1][0] in "-–(|" and tokens[at + 1][0] == ","
                codes.append(Code(text, _lead(tokens, at), _tail(tokens, at), stated))
    return _fullest(codes[:_MAX_CODES]) if len(codes) > 1 else tuple(codes)


def _fullest(codes: list[Code]) -> tuple[Code, ...]:
    """Drop `PD640` beside `PD640W`, and `RV6300` beside `OX65RV6300`."""
    kept: list[Code] = []
    for code in sorted(codes, key=lambda code: (-len(code.text), not code.stated)):
        reach = len(code.text) + (0 if code.text.isdigit() else 4)
        if not any(code.text in each.text[:reach] for each in kept):
            kept.append(code)
    return tuple(kept)


def _join_pieces(tokens: list[Token], at: int) -> None:
    near = tokens[at : at + 3]
    if len(near[0][0]) > 8 or not any(term.kind in (CODE, NUMBER) for _, term in near[1:]):
        return
    found = _SPACED_CODE.match("".join(f"{word} " for word, _ in near))
    pieces = found[0].split() if found else []
    if pieces and not any(len(p) > 1 and (look_up(p) or is_standard(p)) for p in pieces[1:]):
        text = "".join(pieces)
        tokens[at : at + len(pieces)] = [(text, Term(CODE, text))]


def _lead(tokens: list[Token], at: int) -> str:
    """The word before a code, if it may be the code's first letters."""
    if at > 1 and tokens[at - 1][0] in _TIERS and len(tokens[at][0]) > 3:
        at -= 1
    word, term = tokens[at - 1]
    fits = at and (term.kind == UNLISTED or len(word) == 1)
    return word if fits and len(word) < 7 and word.isascii() and word.isalpha() else ""


def _tail(tokens: list[Token], at: int) -> str:
    """The words after a code that may be its last letters. `Mark III` and `III` are `m3`."""
    following = tokens[at + 1 : at + 3]
    match following:
        case [(_, Term(word="mark")), (_, term)] if term.word.isdigit():
            return f"m{term.word}"
        case [(_, Term(word="mark")), ("v", _)]:
            return "m5"
        case [(word, term), *_] if word in _ROMAN:
            return f"m{term.word}"
    tail = ""
    for word, term in following:
        fits = term.kind == UNLISTED or (len(word) == 1 and word != "a") or word == "vi"
        if not (fits and len(word) < 4 and word.isascii() and word.isalpha()):
            break
        tail += word
    return tail
