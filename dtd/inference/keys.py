"""Likely keys and references. Values must allow one, and names or formats must suggest it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from dtd.inference.columns import Column, Field, columns_of
from dtd.inference.structure import StructureTree
from dtd.inference.summaries.distinct import MAX_HASH, SAMPLE_SIZE

__all__ = ["Field", "Key", "Reference", "find_keys", "find_references"]

_MIN_CODES = 3
_MIN_NAMES = 5
_MIN_UNNAMED = 20
"""So many values must differ before that means something with no help from the name."""
_MIN_SHARE = 0.8
_MIN_SHARE_UNNAMED = 0.95
_MIN_MATCHES_UNNAMED = 5
_SPARSE = 0.01
"""Numbers that fill less of their range than this do not match by chance."""

_FRACTION = re.compile(r"-?9*[.,]9+(?: ?A)?|.*9:99.*")
_CODE = re.compile(r"[A9_-]+")
_TIMESTAMP = re.compile(r"1[0-9]{9}(?:[0-9]{3})?|(?:19|20)[0-9]{2}[01][0-9][0-3][0-9](?:[0-9]{6})?")


@dataclass(frozen=True)
class Key:
    """A field that each `owner` element fills once, with a value of its own."""

    field: Field
    owner: str
    certain: bool
    """Whether all values were compared. If not, no duplicate was found among those that were."""
    per_document: bool
    """Whether the values are unique only within each document."""
    reason: str


@dataclass(frozen=True)
class Reference:
    """A field whose values are those of a key."""

    field: Field
    key: Key
    share: float
    """The share of its distinct values that the key has."""
    certain: bool
    """Whether all values were looked up, and not only a sample."""
    is_list: bool
    """Whether a value can name several, with spaces or commas between them."""
    reason: str


class _Evidence(IntEnum):
    VALUES = 1
    REFERENCE_NAME = 2
    KEY_NAME = 3


_REASONS = {
    _Evidence.VALUES: "its values are those of {key}, and are unlikely to match by chance",
    _Evidence.REFERENCE_NAME: "it is named like a reference, and its values are those of {key}",
    _Evidence.KEY_NAME: "both its name and its values point to {key}",
}
_Found = dict[Column, tuple[Reference, Column]]


def find_keys(tree: StructureTree) -> list[Key]:
    """The likely keys. A field with no profile is never one."""
    candidates, found = _analyse(tree)
    targets = {target for _, target in found.values()}
    likely = [column for column in candidates if column in targets or _looks_like_key(column)]
    with_own = {
        column.owner for column in likely if _names_its_owner(column) and column not in found
    }

    def is_foreign(column: Column) -> bool:
        """As an order's `customer_id` is, while no customer has ordered twice."""
        doubtful = column.profile.count < _MIN_UNNAMED and not _names_its_owner(column)
        return column.owner in with_own and column not in targets and (doubtful or column in found)

    return [candidates[column] for column in likely if not is_foreign(column)]


def find_references(tree: StructureTree) -> list[Reference]:
    """The likely references, at most one for each field."""
    return [reference for reference, _ in _analyse(tree)[1].values()]


def _analyse(tree: StructureTree) -> tuple[dict[Column, Key], _Found]:
    """The fields that could be keys, and those that refer to one of them."""
    columns: list[Column] = []
    for whole in columns_of(tree):
        split = not _candidate(whole) and any(map(_candidate, whole.parts))
        columns += whole.parts if split else [whole]
    candidates = {column: key for column in columns if (key := _candidate(column))}
    sources = [column for column in columns if not (column.name.is_measure or _is_amount(column))]
    wanted = set().union(*(each.profile.sketch.sample.keys() | each.tokens for each in sources))
    known = {target: target.profile.sketch.among(wanted) for target in candidates}
    found: _Found = {}
    for source in sources:
        options = sorted(_options(source, candidates, known), key=lambda option: option[0])
        if options and (len(options) == 1 or options[-1][0] > options[-2][0]):
            found[source] = options[-1][1:]
    return candidates, found


def _candidate(column: Column) -> Key | None:
    """The key that a field would be, if its values are unique and could identify something."""
    profile, name = column.profile, column.name
    if not column.always_filled or profile.count < 2 or name.is_measure:
        return None
    if not name.is_id and _is_amount(column):
        return None
    count = f"{profile.count:,}"
    if profile.unique:
        certain = profile.distinct_is_exact
        reason = f"all {count} values differ" if certain else f"no duplicate was found in {count}"
        return Key(column.field, column.owner, certain, False, reason)
    # Each parent's documents are counted apart, so they say nothing of the parts together.
    each = 2 if name.is_id else _MIN_NAMES
    if len(column.parts) > 1 or profile.documents_with_repeats:
        return None
    if profile.count < each * profile.documents:
        return None
    reason = f"no value was found twice in one document, in {profile.documents:,} documents"
    return Key(column.field, column.owner, profile.count <= SAMPLE_SIZE, True, reason)


def _is_amount(column: Column) -> bool:
    """Whether the values are fractions, quantities with a unit, dates or times."""
    profile = column.profile
    fractions = sum(n for form, n in profile.formats.counts.items() if _FRACTION.fullmatch(form))
    has_unit = profile.numbers and profile.numbers.unit and not column.name.is_code
    return bool(4 * fractions > profile.count or profile.dates or has_unit)


def _looks_like_key(column: Column) -> bool:
    profile, name = column.profile, column.name
    if name.is_id or name.is_code:
        if name.stems not in (frozenset(), column.owner_name.stems):
            return profile.count >= _MIN_NAMES
        return name.is_id or profile.count >= _MIN_CODES
    if column.has_spaces or any(map(name.has, ("prose", "reference", "own kind"))):
        return False
    if name.ends_in("name") and not column.is_integer:
        return profile.count >= (_MIN_NAMES if column.field.attribute else _MIN_UNNAMED)
    if profile.count < _MIN_UNNAMED or not profile.unique or not profile.lengths:
        return False
    one_length = profile.lengths.least == profile.lengths.greatest
    if column.is_integer:
        is_time = all(map(_TIMESTAMP.fullmatch, column.values.examples()))
        return column.density > 0.5 or (one_length and profile.lengths.least >= 8 and not is_time)
    forms = profile.formats.counts
    shapes = {re.sub("9+", "9", form) for form in forms}
    are_codes = all(_CODE.fullmatch(form) and "9" in form for form in forms)
    return are_codes and (one_length or len(shapes) == 1)


def _names_its_owner(column: Column) -> bool:
    """Whether it is named as `id` or `order_no` is in an `order`."""
    name = column.name
    return (name.is_id or name.is_code) and name.stems <= column.owner_name.stems


def _options(
    source: Column, candidates: dict[Column, Key], known: dict[Column, tuple[set[int], int]]
) -> Iterator[tuple[tuple[float, ...], Reference, Column]]:
    """The keys that a field may refer to, each with its rank."""
    sketch = source.profile.sketch
    for target, key in candidates.items():
        hashes, limit = known[target]
        if target is source or not hashes:
            continue
        for probes in sketch.sample.keys(), source.tokens:
            matches = len(probes & hashes)
            checked = matches and sum(digest <= limit for digest in probes)
            if not matches or (share := matches / checked) < _MIN_SHARE:
                continue
            by_token = probes is source.tokens
            if evidence := _evidence(source, target, matches, share):
                certain = sketch.complete and limit == MAX_HASH and not by_token
                is_list = by_token and source.has_lists
                reference = Reference(
                    source.field,
                    key,
                    share,
                    certain and not key.per_document,
                    is_list,
                    _REASONS[evidence].format(key=key.field),
                )
                yield (evidence, share, _names_its_owner(target)), reference, target
            if share == 1:
                break


def _evidence(source: Column, target: Column, matches: int, share: float) -> _Evidence | None:
    """Why values that a key contains are taken to refer to it. None if it may be chance."""
    name, same_owner = source.name, source.owner == target.owner
    same_element = same_owner and source.name != target.name
    if name.has("own kind") and same_owner:
        return _Evidence.KEY_NAME
    points = name.has("reference") or name.has("own kind")
    if same_element and not points and source.profile.count == source.profile.distinct:
        return None  # A copy of the key, as a product's `mpn` may be.
    # In `<category id="3"/>` the element says what is meant.
    stems = name.stems or source.owner_name.stems
    meant = [target.owner_name.stems]
    if target.name.is_id or target.name.is_code:
        meant.append(target.name.stems)
    named = not same_element and any(each and each <= stems for each in meant)
    by_chance = target.profile.numbers is not None and target.density > _SPARSE
    if _could_be_the_key(source, target):
        return None
    if named and (name.is_id or name.is_code or points or stems in meant or not by_chance):
        return _Evidence.KEY_NAME
    if by_chance:
        bare = points and not name.stems and _reaches_far(source, target)
        return _Evidence.REFERENCE_NAME if bare and _names_its_owner(target) else None
    if (points or name.is_id) and (matches > 1 or target.name.is_id):
        return _Evidence.REFERENCE_NAME
    enough = matches >= (2 if target.name.is_id and not target.is_integer else _MIN_MATCHES_UNNAMED)
    if enough and share >= _MIN_SHARE_UNNAMED and _looks_like_key(target):
        return _Evidence.VALUES
    return None


def _could_be_the_key(source: Column, target: Column) -> bool:
    """Whether two fields have about the same unique values, and no name favours `target`."""
    if not _candidate(source) or source.name.has("reference"):
        return False
    if _names_its_owner(target) and not _names_its_owner(source):
        return False
    return source.profile.distinct >= target.profile.distinct


def _reaches_far(source: Column, target: Column) -> bool:
    """Whether numbers reach the upper half of a key's, as a quantity of 1 to 5 does not."""
    own, keys = source.profile.numbers, target.profile.numbers
    return own is None or keys is None or 2 * own.greatest >= keys.least + keys.greatest
