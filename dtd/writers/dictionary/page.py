"""Writes a data dictionary as HTML: a page of its own, or a part of another."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from dtd.inference.structure import StructureTree
from dtd.wording import plural
from dtd.writers.dictionary import diagram
from dtd.writers.dictionary.builder import build_dictionary
from dtd.writers.dictionary.labels import percent, times
from dtd.writers.dictionary.model import Dictionary

_FOLDER = Path(__file__).parent
STATIC = _FOLDER / "static"
"""Holds `dictionary.css` and `dictionary.js`."""


def extract_dictionary(tree: StructureTree, *, title: str = "", samples: bool = True) -> str:
    """A self-contained page that describes every element and attribute.

    Without `samples` it holds no value of any document. The default title names the root.
    """
    dictionary = build_dictionary(tree, samples=samples)
    style, script = ((STATIC / f"dictionary.{end}").read_text("utf-8") for end in ("css", "js"))
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    page = _templates().get_template("page.html")
    return page.render(
        title=title or next((root.link.label for root in dictionary.roots), "No documents"),
        policy=Markup(policy),
        style=Markup(style),
        script=Markup(script),
        body=_body(dictionary),
    )


def dictionary_fragment(tree: StructureTree, *, samples: bool) -> Markup:
    """The same content for a page that loads the files of `STATIC`. It has no inline style."""
    return _body(build_dictionary(tree, samples=samples))


def _body(dictionary: Dictionary) -> Markup:
    body = _templates().get_template("body.html")
    record = dictionary.record[0] if dictionary.record else None
    return Markup(
        body.render(dictionary=dictionary, diagrams=diagram.draw(dictionary), record=record)
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(number="{:,}".format, percent=percent, plural=plural, times=times)
    templates.globals.update(
        HEAD_HEIGHT=diagram.HEAD_HEIGHT,
        PADDING=diagram.PADDING,
        CARDINALITY_WIDTH=diagram.CARDINALITY_WIDTH,
    )
    return templates


def _hash(text: str) -> str:
    """What lets a content security policy allow exactly this inline text."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
