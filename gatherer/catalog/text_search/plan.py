"""What was decided about a query. It travels in the cursor, so later runs cannot alter it."""

import base64
import json
import zlib
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from math import log2

from gatherer.catalog.text_search.scoring import Scorer
from gatherer.catalog.text_search.spellings import SearchWord, exact_words, forgiving_words
from gatherer.catalog.text_search.words import has_digit, listed
from gatherer.errors import InvalidError
from gatherer.store.text_index.terms import query_words
from mapper.values.text import fold

RESCORED = 100
"""So many results are scored in full."""
COUNTED = 2048
"""Counting stops here: the words that this many products have all weigh the same."""
MAX_BORROWED = 200
MAX_SMALL = 2 * (RESCORED + MAX_BORROWED)
"""A plan that `is_small` has fewer results."""

_MIN_NUMBER_WEIGHT = 40
_MAX_ENCODED_BYTES = 100_000


@dataclass(frozen=True)
class Plan:
    """With a snapshot, this fixes a search's results and their order."""

    text: str
    """The query, with any corrections."""
    exact: bool = False
    known: list[str] = field(default_factory=list)
    """The other spellings and inflections of its words that the vocabulary has."""
    synonyms: dict[str, list[str]] = field(default_factory=dict)
    counts: list[int] = field(default_factory=list)
    """About how many products have each word."""
    ignored: list[int] = field(default_factory=list)
    """The places of the words that a result need not have."""
    is_small: bool = True
    """Whether there are so few results that all of them are scored in full."""
    borrowed: dict[int, int] = field(default_factory=dict)
    """The versions that match through another offer of their group, with their scores."""
    near: dict[int, int] = field(default_factory=dict)
    """The versions that follow a few results although they lack a word, with their scores."""

    @cached_property
    def words(self) -> list[SearchWord]:
        synonyms = tuple((name, tuple(others)) for name, others in self.synonyms.items())
        return _words(self.text, frozenset(self.known), synonyms, exact=self.exact)

    @property
    def required(self) -> list[SearchWord]:
        return [word for at, word in enumerate(self.words) if at not in self.ignored]

    @property
    def ignored_words(self) -> list[str]:
        as_typed = {fold(word): word for word in self.text.split()}
        folded = [self.words[at].typed.text for at in self.ignored]
        return [as_typed.get(word, word) for word in folded]

    @property
    def related(self) -> dict[int, int]:
        return self.borrowed | self.near

    @cached_property
    def rarities(self) -> list[int]:
        """From 5 to 148, as the square of the inverse document frequency."""
        rarities = [4 + round(log2(2 * COUNTED / max(count, 1)) ** 2) for count in self.counts]
        # Numbers and editions are common, but they are what tells two models apart.
        return [
            max(rarity, _MIN_NUMBER_WEIGHT)
            if has_digit(text) or text in listed("editions")
            else rarity
            for rarity, text in zip(rarities, (w.typed.text for w in self.words), strict=True)
        ]

    @property
    def weights(self) -> list[int]:
        return [1 if at in self.ignored else rarity for at, rarity in enumerate(self.rarities)]

    @cached_property
    def scorer(self) -> Scorer:
        """Planning and ranking share it, so that no product is scored twice."""
        return Scorer(self.words, self.weights)

    def encode(self) -> str:
        decided = self.text, self.exact, self.known, self.synonyms, self.counts, self.ignored
        values = *decided, self.is_small, _packed(self.borrowed), _packed(self.near)
        text = json.dumps(values, separators=(",", ":"))
        return base64.b64encode(zlib.compress(text.encode())).decode()

    @classmethod
    def decode(cls, encoded: str) -> "Plan":
        """Anyone can write a cursor, so it holds only text that is parsed as a query is."""
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(encoded), _MAX_ENCODED_BYTES)
            text, exact, known, synonyms, counts, ignored, small, borrowed, near = json.loads(data)
            related = _unpacked(borrowed), _unpacked(near)
            plan = cls(text, exact, known, synonyms, counts, ignored, small, *related)
            is_sound = (
                _are_below([*counts, *plan.related.values()], COUNTED + 1)
                and _are_below(ignored, len(plan.words))
                and _are_below(list(plan.related), 2**63)
                and len(plan.related) <= 2 * MAX_BORROWED
                and len(counts) == len(plan.words)
                and bool(plan.required)
            )
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, zlib.error):
            is_sound = False
        if not is_sound:
            raise InvalidError("cursor", "This is not a cursor of a search.")
        return plan


@lru_cache(maxsize=256)
def _words(
    text: str,
    known: frozenset[str],
    synonyms: tuple[tuple[str, tuple[str, ...]], ...],
    *,
    exact: bool,
) -> list[SearchWord]:
    """Cached, as each step of planning makes a new plan."""
    typed = query_words(text)
    return (
        exact_words(typed) if exact else forgiving_words(typed, known.__contains__, dict(synonyms))
    )


def _packed(scores: dict[int, int]) -> list[list[int]]:
    ids = sorted(scores)
    return [[b - a for a, b in pairwise([0, *ids])], [scores[key] for key in ids]]


def _unpacked(packed: list[list[int]]) -> dict[int, int]:
    return dict(zip(accumulate(packed[0]), packed[1], strict=True))


def _are_below(numbers: list[int], limit: int) -> bool:
    return all(isinstance(number, int) and 0 <= number < limit for number in numbers)
