"""The phrases of products' names that complete some typed words. No database is needed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from gatherer.catalog.text_search.words import listed
from gatherer.store.text_index.terms import is_unspaced
from mapper.values.text import fold

Words = tuple[str, ...]

_BREAK = re.compile(r"[,.:](?:\s|$)|\s[-–—/+]+\s|[;|()\[\]{}<>!?•、。（）【】「」]")
_EDGES = "\"'`*,.:-/®™“”„‘’«»"
_PUNCTUATION = re.compile(r"[^\w.]|_|(?<!\d)\.|\.(?!\d)")
_NUMBER = re.compile(r"\d[\d.,-]*")
_MORE_WORDS = 2
_MAX_WORD_LENGTH = 40
_MAX_NAME_LENGTH = 300


@dataclass(frozen=True)
class TypedWord:
    """A word, or the beginning of one."""

    text: str
    corrections: Words = ()
    """What it stands for, if no product has it."""
    is_whole: bool = False

    def found_in(self, word: str) -> str | None:
        """The word, if this is it or begins it. In a script with no spaces, the rest of it."""
        key, starts = word_key(word), self._starts
        if key in starts if self.is_whole else key.startswith(starts):
            return word
        if self._is_unspaced and self.text in word:
            return word[word.index(self.text) :]
        return None

    @cached_property
    def _starts(self) -> Words:
        return self.corrections or (word_key(self.text),)

    @cached_property
    def _is_unspaced(self) -> bool:
        return is_unspaced(self.text)


@lru_cache(maxsize=20_000)
def word_key(word: str) -> str:
    """The same for `USB-C` and `usbc`, but not for `1.5` and `15`."""
    if word.isascii() and word.isalnum():
        return word.lower()
    return _PUNCTUATION.sub("", fold(word).replace(",", "."))


def completions(typed: Sequence[TypedWord], products: Iterable[Sequence[str]]) -> list[str]:
    """The phrases that most of some products' names have word for word come first."""
    counts: Counter[Words] = Counter()
    verbatim: Counter[Words] = Counter()
    spellings = defaultdict[Words, dict[Words, int]](dict)
    for names in products:
        own, following = {}, set()
        for words, follows in _phrases(typed, names):
            own[key := tuple(map(word_key, words))] = words
            if follows:
                following.add(key)
        for key, words in own.items():
            counts[key] = counts.get(key, 0) + 1
            verbatim[key] = verbatim.get(key, 0) + (key in following)
            spellings[key][words] = spellings[key].get(words, 0) + 1
    # `cast iron` adds nothing to `cast` and `cast iron pan`, if `pan` always follows.
    halfway = {k[:-1] for k in counts if len(k) > len(typed) + 1 and counts[k[:-1]] == counts[k]}
    ranked = sorted(counts.keys() - halfway, key=lambda k: (-verbatim[k], -counts[k], len(k), k))
    commonest = (max(spellings[key], key=spellings[key].__getitem__) for key in ranked)
    return list(dict.fromkeys(map(" ".join, commonest)))


def _phrases(typed: Sequence[TypedWord], names: Sequence[str]) -> Iterator[tuple[Words, bool]]:
    """The earlier words in full, the last completed, and the words that follow it in a name.

    Each comes with whether the name has the last word right after the one that was typed before.
    """
    *earlier, last = typed
    whole = frozenset(word.text for word in typed if word.is_whole)
    runs = [run for name in names for run in _runs(name, whole)]
    if (start := _in_full(earlier, list(chain(*runs)))) is None:
        return
    for run in runs:
        for at, word in enumerate(run):
            if word not in start and (found := last.found_in(word)):
                phrase, follows = (*start, found), (at > 0 and (run[at - 1],) == start[-1:])
                yield phrase, follows
                for following in run[at + 1 : at + 1 + _MORE_WORDS]:
                    if following in phrase:
                        break
                    phrase = (*phrase, following)
                    if word_key(following) not in listed("fillers"):
                        yield phrase, follows


def _in_full(earlier: Sequence[TypedWord], words: Sequence[str]) -> Words | None:
    found = []
    for typed in earlier:
        fitting = min(filter(None, map(typed.found_in, words)), key=len, default=None)
        if not fitting and typed.corrections:
            return None
        is_kept = not fitting or is_unspaced(typed.text)
        found.append(typed.text if is_kept else str(fitting))
    return tuple(found)


@lru_cache(maxsize=5000)
def _runs(name: str, typed: frozenset[str]) -> list[list[str]]:
    """The words between punctuation. A number and its unit are one, unless it was `typed`."""
    if len(name) > _MAX_NAME_LENGTH:
        name = name[:_MAX_NAME_LENGTH].rpartition(" ")[0]
    runs, units = [], listed("units")
    for part in _BREAK.split(name.lower()):
        run: list[str] = []
        for chunk in part.split():
            word = chunk.strip(_EDGES)
            is_unit = word in units and run and _NUMBER.fullmatch(run[-1])
            if is_unit and run[-1] not in typed:
                run[-1] += f" {word}"
            elif len(word) <= _MAX_WORD_LENGTH and word_key(word):
                run.append(word)
        runs.append(run)
    return runs
