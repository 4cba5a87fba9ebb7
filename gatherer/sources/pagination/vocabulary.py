"""The words that feeds and pages use for paging."""

import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

from dtd import names
from dtd.xml_names import from_xml_name
from mapper.values.data_files import load_data
from mapper.values.text import split_phrases


@cache
def words(name: str) -> frozenset[str]:
    """A list of data/paging.toml, such as `next` or `feed.total`."""
    section = load_data("gatherer.sources.pagination", "paging")
    *sections, key = name.split(".")
    return frozenset(split_phrases((section[sections[0]] if sections else section)[key]))


def parameters_to_try(kind: str) -> list[str]:
    return list(load_data("gatherer.sources.pagination", "paging")["try"][kind])


def parameters_beside(kind: str, size_name: str) -> list[str]:
    """The usual parameters beside one for a page's size: `page[number]` for `page[size]`."""
    outer, bracket, name = unquote(size_name).rpartition("[")
    table = load_data("gatherer.sources.pagination", "paging")["try"][f"{kind}_beside"]
    return [f"{outer}[{each}]" if bracket else each for each in table.get(plain_name(name), ())]


@lru_cache(maxsize=4096)
def plain_name(name: Any) -> str:
    """A name without its namespace, case and separators."""
    local = from_xml_name(names.local(name)).rpartition(":")[2]
    return re.sub(r"[-_.$@ \[\]]", "", local.lower())
