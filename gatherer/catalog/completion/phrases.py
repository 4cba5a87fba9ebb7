"""The phrases of products' names that complete some typed words. No database is needed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from gatherer.catalog.text_search.words import listed
from gatherer.store.text_index.terms import is_unspaced
from mapper.values.text import fold

Words = tuple[str, ...]

_BREAK = re.compile(r"[,.:](?:\s|$)|\s[-–—/+]+\s|[;|()\[\]{}<>!?•、。（）【】「」]")
_EDGES = "\"'`*,.:-/®™“”„‘’«»"
_PUNCTUATION = re.compile(r"[^\w.]|_|(?<!\d)\.|\.(?!\d)")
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
        key, starts = word_key(word), self.corrections or (word_key(self.text),)
        if key in starts if self.is_whole else key.startswith(starts):
            return word
        _, found, rest = word.partition(self.text)
        return found + rest if found and is_unspaced(found) else None


@lru_cache(maxsize=20_000)
def word_key(word: str) -> str:
    """The same for `USB-C` and `usbc`, but not for `1.5` and `15`."""
    return _PUNCTUATION.sub("", fold(word).replace(",", "."))


def completions(typed: Sequence[TypedWord], products: Iterable[Sequence[str]]) -> list[str]:
    """The phrases that most of some products' names have come first, and then the shortest."""
    counts: Counter[Words] = Counter()
    spellings: dict[Words, Counter[str]] = {}
    for names in products:
        own = {tuple(map(word_key, words)): words for words in _phrases(typed, names)}
        counts.update(own.keys())
        for key, words in own.items():
            spellings.setdefault(key, Counter())[" ".join(words)] += 1
    # `cast iron` adds nothing to `cast` and `cast iron pan`, if `pan` always follows.
    halfway = {k[:-1] for k in counts if len(k) > len(typed) + 1 and counts[k[:-1]] == counts[k]}
    ranked = sorted(counts.keys() - halfway, key=lambda key: (-counts[key], len(key), key))
    return list(dict.fromkeys(spellings[key].most_common(1)[0][0] for key in ranked))


def _phrases(typed: Sequence[TypedWord], names: Sequence[str]) -> Iterator[Words]:
    """The earlier words in full, the last completed, and the words that follow it in a name."""
    *earlier, last = typed
    runs = [run for name in names for run in _runs(name)]
    if (start := _in_full(earlier, list(chain(*runs)))) is None:
        return
    for run in runs:
        for at, word in enumerate(run):
            if word not in start and (found := last.found_in(word)):
                phrase = (*start, found)
                yield phrase
                for following in run[at + 1 : at + 1 + _MORE_WORDS]:
                    if following in phrase:
                        break
                    phrase = (*phrase, following)
                    if word_key(following) not in listed("fillers"):
                        yield phrase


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
def _runs(name: str) -> list[list[str]]:
    """A name's words between its punctuation. A number and its unit are one."""
    if len(name) > _MAX_NAME_LENGTH:
        name = name[:_MAX_NAME_LENGTH].rpartition(" ")[0]
    runs = []
    for part in _BREAK.split(name.lower()):
        run: list[str] = []
        for word in (chunk.strip(_EDGES) for chunk in part.split()):
            if run and run[-1][0].isdigit() and run[-1][-1].isdigit() and word in listed("units"):
                run[-1] += f" {word}"
            elif word_key(word) and len(word) <= _MAX_WORD_LENGTH:
                run.append(word)
        runs.append(run)
    return runs
