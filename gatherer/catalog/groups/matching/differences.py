"""The signs of two products. An admin reads them beside a doubtful pair."""

from typing import NamedTuple


class Difference(NamedTuple):
    name: str
    """That of its weight in the score."""
    reason: str
    decisive: bool = False
    """Whether it leaves a pair in doubt, however alike the titles are otherwise."""


OTHER_WORD = Difference("other_word", "Each title has another word in the same place.", True)
OWN_WORD = Difference("other_word", "Each title has a word that the other lacks.", True)
OTHER_NUMBER = Difference("other_number", "The titles have different numbers.", True)
OTHER_EDITION = Difference("other_word", "The titles name different editions.", True)
ADDED_WORD = Difference(
    "other_word", "One title has a word more, which may name another thing.", True
)
ADDED_PACK = Difference("other_number", "Only one title names a pack of several.", True)
OTHER_ENDING = Difference("other_ending", "One model number has a letter more.", True)
OTHER_GENERATION = Difference("other_ending", "One model code has a number more.", True)

OTHER_CODE = Difference("other_code", "Each title has a model code that the other lacks.")
SHORTER_CODE = Difference("shorter_code", "One model code leaves out a number.")
LONGER_CODE = Difference("longer_code", "One model code is longer than the other.")
ADDED_LETTER = Difference("added_letter", "One model code has a letter more.")
OWN_NUMBERS = Difference("other_number", "Each title has a number that the other lacks.")
