"""The error for a document that is of no format that can be read."""

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from mapper.convert.text_format import is_binary, is_pdf_or_image, is_url_list
from mapper.convert.xml_format import read_root_tag, starts_with_markup

UNKNOWN_FORMAT = "this is not a format that Gatherer reads"

_NOT_XML = "this is not XML: "
_FORMATS = "XML, CSV and other delimited text, xlsx, xls, ods, JSON and JSON Lines"
_SIGNATURES = {
    (b"\x89PNG", b"GIF8", b"\xff\xd8\xff"): "a picture",
    (b"%PDF-",): "a PDF file",
    (b"PAR1",): "a Parquet file",
    (b"SQLite format",): "an SQLite database",
    (b"{\\rtf",): "an RTF document",
    (b"---\n", b"---\r", b"%YAML"): "YAML",
}


def unknown_format_error(document: Document) -> DocumentError | None:
    """For a plain document that no converter takes. None if it may be XML or HTML."""
    head = document.head(4096)
    if is_pdf_or_image(head):  # Some of its bytes may pass for a tag.
        return _error(document, _looks(head, ""))
    if starts_with_markup(head):
        return None
    try:
        read_root_tag(document)
    except DocumentError as error:
        if error.cause.startswith(_NOT_XML):
            return _error(document, _looks(head, error.cause.removeprefix(_NOT_XML)))
    return None


def _error(document: Document, looks: str) -> DocumentError:
    return DocumentError(document.name, f"{UNKNOWN_FORMAT}: {looks} It reads {_FORMATS}.")


def _looks(head: bytes, parser_said: str) -> str:
    if kind := next((kind for starts, kind in _SIGNATURES.items() if head.startswith(starts)), ""):
        return f"it looks like {kind}."
    if is_url_list(head):
        return "it looks like a list of addresses."
    if parser_said.startswith("it looks like"):
        return parser_said
    if is_binary(head):
        return "it looks like binary data."
    return f"it looks like plain text with no table, and {parser_said}"
