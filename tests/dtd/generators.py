"""Seeded collections of documents, and ways to hand them to the reader."""

import io
from dataclasses import dataclass, field
from random import Random

from dtd import StructureTree
from dtd.reading.documents import Document

XSI = "http://www.w3.org/2001/XMLSchema-instance"
XS = "http://www.w3.org/2001/XMLSchema"

VALUES = (
    ["1", "42", "-7", "0"],
    ["1.50", "20", "0.125"],
    ["007", "12", "+5"],
    ["true", "false"],
    ["2024-02-29", "1999-12-31"],
    ["2024-02-29T10:00:00Z", "2023-02-30T10:00:00"],
    ["https://shop.example/a?b=1&amp;c=2", "https://shop.example/%20"],
    ["red", "green"],
    ["", " ", " 3 ", "가방", "a &lt; b", "x--y"],
    [f"word{number}" for number in range(40)],
)


def learned(*documents: str | bytes) -> StructureTree:
    """The tree of some documents."""
    tree = StructureTree()
    for document in documents:
        tree.learn(document.encode() if isinstance(document, str) else document)
    return tree


class _Trickle(io.BytesIO):
    def __init__(self, data: bytes, most: int) -> None:
        super().__init__(data)
        self._most = most

    def read(self, size: int | None = -1) -> bytes:
        return super().read(min(size or 0, self._most))


def trickling(data: bytes, most: int) -> Document:
    """A document that arrives a few bytes at a time, so that everything in it spans chunks."""
    return Document("document", lambda: _Trickle(data, most))


def random_model(rng: Random, names: list[str], depth: int = 3) -> tuple:
    """A content model as `(kind, mark, name or parts)`. It may well not be deterministic."""
    mark = rng.choice(["", "", "?", "+", "*"])
    if depth == 0 or rng.random() < 0.3:
        return "name", mark, rng.choice(names)
    parts = [random_model(rng, names, depth - 1) for _ in range(rng.randint(2, 3))]
    return rng.choice([",", ",", "|"]), mark, parts


def draw(rng: Random, model: tuple) -> list[str]:
    """One child sequence that a model accepts."""
    kind, mark, body = model
    times = rng.choice({"": [1], "?": [0, 1], "+": [1, 1, 2, 3], "*": [0, 0, 1, 2]}[mark])
    word = []
    for _ in range(times):
        if kind == "name":
            word.append(body)
        else:
            for part in body if kind == "," else [rng.choice(body)]:
                word += draw(rng, part)
    return word


@dataclass
class _Kind:
    content: str
    model: tuple
    values: list[str]
    attributes: dict[str, tuple[float, list[str]]] = field(default_factory=dict)
    nil: bool = False
    types: list[str] = field(default_factory=list)


class Grammar:
    """A random vocabulary, which is recursive more often than not, and documents in it.

    `namespaces` is none, root (all declared once), tangled (two prefixes for one namespace, and
    declarations anywhere) or undeclared.
    """

    def __init__(self, seed: int, namespaces: str = "none", *, xsi: bool = False) -> None:
        self._rng = rng = Random(f"{seed}/{namespaces}/{xsi}")
        self._namespaces = namespaces
        names = ["item", "name", "note", "part", "size"]
        attributes = ["id", "kind", "xml:lang"]
        if namespaces != "none":
            names += ["p:name", "p:price", "q:price", "q:item"]
            attributes += ["p:id", "q:unit"]
        # xmlschema rejects any nilled element inside an xs:anyType, so a grammar has one or other.
        self._any_type = rng.random() < 0.4
        self._kinds = {name: self._kind(names, attributes, xsi) for name in [*names, "feed"]}
        self._kinds["feed"].content = "children"
        self._kinds["feed"].types = []
        self._roots = ["feed"] * 4 + [rng.choice(names)]
        self._budget = 0

    def _kind(self, names: list[str], attributes: list[str], xsi: bool) -> _Kind:
        rng = self._rng
        content = rng.choice(["children", "children", "shuffled", "mixed", "text", "text", "empty"])
        kind = _Kind(content, random_model(rng, names, 2), rng.choice(VALUES))
        for name in rng.sample(attributes, rng.randint(0, 2)):
            values = ["en", "ko"] if name == "xml:lang" else rng.choice(VALUES)
            kind.attributes[name] = rng.choice([0.5, 1]), values
        if xsi:
            kind.nil = not self._any_type and rng.random() < 0.4
            custom = ["Plain", "Fancy"] + (["p:Plain"] if self._namespaces != "none" else [])
            if self._namespaces == "tangled":  # libxml2 cannot resolve a type under xmlns="".
                custom = ["p:Plain", "p:Fancy", "q:Plain"]
            if rng.random() < 0.3:
                kind.types = rng.sample(custom, 2)
            elif (self._any_type or content == "text") and rng.random() < 0.3:
                kind.types = ["xs:string" if content == "text" else "xs:anyType"]
                kind.attributes = {}
        return kind

    def documents(self, count: int, size: int = 60) -> list[bytes]:
        """Documents of about `size` elements at most."""
        return [self._document(size) for _ in range(count)]

    def _document(self, size: int) -> bytes:
        self._budget = size
        bindings = {"xmlns:xsi": XSI, "xmlns:xs": XS}
        if self._namespaces in ("root", "tangled"):
            second = (
                self._rng.choice(["urn:p", "urn:q"]) if self._namespaces == "tangled" else "urn:q"
            )
            bindings |= {"xmlns": "urn:main", "xmlns:p": "urn:p", "xmlns:q": second}
        return self._element(self._rng.choice(self._roots), 0, bindings).encode()

    def _element(self, name: str, depth: int, attributes: dict[str, str]) -> str:
        rng, kind = self._rng, self._kinds[name]
        self._budget -= 1
        if depth and self._namespaces == "tangled" and rng.random() < 0.15:
            declaration = rng.choice(["xmlns", "xmlns:p"])
            uris = ["urn:main", "urn:p", "" if declaration == "xmlns" else "urn:q"]
            attributes[declaration] = rng.choice(uris)
        for key, (chance, values) in kind.attributes.items():
            if rng.random() < chance:
                attributes[key] = rng.choice(values)
        if kind.types and rng.random() < 0.7:
            attributes["xsi:type"] = rng.choice(kind.types)
        if kind.nil and rng.random() < 0.4:
            attributes["xsi:nil"] = rng.choice(["true", "1", "false"])
        nilled = attributes.get("xsi:nil", "false") != "false"
        content = "" if nilled else self._content(kind, depth)
        written = "".join(f' {key}="{value}"' for key, value in attributes.items())
        return f"<{name}{written}>{content}</{name}>" if content else f"<{name}{written}/>"

    def _content(self, kind: _Kind, depth: int) -> str:
        rng = self._rng
        if kind.content == "empty":
            return rng.choice([""] * 12 + [" ", "<!--c-->", "<?pi?>", "<![CDATA[]]>"])
        if kind.content == "text":
            value = rng.choice(kind.values)
            forms = [f"<!--c-->{value}", f"{value}<!--c--> <?pi?>{value}", f"<![CDATA[{value}]]>"]
            return rng.choice([value] * 20 + forms)
        children = draw(rng, kind.model) if depth < 5 and self._budget > 0 else []
        if kind.content == "shuffled":
            children = sorted(set(children))
            rng.shuffle(children)
        gaps = ["", "", "\n  ", "<!--c-->"] + (["words"] if kind.content == "mixed" else [])
        parts = [rng.choice(gaps) + self._element(name, depth + 1, {}) for name in children]
        return "".join(parts) + rng.choice(gaps)


def with_children(words: list[list[str]], name: str = "row") -> str:
    """One document in which `name` occurs once with each child sequence."""
    rows = (f"<{name}>{''.join(f'<{child}/>' for child in word)}</{name}>" for word in words)
    return f"<rows>{''.join(rows)}</rows>"
