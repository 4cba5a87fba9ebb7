"""Parses an offer's description into words, model codes and stated facts."""

import re
from functools import cache, lru_cache
from sys import intern

from gatherer.catalog.groups.matching import lexicon
from gatherer.catalog.groups.matching.codes import Code
from gatherer.catalog.groups.matching.items import Description
from gatherer.catalog.groups.matching.lexicon import Term, look_up, notation
from gatherer.store.text_index.terms import tokenize
from mapper.values.text import fold

MEASURE = "ǂ"
"""A letter that no title uses, to start the word for an amount."""

_MAX_LENGTH = 300
_MAX_CODES = 5
_LETTER = r"(?:[^\W_]|[\u0900-\u0eff])"
_CHUNK = re.compile(rf"{MEASURE}\S+|{_LETTER}+(?:[-/.]{_LETTER}+)*|[,(|:;+&]|(?<= )[-–](?= )")
_JOINER = re.compile(r"[-/.]")
_APOSTROPHE = re.compile(r"(?<=[^\W\d])['’](?=s\b)")
_PLUS = re.compile(r"(?<=\w[a-z\d])(?<!\ba)\+(?![\w+])")
_THOUSANDS = re.compile(r"(?<=[1-9])[, ](?=000\b)")
_ZOOM = re.compile(r"(?<![\w.])(\d{1,3})(?:mm)? ?[- ] ?(\d{2,3}) ?mm\b")
_TIMES = re.compile(r"(?<!\S)x ?(\d{1,3}) *$|(?<![\w.])(\d{1,2}) ?x ?(?=[\d.,]+ ?(?:[mc]?l|k?g)\b)")
_DIMENSIONS = re.compile(r"(?<![\w.])(\d{2,4}) ?x ?(\d{2,4})(?: ?x ?(\d{1,4}))?(?: ?[cm]m|p)?\b")
_CONSONANTS = re.compile(r"(?<!\S)(?:[b-df-hj-np-tv-xz]{3}[a-z]{0,2}|[b-df-hj-np-tvz]{1,2}) $")
_VERSION = re.compile(r"v?(\d{1,3}(?:\.\d{1,2})*?)(?:\.0)*")
_RATING = re.compile(r"\d+/\d[\d/]*|\D?/?\d+\.\d{1,2}(?:-.*|\D*)|\d{1,2}-\d{1,3}[a-z]{0,3}")
"""Figures such as `10/100`, `f/4.5-5.6` and `3-8`, which many models share."""
_NUMBER_AND_WORD = re.compile(r"(\d{1,4})-?([a-z]{4,})|([a-z]{4,})-?(\d{1,4})")
_YEAR = re.compile(r"(?:19[89]|20[0-3])\d")
_SPACED_CODE = re.compile(
    r"[a-z]\d\d? \d{3,5}[a-z]{0,2}(?: ?v\d)?(?= )"  # i7 8700K
    r"|[a-z]{0,4}\d{2,4}[a-z]? "  # KGN39 VL35, KGN 39 VL 35
    r"(?:[a-z]{1,2}\d{1,3}[a-z]{0,2}|(?![ax] )[a-z]{1,3} \d{2,3}[a-z]{0,2})(?= )"
)

_BREAK, _AND = Term("break", ","), Term(lexicon.INCLUDED, "+")
_UNLISTED, _NUMBER, _CODE, _AMOUNT = "unlisted", "number", "code", "amount"
_NO_WORDS = frozenset[str]()
_Token = tuple[str, Term]
"""A word as it is written, and what it means."""


class Title:
    """What one description says, in the form in which it is compared."""

    __slots__ = (
        "brand", "codes", "description", "editions", "facts", "made_for", "parts", "sequence",
        "words",
    )  # fmt: skip

    def __init__(self, description: Description) -> None:
        self.description = description
        tokens = _tokens(f"{description.title[:_MAX_LENGTH]} , {description.options or ''}")
        self.codes = _take_codes(tokens, description.mpn)
        self.facts: dict[str, frozenset[str]] = {}
        """By kind: sizes by their unit, the pack count, colours, the wearer."""
        self.editions = self.parts = _NO_WORDS
        self.made_for = _NO_WORDS
        """The words that say what an accessory fits."""
        self.sequence = self._read(tokens)
        """Its words in order, without filler. `0.75 l` and `750ml` are the same word."""
        self.words = frozenset(self.sequence)
        if description.options:
            self.facts["option"] = _brand_words(description.options)
        self.brand = _brand_words(description.brand) if description.brand else _NO_WORDS

    def _read(self, tokens: list[_Token]) -> tuple[str, ...]:
        words: list[str] = []
        clause = ""
        for _, (kind, word) in tokens:
            if kind in (lexicon.INCLUDED, lexicon.MADE_FOR, _BREAK.kind):
                # A comma does not end a list of what is included.
                if (clause, kind) != (lexicon.INCLUDED, _BREAK.kind) and not (
                    clause == lexicon.MADE_FOR and kind == lexicon.INCLUDED and not self.made_for
                ):
                    clause = kind
            elif kind != lexicon.FILLER:
                if clause == lexicon.MADE_FOR and word not in words:
                    self.made_for |= {word}
                words.append(word)
                if kind == lexicon.PART:
                    if clause != lexicon.INCLUDED:
                        self.parts |= {word}
                elif kind == lexicon.EDITION:
                    if clause != lexicon.INCLUDED:
                        self.editions |= {word}
                elif kind not in (_UNLISTED, _NUMBER, _CODE, lexicon.WORD):
                    self.facts[kind] = _with(self.facts.get(kind, _NO_WORDS), word)
        return tuple(words)


@lru_cache(maxsize=10_000)
def _with(values: frozenset[str], value: str) -> frozenset[str]:
    """Cached so that titles share their sets."""
    return values | {value}


@lru_cache(maxsize=10_000)
def _brand_words(brand: str) -> frozenset[str]:
    skipped = (lexicon.FILLER, lexicon.INCLUDED, _BREAK.kind)
    return frozenset(term.word for _, term in _tokens(brand) if term.kind not in skipped)


def _tokens(text: str) -> list[_Token]:
    text = _noise().sub(" ", fold(text.replace("™", " ").replace(MEASURE, " ")))
    if "'" in text or "’" in text:
        text = _APOSTROPHE.sub("", text)
    if "+" in text:
        text = _PLUS.sub(" plus ", text)
    if "000" in text:
        text = _THOUSANDS.sub("", text)
    text = _mark_amounts(text)
    if not text.isascii():
        text = lexicon.space_out(text)
    tokens = [token for chunk in _CHUNK.findall(text) for token in _split(chunk)]
    starts = lexicon.phrase_starts()
    for at in reversed([at for at, (word, _) in enumerate(tokens[:-1]) if word in starts]):
        phrase = f"{tokens[at][0]}_{tokens[at + 1][0]}"
        if term := look_up(phrase) or look_up(phrase.removesuffix("s")):
            tokens[at : at + 2] = [(phrase, term)]
    return tokens


@cache
def _noise() -> re.Pattern[str]:
    return re.compile("|".join(notation()["noise"]))


def _mark_amounts(text: str) -> str:
    """Rewrite each amount as one word, which has its kind and its size in the smallest unit."""
    if "mm" in text:
        text = _ZOOM.sub(rf" {MEASURE}lens:\1-\2 ", text)
    if "x" in text:
        text = _TIMES.sub(lambda found: f" {MEASURE}count:{found[1] or found[2]} ", text)
        text = _DIMENSIONS.sub(_dimensions, text)
    return _amount_pattern().sub(_amount, text)


def _dimensions(found: re.Match[str]) -> str:
    return f" {MEASURE}dimensions:{'x'.join(sorted(filter(None, found.groups())))} "


def _amount(found: re.Match[str]) -> str:
    label, labelled, number, gap, unit = found.groups()
    if label:
        return f" {MEASURE}{_units()[label][0]}:{labelled.replace(',', '.')} "
    kind, factor = _units()[unit]
    figure = float(number.replace(",", "."))
    if not _is_plausible(figure, gap, unit) or (kind == "count" and _YEAR.fullmatch(number)):
        return found[0]
    if (
        len(unit) == 1
        and unit.isalpha()
        and figure > 50
        and _CONSONANTS.search(found.string[: found.start()][-7:])
    ):
        return found[0]  # `WML 540 G` is a model code.
    return f" {MEASURE}{'cache' if unit == 'mb' and figure < 128 else kind}:{figure * factor:g} "


def _is_plausible(figure: float, gap: str, unit: str) -> bool:
    """A letter after a number may as well be the end of a model code, or another word."""
    match unit:
        case "p" | "i":
            return not gap and figure in (480, 576, 720, 1080, 1440, 2160)
        case "in" | "pc" | "u":
            return gap != " " and figure < 120
        case "g":
            return (figure > 5 or bool(gap)) and (figure < 1000 or not figure % 250)
        case "w":
            return figure < 1000 or not figure % 10
        case "l" | "m" | "v":
            return figure < 700
    return True


@cache
def _units() -> dict[str, tuple[str, float]]:
    units = {
        unit: (kind, factor)
        for kind, spellings in notation()["units"].items()
        for words, factor in spellings.items()
        for unit in fold(words).split()
    }
    labels = notation()["labels"].items()
    return units | {w.replace("_", " "): (kind, 1) for kind, ws in labels for w in ws.split()}


@cache
def _amount_pattern() -> re.Pattern[str]:
    labels = [w.replace("_", " ") for words in notation()["labels"].values() for w in words.split()]
    units = sorted(_units().keys() - labels, key=len, reverse=True)
    return re.compile(
        rf"(?<![a-z\d.-])(?:({'|'.join(labels)})[ .:]{{0,2}}"
        rf"(\d{{1,4}}(?:[.,]5)?|(?<= )(?:x*[sl]|m))\b(?! ?[cm][ml]\b)"
        rf"|(\d{{1,5}}(?:[.,]\d{{1,3}})?)([ -]?)({'|'.join(map(re.escape, units))})(?![\w]|/\w\b))"
    )


@lru_cache(maxsize=100_000)
def _split(chunk: str) -> tuple[_Token, ...]:
    """The tokens of a run of characters that has no space."""
    if chunk[0] == MEASURE:
        return ((chunk, Term(chunk[1:].partition(":")[0], chunk)),)
    if len(chunk) == 1 and not chunk.isalnum():
        return ((chunk, _AND if chunk in "+&" else _BREAK),)
    if term := look_up(chunk):
        return ((chunk, term),)
    if chunk.isascii() and any(map(str.isdigit, chunk)):
        return _split_figures(chunk)
    pieces = _JOINER.split(chunk) if _JOINER.search(chunk) else lexicon.split_compound(chunk)
    if len(pieces) > 1:
        return tuple(token for piece in pieces for token in _split(piece))
    words = [lexicon.singular(chunk)] if chunk.isascii() else tokenize(chunk)
    if len(words) > 1:
        words.pop()  # The last character on its own, which only a search for prefixes needs.
    return tuple((chunk, Term(_UNLISTED, intern(word))) for word in words)


def _split_figures(chunk: str) -> tuple[_Token, ...]:
    if chunk[0] == "0" and len(chunk) == 2 and chunk.isdigit():
        return ((chunk, Term(_NUMBER, f"20{chunk}")),)
    if version := _VERSION.fullmatch(chunk):
        return (
            (chunk, Term(_CODE if len(chunk) == 3 and chunk.isdigit() else _NUMBER, version[1])),
        )
    if _YEAR.fullmatch(chunk) or _RATING.fullmatch(chunk):
        return ((chunk, Term(_NUMBER, chunk)),)
    left, _, right = chunk.partition("/")
    if right and (min(len(left), len(right)) > 3 or right.isdigit()):
        return (*_split(left), *_split(right))
    found = _NUMBER_AND_WORD.fullmatch(chunk)
    if found and (look_up(found[2] or found[3]) or (found[1] and len(found[1]) < 3)):
        return tuple(token for piece in found.groups() if piece for token in _split(piece))
    word = _JOINER.sub("", chunk)
    if _standards().fullmatch(word):
        return ((word, Term(_NUMBER, re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", word))),)
    is_code = len(word) > 3 or sum(map(str.isdigit, word)) > 1
    return ((word, Term(_CODE if is_code else _NUMBER, word)),)


@cache
def _standards() -> re.Pattern[str]:
    return re.compile(notation()["standards"])


def _take_codes(tokens: list[_Token], mpn: str | None) -> tuple[Code, ...]:
    """The model codes. The pieces of one that is spaced out become one token."""
    codes, at = [], 0
    while at < len(tokens):
        kind = tokens[at][1].kind
        if kind in (_CODE, _NUMBER):
            _join_pieces(tokens, at)
            lead = _lead(tokens, at)
            text, (kind, _) = tokens[at]
            if kind == _CODE or (_YEAR.fullmatch(text) and 0 < len(lead) < 4):
                alone = at > 2 and all(term is _BREAK for _, term in tokens[at - 1 : at + 2 : 2])
                codes.append(
                    Code(text, lead, _tail(tokens, at), alone and tokens[at - 1][0] != ",")
                )
        at += 1
    part = "".join(filter(str.isalnum, fold(mpn))) if mpn else ""
    if len(part) > 3 and part.isascii() and not part.isalpha():
        codes.insert(0, Code(part, stated=True))
    if len(codes) < 2:
        return tuple(codes)
    # Of `FX820` and `FX820W`, only the fuller one is kept.
    codes = sorted(codes[:_MAX_CODES], key=lambda code: (-len(code.text), not code.stated))
    kept: list[Code] = []
    for code in codes:
        if not any(
            code.text in each.text[: len(code.text) + 4]
            and (each.text.startswith(code.text) or not code.text.isdigit())
            for each in kept
        ):
            kept.append(code)
    return tuple(kept)


def _join_pieces(tokens: list[_Token], at: int) -> None:
    following = tokens[at + 1 : at + 3]
    if len(tokens[at][0]) > 8 or not any(t.kind in (_CODE, _NUMBER) for _, t in following):
        return
    found = _SPACED_CODE.match(" ".join([word for word, _ in tokens[at : at + 3]]) + " ")
    pieces = found[0].split() if found else []
    if pieces and not any(
        len(p) > 1 and (look_up(p) or _standards().fullmatch(p)) for p in pieces[1:]
    ):
        text = "".join(pieces)
        tokens[at : at + len(pieces)] = [(text, Term(_CODE, text))]


def _lead(tokens: list[_Token], at: int) -> str:
    if at > 1 and tokens[at - 1][0] in "3579" and len(tokens[at][0]) > 3:
        at -= 1  # `Ryzen 5 2600`
    word, term = tokens[at - 1]
    fits = term.kind == _UNLISTED or len(word) == 1
    return word if at and fits and len(word) < 7 and word.isascii() and word.isalpha() else ""


def _tail(tokens: list[_Token], at: int) -> str:
    following = tokens[at + 1 : at + 3]
    meanings = [term.word for _, term in following]
    if len(meanings) == 2 and meanings[0] == "mark" and meanings[1].isdigit():
        return f"m{meanings[1]}"
    if following and following[0][0] in ("ii", "iii", "iv"):
        return f"m{meanings[0]}"
    tail = ""
    for word, term in following:
        fits = term.kind == _UNLISTED or (len(word) == 1 and word != "a") or word == "vi"
        if not (fits and len(word) < 4 and word.isascii() and word.isalpha()):
            break
        tail += word
    return tail
