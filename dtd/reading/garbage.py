"""Frees parsed documents in time, however rarely the garbage collector runs by itself."""

import gc
from itertools import count


class CollectionSchedule:
    """Parsed documents are held in reference cycles, and the collector cannot see their size."""

    def __init__(self, *intervals: int) -> None:
        """After how many documents each generation is collected, from the youngest on."""
        self._intervals, self._numbers = intervals, count(1)

    def next_document(self) -> None:
        number = next(self._numbers)
        if due := [age for age, interval in enumerate(self._intervals) if number % interval == 0]:
            gc.collect(due[-1])
