"""Tells from their words what a control, a request or a page is for."""

import re
from functools import cache

from mapper.values.data_files import load_data
from mapper.values.text import fold_prose, phrase_pattern, split_phrases

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


def _entry(name: str) -> str:
    return str(load_data("gatherer.fetch.browser", "browser")[name])


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return phrase_pattern(_entry(name))


@cache
def _listed(name: str) -> tuple[str, ...]:
    return tuple(split_phrases(_entry(name)))


def split_names(names: str) -> str:
    """The words of an address, a class or an id: `loadMore-btn` is `load more btn`."""
    return _WORD_BREAK.sub(" ", names).lower()


def mentions(name: str, text: str) -> bool:
    """Whether a text has a phrase of a list in `data/browser.toml`."""
    return _pattern(name).search(fold_prose(text)) is not None


def says_load_more(label: str, names: str) -> bool:
    """Whether a control adds to a list, going by its label, or else by its class and id."""
    text = " ".join(fold_prose(label).split())
    said = "".join(_pattern("load_more").findall(text))
    is_said = said and 2 * sum(map(str.isalpha, said)) >= sum(map(str.isalpha, text))
    is_named = "load more" in split_names(names).replace("loadmore", "load more")
    return bool(is_said or is_named) and not mentions("never_click", text)


def is_blocked(host: str, path: str) -> bool:
    """Whether an address is that of a tracker, or of a check for robots."""
    on_host = any(f".{host}".endswith(f".{each}") for each in _listed("blocked_hosts"))
    return on_host or any(each in path.lower() for each in _listed("blocked_paths"))


def has_robot_check(html: str) -> bool:
    return re.search(_entry("robot_checks"), html) is not None
