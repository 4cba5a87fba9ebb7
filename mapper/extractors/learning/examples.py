"""Example records, and the JSON that they are written in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mapper.extractors.errors import ExtractorError
from mapper.extractors.learning.caching_runner import CachingRunner
from mapper.extractors.learning.occurrences import ValueFinder
from mapper.extractors.model import Record
from mapper.html.text_tree import Node, TextTree

MAX_EXAMPLES = 50
MAX_FIELDS = 60

_MAX_NESTING = 4
_PAGE, _NEAR, _WRONG = "_page", "_near", "_not"


@dataclass(frozen=True, eq=False)
class Example:
    """A record as seen on a page. A field that it does not name may have any value."""

    values: Record
    finder: ValueFinder
    within: Node
    near: int | None = None
    """An offset in the page's text, which decides between records that read the same."""
    wrong: bool = False
    """Whether this is a counter-example, which must not be taken for a record."""

    @property
    def tree(self) -> TextTree:
        return self.finder.tree

    @property
    def runner(self) -> CachingRunner:
        return self.finder.runner


def read_examples(saved: Any, finder_for: Callable[[str | None], ValueFinder]) -> list[Example]:
    """Examples from parsed JSON. `finder_for` gets each one's `_page`, or None."""
    saved = [saved] if isinstance(saved, dict) else saved
    if not isinstance(saved, list) or not all(isinstance(each, dict) for each in saved):
        raise ExtractorError('the examples must be a list such as [{"title": "Kettle"}]')
    if len(saved) > MAX_EXAMPLES:
        raise ExtractorError(f"give at most {MAX_EXAMPLES} examples; two are usually enough")
    examples = []
    for number, each in enumerate(saved, 1):
        name, near, wrong = each.get(_PAGE), each.get(_NEAR), each.get(_WRONG, False)
        for key, value, kind, words in (
            (_PAGE, name, str | None, "text"),
            (_NEAR, near, int | None, "a whole number"),
            (_WRONG, wrong, bool, "true or false"),
        ):
            if not isinstance(value, kind):
                raise ExtractorError(f'in example {number}, "{key}" must be {words}')
        fields = {key: value for key, value in each.items() if key not in (_PAGE, _NEAR, _WRONG)}
        values = _parse_record(fields, f"example {number}", 0)
        if not wrong and not any(leaf_texts(values)):
            raise ExtractorError(f"example {number} has no value")
        finder = finder_for(name)
        values = _with_shown_spelling(values, finder)
        examples.append(Example(values, finder, finder.tree.root, near, wrong))
    return examples


def leaf_texts(record: Record) -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        for item in [value] if isinstance(value, str) else value or ():
            texts = [item] if isinstance(item, str) else [text for _, text in leaf_texts(item)]
            yield from ((name, text) for text in texts)


def _with_shown_spelling(value: Any, finder: ValueFinder) -> Any:
    if isinstance(value, dict):
        return {name: _with_shown_spelling(each, finder) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_shown_spelling(each, finder) for each in value]
    return value and finder.shown_spelling(value)


def _parse_record(saved: dict[str, Any], place: str, nesting: int) -> Record:
    if len(saved) > MAX_FIELDS or nesting > _MAX_NESTING:
        limits = f"{MAX_FIELDS} fields, or lists more than {_MAX_NESTING} deep"
        raise ExtractorError(f"{place} has more than {limits}")
    record: Record = {}
    for name, value in saved.items():
        if not name.strip():
            raise ExtractorError(f"a field of {place} has no name")
        where = f"{name} of {place}"
        if not isinstance(value, list):
            record[name] = _parse_text(value, where)
        elif value and all(isinstance(item, dict) for item in value):
            inner = [_parse_record(item, where, nesting + 1) for item in value]
            record[name] = [item for item in inner if any(leaf_texts(item))]
        else:
            record[name] = [text for item in value if (text := _parse_text(item, where))]
    return record


def _parse_text(value: Any, place: str) -> str | None:
    if isinstance(value, bool | dict | list):
        raise ExtractorError(f"{place} must be text, null, a list of texts or a list of records")
    return None if value is None else " ".join(str(value).split()) or None
