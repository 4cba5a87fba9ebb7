"""Dates the files of `--versions`."""

import re
from datetime import UTC, datetime
from pathlib import Path

from dtd.reading.documents import Document
from gatherer.cli.terminal import warn
from gatherer.errors import GathererError
from mapper.convert.conversion import to_xml_or_html
from mapper.html.javascript_shells import is_shell
from mapper.html.page import read_page
from mapper.shops.error_pages import is_error_page

_TIMESTAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
    r"(?:[T_ -]?(\d\d)[-_.:h]?(\d\d)(?:[-_.:]?(\d\d))?)?(?!\d)"
)


def dated_versions(documents: list[Document]) -> list[tuple[datetime, Document]]:
    """The documents with their times, oldest first."""
    dated: dict[datetime, Document] = {}
    for document in documents:
        if _is_placeholder_page(document):
            warn(f"{document.name} is a notice or an empty shell, and is not taken for a version.")
            continue
        time = _time_of(Path(document.name))
        if time in dated:
            raise GathererError(
                f"{dated[time].name} and {document.name} are both of {time:%Y-%m-%d %H:%M:%S}. "
                "Put each version's time in its file's name, as in quotes-2024-03-18T0930.html."
            )
        dated[time] = document
    return [(time, dated[time]) for time in sorted(dated)]


def _is_placeholder_page(document: Document) -> bool:
    pages = (read_page(each) for each, is_page in to_xml_or_html([document]) if is_page)
    return any(is_error_page(page) or is_shell(page) for page in pages)


def _time_of(path: Path) -> datetime:
    for found in _TIMESTAMP.finditer(path.name):
        year, month, day, hour, minute, second = map(int, found.groups("0"))
        try:
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        except ValueError:
            continue
    if not path.is_file():
        raise GathererError(f"{path}: a version must be a file, so that it has a date.")
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
