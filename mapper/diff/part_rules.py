"""Writes the ignore rule for one changed part.

A draft is taken only if it hides the part, and nothing else, in both versions.
"""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from dtd.errors import InvalidError
from mapper.diff.ignore_rules import parse_rules
from mapper.diff.noise import selector_steps
from mapper.diff.parts import ChangedPart, PartSide
from mapper.diff.suggestions import escape_pattern, pattern_of_form
from mapper.diff.text_edits import is_figure
from mapper.html.elements import lineage

_MAX_ANCESTORS = 4
_COUNT = r"\d+(?:[., ]\d{3})*"
_LEADS = tuple(re.compile(rf"(?:[^\w]{{0,3}}?[^\W\d]{{1,20}}){{{n}}}\W{{0,4}}$") for n in (1, 2))
_TRAILS = tuple(re.compile(rf"(?:\W{{0,4}}[^\W\d]{{1,20}}){{{n}}}") for n in (1, 2))
_NEAR = 60
_PLACE = ":nth-"
_ANY_TEXT = "^.+?$"
_MIN_SLOGAN_WORDS = 3


def rule_for(part: ChangedPart) -> str | None:
    """None if no rule can tell the part from the rest. In XML, a rule covers every record."""
    return next(filter(_is_valid, _rules(part)), None)


def describe_rule(rule: str) -> str:
    """What a rule ignores, for a reader who knows no selectors and no patterns."""
    rules = parse_rules([rule])
    if rules.selectors:
        name = rules.selectors[0].css.replace(">", " ").split()[-1]
        name = (
            re.sub(r"\\(\w{6})", lambda found: chr(int(found[1], 16)), name)
            if "\\00" in name
            else name
        )
        attribute = rules.selectors[0].attribute
        return f"The attribute “{attribute}”" if attribute else f"Everything in “{name}”"
    source = rules.patterns[0].compiled.pattern
    lead, trail = (
        re.search(rf"\(\?{mark}\^?((?:\\.|[^\\)$])+)\$?\)", source) for mark in ("<=", "=")
    )
    before, after = (re.sub(r"\\(.)", r"\1", found[1]) if found else "" for found in (lead, trail))
    what = "time" if r"\d+:\d+" in source else "number" if r"\d" in source else "text"
    if _has_word(before + after):
        return f"The {what} in “{before}…{after}”"
    return f"The {what} at one place of the page" if rules.patterns[0].within else f"A {what}"


def _rules(part: ChangedPart) -> Iterator[str]:
    sides = [side for side in (part.old, part.new) if side.node is not None]
    if part.is_comment or part.present.version.form == "text":
        for pattern in _patterns(part) if not part.is_block else ():
            if "(?" in pattern and all(_hides_only(side, pattern, "*") for side in sides):
                yield f"/{pattern}/"
        return
    slot = _slot_rule(part)
    for css in _xml_selectors(part) if part.is_xml else _page_selectors(part.element):
        is_exact = part.is_xml or all(_selects_only(side, css) for side in (part.old, part.new))
        if part.attribute:
            yield from [f"{css}@{part.attribute.rpartition(':')[2]}"] * is_exact
            continue
        if is_exact and _may_go_whole(part, css):
            yield css
        for pattern in _patterns(part) if not (slot or part.is_block) and len(sides) == 2 else ():
            is_open = pattern == _ANY_TEXT and _PLACE in css
            scope = None if part.is_xml else css
            if is_exact and not is_open and all(_hides_only(s, pattern, scope) for s in sides):
                yield f"{css} /{pattern}/"
    yield from filter(None, [slot])


def _slot_rule(part: ChangedPart) -> str | None:
    """For a slogan that gave way to another: any text in its place, as the next may have figures.

    The place is counted from both ends, so the rule lapses if other content moves into it.
    """
    sides = part.old, part.new
    if part.is_xml or part.is_block or part.attribute:
        return None
    if any(len(re.findall(r"[^\W\d]+", side.text)) < _MIN_SLOGAN_WORDS for side in sides):
        return None
    path = list(takewhile(lambda node: node.tag != "html", lineage(part.element)))
    if not path or not all(any(selector_steps(node)) for node in path):
        return None
    css = " > ".join(f"{node.tag}{_place_from_both_ends(node)}" for node in reversed(path))
    rule = f"{css} /{_ANY_TEXT}/"
    is_exact = _is_valid(rule) and all(_selects_only(side, css) for side in sides)
    return rule if is_exact and all(_hides_only(s, _ANY_TEXT, css) for s in sides) else None


def _is_valid(rule: str) -> bool:
    try:
        parse_rules([rule])
    except InvalidError:  # A name in the document may be too odd or too long for a rule.
        return False
    return True


def _may_go_whole(part: ChangedPart, css: str) -> bool:
    """Whether the part is all of its element, and other content is unlikely to take its place."""
    if part.is_xml and part.is_block:
        return not _siblings(part.element)[1:]
    if not part.is_block:
        for side in (part.old, part.new):
            siblings = side.version.children(side.element) if side.element is not None else []
            if side.text != side.value or siblings[1:]:
                return False
        if part.is_xml:
            return True
        if is_figure(part.present.text):  # On another page, the same class may mark a price.
            return css.startswith("#") and " " not in css
    is_named = _PLACE not in css and bool(re.search(r"[#.\[]", css))
    is_link = part.element.tag == "a" and None not in (part.old.node, part.new.node)
    return is_named or is_link


def _selects_only(side: PartSide, css: str) -> bool:
    own = [] if side.element is None else [side.element.mem_id]
    return [node.mem_id for node in side.version.tree.css(css)] == own


def _page_selectors(element: LexborNode) -> Iterator[str]:
    """By its own names, then by its ancestors' too, and last by its place."""
    own = list(selector_steps(element))
    yield from own[:-1]
    for ancestor in islice(lineage(element.parent), _MAX_ANCESTORS):
        names = list(selector_steps(ancestor))[:-1]
        yield from (f"{name} {step}" for name in names[:2] for step in own[-2:])
    yield from own[-1:]
    path: list[str] = []
    for node in lineage(element):
        steps = list(selector_steps(node))
        yield from (" > ".join([step, *path]) for step in steps[:-1][:2] if path)
        if node.tag in ("body", "head") or not steps:
            yield from (" > ".join([step, *path]) for step in steps[-1:])
            return
        path.insert(0, f"{steps[0] if steps[0][0] != '#' else steps[-1]}{_place(node)}")


def _xml_selectors(part: ChangedPart) -> Iterator[str]:
    """The field of every record, by the shortest path that leads to no other field."""
    version, path = part.present.version, _xml_path(part.element)
    records = [node for node in path if _siblings(node)[1:]]
    steps = []
    for node in path:
        step = re.sub(r"[^\w-]|^[\d-]", lambda found: f"\\{ord(found[0]):06x}", version.name(node))
        # The outermost repeated element is the record, unless it is only a name with its value.
        is_record = records and node is records[0] and _field_count(node) > 2
        steps.append(step + _qualifier(node, part) if node in records and not is_record else step)
    tags = [node.tag for node in path]
    needed = max(
        len(steps) - at for at, s in enumerate(steps) if re.search(r"[\[:]", s) or s is steps[-1]
    )
    for length in range(needed, len(steps) + 1):
        css = " > ".join(steps[-length:])
        found = version.tree.css(css)
        if found and all([node.tag for node in _xml_path(each)] == tags for each in found):
            yield css
            return


def _xml_path(element: LexborNode) -> list[LexborNode]:
    """From the root, without the `html` and `body` that it is mirrored into."""
    return [node for node in lineage(element) if node.is_element_node][-3::-1]


def _field_count(record: LexborNode) -> int:
    if record.text(deep=False).strip():
        return 1
    return len(record.attributes) + sum(node.is_element_node for node in record.iter())


def _qualifier(element: LexborNode, part: ChangedPart) -> str:
    """What tells an element from others of its name: an attribute, or else its place."""
    others = [n for n in _siblings(element) if n.mem_id != element.mem_id]
    for name, value in element.attributes.items():
        is_plain = re.fullmatch(r"[\w-]+", name) and re.fullmatch(r"[\w :.-]{1,60}", value or "")
        if (
            is_plain
            and name != part.attribute
            and all(n.attributes.get(name) != value for n in others)
        ):
            return f'[{name}="{value}"]'
    return _place(element)


def _siblings(element: LexborNode) -> list[LexborNode]:
    parent = element.parent
    return [element] if parent is None else [n for n in parent.iter() if n.tag == element.tag]


def _place(element: LexborNode) -> str:
    ids = [node.mem_id for node in _siblings(element)]
    return f"{_PLACE}of-type({ids.index(element.mem_id) + 1})" if ids[1:] else ""


def _place_from_both_ends(element: LexborNode) -> str:
    ids = [node.mem_id for node in reversed(_siblings(element))]
    last = f"{_PLACE}last-of-type({ids.index(element.mem_id) + 1})"
    return _place(element) + last if ids[1:] else ":only-of-type"


def _patterns(part: ChangedPart) -> Iterator[str]:
    """A figure is known by its form and a word beside it, and words by what is on both sides."""
    side, texts = part.present, (part.old.text, part.new.text)
    before, after = side.value[: side.span.start], side.value[side.span.stop :]
    near = (lead.search(before[-_NEAR:]) for lead in _LEADS)
    leads = [f"(?<={escape_pattern(found[0].lstrip())})" for found in near if found]
    trails = [f"(?={escape_pattern(found[0])})" for t in _TRAILS if (found := t.match(after))]
    if not re.search(r"\w", before):
        leads = [f"(?<=^{escape_pattern(before)})" if before else "^"]
    if not re.search(r"\w", after):
        trails = [f"(?={escape_pattern(after)}$)" if after else "$"]
    if not all(map(is_figure, texts)):
        # Words that had no figure never hide one.
        form = r"\D" if not re.search(r"\d", "".join(texts)) else "."
        form += "+?" if all(texts) else "*?"
        yield from (lead + form + trail for lead in leads for trail in trails)
        return
    forms = dict.fromkeys(_COUNT if re.fullmatch(_COUNT, t) else pattern_of_form(t) for t in texts)
    form = "|".join(forms).join(("(?:", ")") if len(forms) > 1 else ("", ""))
    yield from (lead + form for lead in leads if _has_word(lead))
    yield from (form + trail for trail in trails if _has_word(trail))
    yield from (lead + form + trail for lead in leads for trail in trails)
    yield from (lead + form for lead in leads)
    yield from (form + trail for trail in trails)
    if (opening := re.search(r"\W{1,4}$", before)) and (closing := re.match(r"\W{1,4}", after)):
        yield f"(?<={escape_pattern(opening[0])}){form}(?={escape_pattern(closing[0])})"
    yield rf"(?<![\d.,:]){form}(?![.,:]?\d)"


def _has_word(pattern: str) -> bool:
    return bool(re.search(r"[^\W\d]", pattern))


def _hides_only(side: PartSide, pattern: str, css: str | None) -> bool:
    """Whether a pattern matches the part alone: in its own text, and in those of some elements."""
    spans = [found.span() for found in re.finditer(pattern, side.value) if found[0]]
    if spans != ([(side.span.start, side.span.stop)] if side.text else []):
        return False
    version, own = side.version, side.node.mem_id if side.node is not None else None
    children = (
        node for each in (version.tree.css(css) if css else ()) for node in version.children(each)
    )
    others = (version.text(n) for n in children if not n.is_element_node and n.mem_id != own)
    return not any(found[0] for text in others for found in re.finditer(pattern, text))
