"""SQL names for what pages call things. They need no quotes, unless Oracle meets other scripts."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import count

TABLE_BYTES = 40
"""Leaves room in PostgreSQL's 63 for the longest name of an index or constraint."""
COLUMN_BYTES = 50

OWN_COLUMNS = frozenset(
    "version_id row_id parent_row_id row_order document document_id digest opened_run closed_run "
    "valid_from valid_to".split()
)

_ALSO_RESERVED = (
    "abort access action after always analyze attach audit autoincrement before begin cascade cmax "
    "cmin collation column commit concurrently conflict ctid current database deferred detach each "
    "escape exclude explain fail file filter first following freeze generated glob groups ignore "
    "increment indexed initial instead key last lateral level match materialized maxextents "
    "mlslabel no nothing notnull nulls offline oid online others over partition plan pragma "
    "preceding query raise range recursive regexp release replace restrict returning rollback row "
    "rowid rownum rows savepoint session successful sysdate system_user tableoid tablesample temp "
    "ties unbounded vacuum validate variadic whenever window without xmax xmin"
)
_SPELLED = str.maketrans(
    {"ß": "ss", "ł": "l", "ø": "o", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "%": " pct "}
)
_DATE = re.compile(
    r"(?:[^\W\d_]+(?:-feira)?\.?,\s*)?(?:"
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}/\d{1,2}"
    r"|\d{1,2}\w{0,2}\.?\s+(?:de\s+)?[^\W\d_]{3,}\.?,?\s+(?:de\s+)?\d{4}"
    r"|[^\W\d_]{3,}\.?\s+\d{1,2}\w{0,2},?\s+\d{4}"
    r"|\d{4}\s*[年년]\s*\d{1,2}\s*[月월]\s*\d{1,2}\s*[日일])"
    r"|\d{1,2}:\d\d(?::\d\d)?(?:\s*[ap]m\b)?",
    re.IGNORECASE,
)
_LONGEST_READ = 300


@lru_cache(maxsize=4096)
def gist(name: str) -> str:
    """What stays of a name when the dates and numbers in it move on."""
    return " ".join(re.findall(r"[^\W\d_]+", _DATE.sub(" ", name[:_LONGEST_READ]).casefold()))


def slug(name: str, fallback: str) -> str:
    """Lower-case letters, digits and `_`, with no date, and no accent on a Latin letter."""
    text = unicodedata.normalize("NFKC", name[:_LONGEST_READ])
    undated = _DATE.sub(" ", text)
    text = undated if re.search(r"\w", undated) else text
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower().translate(_SPELLED)
    text = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text))
    words = "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text)))
    return words if words[:1].isalpha() else f"{fallback}_{words}".rstrip("_")


def unused(stem: str, most_bytes: int, is_free: Callable[[str], bool]) -> str:
    """The stem, cut to length, and numbered or followed by `_` if need be."""
    for number in count(1):
        ending = f"_{number}" if number > 1 else ""
        name = stem.encode()[: most_bytes - len(ending)].decode(errors="ignore").rstrip("_")
        name += ending
        if name in _reserved():
            name += "_"
        if is_free(name):
            break
    return name


@cache
def _reserved() -> frozenset[str]:
    from sqlalchemy.dialects.oracle.base import OracleIdentifierPreparer
    from sqlalchemy.dialects.postgresql.base import PGIdentifierPreparer
    from sqlalchemy.dialects.sqlite.base import SQLiteIdentifierPreparer

    preparers = OracleIdentifierPreparer, PGIdentifierPreparer, SQLiteIdentifierPreparer
    known = (word.lower() for preparer in preparers for word in preparer.reserved_words)
    return frozenset(known) | frozenset(_ALSO_RESERVED.split()) | OWN_COLUMNS
