"""The difference of two versions as an admin reads it: its parts, each with a rule to ignore it."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from dtd.errors import DocumentError
from gatherer.changes.versions import Comparison, load_version
from gatherer.errors import GathererError
from gatherer.store.database import Database
from gatherer.store.sites import Site
from mapper.diff.ignore_rules import parse_rules
from mapper.diff.part_rules import rule_for
from mapper.diff.parts import ChangedPart, changed_parts
from mapper.diff.snippets import Snippet, snippet_of

_MAX_BYTES = 4 << 20
_MAX_READ = 20_000
_MAX_SHOWN = 60
"""Of text, and as many of markup."""
_EXAMPLES = 3


@dataclass(frozen=True)
class ShownPart:
    """One part of a page, or one field in all the records of a feed."""

    snippets: list[Snippet]
    count: int
    is_text: bool
    rule: str | None

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"snippets": [each._asdict() for each in self.snippets]}


def shown_parts(database: Database, site: Site, found: Comparison) -> tuple[list[ShownPart], int]:
    """Text before markup, and the number of parts that are left out. A large document has none."""
    versions = found.old, found.new
    if not found.difference.changed or max(each.fetch.size for each in versions) > _MAX_BYTES:
        return [], 0
    groups: dict[object, list[ChangedPart]] = {}
    old, new = (load_version(database, each, site) for each in versions)
    try:
        for part in islice(changed_parts(old, new, parse_rules(site.settings.ignore)), _MAX_READ):
            groups.setdefault(_field_of(part) if part.is_xml else len(groups), []).append(part)
    except DocumentError as error:
        raise GathererError(str(error)) from error
    texts = [group for group in groups.values() if group[0].is_text]
    markup = [group for group in groups.values() if not group[0].is_text]
    shown = [
        ShownPart(
            list(map(snippet_of, group[:_EXAMPLES])),
            len(group),
            group[0].is_text,
            rule_for(group[0]),
        )
        for group in texts[:_MAX_SHOWN] + markup[:_MAX_SHOWN]
    ]
    return shown, len(groups) - len(shown)


def _field_of(part: ChangedPart) -> object:
    """What the same edit has in common in every record."""
    element, side = part.element, part.present
    place = element.parent and element.parent.tag, element.tag, element.attributes.get("name")
    lead = "".join(filter(str.isalpha, side.value[: side.span.start]))[-12:]
    return place, part.attribute, lead, part.old.node is None, part.new.node is None
