"""The forms of a product's address by which links from different lists are matched."""

import os.path
import re
from collections import Counter
from collections.abc import Iterable, Set
from functools import cache
from urllib.parse import urlsplit

from mapper.html.links import is_home_url, join_url, url_key
from mapper.values.data_files import load_data

_SCRIPT = re.compile(r"(?i)\.(?:php|aspx?|cgi|pl|jsp|cfm|do)$|^[a-z]*$")


def link_key(link: str | None, page_name: str) -> str:
    """A key that is equal for a link and for the page or saved file that it leads to."""
    if not link or "://" in link or link.startswith("/"):
        return url_key(link)
    return url_key(os.path.normpath(join_url(link, page_name)))


def page_key(url: str | None, name: str) -> str:
    return url_key(url or os.path.normpath(name))


def plain_link(url: str, *, with_variant: bool = False) -> str:
    """A link without what the visit, the list that it stood in, or the chosen variant adds."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    key = url_key(url)
    untracked = key.partition("#")[0].partition("?")[2].split("&")
    pairs = [pair for pair in parts.query.split("&") if pair and pair in untracked]
    ignored = _words("list_parameters") + (
        "" if with_variant else f"|{_words('variant_parameters')}"
    )
    kept = [pair for pair in pairs if not re.match(f"(?i)(?:{ignored})=", pair)]
    scope = rf"/(?:{_words('category_folders')})/.+?(?=/(?:{_words('product_folders')})/.)"
    parts = parts._replace(path=re.sub(scope, "", parts.path), fragment=key.partition("#")[2])
    is_named_by_query = not kept and is_home_url(parts._replace(query="").geturl())
    return parts._replace(query="&".join(pairs if is_named_by_query else kept)).geturl()


def slug(key: str, list_parameters: Set[str] = frozenset()) -> str:
    """The last part of an address, with its query if that is what names the product."""
    path, _, query = key.partition("?")
    name = path.rpartition("/")[2]
    query = "&".join(p for p in query.split("&") if p.partition("=")[0] not in list_parameters)
    return f"{name}?{query}" if query and _SCRIPT.search(name) else name


def learn_list_parameters(lists: Iterable[Set[str]]) -> frozenset[str]:
    """The query parameters that name no product, as the links of most lists agree on them."""
    votes: Counter[str] = Counter()
    for links in lists:
        pairs = Counter(pair for link in links for pair in link.partition("?")[2].split("&"))
        shared = {pair.partition("=")[0]: count == len(links) for pair, count in pairs.items()}
        if len(links) > 1:
            votes.update({name: 1 if is_shared else -1 for name, is_shared in shared.items()})
    return frozenset(+votes)


def parent_page(key: str) -> str | None:
    """The product's address, for a page below it such as that of its reviews."""
    parent, _, name = key.partition("?")[0].rpartition("/")
    return parent if re.fullmatch(_words("subpages"), name) else None


def language_in(key: str) -> str | None:
    """The language of an address with a part such as `en.`, `/en-gb/` or `lang=en`."""
    found = _language_part().search(key)
    return found[found.lastindex or 0].lower() if found else None


def without_edition(key: str, currency: str | None) -> str:
    """An address without the parts that choose its language and currency."""
    path, _, query = _language_part().sub("", key).partition("?")
    pairs = (p for p in query.split("&") if p and p.partition("=")[2].upper() != currency)
    return f"{path}?{'&'.join(pairs)}"


@cache
def _language_part() -> re.Pattern[str]:
    code = rf"({_words('languages')})(?:[-_][a-z]{{2}})?"
    parameter = rf"(?<=[?&])(?:{_words('language_parameters')})={code}(?![^&])"
    return re.compile(rf"(?i)^{code}\.(?=[^/]+\.)|/{code}(?![^/?])|{parameter}")


@cache
def _words(name: str) -> str:
    return "|".join(re.findall(r"[^,\s]+", load_data("mapper.shops", "addresses")[name]))
