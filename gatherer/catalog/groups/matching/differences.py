"""The signs of two products that lower a score. An admin reads them beside a doubtful pair."""

from typing import NamedTuple


class Difference(NamedTuple):
    penalty: float
    reason: str


# Equal titles score 1, so these keep even otherwise equal titles apart.
OTHER_WORD = Difference(0.5, "Each title has another word in the same place.")
OTHER_NUMBER = Difference(0.55, "The titles have different numbers.")
OTHER_EDITION = Difference(0.53, "The titles name different editions.")
ADDED_WORD = Difference(0.5, "One title has a word more, which may name another thing.")
ADDED_PACK = Difference(0.5, "Only one title names a pack of several.")
OTHER_ENDING = Difference(0.72, "One model number has a letter more.")
OTHER_GENERATION = Difference(0.72, "One model code has a number more.")

# These tip the balance where the titles differ anyway.
OTHER_CODE = Difference(0.45, "Each title has a model code that the other lacks.")
OTHER_KIND_OF_CODE = OTHER_CODE._replace(penalty=0.15)
SHORTER_CODE = Difference(0.5, "One model code leaves out a number.")
LONGER_CODE = Difference(0.2, "One model code is longer than the other.")
OWN_WORD = Difference(0.3, "Each title has a word that the other lacks.")
OWN_WORDS = Difference(0.08, "Each title has words that the other lacks.")
OWN_NUMBERS = Difference(0.25, "Each title has a number that the other lacks.")
ADDED_NUMBER = Difference(0.05, "Only one title has a version or number.")
