"""An offer's index keys. Two offers are compared only if they share one that few offers have."""

from bisect import bisect_left

from gatherer.catalog.groups.matching.items import Description, GroupItem
from gatherer.catalog.groups.matching.titles import Title

KEYS_VERSION = 1


def index_keys(item: GroupItem | Description) -> frozenset[str]:
    title = Title(f"{item.brand or ''} {item.title} {item.options or ''}", item.mpn)
    keys = {*title.words, *(f"#{code}" for code in title.codes)}
    if item.brand and item.mpn:
        keys.add("#" + "".join(filter(str.isalnum, (item.brand + item.mpn).casefold())))
    return frozenset(keys | {f"#{item.gtin}"} if item.gtin else keys)


def max_block(key: str) -> int:
    return 400 if key[0] == "#" else 64


def is_small(key: str, count: int) -> bool:
    return count <= max_block(key)


def frequency_class(key: str, count: int) -> int:
    return bisect_left((400,) if key[0] == "#" else (4, 16, 64), count)
