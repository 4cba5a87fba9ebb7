"""Words a changed part for a reader: the edit within its sentence, and where that is."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from mapper.diff.excerpts import shorten, shorten_pair
from mapper.diff.html_words import SAME_LINE_TAGS
from mapper.diff.node_pairs import texts_in
from mapper.diff.parts import ChangedPart
from mapper.diff.text_edits import is_figure
from mapper.html.elements import lineage

_CONTEXT = 80
_MAX_EDIT = 240
_MAX_LABEL = 80
_MAX_LEVELS = 4
_MAX_BLOCK_TEXTS = 200
_MAX_SUMMARISED = 300
_SUMMARY_SNIPPETS = 3
_WORD = re.compile(r"[^\W\d]{3}")
_TIME = re.compile(r"\d:\d\d")
_DECIMALS = re.compile(r"[.,]\d\d?$")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?]) (?=[^\W\da-z])| [·•] ")
_MARKUP_NAMES = {"href": "link", "src": "image or file"}


class Snippet(NamedTuple):
    """One edit. Its fields are stored in this order."""

    before: str
    old: str
    new: str
    after: str
    subject: str = ""
    """The record or heading that it belongs to."""
    name: str = ""
    """The field, attribute or tag, unless it is a page's text."""

    def __str__(self) -> str:
        edit = f"[-{self.old}-]" * bool(self.old) + f"{{+{self.new}+}}" * bool(self.new)
        return ": ".join(filter(None, (self.subject, self.name, self.before + edit + self.after)))


class Summary(NamedTuple):
    """The edits that say most about a change, and how many others were counted."""

    snippets: list[Snippet]
    more: int


def summarise(parts: Iterable[ChangedPart]) -> Summary:
    """Markup is left out if any text changed, and what is often noise comes last."""
    found = list(islice(parts, _MAX_SUMMARISED))
    texts = sorted((p for p in found if p.is_text), key=_rank)
    shown = texts[:_SUMMARY_SNIPPETS] or found[:1]
    return Summary(list(map(snippet_of, shown)), len(texts or found) - len(shown))


def _rank(part: ChangedPart) -> int:
    """Amounts, then words, then what may be a counter or an advert, then times."""
    text = part.present.text
    if is_figure(text):
        return 3 if _TIME.search(text) else 0 if _DECIMALS.search(text) else 2
    return 2 if part.is_block and part.old.text and part.new.text else 1


def snippet_of(part: ChangedPart) -> Snippet:
    side, (old, new) = part.present, (part.old.text, part.new.text)
    before, after = side.value[: side.span.start], side.value[side.span.stop :]
    subject = name = ""
    if part.is_xml:
        name = " ".join(filter(None, (side.version.name(part.element), part.attribute)))
        subject = "" if part.is_block and _is_repeated(part.element) else _record_name(part.element)
    elif not part.is_text:
        tag = "comment" if part.is_comment else part.element.tag or ""
        name = _MARKUP_NAMES.get(part.attribute or "") or f"{tag} {part.attribute or ''}".strip()
    elif not part.is_block:
        lead, trail = _rest_of_block(part)
        before, after = " ".join([*lead, before]), " ".join([after, *trail])
        subject = "" if _WORD.search(before) else _heading(part.element)
    if not part.is_text:
        old, new = shorten_pair(old, new)
    end = _SENTENCE_END.search(side.text + after, len(side.text))
    before, after = _SENTENCE_END.split(before)[-1], after[: end and end.start() - len(side.text)]
    old, new = (shorten(_cut(text, _MAX_EDIT), _MAX_EDIT + 1) for text in (old, new))
    lead_in, lead_out = _cut(before[::-1], _CONTEXT)[::-1], _cut(after, _CONTEXT)
    subject, name = (shorten(each, _MAX_LABEL) for each in (subject, name))
    return Snippet(shorten(lead_in), old, new, shorten(lead_out), subject, name)


def _is_repeated(element: LexborNode) -> bool:
    """Whether an element of XML stands beside another of its name, as records do."""
    return any(
        each is not None and each.tag == element.tag for each in (element.prev, element.next)
    )


def _cut(text: str, limit: int) -> str:
    """At a space if there is one, and never within a number."""
    if len(text) <= limit:
        return text
    start = text[:limit].rpartition(" ")[0] or text[:limit]
    return re.sub(r"[\d.,' ]+$", "", start) + "…"


def _rest_of_block(part: ChangedPart) -> tuple[list[str], list[str]]:
    """The texts before and after the part's own, in its paragraph or row."""
    side = part.present
    block = next((n for n in lineage(part.element) if n.tag not in SAME_LINE_TAGS), part.element)
    found = list(islice(side.version.shown_texts(block), _MAX_BLOCK_TEXTS))
    ids, texts = [key for key, _ in found], [text for _, text in found]
    if side.node is None or side.node.mem_id not in ids:
        return [], []
    at = ids.index(side.node.mem_id)
    rule = ["|"] if block.tag == "tr" else []
    lead = [each for text in texts[:at] for each in (text, *rule)]
    return lead, [each for text in texts[at + 1 :] for each in (*rule, text)]


def _heading(element: LexborNode) -> str:
    """The only heading of the nearest element around it that has any."""
    for node in islice(lineage(element), _MAX_LEVELS):
        if headings := node.css("h1, h2, h3, h4"):
            is_own = any(each.mem_id == headings[0].mem_id for each in lineage(element))
            return "" if is_own or headings[1:] else " ".join(texts_in(headings[0]))
    return ""


def _record_name(element: LexborNode) -> str:
    """The title of the outermost record around it, or else that record's first words."""
    records = [node for node in lineage(element) if _is_repeated(node)]
    for record in reversed(records):
        title = record.css_first("title, name")
        texts = texts_in(record if title is None else title)
        texts += filter(None, record.attributes.values())
        if name := next(filter(_WORD.search, texts), "") or next(iter(texts), ""):
            return name
    return ""
