"""An offer's index keys. Two offers are compared only if they share one that few offers have."""

import re
from bisect import bisect_left
from itertools import pairwise

from gatherer.catalog.groups.matching.amounts import MEASURE
from gatherer.catalog.groups.matching.items import Description, GroupItem
from gatherer.catalog.groups.matching.titles import Title

IDENTIFIER, CODE, WHOLE_TITLE = "@", "#", "="
"""The first character of a key that is not a word or a pair of words."""

MIN_SHARED_WEIGHT = 6
"""Two descriptions are candidates if the weights of their shared keys add up to this."""

_WORD_WEIGHTS = (6, 4, 3, 0)
_PAIR_WEIGHTS = (6, 6, 3, 0)
_WORD_STEPS = (4, 16, 64)
_OTHER_STEPS = (250,)
_MAX_PAIRS = 5
_MIN_SELECTIVE_CODE = 5
_NO_MPN = ("none", "unknown", "doesnotapply", "notapplicable")


def index_keys(item: GroupItem | Description) -> frozenset[str]:
    return title_keys(Title(item.description if isinstance(item, GroupItem) else item))


def title_keys(title: Title) -> frozenset[str]:
    """Its identifiers, codes and words; and, if no code will find it, combinations of words."""
    codes = {code.text for code in title.codes if len(code.text) >= _MIN_SELECTIVE_CODE}
    words = [word for word in title.sequence if word[0] != MEASURE and word not in codes]
    # A score may read the count of any word, so each is a key.
    keys = {*words, *title.brand, *({code.text for code in title.codes} - codes)}
    keys.update(CODE + key for key in (*title.code_keys, *title.short_codes))
    if all(map(str.isdigit, codes)) and title.words:
        keys.update(" ".join(sorted(pair)) for pair in pairwise(words[: _MAX_PAIRS + 1]))
        keys.add(WHOLE_TITLE + " ".join(sorted(title.words | title.brand)))
    identifiers = (title.description.gtin, part_number(title.description))
    return frozenset(keys.union(IDENTIFIER + each for each in identifiers if each))


def part_number(item: GroupItem | Description) -> str | None:
    """Brand and MPN together, if there are both."""
    if not item.brand or not item.mpn:
        return None
    brand, mpn = (re.sub(r"[\W_]", "", text.casefold()) for text in (item.brand, item.mpn))
    return f"{brand} {mpn}" if brand and len(mpn) >= 3 and mpn not in _NO_MPN else None


def is_small(key: str, count: int) -> bool:
    return count <= _steps(key)[-1]


def frequency_class(key: str, count: int) -> int:
    """All that matching knows of how many descriptions have a key. It seldom changes."""
    return bisect_left(_steps(key), count)


def key_weight(key: str, count: int) -> int:
    """A code is enough to make candidates, and so is a very rare word, or two rather rare ones."""
    if _steps(key) is _OTHER_STEPS:
        return MIN_SHARED_WEIGHT * is_small(key, count)
    return (_PAIR_WEIGHTS if " " in key else _WORD_WEIGHTS)[frequency_class(key, count)]


def _steps(key: str) -> tuple[int, ...]:
    return _OTHER_STEPS if key[0] in (IDENTIFIER, CODE, WHOLE_TITLE) else _WORD_STEPS
