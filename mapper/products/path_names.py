"""Paths in a person's own column names and keys, and back to XPath.

A plain path is written `variants › Sale Price`. In any other XPath, a name that XML had to escape
stands in braces: `concat({Variant SKU}, '-', Size)`.
"""

import re
from collections.abc import Collection

from dtd.xml_names import from_xml_name, to_xml_name

_SEPARATOR = "›"
_PLAIN_PATH = re.compile(
    r"(?:\.\./)*@?[^\W\d][^\s/\[\]()|*'\"=,<>+]*(?:/@?[^\s/\[\]()|*'\"=,<>+]+)*"
)
_LITERAL = r"""'[^']*'|"[^"]*\""""
_NAME_OR_LITERAL = re.compile(rf"{_LITERAL}|(?P<name>[^\s/\[\]()|*'\"=,<>+@!:]+)")
_BRACED_OR_LITERAL = re.compile(rf"{_LITERAL}|\{{(?P<name>[^}}]*)\}}")
_QUOTED = re.compile(r"`[^`]+`|<[^\s<>]+>")


def path_text(path: str) -> str:
    """A path as messages and pages show it."""
    if _PLAIN_PATH.fullmatch(path):
        return f" {_SEPARATOR} ".join(map(from_xml_name, path.split("/")))
    return _with_braces(path)


def with_own_names(message: str) -> str:
    """A message with the names that it quotes, in backticks or as tags, unescaped."""
    return _QUOTED.sub(lambda found: from_xml_name(found[0]), message)


class PathNotation:
    """Writes and reads the paths of a mapping's editor. `names` are those of the site's elements.

    Only a site whose documents were converted has its plain paths written with `›`.
    """

    def __init__(self, names: Collection[str], *, is_converted: bool) -> None:
        self._names, self._is_converted = names, is_converted

    def write(self, path: str | None) -> str:
        """The plainest text that `read` turns back into the path."""
        path = path or ""
        texts = [path_text(path)] if self._is_converted or "/" not in path else []
        texts.append(_with_braces(path))
        return next(
            (text for text in texts if text.isprintable() and self.read(text) == path), path
        )

    def read(self, text: str) -> str:
        text = text.strip()
        if text and to_xml_name(text) in self._names:
            return to_xml_name(text)
        if _SEPARATOR in _BRACED_OR_LITERAL.sub("", text):
            return "/".join(self._step(step.strip()) for step in text.split(_SEPARATOR))
        return _BRACED_OR_LITERAL.sub(
            lambda found: found[0] if found["name"] is None else to_xml_name(found["name"]), text
        )

    def _step(self, name: str) -> str:
        is_xpath = name == ".." or name.startswith("@")
        return name if is_xpath and to_xml_name(name) not in self._names else to_xml_name(name)


def _with_braces(xpath: str) -> str:
    def braced(found: re.Match[str]) -> str:
        name = from_xml_name(found[0])
        return f"{{{name}}}" if found["name"] and name != found[0] else found[0]

    return _NAME_OR_LITERAL.sub(braced, xpath)
