"""Samples of the text index, from which the counts of a very common word are estimated.

The sample of a level has one in `2**level` of the entries, each marked by a term that no text
gives. So the index itself finds the matches in a sample, and the others are never read. The index
holds these terms, so a change here needs a migration that rebuilds it.
"""

from gatherer.store.text_index.terms import Phrase

LEVELS = range(2, 13)

_NEIGHBOURS = 8
"""So many consecutive versions are taken together, as they share a page of the database."""
_GOLDEN_RATIO = 0x9E3779B9
"""Of 2**32. Its multiples spread evenly, so each site and run has its share of every sample."""
_TERMS = [f"§{level}" for level in LEVELS]
_BY_BIT_LENGTH = [
    " ".join(term for level, term in zip(LEVELS, _TERMS, strict=True) if bits <= 32 - level)
    for bits in range(33)
]


def sample_terms(version_id: int) -> str:
    """The terms of the samples that a version is in, between spaces. Most versions are in none."""
    place = (version_id // _NEIGHBOURS + 1) * _GOLDEN_RATIO % 2**32
    return _BY_BIT_LENGTH[place.bit_length()]


def sample_phrase(level: int) -> Phrase:
    return Phrase((_TERMS[LEVELS.index(level)],))
