"""Keeps gathered text from acting as markup or as a mention in a chat service."""

import re

_MAX_QUOTED = 200
_ACTIVE = re.compile(
    r"<(?=[!@#]|\w+:)"  # Slack's and Discord's mentions and labelled links
    r"|(?<![\w/])@(?=(?:everyone|here|channel|all|room)\b)"
    r"|\](?=\()",  # Markdown's labelled links and images
    re.IGNORECASE,
)
_ZERO_WIDTH_SPACE = "\u200b"


def quoted_line(text: str | None) -> str:
    """A title or a name on one short line, without control characters."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text or "").split())
    return line if len(line) <= _MAX_QUOTED else f"{line[:_MAX_QUOTED]}…"


def inert(text: str) -> str:
    """Text that looks the same, but notifies nobody and hides no link behind a label."""
    return _ACTIVE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)
