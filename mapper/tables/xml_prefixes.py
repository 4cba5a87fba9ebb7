"""Gives each namespace one prefix in all the documents that share tables."""

from itertools import count

from dtd.reading.parser import Element


class SharedPrefixes:
    """The prefix that each namespace had on the first root that declared it."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def changes_for(self, root: Element) -> dict[str, str]:
        """By namespace, the prefix to use in place of this document's. The default one is empty.

        A new namespace keeps its prefix if that is free here, so a new version continues the old.
        """
        own: dict[str, list[str]] = {}
        for prefix, uri in root.nsmap.items():
            own.setdefault(uri, []).append(prefix or "")
        chosen: dict[str, str] = {}
        taken = set()
        for uri in sorted(own, key=lambda uri: uri not in self._first):
            prefix = wanted = self._first.get(uri, own[uri][0])
            others = (f"{wanted or 'ns'}{number}" for number in count(2))
            while prefix in taken:
                prefix = next(others)
            taken.add(prefix)
            chosen[uri] = prefix
            self._first.setdefault(uri, prefix)
        return {uri: prefix for uri, prefix in chosen.items() if prefix not in own[uri]}
