"""xmlschema's errors as short messages, in the form that libxml2's have."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from xmlschema import XMLSchemaChildrenValidationError, XMLSchemaDecodeError
from xmlschema.validators import XsdAssert, XsdGroup

from dtd import names
from dtd.errors import DocumentError
from dtd.reading.parser import Element
from dtd.wording import short_list

_MAX_EXPECTED = 10
_MAX_QUOTED = 200
_ATTRIBUTE = re.compile(r"""attribute ([^\s=']+)=(?:'.*?'|".*?"|\S+): """, re.DOTALL)
_COMPONENT = re.compile(r"Xsd\w+\((?:(?:name|ref)=('[^']*'))?(?:[^()]|\([^()]*\))*\)")
_REWORDED = (
    (r"unknown (\w+(?: \w+)?) ('[^']*')", r"the \1 \2 does not resolve to a definition"),
    (r"value is not true with test path (.*)", r"the assertion \1 is false"),
    (r"missing key field ('[^']*').*", r"the key's field \1 is missing"),
    (r"<Element (\S+) at 0x\w+>", r"'\1'"),
)


def complaint_about(error: Any) -> DocumentError:
    """Which file makes a schema unusable, and why."""
    while hasattr(inner := error.__context__, "schema_url"):  # An include wraps its file's error.
        error = inner
    cause = _reworded(getattr(error, "reason", None) or error.message)
    if (element := error.elem) is not None:
        keys = [key for key in ("name", "ref", "base", "test", "value") if key in element.attrib]
        label = "".join(f' {key}="{_short(element.get(key))}"' for key in keys[:1])
        cause = f"at <xs:{names.local(element.tag)}{label}>, {cause}"
    return DocumentError(getattr(error, "schema_url", None) or "", cause)


def findings_in(errors: Iterable[Any]) -> Iterator[tuple[Element, str]]:
    """Each element and its message. Of an element's children, only the first misfit is named."""
    broken = set()
    for error in errors:
        element = error.elem
        if (error.reason or "").startswith("duplicated value"):
            continue  # `identities.py` compares keys.
        if isinstance(error.validator, XsdGroup) and "the xsi:type" in error.reason:
            continue  # The child has the same error.
        if not isinstance(error, XMLSchemaChildrenValidationError):
            yield element, _message(error)
        elif element not in broken:
            broken.add(element)
            tags = sorted({e.name or "{*}*" for e in error.expected or ()})
            expected = f" Expected is ( {short_list(tags, _MAX_EXPECTED)} )." if tags else ""
            if error.invalid_tag is None:
                yield element, f"Element '{element.tag}': Missing child element(s).{expected}"
            else:
                child = element[error.index]
                yield child, f"Element '{child.tag}': This element is not expected.{expected}"


def _message(error: Any) -> str:
    subject, reason = f"Element '{error.elem.tag}'", error.reason or error.message
    if found := _ATTRIBUTE.match(reason):
        subject, reason = f"{subject}, attribute '{found[1]}'", reason[found.end() :]
    if isinstance(error.validator, XsdAssert):
        outcome = "is false" if reason == "assertion test is false" else "cannot be evaluated"
        return f"{subject}: The assertion '{_short(error.validator.path)}' {outcome}."
    if isinstance(error, XMLSchemaDecodeError):
        type_name = getattr(error.validator, "prefixed_name", None) or "value of its type"
        return f"{subject}: '{_short(str(error.obj))}' is not a valid {type_name}."
    reason = _reworded(reason)
    if hasattr(error.obj, "tag") or hasattr(error.obj, "items") or error.obj is None:
        return f"{subject}: {reason[:1].upper()}{reason[1:]}."
    return f"{subject}: '{_short(str(error.obj))}' is not allowed: {reason}."


def _reworded(reason: str) -> str:
    for pattern, wording in _REWORDED:
        reason = re.sub(pattern, wording, reason)
    reason = _COMPONENT.sub(lambda found: found[1] or "its type", reason)
    return _short(reason.rstrip("."))


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_QUOTED else f"{text[:_MAX_QUOTED]}…"
